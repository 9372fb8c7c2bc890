"""The disassembler. It takes every name from the generated layouts, so it knows no field."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from goldgate.engines.array.assembly.assembler import RECORDS, WAITS
from goldgate.engines.array.geometry import WORD_BYTES
from goldgate.engines.array.program import Program
from goldgate.engines.registers import array_isa as isa
from goldgate.engines.registers.layout import Register

from .decode import Decoded, ProgramError, decode
from .interpreter import issued

_LEGEND = """\
# A line has: the instruction's index, its first word, its number within its unit, its opcode, and
# every field that is not zero. `after_load=2` waits for the load whose number is 2. In a loop,
# numbers, waits and addresses are those of the first turn.
"""


def disassemble(instruction: Decoded) -> str:
    """The opcode, each field and wait that is not zero, and the length of the payload."""
    record = RECORDS.get(instruction.opcode, isa.TRANSFER)
    parts = [instruction.opcode.name.lower()]
    if instruction.opcode != isa.Opcode.FINISH:
        parts += [_field(record, name, instruction[name]) for name in record.fields]
    parts += [_field(isa.HEADER, name, instruction[name]) for name in ("mark", *WAITS)]
    if instruction.payload:
        parts.append(f"+{len(instruction.payload) // WORD_BYTES} words")
    return " ".join(filter(None, parts))


def _field(record: Register, name: str, value: int) -> str:
    """An enumeration is named after its field, as `Region`, or its record too, as `VectorKind`."""
    for title in (f"{record.name}_{name}", name):
        for member in getattr(isa, title.title().replace("_", ""), ()):
            if member == value and member.name != "NONE":
                return f"{name}={member.name.lower()}"
    if not value:
        return ""
    return name if record.fields[name].width == 1 else f"{name}={value}"


def listing(program: Program) -> str:
    """The whole program as text, with a heading wherever the layer changes."""
    instructions, ending, headings = list[Decoded](), "", dict(program.origins)
    try:
        instructions.extend(decode(program.code))
    except ProgramError as error:
        ending = f"# the rest is no program: {error}\n"
    lines, numbers = [_LEGEND], _numbers(instructions)
    for each in instructions:
        if each.index in headings:
            lines.append(f"\n# layer {headings[each.index]!r}\n")
        number = numbers.get(each.index, "-")
        lines.append(f"{each.index:6} {each.word:8} {number:>6}  {disassemble(each)}\n")
    return "".join(lines) + ending


def _numbers(instructions: Sequence[Decoded]) -> dict[int, int]:
    """Each instruction's number within its unit, as waits count it. A loop's turns all count."""
    numbers: dict[int, int] = {}
    counts = Counter[isa.Opcode]()
    with suppress(ProgramError):  # a wrong program needs its listing most
        for each in issued(instructions):
            counts[each.opcode] += 1
            numbers.setdefault(each.index, counts[each.opcode])
    return numbers
