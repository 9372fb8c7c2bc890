"""Mean."""

from __future__ import annotations

from dataclasses import dataclass

from ..float_graph import Limited


@dataclass(frozen=True, eq=False, kw_only=True)
class FloatMean(Limited):
    pass
