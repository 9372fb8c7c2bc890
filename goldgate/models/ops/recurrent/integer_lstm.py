"""TFLite's LSTM. The integer one becomes a loop that rounds exactly where TFLite Micro does."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from goldgate.golden.fixed_point import double_rescale
from goldgate.golden.graph import INT16, Carried, Layer, Tensor
from goldgate.golden.ops.elementwise import Multiply, SigmoidOrTanh
from goldgate.golden.ops.scan import ScanLoop
from goldgate.golden.windows import Window

from ...quantization.encoding import ACTIVATED_GATE, GATE, Dictated, Encoding
from ...quantization.integer_constants import clamp
from ...refusal import require
from ...views import TensorView
from ..conv import StoredWeights, integer_conv
from ..lstm import ONNX_GATES, FloatLstm, lstm
from ..registry import dictated_encodings, quantization_rule, tflite_import
from .cells import Gates, activation, lstm_step, recurrent_layer
from .integer_cell import plain_sum

if TYPE_CHECKING:
    from ...quantization.lowering import Lowering
    from ...quantization.scaling import Scaling
    from ...tflite.node import TfliteNode

_GATES = ("input", "forget", "cell", "output")
_EXTRAS = {"peepholes": (9, 10, 11), "a projection": (16, 17), "layer norm": (20, 21, 22, 23)}
_OF_INPUT, _OF_HIDDEN, _BIASES, _HIDDEN, _CELL = 1, 5, 12, 18, 19  # positions of its inputs
_HARMLESS_CLIP = 8.0  # tanh is flat from here on


@dataclass(frozen=True, eq=False, kw_only=True)
class StoredLstm(FloatLstm):
    """An LSTM with the file's own integers. The real weights serve only the float graph."""

    of_input: Sequence[StoredWeights]  # for each gate
    of_hidden: Sequence[StoredWeights]
    hidden: Encoding
    cell_scale: float
    cell_clip: float


@dictated_encodings.register(StoredLstm)
def _encodings(layer: StoredLstm, scaling: Scaling) -> Dictated:
    return Dictated()


def _weighted(name: str, source: Tensor, stored: StoredWeights) -> Layer:
    """One half of a gate."""
    units, scale = len(stored.codes), float(np.float32(source.scale * stored.scales[0]))
    output = Tensor(name, (*source.shape[:2], units), GATE.scale, format=INT16)
    return integer_conv(
        source,
        output,
        name=name,
        window=Window((1, 1)),
        weights=stored.codes[:, None, None],
        weight_scales=scale / source.scale,
        bias=np.zeros(units, np.int64) if stored.bias is None else stored.bias.astype(np.int64),
    )


class _Body:
    """Collects the layers of one step."""

    def __init__(self, name: str, units: int) -> None:
        self._name, self._units = name, units
        self.layers: list[Layer] = []

    def tensor(self, name: str, encoding: Encoding) -> Tensor:
        scale, zero_point, format = encoding
        return Tensor(f"{self._name} {name}", (1, 1, self._units), scale, zero_point, None, format)

    def add(self, layer: Layer) -> Tensor:
        self.layers.append(layer)
        return layer.output

    def squashed(self, source: Tensor, *, tanh: bool) -> Tensor:
        output = self.tensor(f"activation {len(self.layers)}", ACTIVATED_GATE)
        layer = SigmoidOrTanh(name=output.name, inputs=(source,), output=output, function="sigmoid")
        return self.add(replace(layer, function="tanh") if tanh else layer)

    def product(self, left: Tensor, right: Tensor, encoding: Encoding) -> Tensor:
        output = self.tensor(f"product {len(self.layers)}", encoding)
        rescale = double_rescale(left.scale * right.scale / encoding.scale)
        inputs, limits = (left, right), clamp(output)
        return self.add(
            Multiply(name=output.name, inputs=inputs, output=output, rescale=rescale, clamp=limits)
        )


@quantization_rule.register(StoredLstm)
def _quantized(layer: StoredLstm, to: Lowering) -> Layer:
    sequence, output = to.tensor(layer.source), to.tensor(layer.output)
    body = _Body(layer.name, output.shape[2])
    cell_encoding = Encoding(layer.cell_scale, 0, INT16)
    hidden, cell = body.tensor("hidden", layer.hidden), body.tensor("cell", cell_encoding)
    projections = [
        _weighted(f"{layer.name} {gate} gate", sequence, stored)
        for gate, stored in zip(_GATES, layer.of_input, strict=True)
    ]
    to.made += projections
    slices = [body.tensor(f"{gate} step", GATE) for gate in _GATES]

    def gate(name: str) -> Tensor:
        number = _GATES.index(name)
        past = body.add(_weighted(f"{layer.name} {name} past", hidden, layer.of_hidden[number]))
        total = body.add(plain_sum(slices[number], past, body.tensor(f"{name} sum", GATE)))
        return body.squashed(total, tanh=name == "cell")

    kept = body.product(gate("forget"), cell, cell_encoding)
    added = body.product(gate("input"), gate("cell"), cell_encoding)
    total = plain_sum(kept, added, body.tensor("next cell", cell_encoding))
    limit = min(int(layer.cell_clip / layer.cell_scale), INT16.highest)
    next_cell = body.add(replace(total, clamp=(-limit, limit)) if layer.cell_clip else total)
    shown = body.squashed(next_cell, tanh=True)
    next_hidden = body.product(gate("output"), shown, layer.hidden)
    firsts = [
        replace(x, name=f"{x.name} first", data=np.full(x.shape, x.zero_point, x.format.dtype))
        for x in (hidden, cell)
    ]
    return ScanLoop(
        name=layer.name,
        inputs=(*(each.output for each in projections), *firsts),
        output=output,
        steps=output.shape[1],
        slices=tuple(slices),
        states=(Carried(hidden, next_hidden), Carried(cell, next_cell)),
        body=tuple(body.layers),
        result=next_hidden,
    )


