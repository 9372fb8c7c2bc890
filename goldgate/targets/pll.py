"""The dividers of an ECP5's PLL for a wanted clock."""

from __future__ import annotations

import math
from dataclasses import dataclass

from goldgate.errors import InputError

_VCO_MHZ = (400, 800)
_LARGEST_DIVIDER = 128


@dataclass(frozen=True)
class Pll:
    """The oscillator enters undivided, and CLKOS3 is the feedback, so the outputs are free.

    `feedback_divider` is CLKOS3_DIV, with CLKI_DIV and CLKFB_DIV at 1. `output_divider` is that of
    CLKOP and CLKOS.
    """

    oscillator_mhz: float
    feedback_divider: int
    output_divider: int

    @property
    def mhz(self) -> float:
        """The frequency of the outputs."""
        return self.oscillator_mhz * self.feedback_divider / self.output_divider


def pll_for(oscillator_mhz: float, at_most_mhz: float) -> Pll:
    """The fastest setting within the limit. A tie goes to the middle of the VCO's range."""
    lowest, highest = (mhz / oscillator_mhz for mhz in _VCO_MHZ)
    settings = [
        Pll(oscillator_mhz, feedback, output)
        for feedback in range(math.ceil(lowest), math.floor(highest) + 1)
        if (output := math.ceil(oscillator_mhz * feedback / at_most_mhz)) <= _LARGEST_DIVIDER
    ]
    if not settings:
        raise InputError(f"the PLL makes no clock of at most {at_most_mhz:g} MHz")
    middle = (lowest + highest) / 2
    return max(settings, key=lambda pll: (pll.mhz, -abs(pll.feedback_divider - middle)))
