"""What each TFLite operator means, in the builder's terms."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goldgate.golden import layers, tables
from goldgate.golden.fixed_point import round_half_away
from goldgate.golden.graph import INT8, Tensor
from goldgate.golden.layers import Pair, Window

from ..builder import Builder, Operand
from ..float_graph import UNLIMITED, Limits, Reals, Scale
from ..graph_builder import Refusal, check_size
from ..lstm_operators import tflite_lstm
from ..ops.add import FloatAdd
from ..ops.function import Function
from ..ops.multiply import FloatMultiply
from ..quantization.rules import softmax_output
from ..views import TensorView, interleaved, separated
from .file import File, FileOperator, FileTensor
from .sizes import computed_sizes, slices_of

SAME, VALID = 0, 1
_FLOAT_ONLY = "it is supported only in a float model, which goldgate then quantizes"
ACTIVATIONS: list[Limits] = [UNLIMITED, (0, math.inf), (-1, 1), (0, 6)]  # by their code
TABLES = {
    "LOGISTIC": "sigmoid",
    "TANH": "tanh",
    "LEAKY_RELU": "leaky_relu",
    "HARD_SWISH": "hard_swish",
    "RELU": "relu",
    "QUANTIZE": "requantize",
}


def scale_of(tensor: FileTensor) -> Scale | None:
    """That of an 8-bit tensor, with uint8 codes moved into the int8 range."""
    if tensor.dtype not in ("int8", "uint8") or not len(tensor.scales):
        return None
    zero_point = tensor.zero_points[0] if len(tensor.zero_points) else 0
    return float(tensor.scales[0]), int(zero_point) - 128 * (tensor.dtype == "uint8")


@dataclass(frozen=True)
class Step:
    """One operator of a file, with what came before it."""

    builder: Builder
    file: File
    operator: FileOperator
    views: dict[int, TensorView]
    offsets: dict[int, tuple[int, int]]  # integer tensors that are another's codes plus a number

    @property
    def output(self) -> FileTensor:
        return self.file.tensors[self.operator.outputs[0]]

    @property
    def source(self) -> TensorView:
        return self.view(0)

    @property
    def limits(self) -> Limits:
        code = self.option("FusedActivationFunction")
        if code not in range(len(ACTIVATIONS)):
            raise Refusal(f"its fused activation {code} is not a ReLU or a clip")
        return ACTIVATIONS[int(code)]

    def option(self, name: str, default: Any = 0) -> Any:
        return self.operator.options.get(name, default)

    def has(self, position: int) -> bool:
        return position < len(self.operator.inputs) and self.operator.inputs[position] >= 0

    def tensor(self, position: int) -> FileTensor:
        if not self.has(position):
            raise Refusal(f"its input {position} is missing")
        return self.file.tensors[self.operator.inputs[position]]

    def varies(self, position: int) -> bool:
        return self.operator.inputs[position] in self.views

    def view(self, position: int) -> TensorView:
        if not self.varies(position) or self.operator.inputs[position] in self.offsets:
            raise Refusal(f"its input {position} must be computed from the model's inputs")
        return self.views[self.operator.inputs[position]]

    def data(self, position: int) -> NDArray[Any]:
        tensor = self.tensor(position)
        if tensor.data is None:
            raise Refusal(f"its input {tensor.name!r} ({tensor.dtype}) must be a plain constant")
        return tensor.data

    def integers(self, position: int) -> list[int]:
        return [int(value) for value in self.data(position).ravel()]

    def reals(self, position: int, axis: int | None = None) -> Reals:
        """A constant's values. Its scales, if it has several, run along `axis`."""
        tensor, values = self.tensor(position), self.data(position)
        if values.dtype.kind == "f":
            return values.astype(np.float32)
        shape = [1] * values.ndim
        if len(tensor.scales) > 1:
            shape[tensor.quantized_axis if axis is None else axis] = -1
        zero_points = np.resize(tensor.zero_points, len(tensor.scales)).reshape(shape)
        reals: Reals = (values - zero_points.astype(np.float64)) * np.reshape(tensor.scales, shape)
        return reals

    def operand(self, position: int) -> Operand:
        return self.view(position) if self.varies(position) else self.reals(position)

    def as_code_of(self, position: int, tensor: FileTensor) -> Reals:
        """A constant that the operator uses as it is stored, whatever scale the file gives it."""
        scale, zero_point = scale_of(tensor) or (1.0, 0)
        return (self.data(position).astype(np.float64) - zero_point) * scale

    def relabelled(self, view: TensorView) -> TensorView:
        """The same codes in a tensor of their own, which can have another scale."""
        return self.builder.each(layers.Reshape, view)


