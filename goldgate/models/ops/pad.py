"""Pad."""

from __future__ import annotations

from dataclasses import dataclass

from goldgate.golden.graph import Layer


@dataclass(frozen=True, eq=False, kw_only=True)
class FloatPad(Layer):
    before: tuple[int, int, int]
    value: float
