"""An amount of FPGA resources."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Area:
    """`lut` counts inverters, shift registers and LUT RAM too, in the family's own LUTs.

    A block RAM of 18 kbit, which is a RAMB18 or an ECP5's DP16KD, is half a `bram36`.
    """

    lut: int = 0
    ff: int = 0
    dsp: int = 0
    bram36: float = 0

    # Spelt out, because planners add areas by the hundred thousand and `astuple` is slow.
    def __add__(self, other: Area) -> Area:
        return Area(
            self.lut + other.lut,
            self.ff + other.ff,
            self.dsp + other.dsp,
            self.bram36 + other.bram36,
        )

    def __mul__(self, count: int) -> Area:
        return Area(self.lut * count, self.ff * count, self.dsp * count, self.bram36 * count)
