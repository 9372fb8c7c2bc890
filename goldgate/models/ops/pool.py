"""Pool."""

from __future__ import annotations

from dataclasses import dataclass

from goldgate.golden.layers import Window

from ..float_graph import Limited


@dataclass(frozen=True, eq=False, kw_only=True)
class FloatPool(Limited):
    window: Window
    average: bool
