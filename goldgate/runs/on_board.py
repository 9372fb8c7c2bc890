"""Runs batches on a real board, where `worker.py` runs them on simulators."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

from goldgate.board import self_test
from goldgate.board.link import PortError
from goldgate.board.serial_bus import SerialBus
from goldgate.engines.bus import HardwareError
from goldgate.engines.engine import Config, Driver
from goldgate.golden.graph import Integers

from .job import Job
from .worker import Outcome, checked_batches

_OTHER_BITSTREAM = "Load the goldgate.bit that goldgate build writes for this model and board"


def check_hardware(bus: SerialBus, engine: str, config: Config) -> None:
    """Raise `PortError` unless the bitstream is for this board and has this engine."""
    found, port = bus.identity, bus.link.name
    if not config.board or config.board.name != found.board.name:
        wanted = f"the {config.board.name}" if config.board else "no serial board"
        raise PortError(
            f"the board on {port} is a {found.board.name}, and this program is for {wanted}: run "
            f"goldgate build with --board '{found.board.name}'"
        )
    if engine != found.engine:
        raise PortError(
            f"the bitstream on {port} has the {found.engine} engine, and this program is for the "
            f"{engine} engine. {_OTHER_BITSTREAM}"
        )


class BoardRunner:
    """Its first batch follows the self-test, and the loading of the program."""

    def __init__(self, bus: SerialBus) -> None:
        self.clock_mhz: float | None = None
        self._bus = bus
        self._driver: Driver | None = None
        self._passed: dict[str, str] = {}
        self._loading_seconds = 0.0
        self._cycles = 0

    def run(
        self,
        job: Job,
        batches: Sequence[Sequence[Integers]],
        cold: bool,
        on_cycles: Callable[[int], object],
    ) -> list[Outcome]:
        """As `worker.run_batches`. One driver runs them all, so only the very first is cold."""
        outcomes: list[Outcome] = []
        try:
            self._driver = self._driver or self._start(job)
            for batch, difference in checked_batches(job, self._driver, batches):
                outcomes.append(Outcome(batch, difference, batch.cycles))
                self._cycles += batch.cycles
                on_cycles(batch.cycles)
        except HardwareError as error:
            outcomes.append(Outcome(None, error))
        return outcomes

    def describe(self) -> dict[str, Any]:
        """The report's `link` and `self_test`. The link's time leaves out the engine's own."""
        link = self._bus.link
        computing = self._cycles / self.clock_mhz / 1e6 if self.clock_mhz else 0.0
        figures = asdict(link.counters) | {
            "port": link.name,
            "baud_rate": link.baud_rate,
            "seconds": round(max(link.counters.seconds - computing, 0), 6),
            "loading_seconds": round(self._loading_seconds, 6),
            "computing_seconds": round(computing, 6),
        }
        return {"link": figures, "self_test": self._passed}

    def _start(self, job: Job) -> Driver:
        bus, found = self._bus, self._bus.identity
        self._passed["link"] = self_test.check_link(bus)
        self.clock_mhz = self_test.measure_clock(bus)
        self._passed["identity"] = (
            f"the {found.engine} engine on a {found.board.name} at {self.clock_mhz:.4g} MHz"
        )
        self._passed["sdram"] = self_test.check_sdram(bus)
        before = bus.link.counters.seconds
        try:
            driver = job.engine.driver(bus, job.program)
        except HardwareError as error:  # the engine's registers give other sizes
            raise PortError(
                f"the bitstream on {bus.link.name} is another: {error}. {_OTHER_BITSTREAM}"
            ) from None
        self._loading_seconds = bus.link.counters.seconds - before
        return driver
