"""One module for each benchmark; `scripts/bench.py` runs them."""

from collections.abc import Iterable, Sequence


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A Markdown table. Whole numbers get separators."""
    lines = [headings, ["---"] * len(headings), *rows]
    cells = ([f"{c:,}" if type(c) is int else str(c) for c in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)
