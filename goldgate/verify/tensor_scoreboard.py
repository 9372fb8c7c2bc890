"""Compares the values that leave a block with an expected array, in row-major order."""

from __future__ import annotations

from typing import Any

import cocotb
import numpy as np
from cocotb.simtime import get_sim_time
from cocotb.triggers import RisingEdge
from numpy.typing import ArrayLike

from goldgate.sim.running_test import before_passing
from goldgate.sim.scoreboard import pattern
from goldgate.sim.top import SetupError, top_of

from .words import unpack


class Scoreboard:
    """`expected` has a sample on each row of its first axis.

    A wrong sample fails the test as soon as it is complete. The message has the first wrong
    element, the cycle in which it came, and what the wrong elements have in common. A cocotb test
    that makes a scoreboard also fails if it ends before every value has come.
    """

    def __init__(self, expected: ArrayLike, name: str = "output") -> None:
        self.name = name
        self._expected = np.atleast_2d(np.asarray(expected))
        if self._expected.dtype.kind not in "biu" or not self._expected.size:
            raise ValueError(f"{name}: a scoreboard takes whole numbers, such as a tensor's codes")
        self._actual = np.zeros(self._expected.shape, np.int64)
        self._cycles = np.zeros(self._expected.size, np.int64)
        self._count = 0
        before_passing(self.finish)

    @property
    def remaining(self) -> int:
        """How many values have yet to come."""
        return int(self._expected.size) - self._count

    def add(self, values: ArrayLike, cycle: int | None = None) -> None:
        """Take the next values, which came in `cycle`: by default, the simulation's present one."""
        __tracebackhide__ = True
        flat, first = np.asarray(values).ravel(), self._count
        if flat.dtype.kind == "f" and (flat % 1 != 0).any():
            raise ValueError(f"{self.name}: a scoreboard takes whole numbers, and got fractions")
        taken = flat[: self.remaining]
        self._count += len(taken)
        self._actual.flat[first : self._count] = taken
        self._cycles[first : self._count] = cycle = _present_cycle() if cycle is None else cycle
        size = self._expected[0].size
        for sample in range(first // size, self._count // size):
            self._check(sample)
        if extra := len(flat) - len(taken):
            raise AssertionError(
                f"{self.name}: {extra} more values than expected, in cycle {cycle}"
            )

    async def watch(self, data: Any, valid: Any, ready: Any = None, *, bits: int = 8) -> None:
        """Take the `bits`-bit lanes of each transfer of `data`, until all have come.

        Lanes past the end of a sample are ignored, so each sample starts a new transfer. They are
        signed, unless an expected value is too large for that.
        """
        __tracebackhide__ = True
        if not (lanes := len(data) // bits):
            raise SetupError(f"{data._name} has only {len(data)} bits, so no lane of {bits}")
        top = top_of(cocotb.top)
        edge, size = RisingEdge(top.signals[top.clock_of(valid)]), self._expected[0].size
        signed = int(self._expected.max()) < 2 ** (bits - 1)
        while self.remaining:
            await edge
            if valid.value == 1 and (ready is None or ready.value == 1):
                self.add(unpack(data, bits, min(lanes, size - self._count % size), signed))

    def finish(self) -> None:
        """Fail unless every expected value has come."""
        __tracebackhide__ = True
        if self.remaining:
            sample, arrived = divmod(self._count, self._expected[0].size)
            self._actual[sample].flat[arrived:] = self._expected[sample].flat[arrived:]
            self._check(sample)
            raise AssertionError(f"{self.name}: {self._count} of {self._expected.size} values came")

    def _check(self, sample: int) -> None:
        __tracebackhide__ = True
        expected, actual = self._expected[sample], self._actual[sample]
        if len(wrong := np.flatnonzero(expected != actual)):
            first = int(wrong[0])
            index = ", ".join(map(str, (sample, *np.unravel_index(first, expected.shape))))
            cycle = self._cycles[sample * expected.size + first]
            shape = (-1, *(1, 1, *expected.shape)[-2:])  # rows, columns, channels
            raise AssertionError(
                f"{self.name}[{index}] in cycle {cycle}: expected {expected.flat[first]}, got "
                f"{actual.flat[first]}; {pattern(expected.reshape(shape), actual.reshape(shape))}"
            )


def _present_cycle() -> int:
    return int(get_sim_time("ns") // top_of(cocotb.top).period_ns) if cocotb.is_simulation else 0
