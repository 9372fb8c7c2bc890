"""The LSTM as one layer, which the LSTM engine takes. The array takes it as a loop."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from goldgate.errors import UnsupportedError
from goldgate.golden.graph import INT16, Format, Layer, Port
from goldgate.golden.ops import recurrent
from goldgate.golden.ops.elementwise import Lookup
from goldgate.golden.ops.movement import Move
from goldgate.golden.ops.softmax import ArgMax, LogSoftmax, Softmax

from ..float_graph import FloatGraph, Reals
from ..graph_builder import GraphBuilder, Operand
from ..quantization.encoding import ACTIVATED_GATE, GATE, RECURRENT, Dictated, Encoding, Scheme
from ..quantization.integer_constants import shifted_rows
from ..refusal import Refusal, finite, require
from ..views import TensorView
from .clip import FloatClip
from .concat import concat
from .conv import FloatConv
from .function import Function
from .recurrent.cells import DIRECTIONS, loops_from_onnx, require_plain_sequence
from .registry import dictated_encodings, float_form, onnx_import, quantization_rule
from .slice import take

if TYPE_CHECKING:
    from ..onnx.float_runner import FloatWriter
    from ..onnx.node import OnnxNode
    from ..quantization.lowering import Lowering
    from ..quantization.scaling import Scaling


ONNX_GATES = (0, 3, 1, 2)  # ONNX orders them as input, output, forget, cell
CELL = Encoding(2.0**-recurrent.CELL_FRACTION_BITS, 0, Format(24))  # it saturates at 256


@dataclass(frozen=True, eq=False, kw_only=True)
class FloatLstm(Layer):
    """Its inputs, rows and columns are those of the golden `Lstm`, for each direction."""

    weights: Reals
    bias: Reals
    reverses: tuple[bool, ...]

    @property
    def macs(self) -> int:
        return self.output.shape[1] * self.weights.size

    @property
    def input_weights(self) -> Reals:
        """Directions x rows x features."""
        return self.weights[:, :, : self.inputs[0].shape[2]]


@dataclass(frozen=True, eq=False, kw_only=True)
class FinalCells(Layer):
    """The last cell state of the LSTM whose output it reads."""


def lstm(
    builder: GraphBuilder,
    sequence: TensorView,
    weights: Reals,
    bias: Reals,
    reverses: tuple[bool, ...],
    state: Sequence[Operand] = (),
) -> TensorView:
    """`sequence` is steps x features, and the result steps x directions x units."""
    steps, features = sequence.shape
    count, units = len(reverses), weights.shape[1] // 4
    fits = weights.shape == (count, 4 * units, features + units) and bias.shape == weights.shape[:2]
    require(fits, f"its weights do not suit {features} features and {units} units")
    inputs = [builder.arranged(sequence.reshaped((1, steps, features)))]
    if any(isinstance(part, TensorView) or part.any() for part in state):
        inputs += [
            builder.arranged(part.reshaped((1, count, units)))
            if isinstance(part, TensorView)
            else builder.constant(part.reshape(1, count, units))
            for part in state
        ]
    weights, bias = finite(weights, "weights"), finite(bias, "bias")
    output = builder.add(
        FloatLstm, inputs, (1, steps, count * units), weights=weights, bias=bias, reverses=reverses
    )
    return TensorView.of(output, (steps, count, units))


def with_affine_sequence(layer: FloatLstm, gain: Reals, offset: Reals) -> FloatLstm:
    """The layer that makes of `x` what this one makes of `gain * x + offset`."""
    gains = np.pad(gain, (0, layer.weights.shape[2] - len(gain)), constant_values=1)
    bias = layer.bias + layer.input_weights @ offset
    return replace(layer, weights=layer.weights * gains, bias=bias)


def has_lstm(model: FloatGraph) -> bool:
    """Whether any layer is an LSTM in the LSTM engine's arithmetic."""
    return any(type(layer) is FloatLstm for layer in model.layers)


