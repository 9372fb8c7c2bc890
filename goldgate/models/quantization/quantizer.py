"""Post-training quantization of a float graph."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter
from typing import Any

import numpy as np

from goldgate.golden.fixed_point import dequantize, quantize
from goldgate.golden.graph import INT8, Graph, Layer
from goldgate.golden.verifier import verify_wiring

from ..float_graph import FloatGraph, Reals
from ..ops.conv import FloatConv
from ..sampling import affordable, spread
from ..source_model import Samples, Source
from .calibration import Statistics, count_values
from .encoding import Scheme
from .equalization import equalize
from .lowering import Lowering
from .output_parts import JudgedOutput, judged_outputs, samples_are_unlike
from .scaling import Scaling
from .weight_rounding import WeightRounding

_MOST_SAMPLES = 1024
_COMFORTABLE_DB = 3.0  # over the goal
_AMPLE_DB = 12.0  # over the goal
_WORTH_HEADROOM_DB = 1.5
_DROWNED_DB = 3.0
_FEWEST_FOR_CORRECTION = 8  # with fewer, a mean error is mostly noise


def calibration_count(model: FloatGraph) -> int:
    """How many samples the ranges come from."""
    return affordable(model, _MOST_SAMPLES, 2e11, 32)


def scaling_of(model: FloatGraph, scheme: Scheme, found: dict[str, Statistics]) -> Scaling:
    """Raises `GraphError` if a pass has left the float graph miswired, before or after it."""
    verify_wiring(model.inputs, model.outputs, model.layers)
    scaling = Scaling(model, scheme, found)
    verify_wiring(scaling.model.inputs, scaling.model.outputs, scaling.model.layers)
    return scaling


@dataclass(frozen=True, eq=False)
class Attempt:
    """One integer graph, with what it makes of the trial samples."""

    trials: QuantizerTrials
    scaling: Scaling
    searched: bool  # whether ranges are clipped where that lowers the error
    corrected: bool  # whether biases are
    graph: Graph
    notes: list[str]
    results: Mapping[str, Reals]  # the scores and the outputs

    @property
    def error(self) -> float:
        """The scores' ratios of noise to signal, added up."""
        wanted = {t.name: self.trials.wanted[t.name] for t in self.scaling.model.scores}
        return sum(
            float(np.square(self.results[name] - exact).sum() / (np.square(exact).sum() + 1e-30))
            for name, exact in wanted.items()
        )

    @cached_property
    def outputs(self) -> list[JudgedOutput]:
        """How the verdict judges this graph's outputs."""
        source = self.trials.source
        read, unlike = (source.unscaled or source).float_graph, self.trials.unlike_samples
        return judged_outputs(read, source.float_graph, self.graph, unlike)

    @cached_property
    def snr_db(self) -> float:
        """Of the weakest part of any output, as in the verdict."""
        return self.snr_db_of(self.results, self.trials.wanted)

    def snr_db_of(self, found: Mapping[str, Reals], wanted: Mapping[str, Reals]) -> float:
        """The same measure for other values of the outputs."""
        return min(
            output.weakest(*(output.real(x[output.tensor.name]) for x in (found, wanted))).snr_db
            for output in self.outputs
        )

    def changed(self, **choices: Any) -> Attempt:
        """With other choices in its scheme. Biases are corrected, as less noise now hides them."""
        scheme = replace(self.scaling.scheme, **choices)
        scaling = scaling_of(self.trials.source.float_graph, scheme, self.scaling.found)
        return self.trials.attempt(scaling, searched=self.searched, corrected=self.trials.refined)

    def tightened(self, goal_db: float) -> Attempt:
        """With less headroom in int16, if the outputs are near the goal and gain much by it."""
        if self.snr_db >= goal_db + _AMPLE_DB:
            return self
        tight = self.changed(tight=True)
        return tight if tight.snr_db >= self.snr_db + _WORTH_HEADROOM_DB else self


