"""`pytest --rtl-coverage`. The main plug-in registers this one only if the option is given."""

from __future__ import annotations

import contextlib
import tempfile
from pathlib import Path
from typing import Any

import pytest

from goldgate.errors import InputError
from goldgate.runs.output import output_folder
from goldgate.tools import coverage
from goldgate.tools.file_set import shortest_path

from .counts import KINDS, merge
from .reports import FILES, LCOV_FILE, PAGE_FILE, write_reports


class CoverageCollector:
    """Every simulation leaves its counts in one folder, which pytest-xdist's workers inherit."""

    def __init__(self, config: pytest.Config) -> None:
        if config.option.rtl_sim not in (None, "verilator"):
            raise pytest.UsageError("--rtl-coverage needs Verilator: leave out --rtl-sim")
        self._out = config.invocation_params.dir / config.option.rtl_coverage_out
        self._report: dict[str, Any] | None = None
        self._reporting = contextlib.ExitStack()
        counts, environment = tempfile.TemporaryDirectory(prefix="goldgate-"), pytest.MonkeyPatch()
        for cleanup in (counts.cleanup, environment.undo, self._reporting.close):
            config.add_cleanup(cleanup)
        self._counts = Path(counts.name)
        environment.setenv(coverage.VARIABLE, counts.name)
        try:
            self._folder = self._reporting.enter_context(output_folder(self._out, FILES))
        except InputError as error:
            raise pytest.UsageError(str(error).replace("--out", "--rtl-coverage-out")) from None

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self) -> None:
        """Merge and write. With no counts, the reports of an earlier run are removed."""
        with self._reporting:
            if self._folder and (counts := merge(self._counts.glob("*.dat"))):
                self._report = write_reports(counts, self._folder).report

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        """Print the share of each kind of point that was hit, for each file."""
        terminalreporter.section("RTL coverage")
        if self._report is None:
            terminalreporter.line("There is none: no bench ran to its end on Verilator.", red=True)
            return
        rows = [*self._report["files"], {**self._report, "file": "all"}]
        kinds = [kind for kind in KINDS if self._report[kind]["total"]]
        width = max(len(row["file"]) for row in rows)
        terminalreporter.line(" " * width + "".join(f"{kind:>12}" for kind in kinds))
        for row in rows:
            shares = (f"{row[kind]['percent']:g}%" if row[kind]["total"] else "-" for kind in kinds)
            terminalreporter.line(row["file"].ljust(width) + "".join(f"{s:>12}" for s in shares))
        terminalreporter.line(f"Wrote {PAGE_FILE} and {LCOV_FILE} in {shortest_path(self._out)}")
