"""report.html: one file that needs no network."""

from __future__ import annotations

import base64
import io
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

import jinja2
from matplotlib.figure import Figure

from goldgate.runs.output import PAGE_FILE

from .tables import Report
from .views import view


def write_page(report: Report, figures: Mapping[str, Figure | None], out: Path) -> None:
    """`figures` are by title. Those that are None are left out."""
    source = Path(__file__).with_name("page.html.jinja").read_text()
    template = jinja2.Environment(autoescape=True).from_string(source)
    images = {title: _svg(figure) for title, figure in figures.items() if figure}
    page = template.render(command=report["command"], view=view(report), images=images)
    (out / PAGE_FILE).write_text(page, encoding="utf-8", errors="replace")


def save_figure(figure: Figure, file: Path | BinaryIO, **options: Any) -> None:
    """With no warning for the characters of a user's names that the font lacks."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(file, **options)


def _svg(figure: Figure) -> str:
    buffer = io.BytesIO()
    save_figure(figure, buffer, format="svg")
    return base64.b64encode(buffer.getvalue()).decode()
