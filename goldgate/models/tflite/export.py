"""Writes an int8 graph as a `.tflite` file on which TFLite Micro gives the golden model's codes.

Where TFLite has no single operator for a layer, a few of them stand for it exactly.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import singledispatchmethod
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from goldgate.errors import InputError, UnsupportedError
from goldgate.golden import layers, tables
from goldgate.golden.graph import INT8, Graph, Layer, Port, Tensor
from goldgate.golden.layers import Pair, Window
from goldgate.golden.ports import to_sample_layout
from goldgate.golden.softmax import LOG_SCALE, WIDE_LOG_STEP

from ..quantization import rules
from .file import File, FileOperator, FileTensor, write
from .operators import ACTIVATIONS, SAME, TABLES, VALID, nearest_positions

_MOST_JOINED = 10  # inputs of TFLite Micro's CONCATENATION
_OPTIONS = {
    "CONV_2D": "Conv2DOptions",
    "DEPTHWISE_CONV_2D": "DepthwiseConv2DOptions",
    "MAX_POOL_2D": "Pool2DOptions",
    "AVERAGE_POOL_2D": "Pool2DOptions",
    "MEAN": "ReducerOptions",
    "REDUCE_MAX": "ReducerOptions",
}


def _built_in_padding(window: Window, source: Tensor) -> int | None:
    size = source.shape[:2]
    for code, known in ((VALID, replace(window, padding=(0,) * 4)), (SAME, window.same(*size))):
        if (known.padding[::2], known.positions(*size)) == (
            window.padding[::2],
            window.positions(*size),
        ):
            return code
    return None


def _tap_positions(layer: layers.MaxPool | layers.AveragePool, axis: int) -> list[list[int]]:
    """For each output row or column, those of the input under its window."""
    window, size = layer.window, layer.inputs[0].shape[axis]
    starts = np.arange(layer.output.shape[axis]) * window.stride[axis] - window.padding[2 * axis]
    under = starts[:, None] + np.arange(window.kernel[axis]) * window.dilation[axis]
    return [[at for at in row if 0 <= at < size] for row in under.tolist()]


class Exporter:
    """`numbers` gives the file's tensor for each of the graph's."""

    def __init__(self, graph: Graph) -> None:
        self.file = File()
        self.numbers: dict[str, int] = {}
        self._name = ""
        for port in graph.inputs:
            self._input(port)
        for layer in graph.layers:
            self._name = layer.output.name
            self.numbers[self._name] = self._layer(layer, *map(self._number, layer.inputs))
        for port in graph.outputs:
            self._output(port)

    def _tensor(self, tensor: FileTensor) -> int:
        self.file.tensors.append(tensor)
        return len(self.file.tensors) - 1

    def _number(self, tensor: Tensor) -> int:
        if tensor.data is None:
            return self.numbers[tensor.name]
        scaling = [tensor.scale], [tensor.zero_point]
        return self._tensor(
            FileTensor(tensor.name, (1, *tensor.shape), "int8", *scaling, tensor.data)
        )

    def _integers(self, values: ArrayLike) -> int:
        data = np.array(values, np.int32)
        return self._tensor(FileTensor("", data.shape, "int32", data=data))

    def _codes(self, like: int, codes: ArrayLike) -> int:
        data = np.array(codes, np.int8)
        return self._tensor(replace(self.file.tensors[like], name="", shape=data.shape, data=data))

    def _shape(self, number: int) -> list[int]:
        return list(self.file.tensors[number].shape)

    def _operator(
        self,
        kind: str,
        inputs: Sequence[int],
        result: Tensor | Sequence[int],
        dtype: str = "int8",
        **options: Any,
    ) -> int:
        """A `result` that is only a shape has the scale of the first input."""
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
        options_type = _OPTIONS.get(kind, kind.title().replace("_", "") + "Options")
        output = self._tensor(made)
        self.file.operators.append(
            FileOperator(kind, list(inputs), [output], options_type if options else "", options)
        )
        return output

    def _reshaped(self, x: int, shape: Sequence[int]) -> int:
        if self._shape(x) == list(shape):
            return x
        dtype = self.file.tensors[x].dtype
        return self._operator("RESHAPE", [x, self._integers(shape)], shape, dtype)

    def _transposed(self, x: int, axes: Sequence[int]) -> int:
        """`axes` leave out the batch."""
        order = [0, *(1 + axis for axis in axes)]
        shape = [self._shape(x)[axis] for axis in order]
        moved = [axis for axis in order if self._shape(x)[axis] > 1]
        if moved == sorted(moved):
            return self._reshaped(x, shape)
        return self._operator("TRANSPOSE", [x, self._integers(order)], shape)

    def _in_float(self, kind: str, x: int, port: Port, values: ArrayLike) -> int:
        """An operator between a sample and constants in the layout of the port's tensor."""
        spread = to_sample_layout(port, np.broadcast_to(values, (1, *port.tensor.shape)))
        constant = self._tensor(FileTensor("", spread.shape, "float32", data=spread))
        options = {"FusedActivationFunction": 0}
        return self._operator(kind, [x, constant], spread.shape, "float32", **options)

    def _input(self, port: Port) -> None:
        self._name, tensor = port.name, port.tensor
        zero_point = tensor.zero_point + 128 * (port.dtype == "uint8")
        scaling = ((), ()) if port.dtype == "float32" else ([tensor.scale], [zero_point])
        x = self._tensor(FileTensor(port.name, (1, *port.shape), port.dtype, *scaling))
        self.file.inputs.append(x)
        self._name = tensor.name
        if port.channel_scaling:
            offset, gain = port.channel_scaling
            x = self._in_float("MUL", self._in_float("SUB", x, port, offset), port, gain)
        if port.dtype != "int8":
            x = self._operator("QUANTIZE", [x], tensor)
            self.file.tensors[x].shape = (1, *port.shape)
        self.numbers[tensor.name] = self._reshaped(
            self._transposed(x, port.axes), (1, *tensor.shape)
        )

    def _output(self, port: Port) -> None:
        self._name = port.name
        x, shape = self.numbers[port.tensor.name], (1, *port.shape)
        if self.file.tensors[x].dtype == "int32":
            x = self._argmax_output(port, x)
        else:
            x = self._reshaped(x, (1, *(port.shape[axis] for axis in port.axes)))
            x = self._transposed(x, np.argsort(port.axes).tolist())
            if port.dtype != "int8":
                kind = "DEQUANTIZE" if port.dtype == "float32" else "QUANTIZE"
                x = self._operator(kind, [x], shape, port.dtype)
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
            scores = self._reshaped(scores, (1, *sizes, self._shape(scores)[3]))
            scores = self._transposed(scores, [*np.argsort(kept).tolist(), len(kept)])
            x = self._argmax(None, scores)
        return self._reshaped(x, (1, *port.shape))

    def _clamped(self, x: int, clamp: Pair) -> int:
        for kind, code, end in zip(("MAXIMUM", "MINIMUM"), clamp, (-128, 127), strict=True):
            if code != end:
                x = self._operator(kind, [x, self._codes(x, [code])], self._shape(x))
        return x

    def _fused(
        self, kind: str, inputs: Sequence[int], output: Tensor, clamp: Pair, **options: Any
    ) -> int:
        known = [rules.clamp(INT8, output, limits) for limits in ACTIVATIONS]
        code = known.index(clamp) if clamp in known else 0
        x = self._operator(kind, inputs, output, FusedActivationFunction=code, **options)
        return x if clamp in known else self._clamped(x, clamp)

    def _padded(self, x: int, pads: Sequence[Sequence[int]], value: int) -> int:
        shape = [size + sum(sides) for size, sides in zip(self._shape(x), pads, strict=True)]
        if value == self.file.tensors[x].zero_points[0]:
            return self._operator("PAD", [x, self._integers(pads)], shape)
        return self._operator("PADV2", [x, self._integers(pads), self._codes(x, value)], shape)

    def _placed(self, x: int, source: Tensor, window: Window, fill: int) -> tuple[int, Any]:
        """The input, with any padding that SAME and VALID do not give, and the window's options."""
        padding = _built_in_padding(window, source)
        if padding is None:
            pads = [(0, 0), window.padding[:2], window.padding[2:], (0, 0)]
            x, padding = self._padded(x, pads, fill), VALID
        return x, {"Padding": padding, "StrideH": window.stride[0], "StrideW": window.stride[1]}

    def _taken(self, x: int, axis: int, positions: Sequence[int]) -> int:
        shape = self._shape(x)
        if list(positions) == list(range(shape[axis])):
            return x
        shape[axis] = len(positions)
        return self._operator("GATHER", [x, self._integers(positions)], shape, Axis=axis)

    def _joined(self, parts: Sequence[int], axis: int) -> int:
        while len(parts) > _MOST_JOINED:
            parts = [self._joined(parts[:_MOST_JOINED], axis), *parts[_MOST_JOINED:]]
        shape = self._shape(parts[0])
        shape[axis] = sum(self._shape(part)[axis] for part in parts)
        return self._operator("CONCATENATION", parts, shape, Axis=axis) if parts[1:] else parts[0]

    def _with_scale(self, x: int, tensor: Tensor) -> int:
        """The same codes under the tensor's scale."""
        made = self.file.tensors[x]
        if (made.scales[0], made.zero_points[0]) == (tensor.scale, tensor.zero_point):
            return x
        return self._operator("RESHAPE", [x, self._integers(made.shape)], tensor)

    @singledispatchmethod
    def _layer(self, layer: Any, *inputs: int) -> int:
        raise UnsupportedError([f"{layer.name}: TFLite has no equal of {type(layer).__name__}"])

    @_layer.register
    def _conv(self, layer: layers.Conv, x: int) -> int:
        source, weights, scales = layer.inputs[0], layer.weights, np.array(layer.weight_scales)
        depthwise = layer.groups == source.shape[2] > 1
        if depthwise:
            weights = weights.transpose(3, 1, 2, 0)
        zeros = [0] * len(scales)
        bias_scales = (source.scale * scales).tolist()
        constants = [
            FileTensor("", weights.shape, "int8", scales.tolist(), zeros, weights, 3 * depthwise),
            FileTensor("", layer.bias.shape, "int32", bias_scales, zeros, layer.bias),
        ]
        others = [self._tensor(constant) for constant in constants]
        x, options = self._placed(x, source, layer.window, source.zero_point)
        options["DilationHFactor"], options["DilationWFactor"] = layer.window.dilation
        if depthwise:
            options["DepthMultiplier"] = layer.output.shape[2] // layer.groups
        kind = "DEPTHWISE_CONV_2D" if depthwise else "CONV_2D"
        return self._fused(kind, [x, *others], layer.output, layer.clamp, **options)

    def _pool(self, kind: str, x: int, window: Window, clamp: Pair = (-128, 127)) -> int:
        made = self.file.tensors[x]
        _, height, width, channels = made.shape
        source = Tensor("", (height, width, channels), made.scales[0], made.zero_points[0])
        output = replace(source, shape=(*window.positions(height, width), channels))
        x, options = self._placed(x, source, window, INT8.lowest)
        options["FilterHeight"], options["FilterWidth"] = window.kernel
        return self._fused(kind, [x], output, clamp, **options)

    @_layer.register
    def _max_pool(self, layer: layers.MaxPool, x: int) -> int:
        window = layer.window
        if window.dilation != (1, 1):  # gather each window's taps side by side
            for axis, taps in enumerate(window.kernel):
                under = [np.resize(row, taps) for row in _tap_positions(layer, axis)]
                x = self._taken(x, 1 + axis, np.concatenate(under).tolist())
            window = Window(window.kernel, window.kernel)
        return self._with_scale(self._pool("MAX_POOL_2D", x, window, layer.clamp), layer.output)

    @_layer.register
    def _average_pool(self, layer: layers.AveragePool, x: int) -> int:
        if _built_in_padding(layer.window, layer.inputs[0]) is not None:
            x = self._pool("AVERAGE_POOL_2D", x, layer.window, layer.clamp)
            return self._with_scale(x, layer.output)
        # Padding would be counted, so each region whose windows have one size is pooled apart.
        row_runs, column_runs = (
            [(size, np.concatenate(list(run)).tolist()) for size, run in groupby(under, len)]
            for under in (_tap_positions(layer, 0), _tap_positions(layer, 1))
        )
        bands = []
        for height, rows in row_runs:
            band, regions = self._taken(x, 1, rows), []
            for width, columns in column_runs:
                window = Window((height, width), (height, width))
                regions.append(self._pool("AVERAGE_POOL_2D", self._taken(band, 2, columns), window))
            bands.append(self._joined(regions, 2))
        return self._with_scale(self._clamped(self._joined(bands, 1), layer.clamp), layer.output)

    @_layer.register
    def _mean(self, layer: layers.Mean, x: int) -> int:
        axes = self._integers([1 + axis for axis in (0, 1) if layer.output.shape[axis] == 1])
        x = self._operator("MEAN", [x, axes], layer.output, KeepDims=True)
        return self._clamped(x, layer.clamp)

    @_layer.register
    def _add(self, layer: layers.Add, *inputs: int) -> int:
        return self._fused("SUB" if layer.subtract else "ADD", inputs, layer.output, layer.clamp)

    @_layer.register
    def _multiply(self, layer: layers.Multiply, *inputs: int) -> int:
        return self._fused("MUL", inputs, layer.output, layer.clamp)

    @_layer.register
    def _lookup(self, layer: layers.Lookup, x: int) -> int:
        source, output = layer.inputs[0], layer.output
        scale = output.scale, output.zero_point
        for kind, function in TABLES.items():
            if (
                function == layer.function
                and tables.FIXED_OUTPUTS.get(function, scale) == scale
                and np.array_equal(layer.table, tables.table(function, source, output, layer.alpha))
            ):
                options: dict[str, Any] = {"Alpha": layer.alpha} if kind == "LEAKY_RELU" else {}
                return self._operator(kind, [x], output, **options)
        shape = self._shape(x)
        wide = self._operator("CAST", [x], shape, "int32")
        inputs = [wide, self._integers([128])]
        index = self._operator("ADD", inputs, shape, "int32", FusedActivationFunction=0)
        table = FileTensor("", (256,), "int8", [output.scale], [output.zero_point], layer.table)
        return self._operator("GATHER", [self._tensor(table), index], output, Axis=0)

    @_layer.register
    def _concat(self, layer: layers.Concat, *parts: int) -> int:
        alike = [
            self._with_scale(part, replace(layer.output, shape=tensor.shape))
            for part, tensor in zip(parts, layer.inputs, strict=True)
        ]
        return self._joined(alike, 1 + layer.axis)

    @_layer.register
    def _slice(self, layer: layers.Slice, x: int) -> int:
        end = np.add(layer.begin, np.multiply(layer.step, np.subtract(layer.output.shape, 1))) + 1
        bounds = map(self._integers, ([0, *layer.begin], [1, *end], [1, *layer.step]))
        return self._operator("STRIDED_SLICE", [x, *bounds], layer.output, BeginMask=0)

    @_layer.register
    def _pad(self, layer: layers.Pad, x: int) -> int:
        after = np.subtract(layer.output.shape, layer.inputs[0].shape) - layer.before
        pads = [(0, 0), *zip(layer.before, after.tolist(), strict=True)]
        return self._with_scale(self._padded(x, pads, layer.value), layer.output)

    @_layer.register
    def _upsample(self, layer: layers.Upsample, x: int) -> int:
        old, new = layer.inputs[0].shape, layer.output.shape
        for corners, centres in ((False, False), (False, True), (True, False)):
            found = [tuple(nearest_positions(old[a], new[a], corners, centres)) for a in (0, 1)]
            if found == [layer.rows, layer.columns]:
                options: dict[str, Any] = {"AlignCorners": corners, "HalfPixelCenters": centres}
                inputs = [x, self._integers(new[:2])]
                return self._operator("RESIZE_NEAREST_NEIGHBOR", inputs, layer.output, **options)
        x = self._taken(self._taken(x, 1, layer.rows), 2, layer.columns)
        return self._with_scale(x, layer.output)

    @_layer.register
    def _reshape(self, layer: layers.Reshape, x: int) -> int:
        return self._operator(
            "RESHAPE", [x, self._integers((1, *layer.output.shape))], layer.output
        )

    @_layer.register
    def _transpose(self, layer: layers.Transpose, x: int) -> int:
        return self._with_scale(self._transposed(x, layer.axes), layer.output)

    @_layer.register
    def _softmax(self, layer: layers.Softmax, x: int) -> int:
        return self._operator("SOFTMAX", [x], layer.output, Beta=layer.beta)

    @_layer.register
    def _log_softmax(self, layer: layers.LogSoftmax, x: int) -> int:
        output = layer.output
        if output.scale <= WIDE_LOG_STEP:
            return self._operator("LOG_SOFTMAX", [x], output)
        # Each score less the best, plus the best one's logarithm. The importer knows this form.
        logs = self._operator("LOG_SOFTMAX", [x], Tensor("", output.shape, *LOG_SCALE))
        one = replace(output, shape=(*output.shape[:2], 1))
        top, best = (
            self._operator("REDUCE_MAX", [row, self._integers([3])], (1, *one.shape), KeepDims=True)
            for row in (x, logs)
        )
        below = self._operator("SUB", [x, top], output, FusedActivationFunction=0)
        inputs = [below, self._operator("QUANTIZE", [best], one)]
        return self._operator("ADD", inputs, output, FusedActivationFunction=0)

    @_layer.register(layers.ArgMax)
    def _argmax(self, layer: Layer | None, x: int) -> int:
        *shape, _ = self._shape(x)
        inputs = [x, self._integers([len(shape)])]
        return self._operator("ARG_MAX", inputs, shape, "int32", OutputType=2)


def export_tflite(graph: Graph) -> bytes:
    """The file takes and gives the model's own types and layouts, except that argmax is int32."""
    if graph.format != INT8:
        raise InputError(f"a .tflite file holds int8, not {graph.format.name}; use --format int8")
    return write(Exporter(graph).file)
