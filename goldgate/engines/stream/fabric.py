"""How the stages are built on each family of FPGAs, and what their parts take there."""

from __future__ import annotations

from dataclasses import dataclass, replace

from goldgate.targets.area import Area
from goldgate.targets.families import CELLS, ECP5, SERIES_7, ULTRASCALE_PLUS

from ..memories import LUTS_FOR_A_BRAM18, memory
from .layout import ceil_div

LUT_RAM_ROWS = 64  # the deepest FIFO that is not in block RAM


@dataclass(frozen=True)
class StreamFabric:
    """What the planner must know of a family.

    With `slow_routing`, no enable can reach a whole layer within a cycle. The stages then run
    freely between buffers, and every RAM has a register on its output.
    """

    family: str
    dsp_adders: bool  # a DSP adds too, so that DSPs form chains and two filters can share one
    shift_register_luts: bool
    slow_routing: bool
    luts_for_a_dsp: int  # what the planner would give for one
    luts_for_a_bram18: int
    multiplexer_inputs: float  # that each LUT takes beyond the first
    reader: Area
    work_counter: Area
    camera: Area
    rescaler: Area  # one lane of `gg_requantizer`, without its multipliers

    @property
    def multiplier_bits(self) -> tuple[int, int]:
        return CELLS[self.family].multiplier_bits

    @property
    def registered(self) -> dict[str, int]:
        """The parameter of every module that holds a RAM or a table."""
        return {"REGISTERED": 1} if self.slow_routing else {}

    @property
    def queue_cycles(self) -> int:
        """The latency of a shallow queue before a stage that stalls."""
        return 2 if self.slow_routing else 1

    def fetch_cycles(self, rows: int) -> int:
        """The latency of a table."""
        return 0 if rows == 1 else 1 + self.slow_routing

    def price(self, area: Area) -> float:
        """In DSPs."""
        luts = area.lut + area.bram36 * 2 * self.luts_for_a_bram18
        return area.dsp + luts / self.luts_for_a_dsp

    def memory(self, bits: int, rows: int) -> Area:
        """With its output register, which only a block RAM has built in."""
        area = memory(bits, rows, self.family)
        return area + Area(ff=bits) if self.slow_routing and area.lut else area

    def multiplexer(self, bits: int, choices: int) -> int:
        """LUTs."""
        return bits * int(-(-(choices - 1) // self.multiplexer_inputs))

    def multipliers(self, left: int, right: int) -> int:
        """DSPs for a product of signed operands. Those that are too wide go in slices of 17."""
        widths = max(left, right), min(left, right)
        first, second = (
            1 + ceil_div(max(bits - most, 0), 17)
            for bits, most in zip(widths, self.multiplier_bits, strict=True)
        )
        return first * second

    def rescale_multipliers(self, bits: int) -> int:
        """DSPs in `gg_wide_multiplier`, for a value of so many bits."""
        if self.dsp_adders:
            return 2 if bits <= 25 else 4
        return self.multipliers(bits, 32)


XILINX = StreamFabric(
    family=SERIES_7,
    dsp_adders=True,
    shift_register_luts=True,
    slow_routing=False,
    luts_for_a_dsp=150,
    luts_for_a_bram18=LUTS_FOR_A_BRAM18,
    multiplexer_inputs=3,
    reader=Area(lut=620, ff=520),
    work_counter=Area(lut=20, ff=33),
    camera=Area(lut=300, ff=200),
    rescaler=Area(lut=190, ff=150),
)
FABRICS = {
    SERIES_7: XILINX,
    ULTRASCALE_PLUS: replace(XILINX, family=ULTRASCALE_PLUS),
    ECP5: StreamFabric(
        family=ECP5,
        dsp_adders=False,
        shift_register_luts=False,
        slow_routing=True,
        luts_for_a_dsp=300,
        luts_for_a_bram18=192,
        multiplexer_inputs=1.5,
        reader=Area(lut=640, ff=560),
        work_counter=Area(lut=60, ff=33),
        camera=Area(lut=500, ff=200),
        rescaler=Area(lut=280, ff=290),
    ),
}
