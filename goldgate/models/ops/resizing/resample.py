"""Outputs that are weighted averages of neighbouring inputs, along one axis after another."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from math import prod
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from goldgate.golden.graph import Layer, Wide
from goldgate.golden.ops.resampling import (
    LARGEST_TOTAL,
    LARGEST_WEIGHT,
    Resample,
    Taps,
    fit_one_pass,
)

from ...float_graph import Reals
from ...graph_builder import GraphBuilder, check_size
from ...refusal import require
from ...views import TensorView, shape_in
from ..registry import Sharing, float_form, quantization_rule, shares_scale
from ..slice import take

if TYPE_CHECKING:
    from ...onnx.float_runner import FloatWriter
    from ...quantization.lowering import Lowering

_FLOAT32_NOISE = 1e-4  # in a weight that a framework worked out from a coordinate
_MOST_RUNS = 400  # of both axes in one pass, each of which takes instructions of its own


class RealTaps(NamedTuple):
    """As the golden `Taps`, with weights that add up to 1 for each output."""

    starts: Wide
    weights: Reals

    def trimmed(self) -> RealTaps:
        """The same without the taps that no output needs."""
        used = self.weights != 0
        first, last = used.argmax(axis=1), used.shape[1] - 1 - used[:, ::-1].argmax(axis=1)
        count = int((last - first).max()) + 1
        first = np.minimum(first, used.shape[1] - count)
        weights = np.take_along_axis(self.weights, first[:, None] + np.arange(count), axis=1)
        return RealTaps(self.starts + first, weights)

    def whole(self) -> Taps:
        """With the smallest whole weights that are as exact as they can be."""
        weights = self.weights
        if weights.shape[1] <= 2 and weights.min() >= 0:
            finest = np.full((len(weights), 1), LARGEST_TOTAL)
        else:
            largest = np.abs(weights).max(axis=1, keepdims=True)
            finest = np.minimum(LARGEST_WEIGHT // largest, LARGEST_TOTAL - weights.shape[1])
        codes = np.rint(weights * finest)
        settled = (codes == weights * finest).all(axis=1)
        for total in range(1, LARGEST_WEIGHT + 1):  # a third stays a third
            near = np.rint(weights * total)
            found = ~settled & (np.abs(near / total - weights).max(axis=1) < _FLOAT32_NOISE)
            found &= near.max(axis=1) <= LARGEST_WEIGHT
            codes[found], settled = near[found], settled | found
        integers = codes.astype(np.int64)
        return Taps(self.starts, integers // np.gcd.reduce(integers, axis=1, keepdims=True))


@dataclass(frozen=True, eq=False, kw_only=True)
class FloatResample(Layer):
    """Each output pixel weighs input pixels by the products of its row's and column's weights."""

    rows: RealTaps
    columns: RealTaps


shares_scale(FloatResample, Sharing.AVERAGES)
shares_scale(Resample, Sharing.AVERAGES)


def _share_a_pass(both: list[RealTaps]) -> bool:
    rows, columns = taps = [each.whole() for each in both]
    counts = (len(each.runs(range(len(each.starts)))) for each in taps)
    return fit_one_pass(rows, columns) and prod(counts) <= _MOST_RUNS


def resample(builder: GraphBuilder, view: TensorView, taps: Mapping[int, RealTaps]) -> TensorView:
    """Adds the layers for these axes of the view: one for two axes where it can, else one each."""
    taps = {axis: each.trimmed() for axis, each in taps.items()}
    for each in taps.values():
        count = each.weights.shape[1]
        require(
            count <= LARGEST_TOTAL // 2, f"it averages {count:,} neighbours; do it in two steps"
        )
    picks = {a: each.starts.tolist() for a, each in taps.items() if each.weights.shape[1] == 1}
    view = take(builder, view, picks)
    # Rows come last if they grow, since whole rows are the quickest to blend.
    axes = sorted(
        taps.keys() - picks.keys(),
        key=lambda axis: -axis if len(taps[axis].starts) > view.shape[axis] else axis,
    )
    together = len(axes) == 2 and _share_a_pass([taps[axis] for axis in axes])
    for group in [axes] if together else [[axis] for axis in axes]:
        shape = [len(taps[a].starts) if a in group else size for a, size in enumerate(view.shape)]
        check_size(shape)
        layout = builder.layout([view], spatial=group)
        source = builder.placed(view, layout)
        rows, columns = (
            taps[axis] if axis in group else RealTaps(np.arange(size), np.ones((size, 1)))
            for axis, size in zip(layout[:2], source.shape[:2], strict=True)
        )
        fields = {"rows": rows, "columns": columns}
        output = builder.add(FloatResample, [source], shape_in(layout, shape), "", **fields)
        view = TensorView.laid_out(output, layout, len(shape))
    return view


def _weighted(out: FloatWriter, x: str, rows: RealTaps, columns: RealTaps) -> str:
    for axis, (starts, weights) in zip(out.AXES, (rows, columns), strict=False):
        places = out.integers(starts[:, None] + np.arange(weights.shape[1]))
        factors = out.constant(weights[..., None] if axis == out.AXES[0] else weights)
        terms = out.node("Mul", out.node("Gather", x, places, axis=axis), factors)
        x = out.node("ReduceSum", terms, out.integers([axis + 1]), keepdims=0)
    return x


@float_form.register(FloatResample)
def _float_form(layer: FloatResample, out: FloatWriter, x: str) -> str:
    return _weighted(out, x, layer.rows, layer.columns)


@float_form.register(Resample)
def _whole_float_form(layer: Resample, out: FloatWriter, x: str) -> str:
    rows, columns = (
        RealTaps(taps.starts.astype(np.int64), taps.weights / taps.totals[:, None])
        for taps in (layer.rows, layer.columns)
    )
    return _weighted(out, x, rows, columns)


@quantization_rule.register(FloatResample)
def _quantized(layer: FloatResample, to: Lowering) -> Layer:
    return Resample(**to.tensors_of(layer), rows=layer.rows.whole(), columns=layer.columns.whole())