def _window(step: Step, kernel: Pair) -> Window:
    stride = step.option("StrideH"), step.option("StrideW")
    dilation = step.option("DilationHFactor", 1), step.option("DilationWFactor", 1)
    window = Window(kernel, stride, dilation)
    return window.same(*step.source.shape[1:3]) if step.option("Padding") == SAME else window


def _weights(step: Step, axis: int, *, dense: bool = False) -> dict[str, Any]:
    """The builder's arguments for input 1 and 2, with the output channels moved to the front."""
    tensor, source_scale = step.tensor(1), scale_of(step.tensor(0))
    biased = step.has(2) and step.data(2).size > 0
    if source_scale is None:
        weights = np.moveaxis(step.reals(1, axis), axis, 0)
        return {"weights": weights, "bias": step.reals(2) if biased else None}
    codes = np.moveaxis(step.data(1), axis, 0).astype(np.float64)
    if tensor.dtype != "int8" or (biased and step.tensor(2).dtype != "int32"):
        raise Refusal("an int8 layer needs int8 weights and an int32 bias")
    if any(tensor.zero_points):
        codes -= tensor.zero_points[0]
        fits = INT8.lowest <= codes.min() <= codes.max() <= INT8.highest
        if not (dense and len(tensor.scales) == 1 and fits):
            raise Refusal("its weights have a zero point; quantize them symmetrically")
    scales = np.broadcast_to(np.array(tensor.scales, np.float64), len(codes))
    if not (np.isfinite(scales).all() and scales.min() >= 0):
        raise Refusal("a scale of its weights is negative, infinite or NaN")
    return {
        "weights": (codes.T * scales).T,
        "bias": step.data(2).ravel() * (source_scale[0] * scales) if biased else None,
        "weight_scales": scales,
    }


def _conv(step: Step, axis: int) -> list[TensorView]:
    fields = _weights(step, axis)
    if axis == 3:
        fields["weights"] = np.moveaxis(fields["weights"], 1, 3)
    window = _window(step, fields["weights"].shape[1:3])
    return [step.builder.conv(step.source, window, limits=step.limits, **fields)]


def _fully_connected(step: Step) -> list[TensorView]:
    if step.option("WeightsFormat"):
        raise Refusal("its weights are shuffled; convert the model with the default format")
    fields = _weights(step, 0, dense=True)
    rows = step.source.reshaped((-1, *step.output.shape[1:-1], fields["weights"].shape[1]))
    return [step.builder.dense(rows, limits=step.limits, **fields)]


def _batch_matmul(step: Step) -> list[TensorView]:
    if step.option("AdjX") or math.prod(step.data(1).shape[:-2]) > 1:
        raise Refusal("only a product with one constant matrix on the right is supported")
    fields = _weights(step, -2 if step.option("AdjY") else -1, dense=True)
    fields["weights"] = fields["weights"].reshape(len(fields["weights"]), -1)
    return [step.builder.dense(step.source, **fields)]


def _pool(step: Step, average: bool) -> list[TensorView]:
    window = _window(step, (step.option("FilterHeight"), step.option("FilterWidth")))
    return [step.builder.pool(step.source, window, average=average, limits=step.limits)]


def _reduce(step: Step, average: bool) -> list[TensorView]:
    axes = {range(len(step.source.shape))[axis] for axis in step.integers(1)}
    return [step.builder.reduce(step.source, axes, average=average)]


def _combine(
    step: Step, layer_type: type[FloatAdd | FloatMultiply], **fields: Any
) -> list[TensorView]:
    constant = next((step.tensor(i) for i in (0, 1) if not step.varies(i)), None)
    if step.operator.kind == "ADD" and step.operator.inputs[0] in step.offsets:
        codes, offset = step.offsets[step.operator.inputs[0]]
        step.offsets[step.operator.outputs[0]] = codes, offset + int(step.data(1).item())
        return [step.views[codes]]
    operands, scale = (step.operand(0), step.operand(1)), scale_of(constant) if constant else None
    return [step.builder.combine(layer_type, *operands, scale, limits=step.limits, **fields)]


def _divide(step: Step) -> list[TensorView]:
    if scale_of(step.output):
        raise Refusal("int8 division is not supported; multiply by the reciprocal")
    return [step.builder.combine(FloatMultiply, step.source, 1 / step.reals(1), limits=step.limits)]