def _stored(node: TfliteNode, position: int, bias: int | None = None) -> StoredWeights:
    tensor, codes = node.tensor(position), node.data(position)
    plain = tensor.dtype == "int8" and len(tensor.scales) == 1 and not any(tensor.zero_points)
    require(plain and tensor.scales[0] > 0, "its weights must be symmetric int8, with one scale")
    require(bias is None or node.data(bias).dtype.kind == "i", "its biases must be integers")
    return StoredWeights(codes, np.array(tensor.scales), None if bias is None else node.data(bias))


def _as_stored(node: TfliteNode, real: Layer) -> StoredLstm:
    hidden, cell = node.scale(_HIDDEN), node.tensor(_CELL)
    usable = cell.dtype == "int16" and len(cell.scales) == 1 and 2**-30 < cell.scales[0] < 1
    usable = usable and math.log2(cell.scales[0]).is_integer()
    require(hidden and usable, "its cell state must be int16, with a power of two as its scale")
    assert hidden
    return StoredLstm(
        **vars(real),
        of_input=[_stored(node, _OF_INPUT + gate, _BIASES + gate) for gate in range(4)],
        of_hidden=[_stored(node, _OF_HIDDEN + gate) for gate in range(4)],
        hidden=hidden,
        cell_scale=cell.scales[0],
        cell_clip=node.option("CellClip"),
    )


def _note_differences(node: TfliteNode, clip: float) -> None:
    require(not 0 < clip < _HARMLESS_CLIP, f"it has a cell clip of {clip:g}; use the array")
    node.builder.notes.append(
        "The LSTM was imported from its dequantized weights and runs on 16-bit data, from a zero "
        "state for each sample: it is close to TFLite Micro, not identical."
    )
    if clip:
        node.builder.notes.append(
            f"The converter's cell clip of {clip:g} is left out: the cell saturates at 256."
        )


@tflite_import("UNIDIRECTIONAL_SEQUENCE_LSTM")
def _from_tflite(node: TfliteNode) -> TensorView:
    builder, clip, source = node.builder, node.option("CellClip"), node.view(0, rank=3)
    squashing = node.choice("FusedActivationFunction", "ActivationFunctionType")
    found = {name: any(map(node.has, inputs)) for name, inputs in _EXTRAS.items()} | {
        "coupled input and forget gates": not node.has(_OF_INPUT),
        "diagonal recurrent weights": node.option("DiagonalRecurrentTensors"),
        "an activation other than tanh": squashing != "TANH",
        f"a cell clip of {clip:g}": not 0 <= clip < math.inf,
    }
    extras = [name for name, present in found.items() if present]
    require(not extras, f"it has {', '.join(extras)}; use a plain LSTM")
    alone = source.shape[1 if node.option("TimeMajor") else 0] == 1
    require(alone, "it runs several sequences for each sample; convert it with a batch of 1")
    (units,), features = node.data(_BIASES, rank=1).shape, source.shape[2]
    firsts = _OF_INPUT, _OF_HIDDEN, _BIASES
    gates = [[node.reals(first + gate) for first in firsts] for gate in range(4)]
    shapes = {tuple(part.shape for part in gate) for gate in gates}
    fits = shapes == {((units, features), (units, units), (units,))}
    require(fits, f"its weights do not suit {features} features and {units} units")
    sequence, shape = source.reshaped((-1, features)), (*source.shape[:2], -1)

    if not (builder.whole_lstms or node.output_scale):
        ordered = zip(*(gates[gate] for gate in ONNX_GATES), strict=True)
        of_input, of_hidden, bias = map(np.stack, ordered)
        activations = list(map(activation, ("Sigmoid", "Tanh", "Tanh")))
        parameters = Gates(of_input, of_hidden, bias, np.zeros_like(bias), activations)
        step = partial(lstm_step, parameters, cell_limits=(-(clip or math.inf), clip or math.inf))
        return recurrent_layer(builder, sequence, step, [np.zeros(units)] * 2)[0].reshaped(shape)
    weights, bias = np.block([gate[:2] for gate in gates]), np.concatenate([x[2] for x in gates])
    outputs = lstm(builder, sequence, weights[None], bias[None], (False,))
    if builder.whole_lstms:
        _note_differences(node, clip)
    else:
        builder.layers[-1] = _as_stored(node, builder.layers[-1])
    return outputs.reshaped(shape)