class QuantizerTrials:
    """Ways to quantize with int8 weights, each judged on some of the calibration samples.

    `found` has the tensors' extents on the `samples`.
    """

    def __init__(
        self, source: Source, scheme: Scheme, samples: Samples, found: dict[str, Statistics]
    ) -> None:
        self.source, runner, inputs = source, source.every_tensor, source.reals(samples)
        self.scaling = scaling = scaling_of(source.float_graph, scheme, found)
        model, self.refined = scaling.model, len(inputs[0]) >= _FEWEST_FOR_CORRECTION
        self._may_search = self.refined and scheme.format == INT8
        if self._may_search:
            count_values(runner, inputs, found)
        self.inputs = spread(inputs, affordable(model, 256, 4e10, 16))
        self.unlike_samples = samples_are_unlike(self.inputs)
        count = len(self.inputs[0])
        roundings = {
            layer: WeightRounding(layer, count)
            for layer in model.layers
            if self.refined and isinstance(layer, FloatConv) and layer.name not in scaling.copies
        }
        sums: dict[str, Any] = {layer.inputs[0].name: 0.0 for layer in roundings}
        results = (*model.scores, *(port.tensor for port in model.outputs))
        wanted: dict[str, list[Reals]] = {t.name: [] for t in results}
        for part in runner.parts(self.inputs):
            sums = {name: total + part[name].sum(axis=0) for name, total in sums.items()}
            for layer, rounding in roundings.items():
                rounding.observe(part[layer.inputs[0].name])
            for name, parts in wanted.items():
                parts.append(part[name])
        self._means = {name: total / count for name, total in sums.items()}
        self.wanted = {name: np.concatenate(parts, dtype=float) for name, parts in wanted.items()}
        self._rounded: dict[Layer, Reals] = {
            layer: each.weights()
            for layer, each in roundings.items()
            if layer.weight_scales is None
        }

    def attempt(self, scaling: Scaling, *, searched: bool, corrected: bool) -> Attempt:
        """Makes the integer graph, and runs it."""
        model, scales = scaling.model, scaling.encodings(searched=searched)
        codes = {
            port.tensor.name: quantize(values, *scales[port.tensor.name])
            for port, values in zip(model.inputs, self.inputs, strict=True)
        }
        means = self._means if corrected else {}
        lowering = Lowering(scaling.scheme, scales, means, codes, self._rounded)
        graph = lowering.graph(model)
        made = {tensor.name: tensor for tensor in graph.tensors}
        results = {
            name: dequantize(lowering.codes[name], made[name].scale, made[name].zero_point)
            for name in self.wanted
        }
        biases = "corrected" if corrected else "left as they are"
        ranges = "searched for the least error" if searched else "not clipped"
        note = f"Weights were rounded to suit the samples, biases {biases}, and ranges {ranges}."
        notes = lowering.notes + [note] * self.refined
        return Attempt(self, scaling, searched, corrected, graph, notes, results)

    def best(self) -> Attempt:
        """Bias correction and searched ranges can do harm, so each is kept only if it helps."""
        error, scaling = attrgetter("error"), self.scaling
        best = self.attempt(scaling, searched=False, corrected=False)
        if self.refined:
            best = min(best, self.attempt(scaling, searched=False, corrected=True), key=error)
        if self._may_search:
            searched = self.attempt(scaling, searched=True, corrected=best.corrected)
            best = min(best, searched, key=error)
        return best


def best_attempt(
    source: Source, scheme: Scheme, samples: Samples, found: dict[str, Statistics], goal_db: float
) -> Attempt:
    """Equalizing channels costs no cycles, but it takes time, so it is tried only where needed."""
    best = QuantizerTrials(source, scheme, samples, found).best()
    if scheme.narrow_weights and not source.quantized:
        best = best.tightened(goal_db)
    if source.quantized or best.snr_db >= goal_db + _COMFORTABLE_DB:
        return best
    if not (equal := equalize(source, samples, found)):
        return best
    trials = QuantizerTrials(equal[0], best.scaling.scheme, samples, equal[1])
    other = trials.attempt(trials.scaling, searched=best.searched, corrected=best.corrected)
    # While other tensors drown the signal, the outputs cannot show what equalizing has gained.
    return other if other.snr_db > best.snr_db or best.snr_db < _DROWNED_DB else best


def unrefined(
    model: FloatGraph, scheme: Scheme, found: dict[str, Statistics]
) -> tuple[Graph, Sequence[str], Scaling]:
    """The integer graph and its notes, where weights are wide or no scale depends on samples."""
    scaling = scaling_of(model, scheme, found)
    lowering = Lowering(scheme, scaling.encodings(searched=False))
    return lowering.graph(scaling.model), lowering.notes, scaling
