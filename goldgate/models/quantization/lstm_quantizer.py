"""From a float graph that has an LSTM to the 16-bit layers of `golden/recurrent.py`."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from goldgate.errors import UnsupportedError
from goldgate.golden.graph import INT16, INT32, Format, Graph, Layer, Port, Tensor
from goldgate.golden.layers import HostLayer
from goldgate.golden.ops import recurrent
from goldgate.golden.ops.recurrent import Activation
from goldgate.golden.ops.softmax import ArgMax, LogSoftmax

from ..float_graph import Constant, FloatGraph, Reals, Scale
from ..ops.clip import Clip
from ..ops.conv import FloatConv
from ..ops.function import Function
from ..ops.lstm import FinalCells, FloatLstm
from ..sampling import spread
from ..source_model import Samples, Source
from . import rules
from .calibration import Statistics, extents
from .lstm_affine import GATE_SCALE, UNIT_SCALE, quantize_affine
from .lstm_draft import MOVERS, RELU, SQUASHES, is_per_step
from .quantizer import calibration_count

HEADROOM = 4  # a calibrated range is stretched by this, so that later samples do not saturate
_CELL_SCALE = 2.0**-recurrent.CELL_FRACTION_BITS
_CELL_INTEGER_BITS = recurrent.CELL_BITS - 1 - recurrent.CELL_FRACTION_BITS
_HIDDEN_INTEGER_BITS = 3
_TIGHTEST = 8  # a layer's range is at least this fraction of the one that it can never leave


def quantize_recurrent(source: Source, format: Format, calibration: Samples | None) -> Graph:
    model = source.float_graph
    if format != INT16:
        reason = f"a model with an LSTM runs on 16-bit data, not {format.name}; leave out --format"
        raise UnsupportedError([reason])
    assert calibration is not None, "an LSTM model always needs it"
    ranges = extents(
        source.every_tensor, source.reals(spread(calibration, calibration_count(model)))
    )
    for port, values in zip(model.inputs, source.reals(calibration), strict=True):
        ranges[port.tensor.name] = Statistics(float(values.min()), float(values.max()))
    return _Quantizer(model, ranges).graph()


class _Quantizer:
    def __init__(self, model: FloatGraph, ranges: Mapping[str, Statistics]) -> None:
        self.model, self.ranges = model, ranges
        self.makers = {layer.output: layer for layer in model.layers}
        self.readers = model.readers()
        self.tensors: dict[Tensor, Tensor] = {}
        self.layers: dict[Tensor, Layer] = {}

        # Every layer has one hidden scale, so that their final states can be stacked.
        started = [x for x in model.layers if isinstance(x, FloatLstm) and len(x.inputs) > 1]
        self.hidden_bits = self.integer_bits(started, 1, _HIDDEN_INTEGER_BITS)
        self.hidden_scale = UNIT_SCALE * 2**self.hidden_bits
        cell_bits = self.integer_bits(started, 2, _CELL_INTEGER_BITS)
        cell_bits = min(cell_bits + int(math.log2(HEADROOM)), _CELL_INTEGER_BITS)
        for position, scale in ((1, self.hidden_scale), (2, UNIT_SCALE * 2**cell_bits)):
            for root in (root for x in started for root in self.roots(x.inputs[position])):
                self.tensors[root] = self.state(root, scale, is_cell=position == 2)

    def peak(self, tensor: Tensor) -> float:
        if isinstance(tensor, Constant):
            return float(np.abs(tensor.values).max())
        return max(abs(self.ranges[tensor.name].low), abs(self.ranges[tensor.name].high))

    def integer_bits(self, lstms: Sequence[FloatLstm], position: int, most: int) -> int:
        peaks = {x.name: self.peak(x.inputs[position]) for x in lstms}
        what = ("hidden", "cell")[position - 1]
        if reasons := [
            f"{name}: its initial {what} state reaches {peak:.3g}, and the limit is {2**most}"
            for name, peak in peaks.items()
            if peak > 2**most
        ]:
            raise UnsupportedError(reasons)
        return math.ceil(math.log2(max([1, *peaks.values()])))

    def roots(self, tensor: Tensor) -> list[Tensor]:
        """The inputs and constants whose values a tensor only rearranges."""
        maker = self.makers.get(tensor)
        if isinstance(maker, MOVERS):
            return [root for source in maker.inputs for root in self.roots(source)]
        return [] if maker else [tensor]

    def state(self, root: Tensor, scale: float, is_cell: bool) -> Tensor:
        if not isinstance(root, Constant):
            return replace(root, scale=scale, format=INT16)
        scale, bits = (_CELL_SCALE, recurrent.CELL_BITS) if is_cell else (scale, INT16.bits)
        codes = recurrent.saturate(np.rint(root.values / scale).astype(np.int64), bits)
        return Tensor(root.name, root.shape, scale, data=codes, format=Format(bits))

    def graph(self) -> Graph:
        for port in self.model.inputs:
            scale, zero_point = self.input_scale(port.tensor)
            plain = replace(port.tensor, scale=scale, zero_point=zero_point, format=INT16)
            self.tensors.setdefault(port.tensor, plain)
        for layer in self.model.layers:
            if layer.output not in self.tensors:
                self.lower(layer)
        inputs, outputs = (
            tuple(map(self.port, ports)) for ports in (self.model.inputs, self.model.outputs)
        )
        return Graph(inputs, outputs, tuple(self.layers.values()))

    def port(self, port: Port) -> Port:
        own = self.model.scales.get(port.tensor.name)
        return replace(port, tensor=self.tensors[port.tensor], own_scale=own)

    def input_scale(self, tensor: Tensor) -> Scale:
        """The codes are centred on the values, which need not lie around zero."""
        if tensor.name in self.model.scales:
            scale, zero_point = self.model.scales[tensor.name]
            return scale / 256, 256 * zero_point
        found = self.ranges[tensor.name]
        reach = (found.high - found.low) / 2 or self.peak(tensor) or 1.0
        scale = HEADROOM * reach / INT16.highest
        return scale, -round((found.high + found.low) / 2 / scale)

    def add(
        self,
        kind: type[Layer],
        name: str,
        inputs: Sequence[Tensor],
        output: Tensor,
        **fields: object,
    ) -> Tensor:
        self.layers[output] = kind(name=name, inputs=tuple(inputs), output=output, **fields)
        return output

    def lower(self, layer: Layer) -> None:
        inputs = [self.tensors[tensor] for tensor in layer.inputs]
        if isinstance(layer, FloatConv | Clip | Function):
            self.linear(layer, inputs[0])
            return
        if isinstance(layer, FloatLstm):
            output = self.lstm(layer, inputs)
        elif isinstance(layer, FinalCells):
            lstm, cells = (
                self.layers[inputs[0]],
                replace(layer.output, scale=_CELL_SCALE, format=Format(24)),
            )
            output = self.add(recurrent.FinalCells, layer.name, lstm.inputs, cells, lstm=lstm)
        elif isinstance(layer, HostLayer):
            output, log = replace(layer.output, format=INT32), isinstance(layer, LogSoftmax)
            if not isinstance(layer, ArgMax):
                output = rules.softmax_output(INT16, output.name, output.shape, log=log)
            self.layers[output] = replace(layer, inputs=tuple(inputs), output=output)
        else:
            output = self.gather(layer, inputs)
        self.tensors[layer.output] = output

    def lstm(self, layer: FloatLstm, inputs: list[Tensor]) -> Tensor:
        output = replace(layer.output, scale=self.hidden_scale, format=INT16)
        sources = (inputs[0], inputs[0].shape[2]), (output, layer.weights.shape[1] // 4)
        directions = tuple(
            recurrent.Direction(
                quantize_affine(layer.name, weights, bias, sources, GATE_SCALE), reverse
            )
            for weights, bias, reverse in zip(
                layer.weights, layer.bias, layer.reverses, strict=True
            )
        )
        fields = {"directions": directions, "hidden_bits": self.hidden_bits}
        return self.add(recurrent.Lstm, layer.name, inputs, output, **fields)

    def gather(self, layer: Layer, inputs: list[Tensor]) -> Tensor:
        """The layer itself, run on positions, shows where each value comes from."""
        if len({(t.scale, t.zero_point, t.format) for t in inputs}) > 1:
            reason = f"{layer.name}: it joins values of different kinds; join only hidden states"
            raise UnsupportedError([reason])
        starts = np.cumsum([0, *(tensor.size for tensor in inputs)])
        positions = (
            start + np.arange(t.size).reshape(1, *t.shape)
            for start, t in zip(starts, inputs, strict=False)
        )
        output = replace(inputs[0], name=layer.output.name, shape=layer.output.shape)
        fields = {"indices": layer.compute(*positions).ravel()}
        return self.add(recurrent.Gather, layer.name, inputs, output, **fields)

    def linear(self, layer: FloatConv | Clip | Function, source: Tensor) -> None:
        """A lone activation is a linear layer that changes nothing before it."""
        weights: Reals = np.eye(source.shape[2])
        bias: Reals = np.zeros(source.shape[2])
        last: Layer = layer
        if isinstance(layer, FloatConv):
            weights, bias = _matrix(layer), layer.bias
            if not is_per_step(layer):
                flat = replace(source, name=f"{layer.name}.flat", shape=(1, 1, source.size))
                indices = np.arange(source.size)
                source = self.add(recurrent.Gather, flat.name, [source], flat, indices=indices)
            reader, *others = self.readers[layer.output]
            if isinstance(reader, Function) and not others and layer.limits != RELU:
                last = reader

        centre = 0.0
        if isinstance(last, Function):
            assert last.operator in SQUASHES
            kind, scale, output_scale = last.operator.lower(), GATE_SCALE, UNIT_SCALE
        else:
            kind = "relu" if getattr(layer, "limits", None) == RELU else "linear"
            middles = bias - weights.sum(axis=1) * source.scale * source.zero_point
            reach = np.abs(weights).sum(axis=1) * source.scale * -INT16.lowest
            if kind == "linear" and abs(middles.mean()) > 2 * (np.ptp(middles) + reach.max()):
                centre = float(middles.mean())  # as when a head gives volts near 600
            bound = float((np.abs(middles - centre) + reach).max()) or 1.0
            wanted = min(max(HEADROOM * self.peak(layer.output), bound / _TIGHTEST), bound)
            scale = output_scale = wanted / INT16.highest
        zero_point = -round(centre / scale)
        bias = bias.astype(np.float64) + zero_point * scale
        affine = quantize_affine(layer.name, weights, bias, [(source, source.shape[2])], scale)
        output = replace(last.output, scale=output_scale, zero_point=zero_point, format=INT16)
        fields = {"affine": affine, "activation": cast(Activation, kind)}
        self.tensors[last.output] = self.add(
            recurrent.Linear, layer.name, [source], output, **fields
        )


def _matrix(layer: FloatConv) -> Reals:
    """Outputs x inputs, with zeros between a grouped convolution's groups."""
    rows = layer.weights.reshape(len(layer.weights), 1, -1)
    own_group = np.repeat(np.eye(layer.groups), len(rows) // layer.groups, axis=0)
    matrix: Reals = (own_group[:, :, None] * rows).reshape(len(rows), -1)
    return matrix
