"""What each ONNX operator means, in the builder's terms."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
import onnx

from goldgate.golden import layers

from ..builder import Operand
from ..float_graph import Scale
from ..graph_builder import Refusal, no_such_operator
from ..lstm_operators import onnx_lstm
from ..ops.add import FloatAdd
from ..ops.function import Function
from ..ops.multiply import FloatMultiply
from ..views import TensorView
from . import windows as onnx_windows
from .node import Node
from .session import Session, model_of

# Functions of one value, which become tables, and their attributes.
FUNCTIONS = {
    "Abs": (),
    "Celu": ("alpha",),
    "Elu": ("alpha",),
    "Erf": (),
    "Exp": (),
    "Gelu": ("approximate",),
    "HardSigmoid": ("alpha", "beta"),
    "HardSwish": (),
    "LeakyRelu": ("alpha",),
    "Log": (),
    "Mish": (),
    "Selu": ("alpha", "gamma"),
    "Sigmoid": (),
    "Softplus": (),
    "Softsign": (),
    "Tanh": (),
}
_QUANTIZATION = ("QuantizeLinear", "DequantizeLinear")
_RESIZE_ATTRIBUTES = (
    "antialias",
    "axes",
    "coordinate_transformation_mode",
    "cubic_coeff_a",
    "exclude_outside",
    "extrapolation_value",
    "keep_aspect_ratio_policy",
    "nearest_mode",
    "scales",
)


def kind_of(node: onnx.NodeProto) -> str:
    standard = node.domain in ("", "ai.onnx") or node.op_type in _QUANTIZATION
    return node.op_type if standard else f"{node.domain}.{node.op_type}"


def missing(kind: str) -> str:
    """Why an operator that has no entry is refused, and what to do."""
    if "QLinear" in kind or "Integer" in kind or "DynamicQuantize" in kind or "QGemm" in kind:
        return "only the QDQ form of a quantized model is supported; give that, or the float model"
    return no_such_operator(kind)


def _function(node: Node) -> TensorView:
    operator = node.proto.op_type
    attributes = {name: node.attribute(name) for name in FUNCTIONS[operator] if name in node.unread}
    return node.builder.each(Function, node.source, operator=operator, attributes=attributes)


def _swish(node: Node) -> TensorView:
    scaled = node.builder.combine(
        FloatMultiply, node.source, np.array(node.attribute("alpha", 1.0))
    )
    gate = node.builder.each(Function, scaled, operator="Sigmoid")
    return node.builder.combine(FloatMultiply, node.source, gate)


def _clip(node: Node) -> TensorView:
    low, high = node.setting("min", 1, -math.inf), node.setting("max", 2, math.inf)
    return node.builder.clip(node.source, (np.ravel(low).item(), np.ravel(high).item()))


def _bound(node: Node, upper: bool) -> TensorView:
    varying = int(not node.varies(0))
    if len(node.proto.input) != 2 or len(values := np.unique(node.constant(1 - varying))) != 1:
        raise Refusal("only one constant limit for all values is supported")
    limits = (-math.inf, float(values[0])) if upper else (float(values[0]), math.inf)
    return node.builder.clip(node.view(varying), limits)


def _combine(node: Node, layer_type: type[FloatAdd | FloatMultiply], **fields: Any) -> TensorView:
    def pair(left: Operand, right: Operand) -> TensorView:
        return node.builder.combine(layer_type, left, right, **fields)

    operands = [node.operand(position) for position in range(len(node.proto.input))]
    if len(operands) != 2:
        operands.sort(key=lambda operand: not isinstance(operand, TensorView))
    result = reduce(pair, operands)
    assert isinstance(result, TensorView)
    return result


def _divide(node: Node) -> TensorView:
    return node.builder.combine(FloatMultiply, node.source, 1 / node.constant(1).astype(float))


def _power(node: Node) -> TensorView:
    if np.unique(node.constant(1)).tolist() not in ([1], [2], [3]):
        raise Refusal("only the powers 1, 2 and 3 are supported")
    result = node.source
    for _ in range(1, int(node.constant(1).flat[0])):
        result = node.builder.combine(FloatMultiply, result, node.source)
    return result


def _batch_norm(node: Node) -> TensorView:
    node.require("training_mode", 0)
    node.require("spatial", 1)
    node.settled("momentum")
    shape = (-1, *[1] * (len(node.source.shape) - 2))
    gamma, beta, mean, variance = (
        node.constant(i).astype(float).reshape(shape) for i in range(1, 5)
    )
    gain = gamma / np.sqrt(variance + node.attribute("epsilon", 1e-5))
    scaled = node.builder.combine(FloatMultiply, node.source, gain)
    return node.builder.combine(FloatAdd, scaled, beta - mean * gain)


def _reduce(node: Node, average: bool, total: bool = False) -> TensorView:
    view, every = node.source, range(len(node.source.shape))
    axes = [node.axis(axis) for axis in node.setting("axes", 1, [])]
    if node.proto.op_type.startswith("Global"):
        axes = list(every[2:])
    if not node.attribute("noop_with_empty_axes") or axes:
        view = node.builder.reduce(view, axes or every, average=average)
    if total:
        count = np.array(node.source.index.size / view.index.size)
        view = node.builder.combine(FloatMultiply, view, count)
    node.settled("keepdims")
    return view.reshaped(node.shape())


def _reshape(node: Node) -> TensorView:
    node.settled("axis", "axes", "allowzero")
    if math.prod(node.shape()) != node.source.index.size:
        raise Refusal("it repeats values or mixes samples; let the next operator broadcast instead")
    return node.source.reshaped(node.shape())


def _transpose(node: Node) -> TensorView:
    reverse = range(len(node.source.shape))[::-1]
    return node.builder.transpose(node.source, node.attribute("perm", reverse))


def _dropout(node: Node) -> TensorView:
    node.settled("ratio", "seed")
    if node.has(2) and node.constant(2).any():
        raise Refusal("it is in training mode; call model.eval() before the export")
    return node.source


def _concat(node: Node) -> TensorView:
    parts = [node.operand(position) for position in range(len(node.proto.input))]
    return node.builder.concat(parts, node.attribute("axis"))


def _slice(node: Node) -> TensorView:
    starts, ends = node.setting("starts", 1), node.setting("ends", 2)
    axes = map(node.axis, node.setting("axes", 3, range(len(starts))))
    steps = node.setting("steps", 4, [1] * len(starts))
    picks = {
        axis: range(node.source.shape[axis])[start:end:step]
        for axis, start, end, step in zip(axes, starts, ends, steps, strict=True)
    }
    return node.builder.take(node.source, picks)


def _split(node: Node) -> list[TensorView]:
    axis = node.axis(node.attribute("axis", 0))
    node.settled("split", "num_outputs")
    sizes = [node.shape(position)[axis] for position in range(len(node.proto.output))]
    return [
        node.builder.take(node.source, {axis: range(end - size, end)})
        for size, end in zip(sizes, np.cumsum(sizes).tolist(), strict=True)
    ]


def _gather(node: Node) -> TensorView:
    picks = {node.axis(node.attribute("axis", 0)): node.constant(1).ravel().tolist()}
    return node.builder.take(node.source, picks).reshaped(node.shape())


def _pad(node: Node) -> TensorView:
    mode = node.require("mode", "constant", "reflect", "edge", "wrap")
    sizes, value = node.setting("pads", 1), np.ravel(node.setting("value", 2, 0.0))
    axes = node.setting("axes", 3, range(len(node.source.shape)))
    pads = [(0, 0)] * len(node.source.shape)
    for number, axis in enumerate(axes):
        pads[axis] = sizes[number], sizes[number + len(axes)]
    fill = float(value[0]) if value.size else 0.0
    return node.builder.pad(node.source, pads, fill if mode == "constant" else mode)


def _resize(node: Node) -> TensorView:
    """The node itself, run on positions, shows where each value comes from in any of its modes."""
    node.require("mode", "nearest")
    node.settled(*_RESIZE_ATTRIBUTES)
    name, *others = node.proto.input
    shape = node.probe.values[name].shape
    constants = [
        onnx.numpy_helper.from_array(node.constant(position), other)
        for other, position in {x: i for i, x in enumerate(others, 1) if x}.items()
    ]
    model = model_of([node.proto], {name: shape}, node.proto.output, constants, node.probe.opset)
    numbered = np.arange(1, 1 + math.prod(shape), dtype=np.float32).reshape(shape)
    (moved,) = Session(model).run({name: numbered}).values()
    if not np.isin(moved, numbered).all():
        raise Refusal("it reaches outside its input")
    picks = {}
    for axis, size in enumerate(node.shape()):
        line = np.moveaxis(moved, axis, -1).reshape(-1, moved.shape[axis])[0, :size]
        picks[axis] = np.unravel_index(line.astype(np.intp) - 1, shape)[axis].tolist()
    return node.builder.take(node.source, picks)


def _softmax(node: Node, layer_type: type[layers.HostLayer]) -> TensorView:
    view = node.source
    if node.probe.opset >= 13:
        return node.builder.on_host(layer_type, view, node.attribute("axis", -1))
    axis = node.axis(node.attribute("axis", 1))  # it takes that axis and all after it as one
    rows = view.reshaped((*view.shape[:axis], -1))
    return node.builder.on_host(layer_type, rows, -1).reshaped(view.shape)


def _argmax(node: Node) -> TensorView:
    node.require("select_last_index", 0)
    node.settled("keepdims")
    result = node.builder.on_host(layers.ArgMax, node.source, node.attribute("axis", 0))
    return result.reshaped(node.shape())


def _scale(node: Node, codes: str) -> Scale:
    """That of a QuantizeLinear or DequantizeLinear whose integer tensor is `codes`."""
    node.settled("axis", "saturate", "output_dtype", "precision")
    node.require("block_size", 0)
    dtype = node.probe.values[codes].dtype
    scale, zero_point = node.constant(1), node.constant(2) if node.has(2) else np.zeros(1)
    if len(np.unique(scale)) > 1 or len(np.unique(zero_point)) > 1:
        raise Refusal("it has a scale for each channel, and an activation may have only one")
    if dtype.name not in ("int8", "uint8"):
        raise Refusal(f"its codes are {dtype.name}; give an 8-bit QDQ model, or the float one")
    if not 0 < scale.flat[0] < math.inf:
        raise Refusal(f"its scale of {scale.flat[0]} is not a positive number")
    return float(scale.flat[0]), int(zero_point.flat[0]) - 128 * (dtype.name == "uint8")


def _quantize(node: Node) -> TensorView:
    scale, view = _scale(node, node.proto.output[0]), node.source
    known = node.builder.scales.get(view.tensor.name)
    shared = any(
        r.op_type not in ("QuantizeLinear", "Shape") for r in node.readers(node.proto.input[0])
    )
    hosted = any(
        isinstance(x, layers.HostLayer) and x.output is view.tensor for x in node.builder.layers
    )
    if known != scale and (known or shared) and not hosted:
        view = node.builder.combine(FloatMultiply, view, np.ones(()))
    node.builder.scales[view.tensor.name] = scale
    return view


def _read_as(node: Node, scale: Scale) -> TensorView:
    if node.builder.scales.setdefault(node.source.tensor.name, scale) != scale:
        raise Refusal("it reads codes with another scale than they were made with")
    return node.source


def _cast(node: Node) -> TensorView:
    node.settled("to", "saturate")
    before, after = (
        node.probe.values[n].dtype for n in (node.proto.input[0], node.proto.output[0])
    )
    if before.name in ("int8", "uint8") and after.kind == "f":
        return _read_as(node, (1.0, -128 * (before.name == "uint8")))
    alike = {before.name, after.name} <= {"int32", "int64"} or before.kind == after.kind == "f"
    if not (alike or before == after):
        raise Refusal(f"a cast from {before.name} to {after.name} is not supported")
    return node.source


# A result may be None for an output that the operator does not support.
OPERATORS: dict[str, Callable[[Node], TensorView | Sequence[TensorView | None]]] = {
    "Conv": onnx_windows.conv,
    "Gemm": onnx_windows.gemm,
    "MatMul": onnx_windows.matmul,
    "LSTM": onnx_lstm,
    "BatchNormalization": _batch_norm,
    "MaxPool": partial(onnx_windows.pool, average=False),
    "AveragePool": partial(onnx_windows.pool, average=True),
    "GlobalMaxPool": partial(_reduce, average=False),
    "GlobalAveragePool": partial(_reduce, average=True),
    "ReduceMax": partial(_reduce, average=False),
    "ReduceMean": partial(_reduce, average=True),
    "ReduceSum": partial(_reduce, average=True, total=True),
    "Add": partial(_combine, layer_type=FloatAdd),
    "Sum": partial(_combine, layer_type=FloatAdd),
    "Sub": partial(_combine, layer_type=FloatAdd, subtract=True),
    "Mul": partial(_combine, layer_type=FloatMultiply),
    "Div": _divide,
    "Pow": _power,
    "Neg": lambda node: node.builder.combine(FloatMultiply, node.source, -np.ones(())),
    "Relu": lambda node: node.builder.clip(node.source, (0, math.inf)),
    "Clip": _clip,
    "Max": partial(_bound, upper=False),
    "Min": partial(_bound, upper=True),
    "PRelu": lambda node: node.builder.prelu(node.source, node.constant(1)),
    "Swish": _swish,
    **dict.fromkeys(FUNCTIONS, _function),
    "Concat": _concat,
    "Slice": _slice,
    "Split": _split,
    "Gather": _gather,
    "Pad": _pad,
    "Resize": _resize,
    "Upsample": _resize,
    **dict.fromkeys(("Expand", "Tile"), lambda node: node.builder.tile(node.source, node.shape())),
    "DepthToSpace": onnx_windows.depth_to_space,
    **dict.fromkeys(("Reshape", "Flatten", "Squeeze", "Unsqueeze", "Identity"), _reshape),
    "Transpose": _transpose,
    "Dropout": _dropout,
    "Cast": _cast,
    "QuantizeLinear": _quantize,
    "DequantizeLinear": lambda node: _read_as(node, _scale(node, node.proto.input[0])),
    "Softmax": partial(_softmax, layer_type=layers.Softmax),
    "LogSoftmax": partial(_softmax, layer_type=layers.LogSoftmax),
    "ArgMax": _argmax,
}
