"""Finds a normalization that a model writes out with means, powers and products.

Exporters order those steps in many ways, so no pattern is matched. Each tensor is followed as a
polynomial in the input and in its rows' statistics, until one has the form of the layer.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goldgate.golden.graph import Layer, Tensor
from goldgate.golden.ops.movement import Reshape, Transpose, Upsample

from ..float_graph import UNLIMITED, Constant, FloatGraph, Reals
from ..graph_builder import GraphBuilder
from ..ops.add import FloatAdd
from ..ops.clip import FloatClip
from ..ops.function import Function
from ..ops.mean import FloatMean, FloatSum
from ..ops.multiply import FloatMultiply
from ..ops.power import Power
from ..ops.rows.normalize import FloatNormalize, as_channels, from_channels
from ..views import Index, factors, in_order, without_repeats

_MOVES = Reshape | Transpose | Upsample
_FOLLOWED = _MOVES | FloatAdd | FloatMultiply | FloatMean | FloatSum | FloatClip | Function
_MOST_STEPS = 24  # layers between the input and the root
_NEGLIGIBLE = 1e-10  # a floor this low under a sum of squares acts as an epsilon does

# A term is a sorted string of factors: x is the input, m its row's mean, q the row's mean square,
# s the deviation, r its reciprocal, and a is the input's absolute value.
Terms = dict[str, Reals]


class _NoNormalization(Exception):
    """This tensor is not on the way to one."""


def _need(condition: object) -> None:
    if not condition:
        raise _NoNormalization


@dataclass(frozen=True)
class _Polynomial:
    """`places` are positions in the input: each value's own, or else any in its row."""

    terms: Terms
    places: NDArray[np.int32] | None = None

    @property
    def has_input(self) -> bool:
        return any({"x", "a"} & set(term) for term in self.terms)

    def number(self, term: str) -> float:
        """A term's coefficient, which must be the same everywhere."""
        values = without_repeats(np.asarray(self.terms.get(term, 0.0)))
        _need(values.size == 1)
        return float(values.item())


def _collected(pairs: Iterable[tuple[str, Reals]]) -> Terms:
    terms: Terms = {}
    for letters, values in pairs:
        term = "".join(sorted(letters)).replace("aa", "xx")
        terms[term] = terms.get(term, 0.0) + values
    _need(all(len(term) <= 2 for term in terms))
    return {term: values for term, values in terms.items() if values.any()}


