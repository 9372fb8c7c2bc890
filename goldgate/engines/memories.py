"""What a memory takes on an FPGA, for every engine's area estimate."""

from __future__ import annotations

from math import ceil

from goldgate.targets.area import Area
from goldgate.targets.families import ECP5, SERIES_7

LUTS_FOR_A_BRAM18 = 64
_BRAM18_SHAPES = ((36, 512), (18, 1024), (9, 2048), (4, 4096), (2, 8192), (1, 16384))
_DPR16X4_LUTS = 6  # four hold the bits, and the write port takes two
_DPR16X4_FOR_A_BLOCK_RAM = 32  # up to so many, Yosys prefers them


def memory(bits: int, rows: int, family: str = SERIES_7) -> Area:
    """In flip-flops, LUT RAM or block RAM, whichever the family's tools find cheapest."""
    if rows == 1:
        return Area(ff=bits)
    return _on_ecp5(bits, rows) if family == ECP5 else _on_xilinx(bits, rows)


def _block_rams(bits: int, rows: int) -> int:
    """Of 18 kbit. Every family's has the same shapes."""
    return min(ceil(bits / wide) * ceil(rows / deep) for wide, deep in _BRAM18_SHAPES)


def _on_xilinx(bits: int, rows: int) -> Area:
    """Vivado rounds the depth of a block RAM up to a power of two, although Yosys does not."""
    luts = 4 * (ceil(bits / 6) if rows <= 32 else ceil(bits / 3) * ceil(rows / 64))
    halves = _block_rams(bits, 1 << (rows - 1).bit_length())
    if luts <= halves * LUTS_FOR_A_BRAM18:
        return Area(lut=luts, ff=bits)
    return Area(bram36=halves / 2)


def _on_ecp5(bits: int, rows: int) -> Area:
    deep, blocks = ceil(rows / 16), _block_rams(bits, rows)
    if (cells := ceil(bits / 4) * deep) < blocks * _DPR16X4_FOR_A_BLOCK_RAM:
        return Area(lut=cells * _DPR16X4_LUTS + bits * (deep - 1), ff=bits)
    return Area(bram36=blocks / 2)
