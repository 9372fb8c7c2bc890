"""FPGA families: what their LUTs, multipliers and block RAMs are, and what they are called."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

# Yosys's names for them.
SERIES_7 = "xc7"
ULTRASCALE_PLUS = "xcup"
ECP5 = "ecp5"


@dataclass(frozen=True)
class FamilyCells:
    """The cells of one family that `Area` counts."""

    multiplier_bits: tuple[int, int]  # of its signed operands, the wider first
    names: Mapping[str, str]  # by field of `Area`
    block_rams_in_bram36: int  # 2 where the vendor counts blocks of 18 kbit

    def count(self, resource: str, amount: float) -> float:
        """How many of the family's own cells that much of a field of `Area` is."""
        cells = amount * self.block_rams_in_bram36 if resource == "bram36" else amount
        return int(cells) if cells == int(cells) else cells


_XILINX_NAMES = {"lut": "LUT", "ff": "FF", "dsp": "DSP", "bram36": "BRAM36"}
CELLS = {
    SERIES_7: FamilyCells((25, 18), _XILINX_NAMES, 1),
    ULTRASCALE_PLUS: FamilyCells((27, 18), _XILINX_NAMES, 1),
    ECP5: FamilyCells(
        (18, 18), {"lut": "LUT4", "ff": "FF", "dsp": "MULT18", "bram36": "DP16KD"}, 2
    ),
}
