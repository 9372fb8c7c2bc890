"""Area in the resources of the target device, a Zynq-7020."""

from __future__ import annotations

from dataclasses import asdict, astuple, dataclass
from math import ceil

DEVICE = "Zynq-7020"
LUT_SHARE = 0.85  # a fuller device is unlikely to route
LOGIC_DELAY_LIMIT_NS = 5.0  # half of a 100 MHz period; the rest is left for routing
_BRAM18_SHAPES = ((36, 512), (18, 1024), (9, 2048), (4, 4096), (2, 8192), (1, 16384))
LUTS_FOR_A_BRAM18 = 64


@dataclass(frozen=True)
class Area:
    """`lut` counts inverters, shift registers and LUT RAM too. A BRAM18 is half a `bram36`."""

    lut: int = 0
    ff: int = 0
    dsp: int = 0
    bram36: float = 0

    def __add__(self, other: Area) -> Area:
        # Spelt out, because planners add areas by the hundred thousand and `astuple` is slow.
        return Area(
            self.lut + other.lut,
            self.ff + other.ff,
            self.dsp + other.dsp,
            self.bram36 + other.bram36,
        )

    def __mul__(self, count: int) -> Area:
        return Area(*(used * count for used in astuple(self)))

    @property
    def shares(self) -> dict[str, float]:
        """How much of each resource's limit this takes."""
        return {name: used / getattr(LIMITS, name) for name, used in asdict(self).items()}

    @property
    def limiting_resource(self) -> str:
        return max(self.shares, key=self.shares.__getitem__)

    @property
    def fits(self) -> bool:
        return max(self.shares.values()) <= 1


LIMITS = Area(lut=int(53_200 * LUT_SHARE), ff=106_400, dsp=220, bram36=140)


def memory(bits: int, rows: int) -> Area:
    """In flip-flops, LUT RAM or block RAM, whichever is cheapest."""
    if rows == 1:
        return Area(ff=bits)
    luts = 4 * (ceil(bits / 6) if rows <= 32 else ceil(bits / 3) * ceil(rows / 64))
    halves = min(ceil(bits / wide) * ceil(rows / deep) for wide, deep in _BRAM18_SHAPES)
    if luts <= halves * LUTS_FOR_A_BRAM18:
        return Area(lut=luts, ff=bits)
    return Area(bram36=halves / 2)
