"""The float graph: a float graph written as a normalized ONNX model, which ONNX Runtime runs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import singledispatch
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike, DTypeLike, NDArray

from goldgate.errors import InputError
from goldgate.golden import layers
from goldgate.golden.graph import Layer, Tensor

from ..float_graph import UNLIMITED, Constant, Limited, Reals, Scale
from ..ops.add import FloatAdd
from ..ops.clip import Clip
from ..ops.conv import FloatConv
from ..ops.function import Formula, Function
from ..ops.lstm import ONNX_GATES, FinalCells, FloatLstm
from ..ops.mean import FloatMean
from ..ops.multiply import FloatMultiply
from ..ops.pad import FloatPad
from ..ops.pool import FloatPool
from .session import RuntimeFailure, Session, model_of

_AXES = (2, 3, 1)  # where height, width and channels are in NCHW
_TO_NHWC, _TO_NCHW = (0, 2, 3, 1), (0, 3, 1, 2)
_LIVE_VALUES = 1 << 22


class Emitter:
    """Collects nodes. Between layers, values are NCHW with a free batch axis."""

    def __init__(self, scales: Mapping[str, Scale]) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.names: dict[Tensor, str] = {}
        self.scales = scales

    def constant(self, values: ArrayLike, dtype: DTypeLike = np.float32) -> str:
        name = f"constant{len(self.constants)}"
        with np.errstate(over="ignore"):  # calibration refuses what is not finite
            self.constants.append(onnx.numpy_helper.from_array(np.asarray(values, dtype), name))
        return name

    def integers(self, values: ArrayLike) -> str:
        return self.constant(values, np.int64)

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"value{len(self.nodes)}"
        self.nodes.append(onnx.helper.make_node(operator, inputs, [name], **attributes))
        return name

    def define(self, tensor: Tensor, name: str) -> None:
        """A tensor whose scale the file fixes is rounded to it here too."""
        if tensor.name in self.scales:
            scale, zero_point = self.scales[tensor.name]
            scaling = self.constant(scale), self.constant(zero_point, np.int8)
            name = self.node(
                "DequantizeLinear", self.node("QuantizeLinear", name, *scaling), *scaling
            )
        self.names[tensor] = name

    def layer(self, layer: Layer) -> str:
        inputs = [
            self.constant(t.values[None].transpose(_TO_NCHW))
            if isinstance(t, Constant)
            else self.names[t]
            for t in layer.inputs
        ]
        name = emit(layer, self, *inputs)
        if isinstance(layer, Limited) and layer.limits != UNLIMITED:
            name = self.node("Clip", name, *map(self.constant, layer.limits))
        self.define(layer.output, name)
        return self.names[layer.output]


@singledispatch
def emit(layer: Layer, out: Emitter, *inputs: str) -> str:
    """Adds a layer's nodes and names its result. A new float layer registers its own."""
    raise NotImplementedError(f"{type(layer).__name__} has no float form")


def _window(window: layers.Window) -> dict[str, Any]:
    return {"kernel_shape": window.kernel, "strides": window.stride, "dilations": window.dilation}


def _pads(window: layers.Window) -> tuple[int, ...]:
    return *window.padding[::2], *window.padding[1::2]


@emit.register
def _conv(layer: FloatConv, out: Emitter, x: str) -> str:
    constants = out.constant(layer.weights.transpose(_TO_NCHW)), out.constant(layer.bias)
    options = _window(layer.window)
    return out.node("Conv", x, *constants, group=layer.groups, pads=_pads(layer.window), **options)


@emit.register
def _pool(layer: FloatPool, out: Emitter, x: str) -> str:
    if layer.average:
        return out.node("AveragePool", x, pads=_pads(layer.window), **_window(layer.window))
    if any(layer.window.padding):  # MaxPool itself takes no padding as wide as its kernel
        pads, lowest = out.integers(_pads(layer.window)), out.constant(-np.inf)
        x = out.node("Pad", x, pads, lowest, out.integers([2, 3]))
    return out.node("MaxPool", x, **_window(layer.window))


