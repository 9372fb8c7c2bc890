"""Prints a report."""

from __future__ import annotations

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from goldgate.exit_status import printable

from .tables import Report
from .views import view

_LONGEST_CELL = 32
_PIPE_WIDTH = 160


def show(report: Report) -> None:
    """Print a report's tables, facts and verdict."""
    shown = view(report)
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = _PIPE_WIDTH
    for table in shown.tables:
        printed = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
        for heading, numeric in zip(table.headings, table.numeric, strict=True):
            printed.add_column(heading, justify="right" if numeric else "left", overflow="fold")
        for (first, *rest), bad in zip(table.rows, table.bad, strict=True):
            printed.add_row(*map(printable, (_shortened(first), *rest)), style="red" * bad)
        console.print(printed)
    width = max(len(label) for label, _ in shown.facts) + 2
    for label, text in shown.facts:
        body = printable(text).replace("\n", "\n" + " " * width)
        console.print(Text.assemble((label.ljust(width), "dim"), body), soft_wrap=True)
    console.print(
        printable(shown.verdict), style="bold green" if shown.good else "bold red", soft_wrap=True
    )


def _shortened(name: str) -> str:
    """Exporters' names differ at their ends as often as at their starts."""
    half = _LONGEST_CELL // 2 - 1
    return name if len(name) <= _LONGEST_CELL else f"{name[:half]}..{name[-half:]}"
