"""Runs collected tests in forks of the pytest process, with mutants in the designs they build."""

from __future__ import annotations

import json
import os
import signal
import tempfile
import time
from collections.abc import Callable, Collection, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

import pytest

from goldgate.tools import simulators
from goldgate.tools.digest import digest
from goldgate.tools.sources import Design

from . import forks
from .designs import BuiltDesign
from .mutants import plusargs_for
from .records import DrawRecords

_SURVEY_SECONDS = 3600
_SURVEYED = "the survey needs only the design"
_OUT_OF_TIME = (None, -signal.SIGKILL, -signal.SIGXCPU)

Builder = Callable[[BuiltDesign, Callable[[Design], simulators.Build]], simulators.Build]


@dataclass(frozen=True)
class Kill:
    """The test that failed, and the first line of its error."""

    by: str
    why: str


class TestRunner:
    """A pytest plug-in. Every method runs tests of one file, in a fork of its own."""

    __test__ = False

    def __init__(self, session: pytest.Session, records: DrawRecords) -> None:
        self.items = {item.nodeid: item for item in session.items}
        self.targets = {text: file for file, text in records.read("request")["texts"].items()}
        self._config, self._records = session.config, records
        self._on_failure: Callable[[str, str], object] = lambda name, why: None

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: Any) -> Generator[None, Any, Any]:
        """Hear of a failure before anything spends time on explaining it."""
        if call.excinfo:
            self._on_failure(item.nodeid, call.excinfo.exconly().partition("\n")[0][:400])
        return (yield)

    def survey(self, file: str, names: Sequence[str]) -> None:
        """Note the first design of each test, which stops there: nothing is built or simulated."""
        found: dict[str, dict[str, Any]] = {}

        def note(built: BuiltDesign, _: object) -> simulators.Build:
            [*found.values()][-1].update(simulates=True, designs=self._store(built))
            pytest.skip(_SURVEYED)

        def note_end(name: str, why: str) -> None:
            found[name]["simulates"] |= why.endswith(_SURVEYED)  # a fixture's, from an earlier test
            if not found[name]["simulates"]:
                found[name]["fails"] = why

        def body(scratch: Path) -> None:
            self._prepare(scratch, note)
            self._on_failure = note_end
            for name, following in zip_longest(names, names[1:]):
                found[name] = {"designs": [], "simulates": False}
                self._run(name, following)
            self._records.write("surveys", file, found)

        _finish(file, body)

    def control(self, file: str, names: Sequence[str]) -> None:
        """Run with every mutant built in and none switched on.

        Note each test's designs, its seconds apart from Verilator's builds, and any failure.
        """
        mutants, surveyed = self._records.mutants(), self._records.read("surveys", file)
        found: dict[str, dict[str, Any]] = {}

        def build_and_note(
            built: BuiltDesign, build: Callable[[Design], simulators.Build]
        ) -> simulators.Build:
            test, began = [*found.values()][-1], time.monotonic()
            result = build(built.with_choice(mutants, ()))
            test["seconds"] -= time.monotonic() - began if built.simulator == "verilator" else 0
            test["designs"] += self._store(built)
            return result

        def body(scratch: Path) -> None:
            self._prepare(scratch, build_and_note)
            self._on_failure = lambda name, why: found[name].update(fails=why)
            for name, following in zip_longest(names, names[1:]):
                earlier = [key for test in found.values() for key in test["designs"]]
                test = found[name] = {"seconds": -time.monotonic(), "designs": []}
                self._run(name, following)
                test["seconds"] += time.monotonic()
                # It may have used a simulator that an earlier test or a fixture had started.
                shared = surveyed[name]["designs"] or earlier
                test["designs"] = sorted({*test["designs"], *shared})
            self._records.write("controls", file, found)

        _finish(file, body)

    def attempt(self, numbers: Collection[int], names: Sequence[str], limit: float) -> Kill | None:
        """The first of the tests that fails with these mutants, or outlasts `limit` CPU seconds."""
        mutants, met = self._records.mutants(), set[str]()

        def build_mutated(
            built: BuiltDesign, build: Callable[[Design], simulators.Build]
        ) -> simulators.Build:
            met.update(built.files.values())
            simulator = build(built.with_choice(mutants, numbers))
            return replace(simulator, command=(*simulator.command, *plusargs_for(numbers)))

        with tempfile.NamedTemporaryFile("r") as note:

            def stop(name: str, why: str) -> None:
                Path(note.name).write_text(json.dumps([name, why]))
                os._exit(1)

            def body(scratch: Path) -> None:
                self._prepare(scratch, build_mutated)
                self._on_failure = stop
                for name, following in zip_longest(names, names[1:]):
                    Path(note.name).write_text(json.dumps([name, "it ran out of time"]))
                    self._run(name, following)
                if met.isdisjoint(mutants[number].file for number in numbers):
                    os._exit(2)

            status = forks.isolated(body, limit)
            if status == 1 or status in _OUT_OF_TIME:
                return Kill(*json.loads(note.read()))
        if status:
            raise RuntimeError(f"{names[0]} simulated no mutant: was a file edited meanwhile?")
        return None

    def _store(self, built: BuiltDesign) -> list[str]:
        """The key under which the records now have the design, unless it has no file to mutate."""
        if not built.files:
            return []
        stored = [built.design.as_json(), built.simulator]
        self._records.write("designs", key := digest(stored), stored)
        return [key]

    def _prepare(self, scratch: Path, builder: Builder) -> None:
        simulators.around_build = lambda design, simulator, build: builder(
            BuiltDesign(design, simulator, self.targets), build
        )
        os.environ["COCOTB_MAX_FAILURES"] = "1"
        self._config.option.rtl_out = str(scratch)

    def _run(self, name: str, following: str | None) -> None:
        item, next_item = self.items[name], self.items.get(following or "")
        self._config.hook.pytest_runtest_protocol(item=item, nextitem=next_item)


def by_file(names: Iterable[str]) -> Mapping[str, list[str]]:
    """The ids of tests, grouped by the file that they are in."""
    files: dict[str, list[str]] = {}
    for name in names:
        files.setdefault(name.partition("::")[0], []).append(name)
    return files


def _finish(file: str, body: Callable[[Path], None]) -> None:
    if forks.isolated(body, _SURVEY_SECONDS) != 0:
        raise RuntimeError(f"the tests in {file} did not end")
