"""What the stages' parts take on a 7-series device, for the estimate and for choosing a plan."""

from __future__ import annotations

from goldgate.targets.area import Area

from ..memories import LUTS_FOR_A_BRAM18
from .layout import ceil_div

READER = Area(lut=620, ff=520)
WORK_COUNTER = Area(lut=20, ff=33)
CAMERA = Area(lut=300, ff=200)
LUT_RAM_ROWS = 64
_LUTS_FOR_A_DSP = 150


def price(area: Area) -> float:
    """In DSPs."""
    return area.dsp + (area.lut + area.bram36 * 2 * LUTS_FOR_A_BRAM18) / _LUTS_FOR_A_DSP


def multiplexer(bits: int, choices: int) -> int:
    """LUTs."""
    return bits * ceil_div(choices - 1, 3)


def multiplier(left: int, right: int) -> int:
    """DSPs: one takes 25 x 18 bits, and wider operands go in slices of 17."""
    wide, narrow = max(left, right), min(left, right)
    return (1 + ceil_div(max(wide - 25, 0), 17)) * (1 + ceil_div(max(narrow - 18, 0), 17))
