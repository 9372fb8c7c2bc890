"""Notes the HDL files that a test reads, in pytest and in every Python program that it starts.

Python imports this by itself at start-up, so it uses only the standard library.
"""

import os
import sys
from pathlib import Path
from typing import Any

ANYTHING = "*"  # in place of a file: the test starts a program that may read any
PYTHON = "*.py"  # it starts a program that may run any Python file, and whose reads are noted
VARIABLE = "GOLDGATE_READS"  # the files to which the notes are added, one for each pytest
FOLDER = Path(__file__).parent

_ROOT = f"{FOLDER.parents[2]}{os.sep}"
_HDL_SUFFIXES = (".sv", ".svh", ".v")
_PYTHON_PROGRAMS = ("python", "pytest", "goldgate")
_OTHER_PROGRAMS = ("make", "sh", "bash", "git")


def audit(event: str, arguments: tuple[Any, ...]) -> None:
    """The hook for `sys.addaudithook`."""
    if event == "open":
        if str(arguments[0]).endswith(_HDL_SUFFIXES):
            path = os.path.realpath(arguments[0])
            if path.startswith(_ROOT) and not path.startswith(f"{_ROOT}build"):
                _note(path.removeprefix(_ROOT))
    elif event == "subprocess.Popen":
        program = Path(arguments[0]).name
        if program.startswith(_PYTHON_PROGRAMS + _OTHER_PROGRAMS) and not _started_by_package():
            _note(PYTHON if _is_followed(program, *arguments[1:]) else ANYTHING)


def _started_by_package() -> bool:
    """The package hands its own programs the files that it has read."""
    frame: Any = sys._getframe(2)
    while frame and Path(frame.f_code.co_filename).name == "subprocess.py":
        frame = frame.f_back
    return bool(frame and frame.f_code.co_filename.startswith(f"{_ROOT}goldgate{os.sep}"))


def _is_followed(program: str, words: Any, folder: Any, environment: Any) -> bool:
    """Python must load this hook. Any other program must also be given no path in the tree."""
    environment, words = environment or os.environ, [str(word) for word in words]
    if VARIABLE not in environment or str(FOLDER) not in environment.get("PYTHONPATH", ""):
        return False
    if program.startswith(_PYTHON_PROGRAMS):
        return {"-I", "-E", "-S"}.isdisjoint(words)
    return not any(_ROOT in f"{word}{os.sep}" for word in [os.path.realpath(folder or "."), *words])


def _note(name: str) -> None:
    for path in filter(os.path.exists, os.environ.get(VARIABLE, "").split(os.pathsep)):
        with Path(path).open("a") as notes:
            notes.write(f"{name}\n")


if __name__ == "sitecustomize":
    sys.addaudithook(audit)
