"""Writes an int8 graph as a `.tflite` file on which TFLite Micro gives the golden model's codes.

Where TFLite has no single operator for a layer, a few of them stand for it exactly.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import ArrayLike

from goldgate.errors import InputError
from goldgate.golden.graph import INT8, INT32, Floats, Graph, Integers, Pair, Port, Shape, Tensor
from goldgate.golden.ports import to_sample_layout
from goldgate.golden.windows import Window

from ..ops.registry import tflite_export
from ..quantization.integer_constants import clamp
from .file import ACTIVATIONS, File, FileOperator, FileTensor, write

_MOST_JOINED = 10  # inputs of TFLite Micro's CONCATENATION
_MOST_TRANSPOSED = 5  # axes of its TRANSPOSE


class Exporter:
    """Builds the file. Its methods take and give tensors by their numbers in the file.

    `numbers` gives the file's tensor for each of the graph's.
    """

    def __init__(self, graph: Graph) -> None:
        self.file = File()
        self.numbers: dict[str, int] = {}
        self._name = ""
        for port in graph.inputs:
            self._input(port)
        for layer in graph.layers:
            self._name = layer.output.name
            self.numbers[self._name] = tflite_export(layer, self, *map(self._number, layer.inputs))
        for port in graph.outputs:
            self._output(port)

    def _tensor(self, tensor: FileTensor) -> int:
        self.file.tensors.append(tensor)
        return len(self.file.tensors) - 1

    def _number(self, tensor: Tensor) -> int:
        if tensor.data is None:
            return self.numbers[tensor.name]
        return self.codes(tensor.data.reshape(1, *tensor.shape), tensor)

    def integers(self, values: ArrayLike) -> int:
        """A constant of sizes, axes or positions."""
        data = np.array(values, np.int32)
        return self._tensor(FileTensor("", data.shape, "int32", data=data))

    def reals(self, values: ArrayLike) -> int:
        """A float constant."""
        data = np.array(values, np.float32)
        return self._tensor(FileTensor("", data.shape, "float32", data=data))

    def codes(self, values: ArrayLike, like: Tensor) -> int:
        """An int8 constant with the scale of `like`."""
        data = np.array(values, np.int8)
        return self._tensor(
            FileTensor("", data.shape, "int8", [like.scale], [like.zero_point], data)
        )

    def parameters(self, values: Integers, dtype: str, scales: Floats, axis: int = 0) -> int:
        """Weights or biases, with a scale for each position along `axis`."""
        zeros = [0] * len(scales)
        return self._tensor(
            FileTensor("", values.shape, dtype, scales.tolist(), zeros, values, axis)
        )

    def shape(self, x: int) -> list[int]:
        """With its batch axis."""
        return list(self.file.tensors[x].shape)

    def like(self, x: int, shape: Shape = (1, 1, 1)) -> Tensor:
        """A tensor with the scale of `x`."""
        made = self.file.tensors[x]
        return Tensor("", shape, made.scales[0], made.zero_points[0])

    def operator(
        self,
        kind: str,
        inputs: Sequence[int],
        result: Tensor | Sequence[int],
        dtype: str = "int8",
        **options: Any,
    ) -> int:
        """Adds an operator. A `result` that is only a shape has the scale of the first input."""
        if isinstance(result, Tensor):
            made = FileTensor("", (1, *result.shape), dtype, [result.scale], [result.zero_point])
        else:
            made = replace(
                self.file.tensors[inputs[0]], shape=tuple(result), dtype=dtype, data=None
            )
        if dtype == "uint8":
            made.zero_points = [made.zero_points[0] + 128]
        elif dtype != "int8":
            made.scales = made.zero_points = ()
        made.name = self._name
        output = self._tensor(made)
        self.file.operators.append(FileOperator(kind, list(inputs), [output], options))
        return output

    def reshaped(self, x: int, shape: Sequence[int]) -> int:
        """The same values in the same order."""
        if self.shape(x) == list(shape):
            return x
        dtype = self.file.tensors[x].dtype
        return self.operator("RESHAPE", [x, self.integers(shape)], shape, dtype)

    def transposed(self, x: int, axes: Sequence[int]) -> int:
        """`x` with its axes in another order. `axes` leave out the batch."""
        order = [0, *(1 + axis for axis in axes)]
        shape = [self.shape(x)[axis] for axis in order]
        moved = [axis for axis in order if self.shape(x)[axis] > 1]
        if moved == sorted(moved):
            return self.reshaped(x, shape)
        if len(order) <= _MOST_TRANSPOSED:
            return self.operator("TRANSPOSE", [x, self.integers(order)], shape)
        if len(moved) > _MOST_TRANSPOSED:
            raise InputError(
                f"{self._name} has {len(moved)} axes, and TFLite Micro transposes "
                f"{_MOST_TRANSPOSED}; flatten some of them in the model"
            )
        sizes, kept = self.shape(x), sorted(moved)  # the batch and other axes of size 1 go
        x = self.reshaped(x, [sizes[axis] for axis in kept])
        inputs = [x, self.integers([kept.index(axis) for axis in moved])]
        return self.reshaped(self.operator("TRANSPOSE", inputs, [sizes[a] for a in moved]), shape)

    def _in_float(self, kind: str, x: int, port: Port, values: ArrayLike) -> int:
        """An operator between a sample and constants in the layout of the port's tensor."""
        spread = to_sample_layout(port, np.broadcast_to(values, (1, *port.tensor.shape)))
        constant = self.reals(spread)
        options = {"FusedActivationFunction": 0}
        return self.operator(kind, [x, constant], spread.shape, "float32", **options)

    def _input(self, port: Port) -> None:
        self._name, tensor = port.name, port.tensor
        if port.kind == "indices":
            x = self._tensor(FileTensor(port.name, (1, *port.shape), "int32"))
            self.file.inputs.append(x)
            self.numbers[tensor.name] = x
            return
        zero_point = tensor.zero_point + 128 * (port.dtype == "uint8")
        scaling = ((), ()) if port.dtype == "float32" else ([tensor.scale], [zero_point])
        x = self._tensor(FileTensor(port.name, (1, *port.shape), port.dtype, *scaling))
        self.file.inputs.append(x)
        self._name = tensor.name
        if port.channel_scaling:
            offset, gain = port.channel_scaling
            x = self._in_float("MUL", self._in_float("SUB", x, port, offset), port, gain)
        if port.dtype != "int8":
            x = self.operator("QUANTIZE", [x], tensor)
            self.file.tensors[x].shape = (1, *port.shape)
        self.numbers[tensor.name] = self.reshaped(self.transposed(x, port.axes), (1, *tensor.shape))

    def _output(self, port: Port) -> None:
        self._name = port.name
        x, shape = self.numbers[port.tensor.name], (1, *port.shape)
        if self.file.tensors[x].dtype == "int32":
            x = self._argmax_output(port, x)
        else:
            x = self.reshaped(x, (1, *(port.shape[axis] for axis in port.axes)))
            x = self.transposed(x, np.argsort(port.axes).tolist())
            if port.dtype != "int8":
                kind = "DEQUANTIZE" if port.dtype == "float32" else "QUANTIZE"
                x = self.operator(kind, [x], shape, port.dtype)
            if port.channel_scaling:
                offset, gain = port.channel_scaling
                x = self._in_float("ADD", self._in_float("DIV", x, port, gain), port, offset)
        self.file.tensors[x].name = port.name
        self.file.outputs.append(x)

    def _argmax_output(self, port: Port, x: int) -> int:
        """TFLite Micro neither transposes nor widens int32, so the scores are transposed."""
        kept = [axis for axis in port.axes if port.shape[axis] > 1]
        if kept != sorted(kept):
            scores, _ = next(op.inputs for op in self.file.operators if op.outputs == [x])
            sizes = [port.shape[axis] for axis in kept]
            scores = self.reshaped(scores, (1, *sizes, self.shape(scores)[3]))
            scores = self.transposed(scores, [*np.argsort(kept).tolist(), len(kept)])
            x = self.argmax(scores)
        return self.reshaped(x, (1, *port.shape))

    def clamped(self, x: int, codes: Pair) -> int:
        """`x`, kept between two codes."""
        for kind, code, end in zip(("MAXIMUM", "MINIMUM"), codes, (-128, 127), strict=True):
            if code != end:
                x = self.operator(kind, [x, self.codes([code], self.like(x))], self.shape(x))
        return x

    def fused(
        self, kind: str, inputs: Sequence[int], output: Tensor, codes: Pair, **options: Any
    ) -> int:
        """An operator with its clamp as a fused activation, or after it if none is the same."""
        known = [clamp(output, limits) for limits in ACTIVATIONS]
        code = known.index(codes) if codes in known else 0
        x = self.operator(kind, inputs, output, FusedActivationFunction=code, **options)
        return x if codes in known else self.clamped(x, codes)

    def padded(self, x: int, pads: Sequence[Sequence[int]], value: int) -> int:
        """`x` with the code `value` before and after each axis."""
        shape = [size + sum(sides) for size, sides in zip(self.shape(x), pads, strict=True)]
        if value == self.file.tensors[x].zero_points[0]:
            return self.operator("PAD", [x, self.integers(pads)], shape)
        return self.operator(
            "PADV2", [x, self.integers(pads), self.codes(value, self.like(x))], shape
        )

    def built_in_padding(self, x: int, window: Window) -> int | None:
        """VALID or SAME, if one of them places the window as its own padding does."""
        _, height, width, _ = self.shape(x)
        known = {
            schema.Padding.VALID: replace(window, padding=(0, 0, 0, 0)),
            schema.Padding.SAME: window.same(height, width),
        }
        for code, other in known.items():
            same_corner = other.padding[::2] == window.padding[::2]
            if same_corner and other.positions(height, width) == window.positions(height, width):
                return int(code)
        return None

    def windowed(self, x: int, window: Window, fill: int) -> tuple[int, dict[str, Any]]:
        """The input, with any padding that SAME and VALID do not give, and the window's options."""
        padding = self.built_in_padding(x, window)
        if padding is None:
            pads = [(0, 0), window.padding[:2], window.padding[2:], (0, 0)]
            x, padding = self.padded(x, pads, fill), schema.Padding.VALID
        return x, {"Padding": padding, "StrideH": window.stride[0], "StrideW": window.stride[1]}

    def taken(self, x: int, axis: int, positions: Sequence[int]) -> int:
        """The given positions along an axis."""
        shape = self.shape(x)
        if list(positions) == list(range(shape[axis])):
            return x
        shape[axis] = len(positions)
        dtype = self.file.tensors[x].dtype
        return self.operator("GATHER", [x, self.integers(positions)], shape, dtype, Axis=axis)

    def joined(self, parts: Sequence[int], axis: int) -> int:
        """Any number of tensors, concatenated."""
        while len(parts) > _MOST_JOINED:
            parts = [self.joined(parts[:_MOST_JOINED], axis), *parts[_MOST_JOINED:]]
        shape = self.shape(parts[0])
        shape[axis] = sum(self.shape(part)[axis] for part in parts)
        return self.operator("CONCATENATION", parts, shape, Axis=axis) if parts[1:] else parts[0]

    def with_scale(self, x: int, tensor: Tensor) -> int:
        """The same codes under the tensor's scale."""
        made = self.file.tensors[x]
        if (made.scales[0], made.zero_points[0]) == (tensor.scale, tensor.zero_point):
            return x
        if made.data is not None:
            return self.codes(made.data, tensor)
        _, height, width, channels = made.shape
        relabelled = replace(tensor, shape=(height, width, channels))
        return self.operator("RESHAPE", [x, self.integers(made.shape)], relabelled)

    def argmax(self, x: int) -> int:
        """The position of the largest value along the last axis, as int32."""
        *shape, _ = self.shape(x)
        inputs = [x, self.integers([len(shape)])]
        return self.operator("ARG_MAX", inputs, shape, "int32", OutputType=schema.TensorType.INT32)


def export_tflite(graph: Graph) -> bytes:
    """The file takes and gives the model's own types and layouts, except that argmax is int32."""
    if others := {tensor.format for tensor in graph.tensors} - {INT8, INT32}:
        name = min(others, key=lambda format: format.bits).name
        raise InputError(f"a .tflite file holds int8, not {name}; use --format int8")
    return write(Exporter(graph).file)
