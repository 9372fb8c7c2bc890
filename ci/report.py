"""What the steps share: where they leave their results, and how."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

ROOT = Path(__file__).parents[1]
OUT = ROOT / "build/gate"


def is_wanted(name: str) -> bool:
    """TEST=text narrows a step. The whole gate clears it."""
    return os.environ.get("TEST", "") in name


def table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A Markdown table."""
    lines = [heads, ["---"] * len(heads), *rows]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def verbatim(text: str) -> str:
    """Indented, so that no text from a test can end the block."""
    return "".join(f"    {line}\n" for line in text.splitlines())


def conclude(step: str, markdown: str, faults: Sequence[str]) -> int:
    """Print and keep a step's section, and give its exit status."""
    section = "\n".join(filter(None, [markdown, verbatim("\n".join(faults))]))
    print(section)
    OUT.mkdir(parents=True, exist_ok=True)
    (OUT / f"{step}.md").write_text(section)
    return int(bool(faults))
