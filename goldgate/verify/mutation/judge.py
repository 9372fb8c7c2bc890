"""Decides for each mutant whether a test kills it, it is equivalent, or it survives.

Most mutants die in the first testbench that they meet, and a survivor must pass every test. So each
mutant meets only a few likely files of tests alone, and those that are left meet the other files
all at once. A test that fails is then repeated with half of them at a time, so a kill is always
that of one mutant alone.
"""

from __future__ import annotations

import os
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .designs import BuiltDesign
from .equivalence import is_equivalent
from .records import DrawRecords
from .runner import Kill, TestRunner, by_file

_FILES_ALONE = 3
_SPARE_SECONDS, _SLOWDOWN = 5, 4  # a mutant that makes the tests take longer than this has hung


class Judge:
    """Its tasks are `try_alone`, `try_together` and `conclude`, each for all before the next."""

    def __init__(
        self, runner: TestRunner, records: DrawRecords, designs: Mapping[str, BuiltDesign]
    ) -> None:
        self._runner, self._records, self._designs = runner, records, designs
        self._mutants = records.mutants()
        self._tests = {
            n: test for n, test in records.tests("controls").items() if "fails" not in test
        }
        self._reached = {
            number: {key for key, built in designs.items() if built.sizes(mutant)}
            for number, mutant in self._mutants.items()
        }

    def undecided(self) -> list[int]:
        """The numbers of the mutants that have no verdict."""
        return [number for number in self._mutants if not self._records.has("verdicts", number)]

    def files(self) -> list[str]:
        """The files of tests, cheapest first."""
        files = by_file(self._tests)
        return sorted(files, key=lambda file: self._seconds(files[file]))

    def try_alone(self, number: int) -> None:
        """Run one mutant against its likeliest files, and then try to prove it equivalent."""
        if self._records.has("passed_alone", number):
            return
        with self._timed(number):
            files = by_file(self._tests_of([number]))
            likeliest = self._likeliest_first(number, files)[:_FILES_ALONE]
            for file in likeliest:
                if self._sift([number], files[file]):
                    return
            if is_equivalent(self._mutants[number], self._designs.values()):
                self._decide(number, outcome="equivalent")
            self._records.write("passed_alone", number, likeliest)

    def try_together(self, file: str) -> None:
        """Run one file against all the undecided mutants that it has not met."""
        if self._records.has("passed_together", file):
            return
        with self._timed(file):
            waiting = [
                n for n in self.undecided() if file not in self._records.read("passed_alone", n)
            ]
            waiting = [n for n in waiting if file in by_file(self._tests_of([n]))]
            for group in self._groups(waiting):
                self._sift(group, by_file(self._tests_of(group))[file])
            self._records.write("passed_together", file, True)

    def conclude(self, number: int) -> None:
        """Give its verdict to a mutant that has passed every test."""
        why = "" if self._reached[number] else "no bench builds this line"
        self._decide(number, outcome="survived", why=why)

    def _sift(self, group: Sequence[int], names: Sequence[str]) -> set[int]:
        """Give a verdict to each mutant of the group that one of the tests kills."""
        # The limit is that of the whole file, as a test that runs first pays for the fixtures.
        whole_file = by_file(self._tests)[names[0].partition("::")[0]]
        limit, killed = _SPARE_SECONDS + _SLOWDOWN * self._seconds(whole_file), set[int]()
        while alive := [number for number in group if number not in killed]:
            reaching = set(self._tests_of(alive))
            if not (names := [name for name in names if name in reaching]):
                break
            began = time.monotonic()
            if not (kill := self._runner.attempt(alive, names, limit)):
                break
            if len(alive) == 1:
                self._note_kill(alive[0], kill, time.monotonic() - began)
                return killed | set(alive)
            for half in (alive[: len(alive) // 2], alive[len(alive) // 2 :]):
                killed |= self._sift(half, [kill.by])
            names = names[names.index(kill.by) + 1 :]
        return killed

    def _groups(self, numbers: Sequence[int]) -> list[list[int]]:
        """Mutants of one module go into different groups, as one could hide another."""
        groups: list[dict[str, int]] = []
        for number in numbers:
            file = self._mutants[number].file
            if not (group := next((each for each in groups if file not in each), {})):
                groups.append(group)
            group[file] = number
        return [[*group.values()] for group in groups]

    def _likeliest_first(self, number: int, files: Mapping[str, list[str]]) -> list[str]:
        """First the testbench of the smallest design, whose failure is nearest to the cause.

        The others follow by their seconds for each hoped-for kill. Some are slow to notice a hang.
        """
        place = Path(self._mutants[number].file)
        hope = {file: 1.0 + 2 * (Path(file).parent.name in place.parts) for file in files}
        seconds = {file: self._seconds(names) for file, names in files.items()}
        for verdict in self._records.read_all("verdicts") if len(files) > 1 else ():
            if (file := verdict["by"].partition("::")[0]) in files:
                hope[file] += 3 * (verdict["file"] == str(place))
                hope[file] += Path(verdict["file"]).parent == place.parent
                seconds[file] = max(seconds[file], verdict["to_kill"])

        def smallest_design(file: str) -> int:
            keys = {key for name in files[file] for key in self._tests[name]["designs"]}
            return min(self._designs[key].size for key in keys & self._reached[number])

        ranked = sorted(files, key=lambda file: (1 + seconds[file]) / hope[file])
        nearest = min(ranked, key=smallest_design, default=None)
        return sorted(ranked, key=lambda file: file != nearest)

    def _tests_of(self, numbers: Sequence[int]) -> list[str]:
        """The tests that simulate a line of these mutants, cheapest first."""
        designs = {key for number in numbers for key in self._reached[number]}
        names = (
            name for name, test in self._tests.items() if designs.intersection(test["designs"])
        )
        return sorted(names, key=lambda name: self._tests[name]["seconds"])

    def _seconds(self, names: Sequence[str]) -> float:
        return float(sum(self._tests[name]["seconds"] for name in names))

    def _note_kill(self, number: int, kill: Kill, seconds: float) -> None:
        mutant = self._mutants[number]
        near = {n for key in self._reached[number] for n in self._designs[key].files_near(mutant)}
        located = not near.isdisjoint(re.findall(r"[\w.-]+", kill.why))
        self._decide(
            number, outcome="killed", by=kill.by, why=kill.why, located=located, to_kill=seconds
        )

    def _decide(self, number: int, **verdict: Any) -> None:
        common = {"number": number, "file": self._mutants[number].file, "by": "", "why": ""}
        self._records.write("verdicts", number, common | verdict)

    @contextmanager
    def _timed(self, task: object) -> Iterator[None]:
        began = sum(os.times()[:4])
        yield
        self._records.write("seconds", task, sum(os.times()[:4]) - began)