def _table(step: Step) -> list[TensorView]:
    function, alpha = TABLES[step.operator.kind], step.option("Alpha", 0.0)
    scale_in, scale_out = scale_of(step.tensor(0)), scale_of(step.output)
    if not (scale_in and scale_out):
        raise Refusal("it mixes int8 with another type")
    source, output = (Tensor("", (1, 1, 1), *scale) for scale in (scale_in, scale_out))
    fields = {"function": function, "table": tables.table(function, source, output, alpha)}
    return [step.builder.each(layers.Lookup, step.source, alpha=alpha, **fields)]


def _function(step: Step, operator: str) -> list[TensorView]:
    if scale_of(step.output):
        if step.operator.kind not in TABLES:
            raise Refusal(_FLOAT_ONLY)
        return _table(step)
    attributes = {"alpha": step.option("Alpha", 0.0)} if operator == "LeakyRelu" else {}
    if step.option("Approximate"):
        attributes["approximate"] = "tanh"
    return [step.builder.each(Function, step.source, operator=operator, attributes=attributes)]


def _clip(step: Step, limits: Limits) -> list[TensorView]:
    if step.operator.kind == "RELU6" or scale_of(step.tensor(0)) == scale_of(step.output):
        return [step.builder.clip(step.source, limits)]
    if step.operator.kind == "RELU":
        return _table(step)
    raise Refusal("its input and output must have one scale")


def _bound(step: Step, upper: bool) -> list[TensorView]:
    varying = int(not step.varies(0))
    values = np.unique(step.as_code_of(1 - varying, step.tensor(varying)))
    if len(values) != 1:
        raise Refusal("only one constant limit for all values is supported")
    limits = (-math.inf, values[0]) if upper else (values[0], math.inf)
    return [step.builder.clip(step.view(varying), limits)]


def _quantize(step: Step) -> list[TensorView]:
    scale = scale_of(step.output)
    if scale is None:
        raise Refusal(f"it makes {step.output.dtype} values")
    if step.builder.scales.setdefault(step.source.tensor.name, scale) == scale:
        return [step.source]
    if scale_of(step.tensor(0)):
        return _table(step)
    if any(port.tensor is step.source.tensor for port in step.builder.inputs):
        raise Refusal("one input is quantized with two different scales")
    return [step.builder.combine(FloatMultiply, step.source, np.ones(()))]


def _dequantize(step: Step) -> list[TensorView]:
    if step.varies(0):
        return [step.source]
    step.output.data = step.reals(0).astype(np.float32)
    return []


def _cast(step: Step) -> list[TensorView]:
    """int8 to int32 begins a table lookup: CAST, ADD, GATHER."""
    if (step.tensor(0).dtype, step.output.dtype) == ("int8", "int32"):
        step.offsets[step.operator.outputs[0]] = step.operator.inputs[0], 0
    elif step.tensor(0).dtype != step.output.dtype:
        raise Refusal(f"a cast from {step.tensor(0).dtype} to {step.output.dtype} is not supported")
    return [step.source]


def _gather(step: Step) -> list[TensorView]:
    if step.operator.inputs[1] in step.offsets:
        codes, offset = step.offsets[step.operator.inputs[1]]
        if (offset, step.data(0).shape, step.tensor(0).dtype) != (128, (256,), "int8"):
            raise Refusal("only a table of 256 int8 codes can be indexed by a tensor")
        fields = {"function": "table", "table": step.data(0)}
        return [step.builder.each(layers.Lookup, step.views[codes], **fields)]
    if step.option("BatchDims"):
        raise Refusal("batch_dims is not supported")
    axis = range(len(step.source.shape))[step.option("Axis")]
    return [step.builder.take(step.source, {axis: step.integers(1)}).reshaped(step.output.shape)]


def _concat(step: Step, stack: bool) -> list[TensorView]:
    if step.limits != UNLIMITED:
        raise Refusal("a fused activation is not supported here")
    parts: list[Operand] = []
    for position in range(len(step.operator.inputs)):
        shape = list(step.tensor(position).shape)
        if stack:
            shape.insert(range(len(shape) + 1)[step.option("Axis")], 1)
        if step.varies(position):
            parts.append(step.view(position).reshaped(shape))
        else:
            parts.append(step.as_code_of(position, step.output).reshape(shape))
    return [step.builder.concat(parts, step.option("Axis"), scale_of(step.output))]


