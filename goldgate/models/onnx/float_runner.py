"""Runs a float graph: it is written as an ONNX model, which ONNX Runtime computes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike, DTypeLike, NDArray

from goldgate.errors import InputError
from goldgate.golden.graph import Layer, Tensor
from goldgate.golden.windows import Window

from ..float_graph import UNLIMITED, Constant, Limited, Reals
from ..ops.registry import float_form
from ..quantization.encoding import Encoding
from .session import FEWEST_FED_WEIGHTS, OnnxSession, RuntimeFailure, model_of

_TO_NHWC, _TO_NCHW = (0, 2, 3, 1), (0, 3, 1, 2)
_LIVE_VALUES = 1 << 22


class FloatWriter:
    """Collects nodes. Between layers, values are NCHW with a free batch axis."""

    AXES = (2, 3, 1)  # where height, width and channels are

    def __init__(self, scales: Mapping[str, Encoding], prefix: str = "") -> None:
        self._prefix = prefix
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.weights: dict[str, NDArray[np.float32]] = {}  # the large constants
        self.names: dict[Tensor, str] = {}
        self.scales = scales

    def nested(self) -> FloatWriter:
        """A writer for the body of the next node, whose names differ from this one's."""
        return FloatWriter({}, f"{self._prefix}body{len(self.nodes)}.")

    def graph(self, inputs: Sequence[str], outputs: Sequence[str]) -> onnx.GraphProto:
        """What a nested writer has written, between float values of these names."""
        arguments, results = (
            [onnx.helper.make_tensor_value_info(x, onnx.TensorProto.FLOAT, None) for x in names]
            for names in (inputs, outputs)
        )
        return onnx.helper.make_graph(self.nodes, "body", arguments, results, self.constants)

    def constant(self, values: ArrayLike, dtype: DTypeLike = np.float32) -> str:
        """Adds a constant, and gives its name."""
        name = f"{self._prefix}constant{len(self.constants) + len(self.weights)}"
        with np.errstate(over="ignore"):  # calibration refuses what is not finite
            array: NDArray[Any] = np.asarray(values, dtype, order="C")
        is_nested = bool(self._prefix)
        if array.size >= FEWEST_FED_WEIGHTS and array.dtype == np.float32 and not is_nested:
            self.weights[name] = array
        else:
            self.constants.append(onnx.numpy_helper.from_array(array, name))
        return name

    def integers(self, values: ArrayLike) -> str:
        """An initializer of sizes, axes or positions."""
        return self.constant(values, np.int64)

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        """Adds a node, and gives the name of its result."""
        name = f"{self._prefix}value{len(self.nodes)}"
        self.nodes.append(onnx.helper.make_node(operator, inputs, [name], **attributes))
        return name

    @staticmethod
    def window(window: Window) -> dict[str, Any]:
        """The attributes of a Conv or a pool."""
        return {
            "kernel_shape": window.kernel,
            "strides": window.stride,
            "dilations": window.dilation,
            "pads": (*window.padding[::2], *window.padding[1::2]),
        }

    def batched(self, values: str, like: str) -> str:
        """`values`, which may be a constant, for as many samples as `like` has."""
        sizes = self.node("Shape", like, end=1), self.integers([1] * 3)
        return self.node("Expand", values, self.node("Concat", *sizes, axis=0))

    def define(self, tensor: Tensor, name: str) -> None:
        """A tensor whose scale the file fixes is rounded to it here too."""
        if tensor.name in self.scales:
            scale, zero_point, format = self.scales[tensor.name]
            ends = (self.constant(code - zero_point) for code in (format.lowest, format.highest))
            steps = self.node("Round", self.node("Div", name, self.constant(scale)))
            name = self.node("Mul", self.node("Clip", steps, *ends), self.constant(scale))
        self.names[tensor] = name

    def layer(self, layer: Layer) -> str:
        """Adds a layer's nodes, with its limits and its rounding."""
        inputs = [
            self.constant(t.values[None].transpose(_TO_NCHW))
            if isinstance(t, Constant)
            else self.names[t]
            for t in layer.inputs
        ]
        name = float_form(layer, self, *inputs)
        if isinstance(layer, Limited) and layer.limits != UNLIMITED:
            name = self.node("Clip", name, *map(self.constant, layer.limits))
        self.define(layer.output, name)
        return self.names[layer.output]


class FloatRunner:
    """Gives the `wanted` tensors' values by name, each as (samples, height, width, channels)."""

    def __init__(
        self,
        inputs: Sequence[Tensor],
        steps: Sequence[Layer],
        wanted: Sequence[Tensor],
        scales: Mapping[str, Encoding],
    ) -> None:
        out = FloatWriter(scales)
        self._inputs = [f"input{number}" for number in range(len(inputs))]
        for tensor, name in zip(inputs, self._inputs, strict=True):
            out.define(tensor, name)
        for layer in steps:
            out.layer(layer)
        self._names = {tensor.name: out.names[tensor] for tensor in wanted}
        self._wanted = wanted
        live = sum(t.size for t in out.names)
        live += sum(x.macs // max(x.output.shape[2], 1) for x in steps if x.inner_layers)
        self._step = max(_LIVE_VALUES // live, 1)
        # ONNX Runtime takes sizes of one name to be equal, and shares their buffers.
        shapes = {name: ["n", *(f"{name}_{axis}" for axis in "chw")] for name in self._inputs}
        outputs = list(dict.fromkeys(self._names.values()))
        self._session = OnnxSession(
            model_of(out.nodes, shapes, outputs, out.constants), out.weights
        )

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
        """All samples at once."""
        if not len(inputs[0]):
            return {t.name: np.empty((0, *t.shape), np.float32) for t in self._wanted}
        if len(parts := list(self.parts(inputs))) == 1:
            return parts[0]
        return {name: np.concatenate([part[name] for part in parts]) for name in self._names}


def evaluate(layer: Layer, points: Reals) -> Reals:
    """A function of one value, at these points."""
    graph = FloatRunner(layer.inputs, [layer], [layer.output], {})
    return graph.run([points.reshape(1, 1, 1, -1)])[layer.output.name].ravel()
