"""Write the constants of every register map from its one source, `rtl/**/NAME.rdl`.

Each gives `gg_NAME_pkg.sv` beside it, `goldgate/engines/registers/NAME.py`,
`firmware/include/NAME.h` and `docs/reference/registers/NAME.md`.
See docs/reference/register-maps.md.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from peakrdl_cheader.c_standards import CStandard
from peakrdl_cheader.exporter import CHeaderExporter
from systemrdl.compiler import RDLCompiler
from systemrdl.component import Field as FieldComponent
from systemrdl.messages import RDLCompileError
from systemrdl.node import AddressableNode, AddrmapNode, FieldNode, MemNode, Node, RegNode
from systemrdl.udp import UDPDefinition

ROOT = Path(__file__).resolve().parent.parent
LICENCE = "// SPDX-License-Identifier: Apache-2.0"
NOTICE = "Written by scripts/generate_registers.py from"
OUTPUTS = (
    "rtl/**/*_pkg.sv",
    "goldgate/engines/registers/*.py",
    "firmware/include/*.h",
    "docs/reference/registers/*.md",
)


class IsSigned(UDPDefinition):
    """`is_signed;` marks a field as two's complement."""

    name = "is_signed"
    valid_components = {FieldComponent}  # noqa: RUF012
    valid_type = bool
    default_assignment = True


@dataclass(frozen=True)
class Entry:
    """A register or a memory. Inside a register file its name starts with the file's."""

    name: str
    node: RegNode | MemNode
    count: int
    stride: int

    @property
    def address(self) -> int:
        return self.node.raw_absolute_address

    @property
    def bits(self) -> int:
        if isinstance(self.node, MemNode):
            return self.node.get_property("memwidth")
        return self.node.get_property("regwidth")

    @property
    def fields(self) -> list[FieldNode]:
        return [] if isinstance(self.node, MemNode) else list(self.node.fields())


