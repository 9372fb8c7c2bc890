"""Verilator's coverage of the RTL, for every simulation that runs with GOLDGATE_COVERAGE=FOLDER.

Each leaves its counts in that folder. Cover statements in FOLDER/MODULE.svh join that module.
"""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from uuid import uuid4

from .sources import RTL

VARIABLE = "GOLDGATE_COVERAGE"
_HEADER = Path(__file__).with_name("toggles.h")
FLAGS = ["--coverage-line", "--coverage-toggle", "--coverage-user"]
FLAGS += ["--compiler-include", f"../{_HEADER.name}"]


def folder() -> Path | None:
    named = os.environ.get(VARIABLE)
    return Path(named).absolute() if named else None


def instrument(sources: Mapping[str, str], points: Path) -> dict[str, str]:
    """Only goldgate's own RTL counts: not a bench, a netlist, or a copy with a change in it."""
    texts = {_HEADER.name: _HEADER.read_text()}
    for label, text in sources.items():
        own, covers = RTL.parent / label, points / f"{Path(label).stem}.svh"
        if not (label.startswith("rtl/") and own.exists() and own.read_text() == text):
            text = text if label.endswith(".svh") else f"/*verilator coverage_off*/ {text}"
        elif covers.exists():
            text = text.replace("\nendmodule", f"\n{covers.read_text()}endmodule")
        texts[label] = text
    return texts


def plusargs() -> list[str]:
    counts = folder()
    return [f"+verilator+coverage+file+{counts / uuid4().hex}.dat"] if counts else []
