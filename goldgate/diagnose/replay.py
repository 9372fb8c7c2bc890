"""A failure as a file: the design, the driver's calls, and the cycle to look at."""

from __future__ import annotations

import contextlib
import json
import shutil
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from goldgate.engines.bus import HardwareError
from goldgate.errors import InputError
from goldgate.golden.schema import BY_TYPE, stored
from goldgate.runs.job import Job
from goldgate.sim.ring import RingSession
from goldgate.sim.session import Session
from goldgate.tools.simulators import WAVES_FILE
from goldgate.tools.rtl_copy import from_copy
from goldgate.tools.sources import Design

from . import version_1
from .layouts import describe
from .transcript import Call, play
from .waves import Waves

REPLAY_FILE = "replay.json"
SHORTEST_WINDOW, LONGEST_WINDOW = 1000, 4000
_FORMAT_VERSION = 2
_CYCLES_AFTER = 50


@stored("replay", "summary top parameters generated simulator cycle window hung")
@dataclass(frozen=True, kw_only=True)
class Recording(ABC):
    """It names the RTL and holds none of it, so a replay after an edit runs the edited RTL."""

    summary: str
    top: str
    parameters: dict[str, Any]
    generated: dict[str, str]
    simulator: str
    cycle: int
    window: int  # cycles to record before `cycle`
    hung: bool = False

    @property
    def first_cycle(self) -> int:
        return max(self.cycle - self.window, 0)

    def save(self, directory: Path) -> None:
        schema = BY_TYPE[type(self)]
        fields = {"version": _FORMAT_VERSION, "kind": schema.kind, **schema.values(self)}
        (directory / REPLAY_FILE).write_text(json.dumps(fields, default=int))

    @abstractmethod
    def record(self, directory: Path, on_build: Callable[[], object] = lambda: None) -> Waves:
        """Run again, and leave the waves of the window alone, their layouts and the AXI log."""


def load(directory: Path, kinds: Sequence[type[Recording]]) -> Recording:
    path = directory / REPLAY_FILE
    if not path.is_file():
        raise InputError(f"there is no {path}: give the folder of a run or a test that failed")
    try:
        fields = json.loads(path.read_text())
        if (version := fields.pop("version")) == 1:
            fields = version_1.migrate(fields)
        elif version != _FORMAT_VERSION:
            raise ValueError("a later version of goldgate wrote it")
        schemas = {BY_TYPE[kind].kind: BY_TYPE[kind] for kind in kinds}
        recording: Recording = schemas[fields.pop("kind")].make(fields)
        return recording
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path} cannot be read ({error}): repeat the run") from None


@stored("replay.session", "rtl stream_bytes calls expected actual lane ring board")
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

    @classmethod
    def of(cls, job: Job, summary: str, calls: list[Call], **moment: Any) -> Replay:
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

    def record(self, directory: Path, on_build: Callable[[], object] = lambda: None) -> Waves:
        design = Design(self.top, self.parameters, self.generated)
        design = from_copy(design, Path(self.rtl) if self.rtl else None)
        with tempfile.TemporaryDirectory(prefix="goldgate-") as name:
            scratch = Path(name)
            with self._session(design, scratch, on_build) as session:
                session.stop_at(self.cycle + _CYCLES_AFTER)
                with contextlib.suppress(HardwareError):
                    play(self.calls, session)
            if not (scratch / WAVES_FILE).exists():
                raise InputError(
                    "the replay ended before its window: the RTL changed, so run again"
                )
            shutil.move(scratch / WAVES_FILE, directory / WAVES_FILE)
        waves = Waves.of_harness(directory / WAVES_FILE, design, self.board)
        describe(waves, self.cycle, self.lane)
        return waves

    def _session(self, design: Design, scratch: Path, on_build: Callable[[], object]) -> Session:
        notes = {"failure_cycle": self.cycle, "expected": self.expected, "actual": self.actual}
        options: dict[str, Any] = {
            "simulator": self.simulator,
            "directory": scratch,
            "record_from": self.first_cycle,
            "plusargs": [f"+{name}={value}" for name, value in notes.items() if value is not None],
            "on_build": on_build,
        }
        if self.ring:
            return RingSession(design, **self.ring, **options)
        return Session(design, stream_bytes=self.stream_bytes, **options)
