"""Marks on a pull request at the file and line of each failure, as GitHub's workflow commands."""

import os
import re
from collections.abc import Iterator

from . import report
from .selection.rtl_files import hdl_files

_MOST = 10  # GitHub shows no more of one kind for a step
_PLACE = re.compile(r"((?:[\w.-]+/)*[\w.-]+\.(?:svh?|v|py|[ch]))(?::|\", line )(\d+)")


def places(text: str) -> Iterator[tuple[str, int]]:
    """Each file of the project that the text names with a line, in order."""
    for path, line in _PLACE.findall(text.replace(f"{report.ROOT}/", "")):
        stem, _, suffix = path.rpartition("/")[2].rpartition(".")
        file = hdl_files().get(stem, path) if suffix in ("sv", "svh", "v") else path
        if not file.startswith((".", "build/")) and (report.ROOT / file).is_file():
            yield file, int(line)


def command(level: str, file: str, line: int, title: str, message: str) -> str:
    """Text from a test stays text: it cannot end the command or begin another."""

    def escaped(text: str, special: str) -> str:
        return "".join(f"%{ord(c):02X}" if c in f"%\r\n{special}" else c for c in text)

    place = f"file={escaped(file, ':,')},line={line},title={escaped(title, ':,')}"
    return f"::{level} {place}::{escaped(message, '')}"


def emit(level: str, marks: list[tuple[str, int, str, str]]) -> None:
    """Each mark is a file, a line, a title and a message. Outside GitHub nothing is printed."""
    if os.environ.get("GITHUB_ACTIONS"):
        for mark in list(dict.fromkeys(marks))[:_MOST]:
            print(command(level, *mark))


def of_log(step: str, log: str) -> list[tuple[str, int, str, str]]:
    """The marks for what a linter or a compiler printed."""
    return [(*place, step, line.strip()) for line in log.splitlines() for place in places(line)]
