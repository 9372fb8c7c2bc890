"""Each float layer's quantization rule: its integer layer, given the scales of its tensors."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import singledispatch
from typing import Any

import numpy as np

from goldgate.errors import UnsupportedError
from goldgate.golden import run_layer, verify
from goldgate.golden.execute import Values
from goldgate.golden.fixed_point import quantize, signed_bits
from goldgate.golden.graph import INT8, INT32, Format, Graph, Layer, Tensor
from goldgate.golden.layers import HostLayer
from goldgate.golden.ops.elementwise import Lookup
from goldgate.golden.ops.movement import Pad
from goldgate.golden.ops.pooling import AveragePool, MaxPool
from goldgate.golden.ops.softmax import ArgMax
from goldgate.golden.verifier import overflows
from goldgate.golden.windows import Window, taps

from ..float_graph import Constant, FloatGraph, Reals, Scale
from ..ops.add import FloatAdd
from ..ops.clip import Clip
from ..ops.conv import FloatConv
from ..ops.function import Formula, Function
from ..ops.mean import FloatMean
from ..ops.multiply import FloatMultiply
from ..ops.pad import FloatPad
from ..ops.pool import FloatPool
from . import rules
from .wide_tables import wide_tables

WIDEST_TABLE = 16  # bits
_SMALLEST_RATIO = {8: 2.0**-20, 16: 2.0**-30}  # of a sum's step to an output's


@dataclass
class Lowering:
    """With `means` and the inputs' `codes` on the same samples, biases are corrected."""

    format: Format
    scales: Mapping[str, Scale]
    means: Mapping[str, Reals] = field(default_factory=dict)  # of the float graph's tensors
    codes: Values = field(default_factory=dict)
    rounded: Mapping[Layer, Reals] = field(default_factory=dict)  # weights, for a Conv's own
    notes: list[str] = field(default_factory=list)
    reasons: list[str] = field(default_factory=list)
    made: list[Layer] = field(default_factory=list)  # a rule adds here what must run before it
    _tensors: dict[Tensor, Tensor] = field(default_factory=dict)

    def tensor(self, real: Tensor, format: Format | None = None) -> Tensor:
        """The integer tensor for a float one. Its maker's rule may give it another format."""
        if real not in self._tensors:
            scale, zero_point = self.scales.get(real.name, (1.0, 0))
            data, format = None, format or self.format
            if isinstance(real, Constant):
                self.require_fit(real.name, "constant", real.values)
                data = quantize(real.values, scale, zero_point, format)
            self._tensors[real] = Tensor(real.name, real.shape, scale, zero_point, data, format)
        return self._tensors[real]

    def ends(self, layer: Layer) -> dict[str, Any]:
        inputs = tuple(map(self.tensor, layer.inputs))
        return {"name": layer.name, "inputs": inputs, "output": self.tensor(layer.output)}

    def require_fit(self, name: str, what: str, values: Reals) -> None:
        """Qm.n has no scale to stretch, and a parameter is never clipped."""
        if (fraction := self.format.fraction_bits) is not None:
            codes = (round(float(end) * 2**fraction) for end in (values.min(), values.max()))
            if (needed := signed_bits(*codes)) > self.format.bits:
                self.reasons.append(
                    f"{name}: a {what} of {np.abs(values).max():.4g} does not fit "
                    f"{self.format.name}; use {Format(needed, fraction).name} or int16"
                )

    def graph(self, model: FloatGraph) -> Graph:
        """Afterwards `codes` holds those of the outputs and of what the host layers read."""
        kept = {port.tensor for port in model.outputs}
        kept |= {t for x in model.layers if isinstance(x, HostLayer) for t in x.inputs}
        last_use = {tensor: layer for layer in model.layers for tensor in layer.inputs}
        for layer in model.layers:
            self.made.append(lower(layer, self))
            if self.codes and not self.reasons:
                self.codes[layer.output.name] = run_layer(self.made[-1], self.codes)
                for tensor in {t for t in layer.inputs if last_use[t] is layer} - kept:
                    self.codes.pop(tensor.name, None)
        inputs, outputs = (
            tuple(replace(port, tensor=self.tensor(port.tensor)) for port in ports)
            for ports in (model.inputs, model.outputs)
        )
        if reasons := self.reasons or overflows(self.made):
            raise UnsupportedError(reasons)
        return verify(Graph(inputs, outputs, tuple(self.made)))


@singledispatch
def lower(layer: Layer, to: Lowering) -> Layer:
    """A golden layer only takes the scaled tensors. A new float layer registers its own rule."""
    return replace(layer, **to.ends(layer))


@lower.register
def _argmax(layer: ArgMax, to: Lowering) -> Layer:
    to.tensor(layer.output, INT32)
    return replace(layer, **to.ends(layer))


def _kept_scales(layer: FloatConv, to: Lowering, source: Tensor) -> Reals | None:
    """The file's weight scales, if its weights are int8 on them and its biases fit."""
    if layer.weight_scales is None:
        return None
    scales = layer.weight_scales
    with np.errstate(divide="ignore", invalid="ignore"):
        codes = np.nan_to_num(layer.weights.T / scales)
        bias = np.nan_to_num(layer.bias / (source.scale * scales))
    if np.abs(codes + 0.5).max() < 128 and np.abs(bias).max() <= 2**31:
        return scales
    to.notes.append(f"{layer.name}: its weights were quantized again, so that its biases fit.")
    return None


