"""What a memory takes in 7-series resources, the unit of every engine's area estimate."""

from __future__ import annotations

from math import ceil

from goldgate.targets.area import Area

LUTS_FOR_A_BRAM18 = 64
_BRAM18_SHAPES = ((36, 512), (18, 1024), (9, 2048), (4, 4096), (2, 8192), (1, 16384))


def memory(bits: int, rows: int) -> Area:
    """In flip-flops, LUT RAM or block RAM, whichever is cheapest.

    Vivado rounds the depth of a block RAM up to a power of two, although Yosys does not.
    """
    if rows == 1:
        return Area(ff=bits)
    luts = 4 * (ceil(bits / 6) if rows <= 32 else ceil(bits / 3) * ceil(rows / 64))
    depth = 1 << (rows - 1).bit_length()
    halves = min(ceil(bits / wide) * ceil(depth / deep) for wide, deep in _BRAM18_SHAPES)
    if luts <= halves * LUTS_FOR_A_BRAM18:
        return Area(lut=luts, ff=bits)
    return Area(bram36=halves / 2)
