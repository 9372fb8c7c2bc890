"""The second of a run's three verdicts: the integer graph's outputs against the model's own."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goldgate import golden
from goldgate.golden.fixed_point import dequantize
from goldgate.golden.graph import Graph, Integers, Tensor
from goldgate.golden.noise import decibels
from goldgate.golden.ops.softmax import ArgMax

from ..float_graph import Reals, outside_inputs
from ..model import Model
from ..ops.lstm import FinalCells
from ..source_model import Samples
from .output_parts import JudgedOutput, Part, judged_outputs, samples_are_unlike

Values = dict[str, Reals]  # by tensor name

_FLOAT_ROUNDING = 1e-3  # steps


@dataclass(frozen=True)
class LayerQuality:
    """An input has a row too, under its own name."""

    name: str
    snr_db: float  # of its output, with the noise of all earlier layers
    saturated: float  # the share of its float values that are outside its codes' range
    added_noise: float  # its noise-to-signal ratio less the largest among its inputs


@dataclass(frozen=True, eq=False)
class Quality:
    samples: int
    layers: list[LayerQuality]  # none for an int8 TFLite file, which has no float graph to run
    output_snr_db: float  # of the first output, whole
    weakest: Part  # among all outputs and their parts
    output_steps: int  # the largest error in any output, rounded up
    first_output: tuple[Reals, Reals]  # the integer graph's, the model's; for a class, its scores

    @property
    def noisiest(self) -> LayerQuality | None:
        """The layer that adds most noise."""
        return max(self.layers, key=lambda row: row.added_noise, default=None)


def _named_tensors(graph: Graph) -> dict[str, Tensor]:
    """By the name of the input or the layer."""
    tensors = {port.name: port.tensor for port in graph.inputs}
    return tensors | {x.name: x.output for x in graph.layers if not isinstance(x, ArgMax)}


def _judged(model: Model, samples: Samples) -> list[JudgedOutput]:
    read = model.source.unscaled or model.source
    unlike = samples_are_unlike(model.source.reals(samples))
    return judged_outputs(read.float_graph, model.source.float_graph, model.graph, unlike)


def _side_by_side(
    model: Model, samples: Samples, codes: Sequence[Integers]
) -> Iterator[tuple[Values, Values]]:
    """Every tensor of the float graph, and those that the integer graph has too, as reals."""
    done, tensors = 0, _named_tensors(model.graph).values()
    for floats in model.source.every_tensor.parts(model.source.reals(samples)):
        count = len(next(iter(floats.values())))
        traced = golden.trace(model.graph, [values[done : done + count] for values in codes])
        done += count
        shared = (tensor for tensor in tensors if tensor.name in floats)
        yield floats, {t.name: dequantize(traced[t.name], t.scale, t.zero_point) for t in shared}


class _LayerNoise:
    """Sums each tensor's noise, signal and saturated values over the samples."""

    def __init__(self, model: Model) -> None:
        self.model, graph = model, model.graph
        real = {tensor.name for tensor in model.source.float_graph.tensors}
        self.tensors = {name: t for name, t in _named_tensors(graph).items() if t.name in real}
        self.sums = {tensor.name: np.zeros(4) for tensor in self.tensors.values()}

    def add(self, floats: Values, rounded: Values) -> None:
        for tensor in self.tensors.values():
            wanted = floats[tensor.name]
            ends = np.array([tensor.format.lowest, tensor.format.highest])
            low, high = dequantize(ends, tensor.scale, tensor.zero_point)
            if tensor.name in self.model.trimmed:
                wanted = wanted.clip(low, high)
            with np.errstate(over="ignore"):  # a file may scale a mask to the ends of float32
                outside = (wanted < low - tensor.scale) | (wanted > high + tensor.scale)
            errors = rounded[tensor.name] - wanted
            powers = (np.square(x, dtype=np.float64).sum() for x in (errors, wanted))
            self.sums[tensor.name] += np.array([*powers, np.count_nonzero(outside), wanted.size])

    def rows(self) -> list[LayerQuality]:
        ratios = {
            name: noise / signal if signal else 0.0
            for name, (noise, signal, *_) in self.sums.items()
        }
        inherited = {}
        for layer in self.model.graph.layers:
            inherited[layer.name] = max(ratios.get(tensor.name, 0.0) for tensor in layer.inputs)
            ratios.setdefault(layer.output.name, inherited[layer.name])
        return [
            LayerQuality(
                name,
                float(decibels(1, ratios[tensor.name])),
                float(self.sums[tensor.name][2] / self.sums[tensor.name][3]),
                float(ratios[tensor.name] - inherited.get(name, 0.0)),
            )
            for name, tensor in self.tensors.items()
        ]


