"""The shapes that a model may want, given those of the user's samples."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import prod

Shapes = Sequence[Sequence[int]] | Mapping[str, Sequence[int]]  # of one sample of each input


def readings(shape: Sequence[int]) -> list[tuple[int, ...]]:
    """As it is, with a channel axis of 1, with the channels moved first, and flat."""
    shape = tuple(shape)
    found = [shape, (1, *shape), (*shape[-1:], *shape[:-1]), (*shape, 1), (prod(shape),)]
    return list(dict.fromkeys(found[:2] + found[2:3] * (len(shape) == 3) + found[3:]))
