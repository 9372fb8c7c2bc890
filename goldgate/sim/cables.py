"""Works the faults and word clocks of `hdl/ring_cables.sv`, inside the simulator."""

from __future__ import annotations

import math
from typing import Any

WORD_PERIOD_PS = 6400


def drift_ps(ppm: float) -> int:
    """Makes the odd boards' word clock slower by at least `ppm`, or faster if that is negative.

    A period is a whole number of picoseconds, so the steps are of 156 ppm.
    """
    return int(math.copysign(math.ceil(abs(ppm) * WORD_PERIOD_PS / 1e6), ppm))


class Faults:
    def __init__(self, dut: Any) -> None:
        self._dut = dut
        self.set_faults()

    def set_faults(
        self, error_rate: float = 0, slip: int = 0, noise: int = 0, pulled: int = 0, seed: int = 0
    ) -> None:
        """`noise` and `pulled` have a bit for each cable. `slip` is extra delay, in bits."""
        dut = self._dut
        dut.error_rate.value = math.ceil(error_rate * 2**32)
        dut.slip.value, dut.noise.value, dut.pulled.value = slip, noise, pulled
        dut.seed.value = seed % 2**32
