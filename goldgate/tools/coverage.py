"""Verilator's coverage of the RTL, for every simulation that runs with GOLDGATE_COVERAGE=FOLDER.

Each leaves its counts in that folder. Cover statements in FOLDER/MODULE.svh join that module.
"""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

from goldgate.errors import InputError

from .file_set import SOURCES_FOLDER, FileSet, read_text
from .sources import RTL

VARIABLE = "GOLDGATE_COVERAGE"
FLAGS = ["--coverage-line", "--coverage-toggle", "--coverage-user"]
# Inlined with all their counters, the equal boards of a ring would take twice as long to compile.
FLAGS += ["--inline-mult", "2000"]

_HEADER = Path(__file__).with_name("toggles.h")
_HEADER_LABEL = "goldgate_toggles.h"  # among the sources, so that it is a part of a build's name


def folder() -> Path | None:
    """Where simulations leave their counts, if they are to count."""
    named = os.environ.get(VARIABLE)
    return Path(named).absolute() if named else None


def instrument(files: FileSet, points: Path) -> FileSet:
    """The files as a coverage build compiles them.

    A user's files count under their absolute paths, and goldgate's RTL under its labels. A
    testbench, a netlist or a changed copy of goldgate's RTL does not count.
    """
    texts = {_HEADER_LABEL: _HEADER.read_text()}
    for label, text in files.texts.items():
        own, covers = RTL.parent / label, points / f"{Path(label).stem}.svh"
        if files.origin:
            text = f'`line 1 "{Path(files.origin, label)}" 0\n{text}'
        elif not (label.startswith("rtl/") and own.exists() and read_text(own) == text):
            text = f"/*verilator coverage_off*/ {text}" if label in files.units else text
        elif covers.exists():
            text = text.replace("\nendmodule", f"\n{covers.read_text()}endmodule")
        texts[label] = text
    return replace(files, texts=texts)


def arguments(files: FileSet) -> list[str]:
    """What Verilator needs for these files beside `FLAGS`."""
    header = ["--compiler-include", f"../{SOURCES_FOLDER}/{_HEADER_LABEL}"]
    return [*header, "-CFLAGS", "-DIGNORE_TIME_0"] if files.origin else header


def plusargs() -> list[str]:
    """What makes a Verilator simulation write its counts."""
    if (counts := folder()) is None:
        return []
    file = counts / f"{uuid4().hex}.dat"
    try:  # Verilator hangs at its end if it cannot write the file
        counts.mkdir(parents=True, exist_ok=True)
        file.touch()
    except OSError as error:
        raise InputError(f"cannot write in {counts}: {error.strerror}. Change {VARIABLE}") from None
    return [f"+verilator+coverage+file+{file}"]