def suits_lstm_engine(model: FloatGraph) -> bool:
    """Whether every layer is of a kind that the LSTM engine or the host has."""

    def suits(layer: Layer) -> bool:
        if isinstance(layer, FloatConv):
            return layer.window.covers(*layer.source.shape[:2]) or layer.window.covers(1, 1)
        if isinstance(layer, Function):
            return layer.operator in ("Sigmoid", "Tanh")
        ending = isinstance(layer, Softmax | LogSoftmax | ArgMax)
        return ending or isinstance(layer, FloatLstm | FinalCells | FloatClip | Move)

    return all(map(suits, model.layers))


def as_recurrent(model: FloatGraph) -> FloatGraph:
    """An LSTM takes 16-bit data, so only the file's inputs and outputs keep their scales."""
    if reasons := [
        f"{layer.name} ({layer.function}): an int8 table cannot run beside an LSTM; "
        "give the float model"
        for layer in model.layers
        if isinstance(layer, Lookup)
    ]:
        raise UnsupportedError(reasons)
    ports = [port for port in (*model.inputs, *model.outputs) if port.dtype in ("int8", "uint8")]
    return replace(
        model,
        scales={port.tensor.name: model.scales[port.tensor.name] for port in ports},
        exact=False,
        format=RECURRENT.format,
    )


def without_batch(port: Port) -> Port:
    """An LSTM's inputs and outputs have steps or layers first, and the batch before the units."""
    rank = len(port.shape)
    if rank < 3 or port.shape[-2] != 1 or port.shape[0] == 1:
        return port
    axes = tuple(min(axis, rank - 2) for axis in port.axes if axis != rank - 2)
    return replace(port, shape=(*port.shape[:-2], port.shape[-1]), axes=axes)


def scheme_for(model: FloatGraph, format: Format) -> Scheme:
    """The scheme by which a model is quantized to a format."""
    if not has_lstm(model):
        return Scheme.of(format)
    if format != RECURRENT.format:
        reason = f"a model with an LSTM runs on 16-bit data, not {format.name}; leave out --format"
        raise UnsupportedError([reason])
    return RECURRENT


def _covering(peak: float) -> Encoding:
    """Q0.15, with as many integer bits as `peak` needs."""
    return Encoding(ACTIVATED_GATE.scale * 2 ** math.ceil(math.log2(max(peak, 1))), 0, INT16)


@dictated_encodings.register(FloatLstm)
def _encodings(layer: FloatLstm, scaling: Scaling) -> Dictated:
    """All of a model's LSTMs have the same, so that their states can be stacked in one tensor."""
    started = [x for x in scaling.model.layers if isinstance(x, FloatLstm) and x.inputs[1:]]
    hidden_peak, cell_peak = (
        max((scaling.peak(x.inputs[place]) for x in started), default=0) for place in (1, 2)
    )
    for state, peak in (("hidden", hidden_peak), ("cell", cell_peak)):
        if peak > CELL.reach:
            reason = f"an initial {state} state reaches {peak:.3g}, and the limit is {CELL.reach:g}"
            raise UnsupportedError([f"{layer.name}: {reason}"])
    hidden = _covering(hidden_peak)
    if layer not in started:
        return Dictated(hidden)
    cell = _covering(min(scaling.scheme.headroom * max(cell_peak, 1), CELL.reach))
    whole = layer.inputs[2].is_constant or scaling.fixed(layer.inputs[2]) == CELL
    return Dictated(hidden, {1: hidden, 2: CELL if whole else cell})


@dictated_encodings.register(FinalCells)
def _cells_encodings(layer: FinalCells, scaling: Scaling) -> Dictated:
    return Dictated(CELL)


@quantization_rule.register(FloatLstm)
def _quantized(layer: FloatLstm, to: Lowering) -> Layer:
    sequence, hidden = to.tensor(layer.inputs[0]), to.tensor(layer.output)
    widths = sequence.shape[2], layer.weights.shape[1] // 4
    scales = np.repeat([sequence.scale, hidden.scale], widths) / GATE.scale
    zero_points = np.repeat([float(sequence.zero_point), 0], widths)
    biases = layer.bias.astype(np.float64) / GATE.scale
    directions = tuple(
        recurrent.Direction(*shifted_rows(weights * scales, bias, zero_points), reverse)
        for weights, bias, reverse in zip(layer.weights, biases, layer.reverses, strict=True)
    )
    return recurrent.Lstm(
        **to.tensors_of(layer),
        directions=directions,
        cell_bits=CELL.format.bits,
        hidden_bits=int(math.log2(hidden.scale / ACTIVATED_GATE.scale)),
    )