def _sliced(step: Step, slices: Sequence[slice]) -> list[TensorView]:
    shape = step.source.shape
    picks = {axis: range(shape[axis])[part] for axis, part in enumerate(slices)}
    return [step.builder.take(step.source, picks)]


def _slice(step: Step) -> list[TensorView]:
    bounds = zip(step.integers(1), step.integers(2), strict=True)
    return _sliced(step, [slice(at, None if size < 0 else at + size) for at, size in bounds])


def _strided_slice(step: Step) -> list[TensorView]:
    return _sliced(step, slices_of(step.operator, *map(step.integers, (1, 2, 3))))


def _tile(step: Step) -> list[TensorView]:
    sizes = computed_sizes(step.file, step.operator.inputs[1])
    if step.operator.kind == "TILE":
        sizes = [size * times for size, times in zip(step.source.shape, sizes, strict=True)]
    return [step.builder.tile(step.source, sizes)]


def _blocks(step: Step) -> tuple[TensorView, list[int], list[list[int]]]:
    """The input as NHWC, the block's sides, and the pads or crops of each axis."""
    view, block, margins = step.source, step.integers(1), step.data(2).tolist()
    if len(block) == 1:
        view = view.reshaped((view.shape[0], 1, view.shape[1], -1))
        block, margins = [1, *block], [[0, 0], *margins]
    return view, block, [[0, 0], *margins, [0, 0]]


def _as_source(step: Step, images: TensorView) -> list[TensorView]:
    count, _, width, channels = images.shape
    return [images.reshaped((count, width, channels)) if len(step.source.shape) == 3 else images]


def _space_to_batch(step: Step) -> list[TensorView]:
    view, block, pads = _blocks(step)
    padded = step.builder.pad(view, pads)
    return _as_source(step, step.builder.reindexed(padded, partial(separated, block=block)))


def _batch_to_space(step: Step) -> list[TensorView]:
    view, block, crops = _blocks(step)
    image = step.builder.reindexed(view, partial(interleaved, block=block))
    return _as_source(step, step.builder.pad(image, np.negative(crops).tolist()))


def _prelu(step: Step) -> list[TensorView]:
    if scale_of(step.output):
        raise Refusal(_FLOAT_ONLY)
    return [step.builder.prelu(step.source, step.reals(1))]


def _split(step: Step, source: int, axis_input: int | None) -> list[TensorView]:
    view = step.view(source)
    axis = step.option("Axis") if axis_input is None else step.integers(axis_input)[0]
    axis = range(len(view.shape))[axis]
    shapes = [step.file.tensors[index].shape for index in step.operator.outputs]
    sizes = [1 if axis_input is None else shape[axis] for shape in shapes]
    ends = np.cumsum(sizes).tolist()
    return [
        step.builder.take(view, {axis: range(end - size, end)})
        for size, end in zip(sizes, ends, strict=True)
    ]


def _pad(step: Step) -> list[TensorView]:
    value: float | str = float(step.as_code_of(2, step.output).item()) if step.has(2) else 0.0
    if step.operator.kind == "MIRROR_PAD":
        value = "symmetric" if step.option("Mode") else "reflect"
    return [step.builder.pad(step.source, step.data(1).tolist(), value)]


def nearest_positions(size: int, new_size: int, corners: bool, centres: bool) -> list[int]:
    """The source of each row or column of RESIZE_NEAREST_NEIGHBOR."""
    shorter = int(corners and new_size > 1)
    ratio = np.float32(size - shorter) / np.float32(new_size - shorter)
    exact = (np.arange(new_size, dtype=np.float32) + np.float32(0.5 * centres)) * ratio
    return [min(int(at), size - 1) for at in (round_half_away if corners else np.floor)(exact)]


def _resize(step: Step) -> list[TensorView]:
    flags = bool(step.option("AlignCorners")), bool(step.option("HalfPixelCenters"))
    old, new = step.source.shape, step.output.shape
    if step.output.free:
        new = (1, *computed_sizes(step.file, step.operator.inputs[1]), old[3])
    check_size(new)
    picks = {axis: nearest_positions(old[axis], new[axis], *flags) for axis in (1, 2)}
    return [step.builder.take(step.source, picks)]