@emit.register
def _mean(layer: FloatMean, out: Emitter, x: str) -> str:
    axes = [_AXES[axis] for axis in (0, 1) if layer.output.shape[axis] == 1]
    return out.node("ReduceMean", x, out.integers(axes), noop_with_empty_axes=1)


@emit.register
def _add(layer: FloatAdd, out: Emitter, *inputs: str) -> str:
    return out.node("Sub" if layer.subtract else "Add", *inputs)


@emit.register
def _multiply(layer: FloatMultiply, out: Emitter, *inputs: str) -> str:
    return out.node("Mul", *inputs)


@emit.register
def _clip(layer: Clip, out: Emitter, x: str) -> str:
    return out.node("Identity", x)


@emit.register
def _function(layer: Function, out: Emitter, x: str) -> str:
    return out.node(layer.operator, x, **layer.attributes)


@emit.register
def _formula(layer: Formula, out: Emitter, x: str) -> str:
    return [out.layer(part) for part in layer.parts][-1]


@emit.register
def _lookup(layer: layers.Lookup, out: Emitter, x: str) -> str:
    (scale_in, zero_in), (scale, zero) = (out.scales[t.name] for t in (*layer.inputs, layer.output))
    steps = out.node("Round", out.node("Div", x, out.constant(scale_in)))
    index = out.node(
        "Cast", out.node("Add", steps, out.constant(128 + zero_in)), to=onnx.TensorProto.INT64
    )
    return out.node("Gather", out.constant((layer.table.astype(float) - zero) * scale), index)


@emit.register
def _pad(layer: FloatPad, out: Emitter, x: str) -> str:
    after = np.subtract(layer.output.shape, layer.inputs[0].shape) - layer.before
    pads = out.integers([*layer.before, *after])
    return out.node("Pad", x, pads, out.constant(layer.value), out.integers(_AXES))


@emit.register
def _concat(layer: layers.Concat, out: Emitter, *inputs: str) -> str:
    parts = list(zip(layer.inputs, inputs, strict=True))
    varying = next(name for tensor, name in parts if not isinstance(tensor, Constant))
    batch = out.node("Concat", out.node("Shape", varying, end=1), out.integers([1] * 3), axis=0)
    names = [out.node("Expand", x, batch) if isinstance(t, Constant) else x for t, x in parts]
    return out.node("Concat", *names, axis=_AXES[layer.axis])


@emit.register
def _slice(layer: layers.Slice, out: Emitter, x: str) -> str:
    end = np.add(layer.begin, np.multiply(layer.step, layer.output.shape))
    bounds: list[ArrayLike] = [layer.begin, end, _AXES, layer.step]
    return out.node("Slice", x, *map(out.integers, bounds))


@emit.register
def _upsample(layer: layers.Upsample, out: Emitter, x: str) -> str:
    x = out.node("Gather", x, out.integers(layer.rows), axis=2)
    return out.node("Gather", x, out.integers(layer.columns), axis=3)


@emit.register
def _reshape(layer: layers.Reshape, out: Emitter, x: str) -> str:
    shape = out.integers([-1, *layer.output.shape])
    x = out.node("Reshape", out.node("Transpose", x, perm=_TO_NHWC), shape)
    return out.node("Transpose", x, perm=_TO_NCHW)


@emit.register
def _transpose(layer: layers.Transpose, out: Emitter, x: str) -> str:
    height, width, channels = (_AXES[axis] for axis in layer.axes)
    return out.node("Transpose", x, perm=[0, channels, height, width])