@quantization_rule.register(FinalCells)
def _cells_quantized(layer: FinalCells, to: Lowering) -> Layer:
    hidden, cells = to.tensor(layer.source), to.tensor(layer.output)
    (maker,) = (x for x in to.made if isinstance(x, recurrent.Lstm) and x.output is hidden)
    return recurrent.FinalCellState(name=layer.name, inputs=maker.inputs, output=cells, lstm=maker)


@float_form.register(FloatLstm)
def _float_form(layer: FloatLstm, out: FloatWriter, x: str, *state: str) -> str:
    count, rows, _ = layer.weights.shape
    order = np.arange(rows).reshape(4, -1)[list(ONNX_GATES)].ravel()
    weights = map(out.constant, np.split(layer.weights[:, order], [layer.inputs[0].shape[2]], 2))
    bias = out.constant(np.pad(layer.bias[:, order], ((0, 0), (0, rows))))
    x, *starts = (
        out.node("Transpose", out.node("Squeeze", values, out.integers([2])), perm=(2, 0, 1))
        for values in (x, *[out.batched(part, x) for part in state])
    )
    direction = "bidirectional" if count > 1 else "reverse" if layer.reverses[0] else "forward"
    y = out.node("LSTM", x, *weights, bias, "", *starts, direction=direction, hidden_size=rows // 4)
    node, shape = out.nodes[-1], out.integers([0, -1, 1, layer.output.shape[1]])
    name = out.node("Reshape", out.node("Transpose", y, perm=(2, 1, 3, 0)), shape)
    node.output.extend(["", f"{name}.cells"])
    return name


@float_form.register(FinalCells)
def _cells_float_form(layer: FinalCells, out: FloatWriter, x: str) -> str:
    cells = out.node("Transpose", f"{x}.cells", perm=(1, 2, 0))
    return out.node("Unsqueeze", cells, out.integers([2]))


@onnx_import("LSTM")
def _from_onnx(node: OnnxNode) -> list[TensorView]:
    builder, (steps, _, features) = node.builder, node.source.shape
    if not builder.whole_lstms:
        return loops_from_onnx(node)
    require_plain_sequence(node)
    reverses = DIRECTIONS[node.require("direction", *DIRECTIONS)]
    count, units = len(reverses), node.constant(2).shape[2]
    usual = [b"sigmoid", b"tanh", b"tanh"] * count
    if [name.lower() for name in node.attribute("activations", usual)] != usual:
        raise Refusal("its activations must be sigmoid for the gates and tanh for the rest")
    node.require("input_forget", 0)
    if node.has(7) and node.constant(7).any():
        raise Refusal("it has peepholes; train it without them")

    weights = np.concatenate([node.constant(1), node.constant(2)], axis=2)
    biases = node.constant(3) if node.has(3) else np.zeros((count, 8 * units))
    bias = biases.reshape(count, 2, -1).sum(axis=1, dtype=np.float64)
    rows = np.arange(4 * units).reshape(4, units)[np.argsort(ONNX_GATES)].ravel()
    state = [node.operand(i) if node.has(i) else np.zeros((count, units)) for i in (5, 6)]
    sequence = node.source.reshaped((steps, features))
    outputs = lstm(builder, sequence, weights[:, rows], bias[:, rows], reverses, state)

    last = [
        take(builder, outputs, {0: [0 if reverse else steps - 1], 1: [index]})
        for index, reverse in enumerate(reverses)
    ]
    hidden = concat(builder, last, 1) if count > 1 else last[0]
    cells = builder.add(FinalCells, [outputs.tensor], (1, count, units), ".cells")
    return [
        outputs.reshaped((steps, count, 1, units)),
        hidden.reshaped((count, 1, units)),
        TensorView.of(cells, (count, 1, units)),
    ]
