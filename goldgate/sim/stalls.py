"""Seeded random stalls for cocotbext-axi's sources, sinks, masters and memories."""

from __future__ import annotations

import logging
import random
from collections.abc import Iterator
from typing import Any

_CHANNELS = ("aw_channel", "w_channel", "b_channel", "ar_channel", "r_channel")


def pauses(rng: random.Random, share: float = 0.3) -> Iterator[bool]:
    """True on about `share` of cycles: singly, in long runs, and for stretches not at all."""
    if not 0 <= share <= 1:
        raise ValueError(f"share is a fraction of the cycles, from 0 to 1, and not {share}")
    while True:
        length = rng.randint(1, 40)
        kind = rng.random()
        if kind < 0.2 * share:
            yield from [True] * length
        elif kind < 0.2:
            yield from [False] * length
        else:
            yield from (rng.random() < share for _ in range(length))


def stall(*models: Any, share: float = 0.3) -> None:
    """Stall every channel of each model on its own, and quiet its log of each transfer.

    The pattern comes from Python's `random`, which cocotb seeds for each test.
    """
    for model in models:
        sides = [getattr(model, side) for side in ("write_if", "read_if") if hasattr(model, side)]
        for side in sides or [model]:
            side.log.setLevel(logging.WARNING)
            channels = [getattr(side, name) for name in _CHANNELS if hasattr(side, name)]
            for channel in channels or [side]:
                if share:
                    channel.set_pause_generator(pauses(random.Random(random.random()), share))
