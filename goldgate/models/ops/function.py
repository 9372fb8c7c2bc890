"""Function."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from goldgate.golden.graph import Layer


@dataclass(frozen=True, eq=False, kw_only=True)
class Function(Layer):
    """An ONNX operator of one value, such as Sigmoid."""

    operator: str
    attributes: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False, kw_only=True)
class Formula(Layer):
    """Layers that together are a function of one value, such as `x * sigmoid(x)`: one table."""

    parts: tuple[Layer, ...]
