"""Phrases that messages and reports share."""


def counted(count: int, noun: str) -> str:
    """As in "1 board" and "2,000 samples"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"
