"""Post-training quantization of a float draft."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goldgate.golden import layers
from goldgate.golden.fixed_point import dequantize, quantize
from goldgate.golden.graph import INT8, Format, Graph

from . import draft
from .calibration import Statistics, count_values, extents
from .draft import Draft, Reals
from .float_graph import FloatGraph
from .lowering import Lowering
from .scaling import Scaling

_MOST_SAMPLES = 1024
_FEWEST_FOR_CORRECTION = 8  # with fewer, a mean error is mostly noise


def affordable(model: Draft, most: int, macs: float, fewest: int) -> int:
    """How many samples fit a budget of work, in which a tensor's value counts as 100 MACs."""
    each = sum(layer.macs + 100 * layer.output.size for layer in model.layers)
    return int(min(max(macs // each, fewest), most))


def spread(samples: Sequence[NDArray[Any]], count: int) -> list[NDArray[Any]]:
    """At most `count` samples from all over the set, which may be sorted by class."""
    if len(samples[0]) <= count:
        return list(samples)
    picks = np.sort(np.random.default_rng(0).choice(len(samples[0]), count, replace=False))
    return [values[picks] for values in samples]


def calibration_count(model: Draft) -> int:
    return affordable(model, _MOST_SAMPLES, 3e11, 32)


def _scores(model: Draft) -> list[str]:
    """The last tensors that an engine computes."""
    hosted = [layer for layer in model.layers if isinstance(layer, layers.HostLayer)]
    ends = [*(port.tensor for port in model.outputs), *(layer.inputs[0] for layer in hosted)]
    return [t.name for t in ends if all(t is not layer.output for layer in hosted)]


def _tuned(scaling: Scaling, graph: FloatGraph, inputs: Sequence[Reals]) -> tuple[Graph, list[str]]:
    """Of the whole ranges and the searched ones, those that bring the outputs closer to float."""
    model = scaling.model
    inputs = spread(inputs, affordable(model, 256, 5e10, 16))
    convolved = {layer.inputs[0].name for layer in model.layers if isinstance(layer, draft.Conv)}
    sums: dict[str, Any] = dict.fromkeys(convolved - scaling.copies.keys(), 0.0)
    scores: dict[str, list[Reals]] = {name: [] for name in _scores(model)}
    for part in graph.parts(inputs):
        sums = {name: total + part[name].sum(axis=0) for name, total in sums.items()}
        for name, found in scores.items():
            found.append(part[name])
    means = {name: total / len(inputs[0]) for name, total in sums.items()}

    def attempt(searched: bool) -> tuple[float, Graph, list[str]]:
        scales = scaling.scales(searched=searched)
        codes = {
            port.tensor.name: quantize(values, *scales[port.tensor.name], INT8)
            for port, values in zip(model.inputs, inputs, strict=True)
        }
        lowering = Lowering(INT8, scales, means, codes)
        result = lowering.graph(model)
        error = 0.0
        for name, found in scores.items():
            wanted = np.concatenate(found).astype(np.float64)
            noise = np.square(dequantize(lowering.codes[name], *scales[name]) - wanted).sum()
            error += noise / (np.square(wanted).sum() + 1e-30)
        ranges = "searched for the least error" if searched else "not clipped"
        return error, result, [*lowering.notes, f"Biases were corrected and ranges {ranges}."]

    return min(map(attempt, (False, True)), key=lambda result: result[0])[1:]


def quantize_draft(
    model: Draft, format: Format, graph: FloatGraph, inputs: Sequence[Reals] | None
) -> tuple[Graph, list[str], set[str]]:
    """The integer graph, notes, and the tensors that are clipped only where no reader can tell.

    `graph` gives every tensor. `inputs` are None if no scale depends on them.
    """
    found: dict[str, Statistics] = {} if inputs is None else extents(graph, inputs)
    scaling = Scaling(model, format, found)
    if inputs is not None and format == INT8 and len(inputs[0]) >= _FEWEST_FOR_CORRECTION:
        count_values(graph, inputs, found)
        return *_tuned(scaling, graph, inputs), scaling.trimmed
    lowering = Lowering(format, scaling.scales(searched=False))
    return lowering.graph(scaling.model), lowering.notes, scaling.trimmed
