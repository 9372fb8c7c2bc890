"""A failure as a file: the design, the driver's calls, and the cycle to look at."""

from __future__ import annotations

import contextlib
import json
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from goldgate.engines.bus import HardwareError
from goldgate.errors import InputError
from goldgate.sim.job import Job, from_copy
from goldgate.sim.ring import RingSession
from goldgate.sim.session import Session
from goldgate.tools.simulators import WAVES_FILE
from goldgate.tools.sources import Design

from .transcript import Call, play
from .waves import Waves

REPLAY_FILE = "replay.json"
SHORTEST_WINDOW, LONGEST_WINDOW = 1000, 6000
_FORMAT_VERSION = 1
_CYCLES_AFTER = 50


@dataclass(frozen=True)
class Replay:
    """It names the RTL and holds none of it, so a replay after an edit runs the edited RTL."""

    summary: str
    top: str
    parameters: dict[str, Any]
    generated: dict[str, str]
    rtl: str | None
    simulator: str
    stream_bytes: tuple[int, int] | None
    calls: list[Call]
    cycle: int
    window: int  # cycles to record before `cycle`
    expected: int | None = None
    actual: int | None = None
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
        named = (design.top, dict(design.parameters), dict(design.generated))
        copy = str(rtl.absolute()) if rtl else None
        return cls(summary, *named, copy, simulator, stream_bytes, calls, **moment)

    def save(self, directory: Path) -> None:
        (directory / REPLAY_FILE).write_text(
            json.dumps({"version": _FORMAT_VERSION, **asdict(self)}, default=int)
        )

    @classmethod
    def load(cls, directory: Path) -> Replay:
        path = directory / REPLAY_FILE
        if not path.is_file():
            raise InputError(f"there is no {path}: give the --out folder of a run that failed")
        try:
            fields = json.loads(path.read_text())
            if fields.pop("version") != _FORMAT_VERSION:
                raise ValueError("another version of goldgate wrote it")
            return cls(**fields)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"{path} cannot be read ({error}): repeat the run") from None

    def record(self, directory: Path, on_build: Callable[[], object] = lambda: None) -> Waves:
        """Play the calls again, and give the waves of the window alone."""
        with tempfile.TemporaryDirectory(prefix="goldgate-") as name:
            scratch = Path(name)
            with self._session(scratch, on_build) as session, contextlib.suppress(HardwareError):
                session.stop_at(self.cycle + _CYCLES_AFTER)
                play(self.calls, session)
            if not (scratch / WAVES_FILE).exists():
                raise InputError(
                    "the replay ended before its window: the RTL changed, so run again"
                )
            shutil.move(scratch / WAVES_FILE, directory / WAVES_FILE)
        if not self.ring:
            return Waves(directory / WAVES_FILE, "harness.dut")
        nodes = [f"ring_harness.g_board[{board}].node" for board in range(self.ring["boards"])]
        return Waves(directory / WAVES_FILE, nodes[self.board], nodes)

    def _session(self, scratch: Path, on_build: Callable[[], object]) -> Session:
        design = Design(self.top, self.parameters, self.generated)
        design = from_copy(design, Path(self.rtl) if self.rtl else None)
        notes = {"failure_cycle": self.cycle, "expected": self.expected, "actual": self.actual}
        options: dict[str, Any] = {
            "simulator": self.simulator,
            "directory": scratch,
            "record_from": max(self.cycle - self.window, 0),
            "plusargs": [f"+{name}={value}" for name, value in notes.items() if value is not None],
            "on_build": on_build,
        }
        if self.ring:
            return RingSession(design, **self.ring, **options)
        return Session(design, stream_bytes=self.stream_bytes, **options)