@emit.register
def _lstm(layer: FloatLstm, out: Emitter, x: str, *state: str) -> str:
    count, rows, _ = layer.weights.shape
    order = np.arange(rows).reshape(4, -1)[list(ONNX_GATES)].ravel()
    weights = map(out.constant, np.split(layer.weights[:, order], [layer.inputs[0].shape[2]], 2))
    bias = out.constant(np.pad(layer.bias[:, order], ((0, 0), (0, rows))))
    batch = out.node("Concat", out.node("Shape", x, end=1), out.integers([1] * 3), axis=0)
    x, *starts = (
        out.node("Transpose", out.node("Squeeze", values, out.integers([2])), perm=(2, 0, 1))
        for values in (x, *(out.node("Expand", part, batch) for part in state))
    )
    direction = "bidirectional" if count > 1 else "reverse" if layer.reverses[0] else "forward"
    y = out.node("LSTM", x, *weights, bias, "", *starts, direction=direction, hidden_size=rows // 4)
    lstm, shape = out.nodes[-1], out.integers([0, -1, 1, layer.output.shape[1]])
    name = out.node("Reshape", out.node("Transpose", y, perm=(2, 1, 3, 0)), shape)
    lstm.output.extend(["", f"{name}.cells"])
    return name


@emit.register
def _final_cells(layer: FinalCells, out: Emitter, x: str) -> str:
    cells = out.node("Transpose", f"{x}.cells", perm=(1, 2, 0))
    return out.node("Unsqueeze", cells, out.integers([2]))


@emit.register
def _softmax(layer: layers.Softmax, out: Emitter, x: str) -> str:
    return out.node("Softmax", out.node("Mul", x, out.constant(layer.beta)), axis=1)


@emit.register
def _log_softmax(layer: layers.LogSoftmax, out: Emitter, x: str) -> str:
    return out.node("LogSoftmax", x, axis=1)


@emit.register
def _argmax(layer: layers.ArgMax, out: Emitter, x: str) -> str:
    return out.node("ArgMax", x, axis=1)


class FloatRunner:
    """Gives the `wanted` tensors' values by name, each as (samples, height, width, channels)."""

    def __init__(
        self,
        inputs: Sequence[Tensor],
        steps: Sequence[Layer],
        wanted: Sequence[Tensor],
        scales: Mapping[str, Scale],
    ) -> None:
        out = Emitter(scales)
        self._inputs = [f"input{number}" for number in range(len(inputs))]
        for tensor, name in zip(inputs, self._inputs, strict=True):
            out.define(tensor, name)
        for layer in steps:
            out.layer(layer)
        self._names = {tensor.name: out.names[tensor] for tensor in wanted}
        self._step = max(_LIVE_VALUES // sum(t.size for t in out.names), 1)
        shapes = dict.fromkeys(self._inputs, ("n", "c", "h", "w"))
        outputs = list(dict.fromkeys(self._names.values()))
        self._session = Session(model_of(out.nodes, shapes, outputs, out.constants))

    def parts(self, inputs: Sequence[Reals]) -> Iterator[dict[str, NDArray[Any]]]:
        """A few samples at a time."""
        for start in range(0, len(inputs[0]), self._step):
            feeds = {
                name: values[start : start + self._step].transpose(_TO_NCHW).astype("f4", order="C")
                for name, values in zip(self._inputs, inputs, strict=True)
            }
            try:
                found = self._session.run(feeds)
            except RuntimeFailure as error:
                raise InputError(f"ONNX Runtime cannot run the float graph: {error}") from error
            yield {name: found[key].transpose(_TO_NHWC) for name, key in self._names.items()}

    def run(self, inputs: Sequence[Reals]) -> dict[str, NDArray[Any]]:
        parts = list(self.parts(inputs))
        return {name: np.concatenate([part[name] for part in parts]) for name in self._names}


def evaluate(layer: Function | Formula, points: Reals) -> Reals:
    """The layer's function at these points."""
    graph = FloatRunner(layer.inputs, [layer], [layer.output], {})
    return graph.run([points.reshape(1, 1, 1, -1)])[layer.output.name].ravel()
