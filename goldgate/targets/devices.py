"""FPGAs: what each holds, and when a design fits it and meets its clock."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace

from .area import Area

_BRAM36_BYTES = 36 * 1024 // 8


@dataclass(frozen=True)
class Device:
    """`family` is Yosys's name for it. `clock_mhz` is assumed: no route has confirmed it."""

    name: str
    family: str
    resources: Area
    clock_mhz: int
    usable_luts: float = 0.85  # a fuller device is unlikely to route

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


ZYNQ_7020 = Device("Zynq-7020", "xc7", Area(lut=53_200, ff=106_400, dsp=220, bram36=140), 100)

DEVICES = {device.name: device for device in [ZYNQ_7020]}
DEFAULT_DEVICE = ZYNQ_7020
