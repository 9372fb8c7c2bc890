"""The pytest plug-in that takes over a session to run its benches against mutants.

1. A survey runs every test, and notes the designs that it builds.
2. Mutants are drawn from those designs, as the benches' includes and defines make them.
3. A control run builds the designs with the mutants inside but none chosen, and times each test.
4. Each mutant meets the tests that passed the control run and simulate its line, until one fails.
"""

from __future__ import annotations

import json
import os
import random
import re
import signal
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import asdict
from functools import cached_property
from itertools import zip_longest
from pathlib import Path
from typing import Any

import pytest

from goldgate.tools import simulators
from goldgate.tools.digest import digest
from goldgate.tools.sources import Design

from . import forks
from .designs import BuiltDesign
from .equivalence import is_equivalent
from .mutants import CHOICE_VARIABLE, Mutant
from .records import VARIABLE, DrawRecords

_SURVEY_SECONDS = 3600
_SPARE_SECONDS, _SLOWDOWN = 5, 4  # a mutant that makes the tests take longer than this has hung
_OUT_OF_TIME = (None, -signal.SIGKILL, -signal.SIGXCPU)


def pytest_configure(config: pytest.Config) -> None:
    """The variable is removed, so that a pytest which a test starts runs as usual."""
    config.option.dist, config.option.tx = "no", []  # a project may turn pytest-xdist on
    config.pluginmanager.register(Trials(DrawRecords(Path(os.environ.pop(VARIABLE))), config))