def _joined(outputs: Sequence[JudgedOutput], parts: Sequence[Values]) -> list[Reals]:
    return [x.real(np.concatenate([part[x.tensor.name] for part in parts])) for x in outputs]


def _only(outputs: Sequence[JudgedOutput], values: Mapping[str, Reals]) -> Values:
    return {output.tensor.name: values[output.tensor.name] for output in outputs}


def _weakest(
    outputs: Sequence[JudgedOutput], found: Sequence[Reals], wanted: Sequence[Reals]
) -> Part:
    parts = map(JudgedOutput.weakest, outputs, found, wanted)
    return min(parts, key=lambda part: part.snr_db)


def assess(
    model: Model,
    samples: Samples,
    codes: Sequence[Integers] | None = None,
    reference: Sequence[NDArray[Any]] | None = None,
) -> Quality:
    """Runs the samples through the golden model, and measures its noise.

    `codes` are what the hardware takes, if that is not `model.encode(samples)`. `reference` has
    the framework's outputs, as an `Agreement` does. Without it the float graph's stand in.
    """
    outputs, rows = _judged(model, samples), []
    codes = model.encode(samples) if codes is None else codes
    if model.source.has_float:
        noise, float_parts, rounded_parts = _LayerNoise(model), [], []
        for floats, rounded in _side_by_side(model, samples, codes):
            noise.add(floats, rounded)
            float_parts.append(_only(outputs, floats))
            rounded_parts.append(_only(outputs, rounded))
        rows = noise.rows()
        found, wanted = _joined(outputs, rounded_parts), _joined(outputs, float_parts)
    else:
        own = {tensor.name: tensor for tensor in _named_tensors(model.graph).values()}
        tensors = [own[output.tensor.name] for output in outputs]
        traced = golden.run(model.graph, codes, tensors)
        rounded = {t.name: dequantize(traced[t.name], t.scale, t.zero_point) for t in tensors}
        found = _joined(outputs, [rounded])
        wanted = list(found)
    for place, output in enumerate(outputs):
        if reference is not None and output.tensor is output.port.tensor:
            wanted[place] = reference[place]
    errors = [ours.astype(np.float64) - theirs for ours, theirs in zip(found, wanted, strict=True)]
    steps = (np.abs(e).reshape(len(e), -1) / x.steps for e, x in zip(errors, outputs, strict=True))
    return Quality(
        len(codes[0]),
        rows,
        float(decibels(np.square(wanted[0], dtype=np.float64).sum(), np.square(errors[0]).sum())),
        _weakest(outputs, found, wanted),
        math.ceil(max(np.nan_to_num(each).max() for each in steps) - _FLOAT_ROUNDING),
        (found[0], wanted[0]),
    )


def first_loss(model: Model, samples: Samples, codes: Sequence[Integers], floor_db: float) -> str:
    """The input or layer where the signal is first lost, of a model that has a float graph.

    A layer's own SNR cannot tell: one large channel hides the small ones that later layers need.
    So the integer graph runs up to a layer and the float graph from there on, and the answer is
    the first layer for which that takes an output, or a part of one, below `floor_db`.
    """
    from ..onnx.float_runner import FloatRunner

    outputs, float_graph = _judged(model, samples), model.source.float_graph
    names = {tensor.name: name for name, tensor in _named_tensors(model.graph).items()}
    order = [tensor.name for tensor in float_graph.tensors]

    def is_lost(last: str) -> bool:
        integer = set(order[: order.index(last) + 1])
        rest = [
            layer
            for layer in float_graph.layers
            if layer.output.name not in integer
            and not (isinstance(layer, FinalCells) and layer.inputs[0].name in integer)
        ]
        inputs = outside_inputs(rest)
        made = [x.tensor for x in outputs if any(x.tensor is layer.output for layer in rest)]
        runner = made and FloatRunner(inputs, rest, made, float_graph.scales)
        float_parts, mixed_parts = [], []
        for floats, rounded in _side_by_side(model, samples, codes):
            mixed = floats | {name: rounded[name] for name in integer & rounded.keys()}
            mixed |= runner.run([mixed[tensor.name] for tensor in inputs]) if runner else {}
            float_parts.append(_only(outputs, floats))
            mixed_parts.append(_only(outputs, mixed))
        found, wanted = _joined(outputs, mixed_parts), _joined(outputs, float_parts)
        return _weakest(outputs, found, wanted).snr_db < floor_db

    candidates = [name for name in order if name in names]
    return names[candidates[bisect_left(candidates[:-1], True, key=is_lost)]]
