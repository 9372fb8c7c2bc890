"""Single-data-rate SDRAM chips: their geometry, and the timing that a controller must keep."""

from __future__ import annotations

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class SdramTiming:
    """The shortest times between commands, with the data sheets' symbols."""

    activate_to_access_ns: int  # tRCD
    precharge_ns: int  # tRP
    activate_to_precharge_ns: int  # tRAS
    activate_to_activate_ns: int  # tRC, in one bank
    activate_to_other_bank_ns: int  # tRRD
    refresh_ns: int  # tRFC
    write_recovery_ns: int  # tWR
    write_recovery_cycles: int = 2  # some chips count tWR in cycles, so both must hold
    mode_register_cycles: int = 2  # tMRD
    cas_latency: int = 3  # the slow grades allow 2 only up to 100 MHz, with no margin
    longest_open_row_us: int = 100  # the upper limit of tRAS
    power_up_us: int = 200  # with a running clock, before the first command
    power_up_refreshes: int = 8
    retention_ms: int = 64  # tREF


@dataclass(frozen=True)
class Sdram:
    """One chip, as a board wires it."""

    name: str
    data_bits: int
    bank_bits: int
    row_bits: int
    column_bits: int
    refreshes: int  # auto-refresh commands in each retention time
    byte_masks: bool  # if DQM is tied low, a write always changes a whole word
    timing: SdramTiming

    @property
    def word_bytes(self) -> int:
        """What the chip transfers in one cycle of a burst."""
        return self.data_bits // 8

    @property
    def capacity_bytes(self) -> int:
        return self.word_bytes << self.bank_bits + self.row_bits + self.column_bits

    @property
    def refresh_interval_ns(self) -> int:
        """The longest average time between two auto-refresh commands."""
        return self.timing.retention_ms * 1_000_000 // self.refreshes

    @property
    def refresh_hz(self) -> int:
        """How often a controller refreshes: a little more than it must, for the clock's error."""
        return math.ceil(1.005e9 / self.refresh_interval_ns)

    def geometry_parameters(self) -> dict[str, int]:
        """The widths, as the controller and the simulation model name them."""
        return {"DATA_W": self.data_bits, "ROW_W": self.row_bits, "COLUMN_W": self.column_bits}

    def controller_parameters(self, clock_mhz: float) -> dict[str, int]:
        """For `gg_axi_sdram`. They hold at this clock and at any slower one."""
        timing = self.timing

        def cycles(ns: int) -> int:
            return math.ceil(ns * clock_mhz / 1000)

        precharge = cycles(timing.precharge_ns)
        between_rows = cycles(max(timing.activate_to_activate_ns, timing.activate_to_other_bank_ns))
        return self.geometry_parameters() | {
            "BYTE_MASKS": self.byte_masks,
            "CAS_LATENCY": timing.cas_latency,
            "RCD_CYCLES": cycles(timing.activate_to_access_ns),
            "RP_CYCLES": precharge,
            "RAS_CYCLES": max(cycles(timing.activate_to_precharge_ns), between_rows - precharge),
            "RFC_CYCLES": max(cycles(timing.refresh_ns), timing.mode_register_cycles),
            "WR_CYCLES": max(cycles(timing.write_recovery_ns), timing.write_recovery_cycles),
            # The first tick may come at once.
            "POWER_UP_TICKS": math.ceil(timing.power_up_us * self.refresh_hz / 1e6) + 1,
        }


# Each batch of boards has whichever maker's chip and speed grade was in stock, so the times are
# rounded up to those of the slowest common grade, PC133.
_PC133 = SdramTiming(
    activate_to_access_ns=20,
    precharge_ns=20,
    activate_to_precharge_ns=45,
    activate_to_activate_ns=70,
    activate_to_other_bank_ns=15,
    refresh_ns=70,
    write_recovery_ns=20,
)

# Or an IS42S16160 or AS4C16M16, which have the same geometry.
MT48LC16M16 = Sdram(
    "MT48LC16M16",
    data_bits=16,
    bank_bits=2,
    row_bits=13,
    column_bits=9,
    refreshes=8192,
    byte_masks=True,
    timing=_PC133,
)
M12L64322A = Sdram(
    "M12L64322A",
    data_bits=32,
    bank_bits=2,
    row_bits=11,
    column_bits=8,
    refreshes=4096,
    byte_masks=False,
    timing=_PC133,
)
