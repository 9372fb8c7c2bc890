"""A failure as a file: the design, the driver's calls, and the cycle to look at."""

from __future__ import annotations

import contextlib
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from goldgate.engines.bus import HardwareError
from goldgate.errors import InputError
from goldgate.golden.schema import stored
from goldgate.runs.job import Job
from goldgate.sim.assertions import RtlAssertionError
from goldgate.sim.ring import RingSession
from goldgate.sim.session import Session
from goldgate.tools.rtl_copy import from_copy
from goldgate.tools.simulators import WAVES_FILE
from goldgate.tools.sources import Design

from .checkout import Checkout
from .layouts import describe
from .recording import CYCLES_AFTER, Recording
from .transcript import Call, Recorder, play, without_other_boards_loads
from .waves import Waves

SHORTEST_WINDOW, LONGEST_WINDOW = 1000, 4000
_GIVING_UP_CYCLES = 64  # a watchdog in the hardware clears its stalls before it interrupts


def moment_of(error: HardwareError, noticed_in: int) -> dict[str, Any]:
    """The fields of the replay of a fault, which the driver noticed in that cycle."""
    if isinstance(error, RtlAssertionError):
        found = error.assertion
        return {"cycle": found.cycle, "window": SHORTEST_WINDOW, "assertion": vars(found)}
    return {"cycle": noticed_in, "window": SHORTEST_WINDOW, "hung": True}


@stored("replay.session", "rtl stream_bytes calls expected actual lane ring board cycle_moved")
@dataclass(frozen=True, kw_only=True)
class Replay(Recording):
    """A driver's calls on a session."""

    rtl: str | None
    stream_bytes: tuple[int, int] | None
    calls: list[Call]
    expected: int | None = None
    actual: int | None = None
    lane: tuple[int, int] | None = None  # the wrong value's first byte in its beat, and its bytes
    ring: dict[str, Any] | None = None  # for a `RingSession`: its `boards` and `ppm`
    board: int = 0
    cycle_moved: bool = False  # `cycle` was counted on hardware with other timing

    @classmethod
    def of(cls, job: Job, summary: str, calls: list[Call], **moment: Any) -> Replay:
        """The replay of a job. `moment` has `cycle`, `window` and any further fields."""
        design = job.engine.design(job.config, job.program)
        return cls.on(design, job.rtl, job.simulator, summary, calls, job.stream_bytes, **moment)

    @classmethod
    def on(
        cls,
        design: Design,
        rtl: Path | None,
        simulator: str,
        summary: str,
        calls: list[Call],
        stream_bytes: tuple[int, int] | None = None,
        **moment: Any,
    ) -> Replay:
        """As `of`, for any design."""
        return cls(
            summary=summary,
            top=design.top,
            parameters=dict(design.parameters),
            generated=dict(design.generated),
            rtl=str(rtl.absolute()) if rtl else None,
            simulator=simulator,
            stream_bytes=stream_bytes,
            calls=calls,
            **moment,
        )

    def relocated(self, folder: Path) -> Replay:
        if self.rtl is None or (rtl := Path(self.rtl)).exists():
            return self
        if checkout := Checkout.holding(rtl, rtl.parent, folder):
            return replace(self, rtl=checkout.path(self.rtl))
        raise InputError(
            f"this replay runs the RTL in {rtl}, which is not here: run goldgate debug from the "
            f"folder that has {rtl.name}"
        )

    @property
    def stalled_at(self) -> int:
        return self.cycle - _GIVING_UP_CYCLES

    def standstill(self, waves: Waves) -> dict[str, Any]:
        return waves.standstill(self.stalled_at)

    @property
    def _design(self) -> Design:
        design = Design(self.top, self.parameters, self.generated)
        return from_copy(design, Path(self.rtl) if self.rtl else None)

    def retimed(self) -> Replay:
        """If the cycle has moved: at the nearest one in which the wrong or right value leaves.

        With no such value, as after a hang, it is where the driver's last wait ends.
        """
        if not self.cycle_moved:
            return self
        recorder = self._played(self._design)
        if self.lane is None or self.actual is None or self.expected is None:
            return replace(self, cycle=recorder.waited_until or self.cycle, cycle_moved=False)
        wrong, right = (recorder.cycles_with(x, self.lane) for x in (self.actual, self.expected))
        if len(wrong) > 1 and (self.rtl or self.generated):
            # Other places may rightly hold that value. goldgate's own RTL tells them apart.
            stock = self._played(Design(self.top, self.parameters))
            wrong = sorted({*wrong} & {*stock.cycles_with(self.expected, self.lane)}) or wrong
        nearest = min(wrong or right, key=lambda at: abs(at - self.cycle), default=self.cycle)
        return replace(self, cycle=nearest, cycle_moved=False)

    def _played(self, design: Design) -> Recorder:
        with self._session(design) as session:
            recorder = Recorder(session)
            with contextlib.suppress(HardwareError):
                play(without_other_boards_loads(self.calls, self.board), recorder.bus)
        return recorder

    def record(self, directory: Path, on_build: Callable[[], object] = lambda: None) -> Waves:
        design = self._design
        notes = {"failure_cycle": self.cycle, "expected": self.expected, "actual": self.actual}
        plusargs = [f"+{name}={value}" for name, value in notes.items() if value is not None]
        options = {"record_from": self.first_cycle, "plusargs": plusargs, "on_build": on_build}
        with tempfile.TemporaryDirectory(prefix="goldgate-") as name:
            scratch = Path(name)
            with self._session(design, directory=scratch, **options) as session:
                session.stop_at(self.cycle + CYCLES_AFTER)
                with contextlib.suppress(HardwareError):
                    play(self.calls, session)
            if not (scratch / WAVES_FILE).exists():
                raise InputError(
                    "the replay ended before its window: the RTL changed, so run again"
                )
            shutil.move(scratch / WAVES_FILE, directory / WAVES_FILE)
        waves = Waves.of_harness(directory / WAVES_FILE, design, self.board)
        describe(waves, self.cycle, self.lane, self.failing_signals(waves))
        return waves

    def _session(self, design: Design, **options: Any) -> Session:
        if self.ring:
            return RingSession(design, simulator=self.simulator, **self.ring, **options)
        return Session(design, self.simulator, stream_bytes=self.stream_bytes, **options)
