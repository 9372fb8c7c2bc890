"""FPGAs: what each holds, and when a design fits it and meets its clock."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace

from .area import Area
from .families import CELLS, ECP5, SERIES_7, ULTRASCALE_PLUS, FamilyCells
from .names import find_named

_BRAM36_BYTES = 36 * 1024 // 8


@dataclass(frozen=True)
class Device:
    """`family` is Yosys's name for it. `clock_mhz` is what estimates assume and routes aim for."""

    name: str
    family: str
    resources: Area
    clock_mhz: int
    usable_luts: float = 0.85  # a fuller device is unlikely to route

    @property
    def cells(self) -> FamilyCells:
        """What its family's LUTs, multipliers and block RAMs are."""
        return CELLS[self.family]

    @property
    def limits(self) -> Area:
        """The most that a design may take."""
        return replace(self.resources, lut=int(self.resources.lut * self.usable_luts))

    @property
    def logic_delay_limit_ns(self) -> float:
        """Half of the clock's period. The other half is left for routing."""
        return 1000 / self.clock_mhz / 2

    @property
    def block_ram_bytes(self) -> int:
        """With the parity bits."""
        return int(self.resources.bram36 * _BRAM36_BYTES)

    @property
    def clock_source(self) -> str:
        """Where `clock_mhz` comes from, as the end of a sentence."""
        if self.family == ECP5:
            return "the clock that goldgate build aims for; its route may set a lower one"
        return f"a clock that is assumed for the {self.name} and not routed"

    def describe(self, resource: str, amount: float) -> str:
        """So much of a field of `Area` in the family's own cells, such as `12 DP16KD`."""
        return f"{self.cells.count(resource, amount):,} {self.cells.names[resource]}"

    def milliseconds(self, cycles: int) -> float:
        """How long so many cycles take at the assumed clock."""
        return cycles / self.clock_mhz / 1000

    def cycles_in(self, milliseconds: float) -> float:
        """The reverse of `milliseconds`."""
        return milliseconds * self.clock_mhz * 1000

    def shares(self, area: Area) -> dict[str, float]:
        """How much of each resource's limit `area` takes."""
        return {name: used / getattr(self.limits, name) for name, used in asdict(area).items()}

    def limiting_resource(self, area: Area) -> str:
        """The resource of which `area` takes the largest share."""
        shares = self.shares(area)
        return max(shares, key=shares.__getitem__)

    def fits(self, area: Area) -> bool:
        """Whether `area` is within every limit."""
        return max(self.shares(area).values()) <= 1


ZYNQ_7020 = Device("Zynq-7020", SERIES_7, Area(lut=53_200, ff=106_400, dsp=220, bram36=140), 100)
ARTIX_35T = Device("Artix-7 35T", SERIES_7, Area(lut=20_800, ff=41_600, dsp=90, bram36=50), 100)
ARTIX_100T = Device(
    "Artix-7 100T", SERIES_7, Area(lut=63_400, ff=126_800, dsp=240, bram36=135), 100
)
# The XCK26 on that kit. Its 64 UltraRAMs are not counted, because no engine uses them.
KRIA_KV260 = Device(
    "Kria KV260", ULTRASCALE_PLUS, Area(lut=117_120, ff=234_240, dsp=1248, bram36=144), 100
)
ECP5_25F = Device("ECP5 25F", ECP5, Area(lut=24_288, ff=24_288, dsp=28, bram36=56 / 2), 100)
ECP5_45F = Device("ECP5 45F", ECP5, Area(lut=43_848, ff=43_848, dsp=72, bram36=108 / 2), 100)
ECP5_85F = Device("ECP5 85F", ECP5, Area(lut=83_640, ff=83_640, dsp=156, bram36=208 / 2), 100)

DEVICES = {
    device.name: device
    for device in (ZYNQ_7020, ARTIX_35T, ARTIX_100T, KRIA_KV260, ECP5_25F, ECP5_45F, ECP5_85F)
}
DEFAULT_DEVICE = ZYNQ_7020


def device_named(name: str | None) -> Device:
    """In any letter case and with any punctuation, such as `artix7-35t`. None is the default."""
    return DEFAULT_DEVICE if name is None else find_named("device", DEVICES.values(), name)
