"""One module for each benchmark; `scripts/bench.py` runs them."""

from collections.abc import Iterable, Sequence
from pathlib import Path


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A Markdown table. Whole numbers get separators."""
    lines = [headings, ["---"] * len(headings), *rows]
    cells = ([f"{c:,}" if type(c) is int else str(c) for c in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def mnist(data: Path, split: str) -> tuple[Path, Path]:
    """The files of images and of labels. `split` is "train" or "t10k"."""
    folder = data / "mnist"
    return folder / f"{split}-images-idx3-ubyte.gz", folder / f"{split}-labels-idx1-ubyte.gz"
