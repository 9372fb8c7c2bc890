"""One golden function for each layer type. A new type registers its own with `compute`."""

from __future__ import annotations

from functools import singledispatch

import numpy as np

from . import layers
from .convolution import convolve
from .fixed_point import requantize
from .graph import Format, Integers, Layer, Tensor, Wide
from .softmax import log_softmax, softmax
from .windows import taps


@singledispatch
def compute(layer: Layer, format: Format, *inputs: Integers) -> Integers:
    """The layer's output codes, in any integer type. A constant input has a batch of one."""
    raise NotImplementedError(f"{type(layer).__name__} has no golden function")


compute.register(layers.Conv, convolve)


def _centred(codes: Integers, tensor: Tensor) -> Wide:
    return codes.astype(np.int64) - tensor.zero_point


@compute.register
def _max_pool(layer: layers.MaxPool, format: Format, codes: Integers) -> Integers:
    view = taps(codes, layer.window, format.lowest, format.dtype)
    largest = np.full(view[:, :, :, 0, 0].shape, layer.clamp[0], format.dtype)
    for row, column in np.ndindex(layer.window.kernel):
        np.maximum(largest, view[:, :, :, row, column], out=largest)
    return np.minimum(largest, layer.clamp[1])


@compute.register
def _average_pool(layer: layers.AveragePool, format: Format, codes: Integers) -> Integers:
    sums = taps(codes, layer.window, 0, np.int64).sum(axis=(3, 4))
    counts = taps(np.ones((1, *codes.shape[1:3], 1)), layer.window, 0, np.int64).sum(axis=(3, 4))
    averages: Wide = np.sign(sums) * ((np.abs(sums) + counts // 2) // counts)
    return np.clip(averages, *layer.clamp)


@compute.register
def _mean(layer: layers.Mean, format: Format, codes: Integers) -> Integers:
    axes = tuple(1 + axis for axis in (0, 1) if layer.output.shape[axis] == 1)
    sums = _centred(codes, layer.inputs[0]).sum(axis=axes, keepdims=True)
    return requantize(sums, layer.rescale, layer.output.zero_point, layer.clamp)


@compute.register
def _add(layer: layers.Add, format: Format, left: Integers, right: Integers) -> Integers:
    def aligned(side: int, codes: Integers) -> Wide:
        values = _centred(codes, layer.inputs[side]) << layer.left_shift
        return requantize(values, layer.input_rescales[side])

    sums = (np.subtract if layer.subtract else np.add)(aligned(0, left), aligned(1, right))
    return requantize(sums, layer.rescale, layer.output.zero_point, layer.clamp)


@compute.register
def _multiply(layer: layers.Multiply, format: Format, left: Integers, right: Integers) -> Integers:
    products = _centred(left, layer.inputs[0]) * _centred(right, layer.inputs[1])
    return requantize(products, layer.rescale, layer.output.zero_point, layer.clamp)


@compute.register
def _lookup(layer: layers.Lookup, format: Format, codes: Integers) -> Integers:
    return layer.table[codes.astype(np.intp) - format.lowest]


@compute.register
def _concat(layer: layers.Concat, format: Format, *parts: Integers) -> Integers:
    count = max(map(len, parts))
    batches = [np.broadcast_to(part, (count, *part.shape[1:])) for part in parts]
    return np.concatenate(batches, axis=1 + layer.axis)


@compute.register
def _slice(layer: layers.Slice, format: Format, codes: Integers) -> Integers:
    rows, columns, channels = (
        slice(begin, begin + step * size, step)
        for begin, step, size in zip(layer.begin, layer.step, layer.output.shape, strict=True)
    )
    return codes[:, rows, columns, channels]


@compute.register
def _pad(layer: layers.Pad, format: Format, codes: Integers) -> Integers:
    result = np.full((len(codes), *layer.output.shape), layer.value, format.dtype)
    rows, columns, channels = (
        slice(before, before + size)
        for before, size in zip(layer.before, codes.shape[1:], strict=True)
    )
    result[:, rows, columns, channels] = codes
    return result


@compute.register
def _upsample(layer: layers.Upsample, format: Format, codes: Integers) -> Integers:
    return codes.take(layer.rows, axis=1).take(layer.columns, axis=2)


@compute.register
def _reshape(layer: layers.Reshape, format: Format, codes: Integers) -> Integers:
    return codes.reshape(len(codes), *layer.output.shape)


@compute.register
def _transpose(layer: layers.Transpose, format: Format, codes: Integers) -> Integers:
    return codes.transpose(0, *(1 + axis for axis in layer.axes))


@compute.register
def _softmax(layer: layers.Softmax, format: Format, codes: Integers) -> Integers:
    return softmax(codes, layer.beta * layer.inputs[0].scale, layer.output, format)


@compute.register
def _log_softmax(layer: layers.LogSoftmax, format: Format, codes: Integers) -> Integers:
    return log_softmax(codes, layer.inputs[0].scale, layer.output, format)


@compute.register
def _argmax(layer: layers.ArgMax, format: Format, codes: Integers) -> Integers:
    return codes.argmax(axis=-1, keepdims=True)  # type: ignore[no-any-return]
