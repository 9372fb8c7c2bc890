"""The pytest plug-in that takes over a session to run its testbenches against mutants.

1. A survey starts every test, and stops it at the first design that it builds.
2. Mutants are drawn from those designs, as the testbenches' includes and defines make them.
3. A control run builds the designs with the mutants inside but none chosen, and times each test.
   If it shows that the survey missed a design or took one of a failing test, and that changes the
   draw, the tests that it concerns run again.
4. The mutants meet the tests that passed the control run and simulate their lines.
"""

from __future__ import annotations

import os
import signal
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict
from itertools import zip_longest
from operator import ne
from pathlib import Path
from typing import Any

import pytest

from goldgate.tools.digest import digest
from goldgate.tools.sources import Design

from . import forks
from .designs import BuiltDesign
from .judge import Judge
from .mutants import Mutant
from .records import VARIABLE, DrawRecords
from .runner import TestRunner, by_file


def pytest_configure(config: pytest.Config) -> None:
    """The variable is removed, so that a pytest which a test starts runs as usual."""
    config.option.dist, config.option.tx = "no", []  # a project may turn pytest-xdist on
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts without it
    config.pluginmanager.register(Trials(DrawRecords(Path(os.environ.pop(VARIABLE)))))


class Trials:
    """Tests are collected once. Each file of them then runs in a fork, once for each purpose."""

    def __init__(self, records: DrawRecords) -> None:
        self._records, self._request = records, records.read("request")

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        """Do each of the four steps that the records do not have yet."""
        if session.testsfailed:
            raise session.Interrupted("some tests could not be collected")
        runner = TestRunner(session, self._records)
        session.config.pluginmanager.register(runner)
        self._for_each_file("surveys", runner.survey, runner.items)
        if not self._records.has("draw"):
            self._draw(self._designs(runner, "surveys"))
        surveyed = self._records.tests("surveys")
        names = [name for name in runner.items if surveyed[name]["simulates"]]
        self._for_each_file("controls", runner.control, names)
        if not self._records.has("settled"):
            self._draw(self._designs(runner, "controls"))
            self._records.write("settled", "", True)
            self._for_each_file("controls", runner.control, names)
        judge = Judge(runner, self._records, self._designs(runner, "controls"))
        self._share(judge.undecided(), judge.try_alone)
        self._share(judge.files(), judge.try_together)
        for number in judge.undecided():
            judge.conclude(number)
        return True

    def _designs(self, runner: TestRunner, kind: str) -> Mapping[str, BuiltDesign]:
        """Those of the tests that did not fail in the survey or the control run."""
        tests = self._records.tests(kind).values()
        keys = sorted({key for test in tests if "fails" not in test for key in test["designs"]})
        stored = {key: self._records.read("designs", key) for key in keys}
        return {
            key: BuiltDesign(Design.from_json(design), simulator, runner.targets)
            for key, (design, simulator) in stored.items()
        }

    def _draw(self, designs: Mapping[str, BuiltDesign]) -> None:
        """Each mutant's rank depends on itself and the seed, so few more sites change little."""
        seed = self._request["seed"]
        sites = {mutant for built in designs.values() for mutant in built.mutants()}
        waiting = sorted(sites, key=lambda mutant: digest([seed, asdict(mutant)]))
        drawn: list[Mutant] = []
        while waiting and (wanted := self._request["count"] - len(drawn)):
            trial, waiting = dict(enumerate(waiting[:wanted], 1)), waiting[wanted:]
            illegal = {mutant for built in designs.values() for mutant in built.illegal(trial)}
            drawn += [mutant for mutant in trial.values() if mutant not in illegal]
        earlier = [*self._records.mutants().values()]
        drawn = _in_earlier_places(drawn, earlier)
        changed = {m.file for pair in zip_longest(earlier, drawn) for m in pair if m and ne(*pair)}
        outdated = {key for key, built in designs.items() if changed & {*built.files.values()}}
        for name, test in self._records.tests("controls").items():
            if outdated.intersection(test["designs"]):
                self._records.discard("controls", name.partition("::")[0])
        simulated = sorted({file for built in designs.values() for file in built.files.values()})
        draw = {"sites": len(drawn) + len(waiting), "simulated": simulated}
        self._records.write("draw", "", draw | {"mutants": list(map(asdict, drawn))})

    def _for_each_file(
        self, kind: str, run: Callable[[str, list[str]], None], names: Iterable[str]
    ) -> None:
        files = by_file(names)
        waiting = [file for file in files if not self._records.has(kind, file)]
        self._share(waiting, lambda file: run(file, files[file]))

    def _share(self, tasks: Sequence[Any], do: Callable[[Any], None]) -> None:
        if not forks.share(tasks, do, self._request["jobs"]):
            pytest.exit("a worker failed", 3)


def _in_earlier_places(drawn: list[Mutant], earlier: list[Mutant]) -> list[Mutant]:
    """A mutant that keeps its number keeps the builds that have it."""
    new = (mutant for mutant in drawn if mutant not in earlier)
    placed = [mutant if mutant in drawn else next(new, None) for mutant in earlier]
    return [mutant for mutant in (*placed, *new) if mutant]