class Trials:
    """Tests are collected once. Each file of them then runs in a fork, once for each purpose."""

    def __init__(self, records: DrawRecords, config: pytest.Config) -> None:
        self._records, self._config = records, config
        self._request = records.read("request")
        self._targets = {text: file for file, text in self._request["texts"].items()}
        self._items: dict[str, pytest.Item] = {}
        self._on_failure: Callable[[str, str], object] = print  # each fork sets its own

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: Any) -> Generator[None, Any, Any]:
        """Hear of a failure before anything spends time on explaining it."""
        if call.excinfo:
            self._on_failure(item.nodeid, call.excinfo.exconly().partition("\n")[0][:400])
        return (yield)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        """Do each of the four steps that the records do not have yet."""
        if session.testsfailed:
            raise session.Interrupted("some tests could not be collected")
        self._items = {item.nodeid: item for item in session.items}
        self._survey_all("surveys", self._items)
        if not self._records.has("draw"):
            self._draw()
        mutants, surveyed = self._records.mutants(), self._records.tests("surveys")
        reached = {
            number: {key for key, built in self._designs.items() if built.sizes(mutant)}
            for number, mutant in mutants.items()
        }
        self._survey_all("controls", _tests_of(set().union(*reached.values()), surveyed))
        tests = self._records.tests("controls")
        broken = [f"{name}: {test['fails']}" for name, test in tests.items() if "fails" in test]
        if broken and len(broken) == len(tests):
            pytest.exit("\n".join(["these tests passed once, but not again:", *broken]), 3)
        waiting = [number for number in mutants if not self._records.has("verdicts", number)]
        self._share(waiting, lambda n: self._judge(n, mutants[n], reached[n], tests))
        return True

    @cached_property
    def _designs(self) -> dict[str, BuiltDesign]:
        """Those of the tests that passed the survey."""
        tests = self._records.tests("surveys").values()
        keys = sorted({key for test in tests if "fails" not in test for key in test["designs"]})
        stored = {key: self._records.read("designs", key) for key in keys}
        return {
            key: BuiltDesign(Design.from_json(design), simulator, self._targets)
            for key, (design, simulator) in stored.items()
        }

    def _share(self, tasks: Sequence[Any], do: Callable[[Any], None]) -> None:
        if not forks.share(tasks, do, self._request["jobs"]):
            pytest.exit("a worker failed", 3)

    def _draw(self) -> None:
        designs = self._designs.values()
        sites = sorted({mutant for built in designs for mutant in built.mutants()})
        waiting = random.Random(self._request["seed"]).sample(sites, len(sites))
        drawn: list[Mutant] = []
        while waiting and (wanted := self._request["count"] - len(drawn)):
            trial, waiting = dict(enumerate(waiting[:wanted], 1)), waiting[wanted:]
            illegal = {mutant for built in designs for mutant in built.illegal(trial)}
            drawn += [mutant for mutant in trial.values() if mutant not in illegal]
        simulated = sorted({file for built in designs for file in built.files.values()})
        draw = {"sites": len(drawn) + len(waiting), "simulated": simulated}
        self._records.write("draw", "", draw | {"mutants": list(map(asdict, drawn))})

    def _survey_all(self, kind: str, names: Iterable[str]) -> None:
        files = _by_file(names)
        waiting = [file for file in files if not self._records.has(kind, file)]
        self._share(waiting, lambda file: self._survey(kind, file, files[file]))

    def _survey(self, kind: str, file: str, names: list[str]) -> None:
        """Note each test's designs, its seconds apart from Verilator's builds, and any failure."""
        found: dict[str, dict[str, Any]] = {}

        def on_build(built: BuiltDesign, seconds: float) -> None:
            test, stored = [*found.values()][-1], [built.design.as_json(), built.simulator]
            test["seconds"] -= seconds if built.simulator == "verilator" else 0
            if built.files:
                test["designs"].append(digest(stored))
                self._records.write("designs", digest(stored), stored)

        def body(scratch: Path) -> None:
            self._prepare_fork(scratch, 0, on_build)
            self._on_failure = lambda name, why: found[name].update(fails=why)
            for name, following in zip_longest(names, names[1:]):
                earlier = [key for test in found.values() for key in test["designs"]]
                test = found[name] = {"seconds": -time.monotonic(), "designs": []}
                self._run(name, following)
                test["seconds"] += time.monotonic()
                if not test["designs"] and _has_module_fixture(self._items[name]):
                    test["designs"] = sorted(set(earlier))  # it may use that fixture's simulator
            self._records.write(kind, file, found)

        if forks.isolated(body, _SURVEY_SECONDS) != 0:
            raise RuntimeError(f"the tests in {file} did not end")

    def _judge(
        self, number: int, mutant: Mutant, reached: set[str], tests: dict[str, dict[str, Any]]
    ) -> None:
        began = sum(os.times()[:4])
        files = _by_file(sorted(_tests_of(reached, tests), key=lambda name: tests[name]["seconds"]))
        costs = {file: sum(tests[name]["seconds"] for name in files[file]) for file in files}
        verdict = {"number": number, "file": mutant.file, "outcome": "survived", "by": ""}
        verdict["why"] = "" if reached else "no bench builds this line"
        for file in self._likeliest_first(mutant, costs):
            started = time.monotonic()
            if killer := self._attempt(
                number, files[file], _SPARE_SECONDS + _SLOWDOWN * costs[file]
            ):
                verdict |= {"outcome": "killed", "to_kill": time.monotonic() - started, **killer}
                near = {name for key in reached for name in self._designs[key].files_near(mutant)}
                verdict["located"] = not near.isdisjoint(re.findall(r"[\w.-]+", killer["why"]))
                break
        else:
            if is_equivalent(mutant, self._designs.values()):
                verdict["outcome"] = "equivalent"
        self._records.write("verdicts", number, verdict | {"seconds": sum(os.times()[:4]) - began})

    def _likeliest_first(self, mutant: Mutant, costs: dict[str, float]) -> list[str]:
        """Test files by their seconds for each hoped-for kill. Some are slow to notice a hang."""
        place = Path(mutant.file)
        hope = {file: 1.0 + 2 * (Path(file).parent.name in place.parts) for file in costs}
        seconds = dict(costs)
        for verdict in self._records.read_all("verdicts") if len(costs) > 1 else ():
            if (file := verdict["by"].partition("::")[0]) in costs:
                hope[file] += 3 * (verdict["file"] == mutant.file)
                hope[file] += Path(verdict["file"]).parent == place.parent
                seconds[file] = max(seconds[file], verdict["to_kill"])
        return sorted(costs, key=lambda file: (1 + seconds[file]) / hope[file])

    def _attempt(self, number: int, names: list[str], seconds: float) -> dict[str, str] | None:
        """The first of these tests that fails with the mutant, and why."""
        with tempfile.NamedTemporaryFile("r") as note:

            def stop(name: str, why: str) -> None:
                Path(note.name).write_text(json.dumps({"by": name, "why": why}))
                os._exit(1)

            def on_build(built: BuiltDesign, _: float) -> None:
                met.update(built.files.values())

            def body(scratch: Path) -> None:
                self._prepare_fork(scratch, number, on_build)
                self._on_failure = stop
                for name, following in zip_longest(names, names[1:]):
                    self._run(name, following)
                if self._records.mutants()[number].file not in met:
                    os._exit(2)

            met: set[str] = set()
            status = forks.isolated(body, seconds)
            if noted := note.read():
                return dict(json.loads(noted))
        if status in _OUT_OF_TIME:
            return {"by": names[0].partition("::")[0], "why": "it ran out of time"}
        if status:
            raise RuntimeError(f"mutant {number} was not simulated: was its file edited meanwhile?")
        return None

    def _prepare_fork(
        self, scratch: Path, number: int, on_build: Callable[[BuiltDesign, float], None]
    ) -> None:
        """From here on, every design is built with the mutant of that number, or 0 for none."""
        mutants = self._records.mutants()

        def around_build(
            design: Design, simulator: str, build: Callable[[Design], simulators.Build]
        ) -> simulators.Build:
            built, began = BuiltDesign(design, simulator, self._targets), time.monotonic()
            if simulator == "verilator":
                design = built.with_switched_mutants(mutants)
            elif number:  # Icarus compiles in an instant
                design = built.with_mutant(mutants[number])
            result = build(design)
            on_build(built, time.monotonic() - began)
            return result

        simulators.around_build = around_build
        os.environ.update({CHOICE_VARIABLE: str(number), "COCOTB_MAX_FAILURES": "1"})
        self._config.option.rtl_out = str(scratch)

    def _run(self, name: str, following: str | None) -> None:
        item, next_item = self._items[name], self._items.get(following or "")
        self._config.hook.pytest_runtest_protocol(item=item, nextitem=next_item)


def _tests_of(designs: set[str], tests: dict[str, dict[str, Any]]) -> list[str]:
    """The tests that pass and simulate any of the designs."""
    passing = {name: test["designs"] for name, test in tests.items() if "fails" not in test}
    return [name for name, keys in passing.items() if designs.intersection(keys)]


def _by_file(names: Iterable[str]) -> dict[str, list[str]]:
    files = defaultdict(list)
    for name in names:
        files[name.partition("::")[0]].append(name)
    return files


def _has_module_fixture(item: Any) -> bool:
    chains = item._fixtureinfo.name2fixturedefs.values()
    return any(chain[-1].scope == "module" for chain in chains)
