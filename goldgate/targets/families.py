"""FPGA families: what their LUTs, multipliers and block RAMs are, and what they are called."""

from __future__ import annotations

from dataclasses import dataclass

# Yosys's names for them.
SERIES_7 = "xc7"
ULTRASCALE_PLUS = "xcup"
ECP5 = "ecp5"


@dataclass(frozen=True)
class Cells:
    """The cells of one family that `Area` counts."""

    lut_inputs: int
    multiplier_bits: tuple[int, int]  # of its signed operands, the wider first
    lut_name: str
    dsp_name: str
    block_ram_name: str
    block_rams_in_bram36: int  # 2 where the vendor counts blocks of 18 kbit


CELLS = {
    SERIES_7: Cells(6, (25, 18), "LUT", "DSP", "BRAM36", 1),
    ULTRASCALE_PLUS: Cells(6, (27, 18), "LUT", "DSP", "BRAM36", 1),
    ECP5: Cells(4, (18, 18), "LUT4", "MULT18", "DP16KD", 2),
}
