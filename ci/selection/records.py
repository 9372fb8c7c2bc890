"""What each test read when it last passed. A record counts only while those files are unchanged."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

from .. import report
from .python_files import closure


@dataclass(frozen=True)
class TestRecord:
    __test__ = False

    reads: list[str]
    seconds: float
    digest: str


@cache
def _content(file: str) -> bytes:
    path = report.ROOT / file
    return hashlib.sha256(path.read_bytes()).digest() if path.is_file() else b""


def _digest(files: Iterable[str], salt: str = "") -> str:
    return hashlib.sha256(salt.encode() + b"".join(map(_content, sorted(files)))).hexdigest()


@cache
def _code(test_file: str) -> str:
    return _digest(closure([test_file]))


class Records:
    """They are kept for one seed at a time, as a random design's files depend on it."""

    def __init__(self, path: Path, seed: int) -> None:
        self._path, self._seed = path, seed
        self._known: dict[str, Any] | None = None

    def note_collected(self, ids_by_file: dict[str, list[str]]) -> None:
        """Keep the ids of all the tests in each of these files."""
        self._write({file: {"ids": ids, "code": _code(file)} for file, ids in ids_by_file.items()})

    def note_passed(self, test: str, reads: set[str], seconds: float) -> None:
        """Keep the HDL files that a test read."""
        self._write({test: asdict(TestRecord(sorted(reads), seconds, self._state(test, reads)))})

    def ids(self, file: str) -> list[str] | None:
        """The tests of a file, if its code is as it was."""
        known = self._read().get(file)
        return known["ids"] if known and known["code"] == _code(file) else None

    def last(self, test: str) -> TestRecord | None:
        """A test's latest record, current or not."""
        return TestRecord(**known) if (known := self._read().get(test)) else None

    def is_current(self, test: str, record: TestRecord) -> bool:
        """Whether the test would read the same files now."""
        return record.digest == self._state(test, record.reads)

    def _state(self, test: str, reads: Iterable[str]) -> str:
        return _digest(reads, f"{self._seed} {_code(test.partition('::')[0])}")

    def _connect(self) -> sqlite3.Connection:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        connection = sqlite3.connect(self._path, timeout=60)
        connection.execute("PRAGMA synchronous = OFF")  # a lost record only costs a test run
        connection.execute("CREATE TABLE IF NOT EXISTS records (name TEXT PRIMARY KEY, value TEXT)")
        return connection

    def _write(self, values: dict[str, Any]) -> None:
        rows = [(name, json.dumps(value)) for name, value in values.items()]
        with closing(self._connect()) as connection, connection:
            connection.executemany("REPLACE INTO records VALUES (?, ?)", rows)

    def _read(self) -> dict[str, Any]:
        if self._known is None:
            with closing(self._connect()) as connection:
                rows = connection.execute("SELECT name, value FROM records")
                self._known = {name: json.loads(value) for name, value in rows}
        return self._known