def _weight_scales(layer: FloatConv, format: Format, source: Tensor, output: Tensor) -> Reals:
    if format.fraction_bits is not None:
        return np.full(len(layer.weights), 2.0**-format.fraction_bits)
    # A channel with next to no weights takes a coarser scale, which leaves room for its bias.
    floors = (
        np.abs(layer.weights).max(axis=(1, 2, 3)) / format.highest,
        np.abs(layer.bias) / (source.scale * 2.0 ** (format.accumulator_bits - 2)),
        np.full(len(layer.weights), output.scale / source.scale * _SMALLEST_RATIO[format.bits]),
    )
    scales: Reals = np.max(floors, axis=0).astype(np.float32).astype(np.float64)
    return scales


def _mean_sums(layer: FloatConv, weights: Reals, mean_input: Reals) -> Reals:
    """Each channel's sum of products, averaged over samples and positions."""
    patch = taps(mean_input[None], layer.window, 0, np.float32).mean(axis=(0, 1, 2), dtype=float)
    by_group = np.moveaxis(patch.reshape(*layer.window.kernel, layer.groups, -1), 2, 0)
    matrices = weights.reshape(layer.groups, len(weights) // layer.groups, -1)
    sums: Reals = (matrices @ by_group.reshape(layer.groups, -1, 1)).ravel()
    return sums


@lower.register
def _conv(layer: FloatConv, to: Lowering) -> Layer:
    source, output = to.tensor(layer.inputs[0]), to.tensor(layer.output)
    to.require_fit(layer.name, "weight", layer.weights)
    kept = _kept_scales(layer, to, source)
    scales = _weight_scales(layer, to.format, source, output) if kept is None else kept
    divisors = np.where(scales == 0, 1, scales)
    weights = np.rint(to.rounded.get(layer, layer.weights) / divisors.reshape(-1, 1, 1, 1))
    bias = layer.bias
    if kept is None and source.name in to.means:
        seen = (to.codes[source.name].mean(axis=0) - source.zero_point) * source.scale
        wanted = _mean_sums(layer, layer.weights, to.means[source.name])
        bias = bias + wanted - _mean_sums(layer, weights, seen) * scales
    return rules.conv(
        source,
        output,
        name=layer.name,
        window=layer.window,
        weights=weights.clip(to.format.lowest, to.format.highest).astype(to.format.dtype),
        weight_scales=scales,
        bias=np.rint(bias / (source.scale * divisors))
        .clip(-(2.0**63), 2.0**63 - 1024)
        .astype(np.int64),
        limits=layer.limits,
    )


@lower.register
def _pool(layer: FloatPool, to: Lowering) -> Layer:
    clamp = rules.clamp(to.format, to.tensor(layer.output), layer.limits)
    layer_type = AveragePool if layer.average else MaxPool
    return layer_type(**to.ends(layer), window=layer.window, clamp=clamp)


@lower.register
def _clip(layer: Clip, to: Lowering) -> Layer:
    clamp = rules.clamp(to.format, to.tensor(layer.inputs[0]), layer.limits)
    return MaxPool(**to.ends(layer), window=Window((1, 1)), clamp=clamp)


@lower.register
def _mean(layer: FloatMean, to: Lowering) -> Layer:
    source, output = to.tensor(layer.inputs[0]), to.tensor(layer.output)
    return rules.mean(source, output, name=layer.name, limits=layer.limits)


@lower.register
def _add(layer: FloatAdd, to: Lowering) -> Layer:
    left, right, output = map(to.tensor, (*layer.inputs, layer.output))
    return rules.add(
        left,
        right,
        output,
        name=layer.name,
        subtract=layer.subtract,
        limits=layer.limits,
    )


@lower.register
def _multiply(layer: FloatMultiply, to: Lowering) -> Layer:
    left, right, output = map(to.tensor, (*layer.inputs, layer.output))
    return rules.multiply(left, right, output, name=layer.name, limits=layer.limits)


@lower.register
def _pad(layer: FloatPad, to: Lowering) -> Layer:
    value, _ = rules.clamp(to.format, to.tensor(layer.output), (layer.value, math.inf))
    return Pad(**to.ends(layer), before=layer.before, value=value)


def _function_name(layer: Layer) -> str:
    if isinstance(layer, Formula):
        return "+".join(map(_function_name, layer.parts))
    return (
        layer.operator if isinstance(layer, Function) else layer.kind.removeprefix("Float")
    ).lower()


@lower.register
def _table(layer: Function | Formula, to: Lowering) -> Layer:
    from ..onnx.float_runner import evaluate

    format, source, output = to.format, to.tensor(layer.inputs[0]), to.tensor(layer.output)
    if format.bits > WIDEST_TABLE:
        to.reasons.append(
            f"{layer.name}: {_function_name(layer)} needs a table, and {format.name} has too many "
            f"codes for one; use int8, int16 or a Qm.n of at most {WIDEST_TABLE} bits"
        )
        return layer

    def function(points: Reals) -> Reals:
        return np.nan_to_num(evaluate(layer, points))

    if format.bits > INT8.bits:
        *stretch, last = wide_tables(
            Layer(**to.ends(layer)), _function_name(layer), format, function
        )
        to.made += stretch
        return last
    codes = np.arange(format.lowest, format.highest + 1.0)
    values = function((codes - source.zero_point) * source.scale)
    table = quantize(values, output.scale, output.zero_point, format)
    return Lookup(**to.ends(layer), function=_function_name(layer), table=table)
