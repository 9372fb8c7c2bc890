"""The pytest side: applies TEST= and SINCE=, and records what each passing test reads."""

import os
import sys
import tempfile
from collections import defaultdict
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from goldgate.tools.cache import cache_root

from .. import changes, report
from . import choose
from .hook import sitecustomize as hook
from .records import Records

_ROOT = f"{report.ROOT}{os.sep}"


def records_for(seed: int) -> Records:
    """They are in the cache, beside the builds, so that CI keeps them too."""
    return Records(cache_root() / "tests" / "records.sqlite", seed)


class Selection:
    """PART=nearest runs only the quickest verdict on the changes, and PART=rest the others."""

    def __init__(self, config: pytest.Config) -> None:
        self._records = records_for(config.option.rtl_seed)
        self._text = os.environ.get("TEST", "")
        self._since, self._part = os.environ.get("SINCE"), os.environ.get("PART")
        self._recording = os.environ.get("NIGHTLY") != "1"
        self._fixture_reads: dict[str, set[str]] = defaultdict(set)
        self._seconds, self._passed = 0.0, True
        sys.addaudithook(hook.audit)

    @cached_property
    def _choices(self) -> list[choose.Choice]:
        choices = [choose.by_text(self._text, self._records)] if self._text else []
        if self._since:
            changed = changes.changed_files(self._since)
            first = choose.nearest_to(changed) if self._part else set()
            if self._part == "nearest":
                reason = f"first the nearest tests: {', '.join(sorted(first)) or 'none'}"
                return [*choices, choose.Choice({file: [""] for file in first}, reason)]
            whole = choose.by_changes(changed, self._records)
            texts = {file: each for file, each in whole.texts.items() if file not in first}
            choices.append(choose.Choice(texts, whole.reason))
        return choices

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        if terminal := session.config.pluginmanager.get_plugin("terminalreporter"):
            for reason in filter(None, (choice.reason for choice in self._choices)):
                terminal.write_line(f"Selection: {reason}")

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        """Importing every test file takes longer than a block's bench."""
        file = str(collection_path).removeprefix(_ROOT)
        is_test = file in choose.test_files()
        return True if is_test and any(file not in each.texts for each in self._choices) else None

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, config: pytest.Config, items: list[Any]) -> None:
        ids = defaultdict(list)
        for item in items:
            ids[item.nodeid.partition("::")[0]].append(item.nodeid)
        if not any("::" in argument for argument in config.args):
            self._records.note_collected({k: v for k, v in ids.items() if k in choose.test_files()})

        def is_chosen(test: str) -> bool:
            if test.partition("::")[0] not in choose.test_files():
                return self._text in test
            return all(choice.has(test) for choice in self._choices)

        config.hook.pytest_deselected(items=[x for x in items if not is_chosen(x.nodeid)])
        items[:] = [item for item in items if is_chosen(item.nodeid)]

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if (
            self._since
            and not self._text
            and session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED
        ):
            session.exitstatus = pytest.ExitCode.OK

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: Any) -> Generator[None, object, object]:
        for name in ("SINCE", "PART"):  # they are not for a pytest that a test starts
            os.environ.pop(name, None)
        self._seconds, self._passed = 0.0, True
        with noting_reads() as own:
            result = yield
        # A fixture that outlives its test may hold a simulator that was built for an earlier one.
        definitions = item._fixtureinfo.name2fixturedefs
        lasting = [
            name
            for name, chain in definitions.items()
            if chain[-1].scope != "function" and chain[-1].baseid
        ]
        for name in lasting:
            self._fixture_reads[name] |= own
        reads = own.union(*(self._fixture_reads[name] for name in lasting))
        if (
            self._recording
            and self._passed
            and item.nodeid.partition("::")[0] in choose.test_files()
        ):
            self._records.note_passed(item.nodeid, reads, self._seconds)
        return result

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._seconds += report.duration
        self._passed &= report.passed


@contextmanager
def noting_reads() -> Iterator[set[str]]:
    """Gives a set that afterwards holds what this process and its Python children have read."""
    reads: set[str] = set()
    with tempfile.NamedTemporaryFile("r") as notes, pytest.MonkeyPatch.context() as patch:
        patch.setenv(hook.VARIABLE, notes.name, prepend=os.pathsep)
        patch.setenv("PYTHONPATH", str(hook.FOLDER), prepend=os.pathsep)
        yield reads
        reads.update(notes.read().splitlines())
