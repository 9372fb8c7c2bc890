"""Instructions before they are encoded, with the memory that each touches."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import prod

from goldgate.engines.registers.array_isa import MATRIX, Opcode, Region

from .geometry import WORD_BYTES
from .views import Footprint

UNITS = (Opcode.MATRIX, Opcode.VECTOR, Opcode.LOAD, Opcode.STORE)
NO_LIMIT = MATRIX.fields["row_limit"].highest  # for a matrix instruction that meets no padding


@dataclass(eq=False)
class Instruction:
    """`fields` are those of the opcode's record in array_isa.rdl. `waits` follow `UNITS`."""

    opcode: Opcode
    layer: str
    fields: dict[str, int]
    payload: bytes = b""
    reads: Sequence[Footprint] = ()
    writes: Sequence[Footprint] = ()
    waits: list[int] = field(default_factory=lambda: [0] * len(UNITS))
    mark: bool = False  # a layer starts here, or starts again
    counted: bool = True  # the mark reaches the hardware, which has few sets of counters
    turn: int | None = None  # numbers the steps that loops.py may roll into a loop

    @property
    def record_words(self) -> int:
        return 2 if self.opcode in (Opcode.MATRIX, Opcode.VECTOR) else 1

    @property
    def words(self) -> int:
        return self.record_words + len(self.payload) // WORD_BYTES

    @property
    def external_bytes(self) -> range:
        """From the first to the last byte of its region that a load or a store touches."""
        offset, fields = self.fields["offset"], self.fields
        return range(offset, offset + (fields["rows"] - 1) * fields["stride"] + fields["row_bytes"])


def whole_words(data: bytes) -> bytes:
    """The data, padded with zeros to a whole number of program words."""
    return data + bytes(-len(data) % WORD_BYTES)


def external_rows(external: Footprint) -> tuple[int, int, int, int]:
    """The box as DMA commands: their number, and the rows, row length and stride of each."""
    (height, width, length), (row_stride, pixel_stride, _) = external.size, external.strides
    if width == 1 or pixel_stride == length:
        length *= width
        return (
            (1, 1, height * length, 0) if row_stride == length else (1, height, length, row_stride)
        )
    if row_stride == width * pixel_stride:
        return 1, height * width, length, pixel_stride
    return height, width, length, pixel_stride


def transfers(
    opcode: Opcode, layer: str, region: Region, external: Footprint, local: int, size: int
) -> Iterator[Instruction]:
    """Move a box of elements of `size` bytes. On chip it is stored with no gaps, from `local`."""
    if not prod(external.size):
        return
    commands, rows, length, stride = external_rows(external)
    for command in range(commands):
        address = local + command * rows * length
        fields = {
            "region": int(region),
            "offset": (external.address + command * external.strides[0]) * size,
            "row_bytes": length * size,
            "rows": rows,
            "stride": stride * size,
            "local_address": address,
        }
        touched = [Footprint(address, (1, 1, rows * length), (0, 0, 1))]
        reads, writes = ((), touched) if opcode == Opcode.LOAD else (touched, ())
        yield Instruction(opcode, layer, fields, reads=reads, writes=writes)
