"""Post-training quantization of a float graph."""

from __future__ import annotations

from collections.abc import Sequence
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from goldgate.golden.fixed_point import dequantize, quantize
from goldgate.golden.graph import INT8, Graph, Layer
from goldgate.golden.verifier import verify_wiring

from ..float_graph import FloatGraph, Reals
from ..onnx.float_runner import FloatRunner
from ..ops.conv import FloatConv
from ..sampling import affordable, spread
from .calibration import Statistics, count_values
from .encoding import Scheme
from .lowering import Lowering
from .scaling import Scaling
from .weight_rounding import WeightRounding

_MOST_SAMPLES = 1024
_FEWEST_FOR_CORRECTION = 8  # with fewer, a mean error is mostly noise


def calibration_count(model: FloatGraph) -> int:
    return affordable(model, _MOST_SAMPLES, 2e11, 32)


class _Attempt(NamedTuple):
    error: float
    corrected: bool
    graph: Graph
    notes: list[str]


class _Trials:
    """Ways to quantize to int8, each judged by its outputs on some of the calibration samples."""

    def __init__(self, scaling: Scaling, graph: FloatRunner, inputs: Sequence[Reals]) -> None:
        self._scaling, model = scaling, scaling.model
        self._inputs = spread(inputs, affordable(model, 256, 4e10, 16))
        count = len(self._inputs[0])
        roundings = {
            layer: WeightRounding(layer, count)
            for layer in model.layers
            if isinstance(layer, FloatConv) and layer.name not in scaling.copies
        }
        sums: dict[str, Any] = {layer.inputs[0].name: 0.0 for layer in roundings}
        scores: dict[str, list[Reals]] = {tensor.name: [] for tensor in model.scores}
        for part in graph.parts(self._inputs):
            sums = {name: total + part[name].sum(axis=0) for name, total in sums.items()}
            for layer, rounding in roundings.items():
                rounding.observe(part[layer.inputs[0].name])
            for name, found in scores.items():
                found.append(part[name])
        self._means = {name: total / count for name, total in sums.items()}
        self._scores = {name: np.concatenate(found, dtype=float) for name, found in scores.items()}
        self._rounded: dict[Layer, Reals] = {
            layer: each.weights()
            for layer, each in roundings.items()
            if layer.weight_scales is None
        }

    def _attempt(self, *, searched: bool, corrected: bool) -> _Attempt:
        model, scales = self._scaling.model, self._scaling.encodings(searched=searched)
        codes = {
            port.tensor.name: quantize(values, *scales[port.tensor.name])
            for port, values in zip(model.inputs, self._inputs, strict=True)
        }
        lowering = Lowering(
            self._scaling.scheme, scales, self._means if corrected else {}, codes, self._rounded
        )
        graph = lowering.graph(model)
        error = sum(
            np.square(dequantize(lowering.codes[name], *scales[name][:2]) - wanted).sum()
            / (np.square(wanted).sum() + 1e-30)
            for name, wanted in self._scores.items()
        )
        biases = "corrected" if corrected else "left as they are"
        ranges = "searched for the least error" if searched else "not clipped"
        note = f"Weights were rounded to suit the samples, biases {biases}, and ranges {ranges}."
        return _Attempt(float(error), corrected, graph, [*lowering.notes, note])

    def best(self) -> _Attempt:
        error = attrgetter("error")
        whole = min((self._attempt(searched=False, corrected=c) for c in (False, True)), key=error)
        return min(whole, self._attempt(searched=True, corrected=whole.corrected), key=error)


def verified(model: FloatGraph) -> FloatGraph:
    """The float graph itself. Raises `GraphError` if a pass has left it miswired."""
    verify_wiring(model.inputs, model.outputs, model.layers)
    return model


def quantize_float_graph(
    model: FloatGraph,
    scheme: Scheme,
    graph: FloatRunner,
    inputs: Sequence[Reals] | None,
    found: dict[str, Statistics],
) -> tuple[Graph, list[str], set[str]]:
    """The integer graph, notes, and the tensors that are clipped only where no reader can tell.

    `graph` gives every tensor. `inputs` are None if no scale depends on them, and `found` has
    the tensors' extents on them.
    """
    scaling = Scaling(verified(model), scheme, found)
    verified(scaling.model)
    if inputs is not None and scheme.format == INT8 and len(inputs[0]) >= _FEWEST_FOR_CORRECTION:
        count_values(graph, inputs, found)
        best = _Trials(scaling, graph, inputs).best()
        return best.graph, best.notes, scaling.trimmed
    lowering = Lowering(scheme, scaling.encodings(searched=False))
    return lowering.graph(scaling.model), lowering.notes, scaling.trimmed
