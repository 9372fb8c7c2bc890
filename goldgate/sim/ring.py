"""A running simulation of several linked boards, each of them a driver's `Bus`."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from goldgate.engines.bus import Bus, HardwareError
from goldgate.engines.mlp.program import Program
from goldgate.tools.simulators import Build, build
from goldgate.tools.sources import Design

from .cables import drift_ps
from .harness import HARNESS_ROOTS, PUBLIC
from .session import Session

_PATIENCE_CYCLES = 20_000
_PUBLIC = (*PUBLIC, "board", "held", "seed", "error_rate", "slip", "noise", "pulled")


def timeout_for(program: Program) -> int:
    """A board's default second is too long to simulate. This outlasts the loading of weights."""
    return _PATIENCE_CYCLES + len(program.order)


class RingSession(Session):
    """`boards` copies of the node in one simulator. Neighbours' word clocks differ by `ppm`.

    with RingSession(node, 4) as session:
        ring = Ring(session.buses, program)
    """

    _HOST = "goldgate.sim.ring_host:RingHost"

    def __init__(
        self,
        node: Design,
        boards: int,
        simulator: str = "verilator",
        *,
        ppm: float = 0,
        plusargs: Iterable[str] = (),
        **options: Any,
    ) -> None:
        self.buses = [BoardBus(self, index) for index in range(boards)]
        self._selected = 0
        parameters = {**node.parameters, "BOARDS": boards}
        design = Design("ring_harness", parameters, node.generated, (*node.roots, *HARNESS_ROOTS))
        plusargs = [f"+drift_ps={drift_ps(ppm)}", *plusargs]
        super().__init__(design, simulator, plusargs=plusargs, **options)

    def select(self, board: int) -> Session:
        """This session, with its calls now reaching that board."""
        if board != self._selected:
            self._remote.call("select", board)
            self._selected = board
        return self

    def set_faults(self, **faults: float) -> None:
        """Takes the arguments of `Faults.set_faults`. A fault that is left out ends."""
        self._remote.call("set_faults", faults)

    def hold_in_reset(self, boards: Iterable[int]) -> None:
        """These boards, and no others."""
        self._remote.call("hold", sum(1 << board for board in boards))

    def idle(self, cycles: int) -> None:
        """Let so many cycles pass."""
        self._remote.call("idle", cycles)

    def _build(
        self, design: Design, simulator: str, waves: bool, on_build: Callable[[], object]
    ) -> Build:
        return build(
            design, simulator, waves=waves, public=_PUBLIC, varying_delays=True, on_build=on_build
        )


class BoardBus(Bus):
    """One board's registers, memory and interrupt. Time passes for all the boards together."""

    def __init__(self, session: RingSession, index: int) -> None:
        self._session, self._index = session, index

    def read(self, address: int) -> int:
        return self._session.select(self._index).read(address)

    def write(self, address: int, value: int) -> None:
        self._session.select(self._index).write(address, value)

    def allocate(self, size: int) -> int:
        return self._session.select(self._index).allocate(size)

    def release(self, address: int) -> None:
        self._session.release(address)

    def store(self, address: int, data: bytes) -> None:
        self._session.select(self._index).store(address, data)

    def load(self, address: int, size: int) -> bytes:
        return self._session.select(self._index).load(address, size)

    def wait_for_interrupt(self, cycles: int) -> None:
        self._session.select(self._index).wait_for_interrupt(cycles)

    def stream(self, data: bytes, frame_bytes: int, result_bytes: int, cycles: int) -> bytes:
        raise HardwareError("a node has no stream ports")