def entries(parent: Node, prefix: str = "", count: int = 1, stride: int = 0) -> Iterator[Entry]:
    """Every register under `parent`. `count` and `stride` are those of an array around it."""
    for node in parent.children():
        if not isinstance(node, AddressableNode):
            continue
        repeats = [(count, stride)] * bool(stride)
        repeats += [(node.n_elements, node.array_stride or 0)] * node.is_array
        if isinstance(node, MemNode):
            repeats.append((node.get_property("mementries"), node.get_property("memwidth") // 8))
        if len(repeats) > 1:
            raise SystemExit(f"{node.get_path()}: an array inside an array is not supported")
        repeat = repeats[0] if repeats else (1, 0)
        if isinstance(node, RegNode | MemNode):
            yield Entry(prefix + node.inst_name, node, *repeat)
        else:
            yield from entries(node, f"{prefix}{node.inst_name}_", *repeat)


def enums(top: AddrmapNode) -> dict[Any, int]:
    """Each enumeration in use, with the width of a field that holds it."""
    fields = [field for entry in entries(top) for field in entry.fields]
    return {enum: field.width for field in fields if (enum := field.get_property("encode"))}


def constants(top: AddrmapNode) -> dict[str, int]:
    """The map's own parameters: numbers on which the RTL and the drivers must agree."""
    return dict(top.parameters)


def reset_of(field: FieldNode) -> int:
    """A field's value after reset, or 0 if the map gives no number."""
    reset = field.get_property("reset")
    return reset if isinstance(reset, int) else 0


def describe(node: Node) -> str:
    """A node's description on one line."""
    return " ".join((node.get_property("desc") or "").split())


def systemverilog(top: AddrmapNode, name: str, notice: str) -> str:
    """The package of constants that the RTL imports."""
    lines = [LICENCE, f"// {notice}", "", "`default_nettype none", "", f"package gg_{name}_pkg;"]
    lines += ["  // No one module uses every constant.", "  // verilator lint_off UNUSEDPARAM"]
    lines.append(f"  localparam int {name.upper()}_ADDRESS_W = {(top.size - 1).bit_length()};")
    lines += [f"  localparam int {key} = {value};" for key, value in constants(top).items()]
    for enum, width in enums(top).items():
        lines.append("")
        for member in enum:
            constant = f"{enum.type_name}_{member.name}".upper()
            lines.append(
                f"  localparam logic [{width - 1}:0] {constant} = {width}'d{member.value};"
            )
    for entry in entries(top):
        upper = entry.name.upper()
        lines += ["", f"  localparam int {upper}_ADDRESS = 'h{entry.address:x};"]
        lines.append(f"  localparam int {upper}_BITS = {entry.bits};")
        if entry.stride:
            lines.append(f"  localparam int {upper}_COUNT = {entry.count};")
            lines.append(f"  localparam int {upper}_STRIDE = {entry.stride};")
        if reset := sum(reset_of(field) << field.low for field in entry.fields):
            value = f"{entry.bits}'h{reset:x}"
            lines.append(f"  localparam logic [{entry.bits - 1}:0] {upper}_RESET = {value};")
        for field in entry.fields:
            constant = f"{upper}_{field.inst_name.upper()}"
            lines.append(f"  localparam int {constant}_LSB = {field.low};")
            lines.append(f"  localparam int {constant}_WIDTH = {field.width};")
        if len(entry.fields) > 1:
            lines += ["  typedef struct packed {", *members(entry), f"  }} {entry.name}_t;"]
    lines += ["  // verilator lint_on UNUSEDPARAM", "endpackage", "", "`default_nettype wire", ""]
    return "\n".join(lines)


def members(entry: Entry) -> Iterator[str]:
    """The fields from the highest down to bit 0, with the gaps between them."""
    above = entry.fields[-1].high + 1
    for field in [*reversed(entry.fields), None]:
        low = field.high + 1 if field else 0
        if above > low:
            yield f"    logic [{above - low - 1}:0] unused_{low};"
        if field:
            kind = "logic signed" if field.get_property("is_signed") else "logic"
            span = f" [{field.width - 1}:0]" if field.width > 1 else ""
            yield f"    {kind}{span} {field.inst_name};"
            above = field.low


def python(top: AddrmapNode, notice: str) -> str:
    """The module of `Register`s that the drivers import."""
    lines = [f"# {notice}", ""]
    lines += ["from enum import IntEnum", ""] if enums(top) else []
    lines += ["from .layout import Field, Register", ""]
    lines += [f"{key} = {value}" for key, value in constants(top).items()]
    for enum in enums(top):
        lines.append(f"class {enum.type_name.title().replace('_', '')}(IntEnum):")
        lines += [f"    {member.name.upper()} = {member.value}" for member in enum]
    for entry in entries(top):
        fields = "".join(
            f'"{field.inst_name}": Field({field.low}, {field.width}'
            + ", signed=True" * bool(field.get_property("is_signed"))
            + f", reset={reset_of(field):#x}" * bool(reset_of(field))
            + "),"
            for field in entry.fields
        )
        fields = fields.rstrip(",") if len(entry.fields) == 1 else fields
        repeat = f", count={entry.count}, stride={entry.stride}" if entry.stride else ""
        arguments = f'"{entry.name}", {entry.address:#x}, {entry.bits}, {{{fields}}}{repeat}'
        lines.append(f"{entry.name.upper()} = Register({arguments})")
    ruff = [sys.executable, "-m", "ruff", "format", "--no-cache", "-"]
    return subprocess.check_output(ruff, input="\n".join(lines), text=True, cwd=ROOT)


def c_header(top: AddrmapNode, name: str, notice: str) -> str:
    """The firmware's header."""
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / f"{name}.h"
        CHeaderExporter().export(top, str(path), std=CStandard.gnu99)
        exported = path.read_text().rstrip()
    # They follow the include guard's end, which is harmless: C allows the same definition twice.
    macros = [f"#define {name.upper()}__{key} {value}u" for key, value in constants(top).items()]
    return "\n".join([f"// {notice}", exported, *macros, ""])


def markdown(top: AddrmapNode, notice: str) -> str:
    """The manual's table."""

    def row(*cells: object) -> str:
        return "| " + " | ".join(str(cell).replace("|", r"\|") for cell in cells) + " |"

    lines = [f"<!-- {notice} -->", f"# {top.get_property('name')}", ""]
    lines += [describe(top), ""] if describe(top) else []
    lines += [row("Address", "Name", "Bits", "Access", "Reset", "Meaning"), "|---" * 6 + "|"]
    for entry in entries(top):
        address = f"0x{entry.address:03X}" + (f" + {entry.stride} i" if entry.stride else "")
        name = f"**{entry.name}**" + (f"[{entry.count}]" if entry.stride else "")
        lines.append(row(address, name, "", "", "", describe(entry.node)))
        for field in entry.fields:
            bits = f"{field.high}:{field.low}" if field.width > 1 else field.low
            access = [field.get_property(key) for key in ("sw", "onread", "onwrite")]
            reset = "" if field.get_property("reset") is None else f"{reset_of(field):#x}"
            meaning = describe(field) + " Signed." * bool(field.get_property("is_signed"))
            if enum := field.get_property("encode"):
                meaning += f" See `{enum.type_name}`."
            access_names = ", ".join(kind.name for kind in access if kind)
            lines.append(row("", field.inst_name, bits, access_names, reset, meaning.strip()))
    for enum in enums(top):
        lines += ["", f"## {enum.type_name}", "", row("Value", "Name", "Meaning"), "|---|---|---|"]
        lines += [row(m.value, m.name, " ".join((m.rdl_desc or "").split())) for m in enum]
    if constants(top):
        lines += ["", "## Constants", "", row("Name", "Value"), "|---|---|"]
        lines += [row(f"`{key}`", f"{value:,}") for key, value in constants(top).items()]
    return "\n".join([*lines, ""])


def read_map(source: Path) -> AddrmapNode:
    """Compile a SystemRDL file, or exit with its error."""
    compiler = RDLCompiler()
    compiler.register_udp(IsSigned, soft=False)
    try:
        compiler.compile_file(str(source))
        return compiler.elaborate().top
    except RDLCompileError as error:
        raise SystemExit(f"{source}: {error}") from None


def generate(root: Path, source: Path) -> dict[Path, str]:
    """The text of each file that is made from one register map, by its place."""
    top, name = read_map(source), source.stem
    notice = f"{NOTICE} {source.relative_to(root).as_posix()}."
    return {
        source.with_name(f"gg_{name}_pkg.sv"): systemverilog(top, name, notice),
        root / f"goldgate/engines/registers/{name}.py": python(top, notice),
        root / f"firmware/include/{name}.h": c_header(top, name, notice),
        root / f"docs/reference/registers/{name}.md": markdown(top, notice),
    }


def is_generated(path: Path) -> bool:
    """Whether this script wrote the file. The notice is its first line, or follows the licence."""
    return any(NOTICE in line for line in path.read_text().splitlines()[:2])


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only these maps, by file name without .rdl")
    parser.add_argument("--check", action="store_true", help="write nothing; fail if any is stale")
    parser.add_argument("--root", type=Path, default=ROOT, help="the checkout")
    options = parser.parse_args(arguments)
    root = options.root

    sources: dict[str, Path] = {}
    for source in sorted(root.glob("rtl/**/*.rdl")):
        if sources.setdefault(source.stem, source) != source:
            parser.error(f"{source} and {sources[source.stem]} have the same name")
    if unknown := set(options.names) - set(sources):
        parser.error(f"there is no {min(unknown)}.rdl under {root / 'rtl'}")

    wanted: dict[Path, str | None] = {}
    if not options.names:  # files whose source is gone
        outputs = (path for pattern in OUTPUTS for path in root.glob(pattern))
        wanted = {path: None for path in outputs if is_generated(path)}
    for name in options.names or sources:
        wanted |= generate(root, sources[name])

    stale = [p for p, text in wanted.items() if text != (p.read_text() if p.exists() else None)]
    for path in stale:
        print(f"{'stale' if options.check else 'updated'}: {path.relative_to(root)}")
        if options.check:
            continue
        if (text := wanted[path]) is None:
            path.unlink()
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
    if options.check and stale:
        print("run: python scripts/generate_registers.py")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
