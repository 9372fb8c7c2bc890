"""A cell's arithmetic as formulas on vectors, in a form that does not depend on how it was written.

Sums are flattened, and a slice is taken of the weights and not of their product. So a gate is one
sum, whose part that needs no state can be computed for all the steps at once.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from goldgate.golden.graph import Layer, Tensor

from ...float_graph import UNLIMITED, Limits, Reals
from ..clip import FloatClip
from ..function import Function


@dataclass(frozen=True, eq=False)
class Term:
    """A vector at each step."""

    size: int
    _parts: dict[range, Term] = field(default_factory=dict, init=False, repr=False)

    def __add__(self, other: Term | ArrayLike) -> Term:
        left, right = self.scaled(1.0), other.scaled(1.0) if isinstance(other, Term) else None
        if right is None:
            return replace(left, bias=left.bias + np.asarray(other))
        return Sum(self.size, (*left.addends, *right.addends), left.bias + right.bias)

    def __sub__(self, other: Term) -> Term:
        return self + other.scaled(-1.0)

    def __mul__(self, other: Term) -> Term:
        return Multiplied(self.size, self, other)

    def scaled(self, gain: ArrayLike) -> Sum:
        """Times one number, or one for each value."""
        return Sum(self.size, ((self, np.asarray(gain, float)),), np.zeros(self.size))

    def weighted(self, weights: Reals) -> Term:
        """`weights @ self`."""
        return Sum(len(weights), ((self, weights),), np.zeros(len(weights)))

    def function(self, operator: str, **attributes: Any) -> Term:
        """An ONNX operator of one value."""
        return Applied(self.size, self, Function, {"operator": operator, "attributes": attributes})

    def applied(self, layer: Function) -> Term:
        """The function that a layer computes, with whatever fields its own class adds."""
        wiring = ("name", "inputs", "output")
        settings = {name: value for name, value in vars(layer).items() if name not in wiring}
        return Applied(self.size, self, type(layer), settings)

    def clipped(self, limits: Limits) -> Term:
        """Kept between two values."""
        unchanged = limits == UNLIMITED
        return self if unchanged else Applied(self.size, self, FloatClip, {"limits": limits})

    def part(self, positions: range) -> Term:
        """Some of the values."""
        if len(positions) == self.size:
            return self
        if positions not in self._parts:
            self._parts[positions] = self._part(positions)
        return self._parts[positions]

    def _part(self, positions: range) -> Term:
        return Sliced(len(positions), self, positions)


@dataclass(frozen=True, eq=False)
class Given(Term):
    """A step of a sequence, or a state."""

    tensor: Tensor


@dataclass(frozen=True, eq=False)
class Sliced(Term):
    """Some of the values of a term that cannot be computed in parts."""

    whole: Term
    positions: range


@dataclass(frozen=True, eq=False)
class Sum(Term):
    """Each addend is multiplied by a number, by a number for each value, or by a matrix."""

    addends: tuple[tuple[Term, Reals], ...]
    bias: Reals

    def scaled(self, gain: ArrayLike) -> Sum:
        addends = tuple((term, (factor.T * np.asarray(gain)).T) for term, factor in self.addends)
        return Sum(self.size, addends, self.bias * np.asarray(gain))

    def _part(self, positions: range) -> Term:
        addends = tuple(
            (
                term if factor.ndim == 2 else term.part(positions),
                factor[positions] if factor.ndim else factor,
            )
            for term, factor in self.addends
        )
        return Sum(len(positions), addends, self.bias[positions])


@dataclass(frozen=True, eq=False)
class Multiplied(Term):
    """Value by value."""

    left: Term
    right: Term

    def _part(self, positions: range) -> Term:
        return self.left.part(positions) * self.right.part(positions)


@dataclass(frozen=True, eq=False)
class Applied(Term):
    """A float layer that treats every value alike."""

    argument: Term
    layer_type: type[Layer]
    fields: dict[str, Any]

    def _part(self, positions: range) -> Term:
        return replace(self, size=len(positions), argument=self.argument.part(positions))


@dataclass(frozen=True, eq=False)
class Joined(Term):
    """Terms end to end, such as a step's input and the state."""

    pieces: Sequence[Term]

    def weighted(self, weights: Reals) -> Term:
        ends = np.cumsum([piece.size for piece in self.pieces])[:-1]
        pairs = zip(self.pieces, np.split(weights, ends, axis=1), strict=True)
        first, *others = (piece.weighted(columns) for piece, columns in pairs)
        return sum(others, first)
