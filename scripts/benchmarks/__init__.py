"""One module for each benchmark; `scripts/bench.py` runs them."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from ci import report

EXAMPLES = report.ROOT / "examples"


class NotReadyError(Exception):
    """A benchmark lacks what it measures. The message says how to get that."""


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A Markdown table. Whole numbers get separators."""
    cells = ([f"{cell:,}" if type(cell) is int else cell for cell in row] for row in rows)
    return report.table(headings, cells).rstrip()


def mnist(data: Path, split: str) -> tuple[Path, Path]:
    """The files of images and of labels. `split` is "train" or "t10k"."""
    folder = data / "mnist"
    return folder / f"{split}-images-idx3-ubyte.gz", folder / f"{split}-labels-idx1-ubyte.gz"