class _Search:
    """Follows the layers that depend on one tensor alone. The first mean or sum shows its rows."""

    def __init__(self, source: Tensor) -> None:
        self.source = source
        self.rows: Index | None = None  # the source's positions in each
        self._row_of = np.zeros(source.size, np.intp)
        self.deviation: tuple[bool, float] | None = None  # whether it is centred, and epsilon
        places = np.arange(source.size, dtype=np.int32).reshape(source.shape)
        self.known = {source: _Polynomial({"x": np.ones((1, 1, 1))}, places)}

    def follow(self, layer: Layer) -> _Polynomial:
        """The layer's output, before its limits."""
        first, *others = (
            _Polynomial({"": t.values.reshape(t.shape)})
            if isinstance(t, Constant)
            else self.known[t]
            for t in layer.inputs
        )
        if isinstance(layer, FloatAdd | FloatMultiply):
            return self._combined(layer, first, *others)
        if isinstance(layer, FloatMean | FloatSum):
            return self._reduced(layer, first)
        if isinstance(layer, Power):
            return self._power(layer, first)
        if isinstance(layer, FloatClip):
            return first
        if isinstance(layer, Function):
            _need(layer.operator == "Abs" and first.terms.keys() == {"x"})
            return replace(first, terms={"a": np.abs(first.terms["x"])})

        def moved(values: Any) -> Any:
            if values.size == 1 and values is not first.places:
                return values
            return layer.compute(np.broadcast_to(values, (1, *layer.source.shape)))[0]

        return _Polynomial(
            {t: moved(values) for t, values in first.terms.items()}, moved(first.places)
        )

    def _combined(self, layer: Layer, left: _Polynomial, right: _Polynomial) -> _Polynomial:
        first, *rest = sorted(
            (each for each in (left, right) if each.places is not None),
            key=lambda x: not x.has_input,
        )
        places = np.broadcast_to(first.places, layer.output.shape)  # type: ignore[arg-type]
        for other in rest:
            ours, theirs = places, np.asarray(other.places)
            same = ours == theirs if other.has_input else self._row_of[ours] == self._row_of[theirs]
            _need(same.all())
        if isinstance(layer, FloatAdd):
            negated = (
                (t, -values if layer.subtract else values) for t, values in right.terms.items()
            )
            return _Polynomial(_collected([*left.terms.items(), *negated]), places)
        pairs = product(left.terms.items(), right.terms.items())
        return _Polynomial(_collected((s + t, a * b) for (s, a), (t, b) in pairs), places)

    def _reduced(self, layer: Layer, value: _Polynomial) -> _Polynomial:
        assert value.places is not None
        length = layer.source.size // layer.output.size
        axes = tuple(axis for axis in (0, 1) if layer.output.shape[axis] == 1)
        rows = np.sort(np.moveaxis(value.places, axes, range(-len(axes), 0)).reshape(-1, length))
        rows = rows[rows[:, 0].argsort()]
        _need(value.has_input and all("a" not in term for term in value.terms))
        _need(np.array_equal(np.sort(rows, None), np.arange(self.source.size)))
        _need(factors(rows) is not None if self.rows is None else np.array_equal(rows, self.rows))
        self.rows, self._row_of[rows] = rows, np.arange(len(rows))[:, None]
        factor = length if isinstance(layer, FloatSum) else 1
        pairs = (
            (
                term.replace("xx", "q").replace("x", "m"),
                np.full((1, 1, 1), factor * value.number(term)),
            )
            for term in value.terms
        )
        return _Polynomial(_collected(pairs), value.places.min(axes, keepdims=True))

    def _power(self, layer: Power, value: _Polynomial) -> _Polynomial:
        if layer.exponent == 2:
            return self._combined(layer, value, value)
        if value.terms.keys() == {"s"} and layer.exponent == -1:
            return replace(value, terms={"r": 1 / value.terms["s"]})
        gain, mean_square, offset = map(value.number, ("q", "mm", ""))
        _need(abs(layer.exponent) == 0.5 and value.terms.keys() <= {"q", "mm", ""})
        _need(
            gain > 0
            and offset >= 0
            and (not mean_square or np.isclose(mean_square, -gain, 1e-6, 0))
        )
        _need(self.deviation is None)
        self.deviation = bool(mean_square), offset / gain
        term = "s" if layer.exponent > 0 else "r"
        return replace(value, terms={term: np.full((1, 1, 1), gain**layer.exponent)})

    def limited(self, layer: Layer, value: _Polynomial) -> _Polynomial:
        """After the layer's limits, which may be a floor under a variance or a deviation."""
        if (limits := getattr(layer, "limits", UNLIMITED)) == UNLIMITED:
            return value
        low, high = limits
        _need(high == inf and low >= 0)
        if value.terms.keys() == {"s"} and self.deviation:
            _need(low**2 <= _NEGLIGIBLE and value.number("s") > 0)
            centred, epsilon = self.deviation
            self.deviation = centred, epsilon + (low / value.number("s")) ** 2
            return value
        _need(low <= _NEGLIGIBLE and value.number("q") > 0)
        return replace(value, terms=value.terms | {"": np.full((1, 1, 1), value.number("") + low)})

    def layers(self, last: Layer, value: _Polynomial) -> list[Layer]:
        """Those that compute the same as all the layers up to this one."""
        rows = self.rows
        _need(self.deviation and "rx" in value.terms and value.terms.keys() <= {"rx", "mr", ""})
        assert self.deviation and rows is not None and value.places is not None
        _need(value.places.size == rows.size and in_order(value.places))
        (centred, epsilon), zero = self.deviation, np.zeros(1)
        gains, of_means, offsets = (
            without_repeats(np.broadcast_to(values, last.output.shape).ravel()[rows])
            for values in (value.terms.get(term, zero) for term in ("rx", "mr", ""))
        )
        _need(len(gains) == len(offsets) == 1 and np.allclose(of_means, -gains * centred, 1e-6, 0))
        builder = GraphBuilder()
        builder.name = f"{last.output.name} rows"
        source = as_channels(builder, self.source, rows)
        layer = FloatNormalize(
            name=last.name,
            inputs=(source,),
            output=builder.tensor(source.shape),
            function="LayerNorm" if centred else "RMSNorm",
            centred=centred,
            epsilon=epsilon,
            gains=gains[0],
            offsets=offsets[0],
            limits=getattr(last, "limits", UNLIMITED),
        )
        builder.layers.append(layer)
        from_channels(builder, layer.output, rows, last.output.shape)
        *layers, final = builder.layers
        return [*layers, replace(final, output=last.output)]


def _sources(
    root: Layer, makers: Mapping[Tensor, Layer], order: Mapping[Layer, int]
) -> list[Tensor]:
    """Each larger tensor before the root that the root depends on alone, the earliest first."""
    edge, found = {root.source}, []
    for _ in range(_MOST_STEPS):
        if len(edge) == 1 and (only := next(iter(edge))).size > root.source.size:
            found.append(only)
        latest = max(filter(None, map(makers.get, edge)), key=order.__getitem__, default=None)
        if not isinstance(latest, _FOLLOWED):
            break
        edge = edge - {latest.output} | set(latest.variables)
    return found[::-1]


def _replacement(
    source: Tensor, root: Layer, later: Collection[Layer], fixed: Collection[str]
) -> dict[Layer, list[Layer]]:
    """Each layer whose output is a normalization of `source`, with those that replace it."""
    search = _Search(source)
    found: dict[Layer, list[Layer]] = {}
    for layer in later:
        if not (isinstance(layer, _FOLLOWED) and search.known.keys() >= set(layer.variables)):
            continue
        if any(tensor is not source and tensor.name in fixed for tensor in layer.variables):
            continue  # the file rounds there
        with suppress(_NoNormalization):
            value = search.follow(layer)
            if root.output in search.known and not isinstance(layer, FloatClip):
                with suppress(_NoNormalization):
                    found[layer] = search.layers(layer, value)
            search.known[layer.output] = search.limited(layer, value)
    return found


def with_normalizations(model: FloatGraph) -> FloatGraph:
    """The graph with one layer for each. The layers that it replaces are left with no reader."""
    makers = {layer.output: layer for layer in model.layers}
    order = {layer: place for place, layer in enumerate(model.layers)}
    edits: dict[Layer, list[Layer]] = {}
    for root in model.layers:
        if isinstance(root, Power) and abs(root.exponent) == 0.5:
            for source in _sources(root, makers, order):
                later = model.layers[order[makers[source]] if source in makers else 0 :]
                if found := _replacement(source, root, later, model.scales):
                    edits |= found
                    break
    layers = (new for old in model.layers for new in edits.get(old, [old]))
    return replace(model, layers=tuple(layers))
