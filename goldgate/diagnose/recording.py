"""What every kind of replay has, and its file."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from goldgate.errors import InputError
from goldgate.golden.schema import BY_TYPE, stored
from goldgate.runs.output import REPLAY_FILE
from goldgate.sim.bench_run import plain_json

from . import version_1
from .waves import Waves

CYCLES_AFTER = 50
_FORMAT_VERSION = 2


@stored("replay", "summary top parameters generated simulator cycle window hung assertion")
@dataclass(frozen=True, kw_only=True)
class Recording(ABC):
    """It names the RTL's files, so a replay after an edit runs the edited RTL."""

    summary: str
    top: str
    parameters: dict[str, Any]
    generated: dict[str, str]
    simulator: str
    cycle: int
    window: int  # cycles to record before `cycle`
    hung: bool = False
    assertion: dict[str, Any] | None = None  # the fields of a `FailedAssertion`

    @property
    def first_cycle(self) -> int:
        return max(self.cycle - self.window, 0)

    def failing_signals(self, waves: Waves) -> list[str]:
        """Those of the block whose assertion failed, or else of the stalled handshakes."""
        if self.assertion:
            return waves.signals_of(self.assertion["scope"], first=self.assertion["mentions"])
        stalled = waves.stalled(self.stalled_at) if self.hung else []
        return [name for pair in stalled for name in pair]

    @property
    def stalled_at(self) -> int:
        """After a hang, the cycle in which to look at the handshakes."""
        return self.cycle

    def save(self, directory: Path) -> None:
        """Write `replay.json`."""
        schema = BY_TYPE[type(self)]
        fields = {"version": _FORMAT_VERSION, "kind": schema.kind, **schema.values(self)}
        (directory / REPLAY_FILE).write_text(json.dumps(fields, default=plain_json))

    @abstractmethod
    def relocated(self, folder: Path) -> Recording:
        """The same replay, kept in `folder`, with the paths of the checkout that is at hand."""

    @abstractmethod
    def record(self, directory: Path, on_build: Callable[[], object] = lambda: None) -> Waves:
        """Run again, and leave the waves of the window alone, their layouts and the AXI log."""

    @abstractmethod
    def standstill(self, waves: Waves) -> dict[str, Any]:
        """After a hang: the stalled handshakes, the states, and the bursts in flight."""


def load(directory: Path, kinds: Sequence[type[Recording]]) -> Recording:
    """The replay in `directory`, which must be of one of `kinds`."""
    path = directory / REPLAY_FILE
    if not path.is_file():
        raise InputError(f"there is no {path}: give the folder of a run or a test that failed")
    try:
        fields = json.loads(path.read_bytes())
        version = fields.pop("version")
        if version not in (1, _FORMAT_VERSION):
            raise InputError(f"a newer goldgate wrote {path}: upgrade goldgate to open it")
        fields = version_1.migrate(fields) if version == 1 else fields
        schemas = {BY_TYPE[kind].kind: BY_TYPE[kind] for kind in kinds}
        replay: Recording = schemas[fields.pop("kind")].make(fields)
        return replay.relocated(directory)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path} cannot be read ({error}): repeat the run") from None