def _softmax(step: Step, log: bool) -> list[TensorView]:
    wanted = softmax_output(INT8, "", (1, 1, 1), log=log)
    scale = None if step.option("Wide", False) else scale_of(step.output)
    if scale and (scale[1] != wanted.zero_point or abs(scale[0] / wanted.scale - 1) > 0.01):
        raise Refusal(f"its output must have scale {wanted.scale}, zero point {wanted.zero_point}")
    if log:
        return [step.builder.on_host(layers.LogSoftmax, step.source, -1)]
    beta = step.option("Beta", 0.0)
    if not 0 < beta < math.inf:
        raise Refusal(f"its beta of {beta} is not a positive number")
    return [step.builder.on_host(layers.Softmax, step.source, -1, beta=beta)]


def _reshape(step: Step) -> list[TensorView]:
    shape: Sequence[int] = step.output.shape
    if step.output.free and math.prod(shape) != step.source.index.size:
        shape = step.output.signature
        if step.operator.kind == "RESHAPE" and shape.count(-1) > 1:
            shape = computed_sizes(step.file, step.operator.inputs[1])
    view = step.source.reshaped(shape)
    step.output.shape = view.shape  # TFLite Micro lets one size be -1
    return [view]


OPERATORS: dict[str, Callable[[Step], list[TensorView]]] = {
    "CONV_2D": partial(_conv, axis=0),
    "DEPTHWISE_CONV_2D": partial(_conv, axis=3),
    "FULLY_CONNECTED": _fully_connected,
    "BATCH_MATMUL": _batch_matmul,
    "UNIDIRECTIONAL_SEQUENCE_LSTM": tflite_lstm,
    "MAX_POOL_2D": partial(_pool, average=False),
    "AVERAGE_POOL_2D": partial(_pool, average=True),
    "MEAN": partial(_reduce, average=True),
    "REDUCE_MAX": partial(_reduce, average=False),
    "ADD": partial(_combine, layer_type=FloatAdd),
    "SUB": partial(_combine, layer_type=FloatAdd, subtract=True),
    "MUL": partial(_combine, layer_type=FloatMultiply),
    "DIV": _divide,
    "RELU": partial(_clip, limits=ACTIVATIONS[1]),
    "RELU_N1_TO_1": partial(_clip, limits=ACTIVATIONS[2]),
    "RELU6": partial(_clip, limits=ACTIVATIONS[3]),
    "RELU_0_TO_1": partial(_clip, limits=(0, 1)),
    "MAXIMUM": partial(_bound, upper=False),
    "MINIMUM": partial(_bound, upper=True),
    "LOGISTIC": partial(_function, operator="Sigmoid"),
    "TANH": partial(_function, operator="Tanh"),
    "LEAKY_RELU": partial(_function, operator="LeakyRelu"),
    "HARD_SWISH": partial(_function, operator="HardSwish"),
    "ELU": partial(_function, operator="Elu"),
    "GELU": partial(_function, operator="Gelu"),
    "EXP": partial(_function, operator="Exp"),
    "LOG": partial(_function, operator="Log"),
    "ABS": partial(_function, operator="Abs"),
    "PRELU": _prelu,
    "QUANTIZE": _quantize,
    "DEQUANTIZE": _dequantize,
    "CAST": _cast,
    "GATHER": _gather,
    "CONCATENATION": partial(_concat, stack=False),
    "PACK": partial(_concat, stack=True),
    "SLICE": _slice,
    "STRIDED_SLICE": _strided_slice,
    "SPLIT": partial(_split, source=1, axis_input=0),
    "SPLIT_V": partial(_split, source=0, axis_input=2),
    "UNPACK": partial(_split, source=0, axis_input=None),
    "PAD": _pad,
    "PADV2": _pad,
    "MIRROR_PAD": _pad,
    "RESIZE_NEAREST_NEIGHBOR": _resize,
    "TILE": _tile,
    "BROADCAST_TO": _tile,
    "SPACE_TO_BATCH_ND": _space_to_batch,
    "BATCH_TO_SPACE_ND": _batch_to_space,
    "RESHAPE": _reshape,
    "SQUEEZE": _reshape,
    "EXPAND_DIMS": _reshape,
    "TRANSPOSE": lambda step: [step.builder.transpose(step.source, step.integers(1))],
    "DEPTH_TO_SPACE": lambda step: [
        step.builder.depth_to_space(step.source, step.option("BlockSize"), channels_outermost=False)
    ],
    "SOFTMAX": partial(_softmax, log=False),
    "LOG_SOFTMAX": partial(_softmax, log=True),
    "ARG_MAX": lambda step: [step.builder.on_host(layers.ArgMax, step.source, step.integers(1)[0])],
}
