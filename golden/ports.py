"""Between a user's samples and the codes of a graph's inputs and outputs."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .fixed_point import dequantize, quantize
from .graph import INT8, Integers, Port

_UINT8_OFFSET = 128


def to_tensor_layout(port: Port, samples: NDArray[Any]) -> NDArray[Any]:
    """Samples in the user's layout, as samples x height x width x channels."""
    moved = samples.reshape(len(samples), *port.shape).transpose(0, *(1 + a for a in port.axes))
    return moved.reshape(len(samples), *port.tensor.shape)


def to_sample_layout(port: Port, values: NDArray[Any]) -> NDArray[Any]:
    """The reverse of `to_tensor_layout`."""
    moved = values.reshape(len(values), *(port.shape[axis] for axis in port.axes))
    return moved.transpose(0, *(1 + port.axes.index(axis) for axis in range(len(port.axes))))


def channels_scaled(port: Port, values: NDArray[Any]) -> NDArray[Any]:
    """What the input tensor stands for, given real samples in its layout."""
    if port.channel_scaling is None:
        return values
    offset, gain = port.channel_scaling
    with np.errstate(over="ignore"):
        return (values.astype(np.float32) - offset) * gain


def channels_unscaled(port: Port, values: NDArray[Any]) -> NDArray[Any]:
    """The model's own values, given those that an output tensor stands for."""
    if port.channel_scaling is None:
        return values
    offset, gain = port.channel_scaling
    unscaled: NDArray[Any] = values / gain + offset
    return unscaled


def labelled(port: Port, values: NDArray[Any]) -> NDArray[Any]:
    """The labels of the classes at these indices, for an output that has labels of its own."""
    return np.take(port.classes, values) if port.classes else values


def encode(port: Port, samples: NDArray[Any]) -> Integers:
    """Samples of the port's own integer type are codes already; any others are quantized."""
    values, format = to_tensor_layout(port, samples), port.tensor.format
    if port.dtype == "float32" or samples.dtype != port.dtype:
        codes = np.empty(values.shape, format.dtype)
        scale = port.tensor.scale, port.tensor.zero_point
        step = max((1 << 16) // port.tensor.size, 1)
        for start in range(0, len(values), step):
            part = slice(start, start + step)
            reals = channels_scaled(port, values[part])
            codes[part] = quantize(reals, *scale, format, port.float32_division)
        return codes
    if port.dtype == "uint8":
        values = values.astype(np.int16) - _UINT8_OFFSET
    if port.own_scale:
        reals = dequantize(values, *port.own_scale)
        values = quantize(reals, port.tensor.scale, port.tensor.zero_point, format)
    return values.astype(format.dtype, order="C", copy=False)


def decode(port: Port, codes: Integers) -> NDArray[Any]:
    """Codes in the type and layout of the model's own output."""
    if port.dtype == "float32":
        reals = dequantize(codes, port.tensor.scale, port.tensor.zero_point)
        return to_sample_layout(port, channels_unscaled(port, reals))
    values = to_sample_layout(port, labelled(port, codes))
    if port.own_scale:
        reals = dequantize(values, port.tensor.scale, port.tensor.zero_point)
        values = quantize(reals, *port.own_scale, INT8)
    if port.dtype == "uint8":
        values = values.astype(np.int16) + _UINT8_OFFSET
    return values.astype(port.dtype, order="C")
