"""QONNX's quantizers and the QLinear operators, as QuantizeLinear and DequantizeLinear."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goldgate.golden.fixed_point import round_half_away

from ..refusal import require
from .rewriting import ForeignNode, Replacement

CONTRIBUTED = "com.microsoft"  # whose QuantizeLinear has 16-bit codes in any opset
_ROUNDINGS: dict[bytes, Callable[[NDArray[Any]], NDArray[Any]]] = {
    b"ROUND": np.rint,
    b"HALF_EVEN": np.rint,
    b"HALF_UP": round_half_away,
    b"FLOOR": np.floor,
    b"CEIL": np.ceil,
    b"DOWN": np.trunc,
    b"ROUND_TO_ZERO": np.trunc,
}


def _stored_codes(node: ForeignNode, steps: NDArray[Any], scale: NDArray[Any]) -> None:
    """A constant of so many `steps` of `scale`, which keeps its codes if they are int8."""
    scale = scale.reshape((1,) * (steps.ndim - scale.ndim) + scale.shape).astype(np.float32)
    axes = [axis for axis, size in enumerate(scale.shape) if size > 1]
    if len(axes) > 1 or not -128 <= steps.min() <= steps.max() <= 127:
        node.add("Identity", (steps * scale).astype(np.float32), to_output=0)
        return
    codes, scales = steps.astype(np.int8), scale.reshape([-1] * len(axes))
    node.add("DequantizeLinear", codes, scales, to_output=0, axis=max(axes, default=0))


def _quant(node: ForeignNode) -> None:
    """QONNX's quantizer to an integer of any width."""
    scale, zero_point, bits = (node.constant(place) for place in (1, 2, 3))
    signed, narrow = (int(node.attributes.get(*each)) for each in (("signed", 1), ("narrow", 0)))
    rounding = _ROUNDINGS.get(node.attributes.get("rounding_mode", b"ROUND").upper())
    width = bits.item()
    require(width in range(1, 65), f"it has {width:g} bits")
    if signed and width == 1:
        return _bipolar(node)
    require(np.isfinite(scale).all() and scale.min() > 0, "its scale is not a positive number")
    low = -(2 ** (width - 1)) + narrow if signed else 0
    high = 2 ** (width - signed) - 1 - (narrow and not signed)
    if rounding and node.is_constant(0):
        codes = rounding(np.clip(node.constant(0) / scale + zero_point, low, high))
        whole = (zero_point == np.rint(zero_point)).all()
        require(whole, "its zero point is no whole number")
        return _stored_codes(node, codes - zero_point, scale)
    require(rounding is np.rint, "only rounding to the nearest even code is supported here")
    require(width <= 16, f"it has {width:g} bits, and an activation may have 16 at most")
    single = len(np.unique(scale)) == len(np.unique(zero_point)) == 1
    require(single, "it has a scale for each channel, and an activation may have only one")
    step, zero = np.float32(scale.flat[0]), float(zero_point.flat[0])
    require(zero in range(int(low), int(high) + 1), f"its zero point of {zero:g} is not a code")
    dtype = np.dtype(f"{'int' if signed else 'uint'}{8 if width <= 8 else 16}")
    x, domain = node.input(0), CONTRIBUTED if width > 8 else None
    if (low, high) != (np.iinfo(dtype).min, np.iinfo(dtype).max):
        x = node.add("Clip", x, np.float32((low - zero) * step), np.float32((high - zero) * step))
    codes_name = node.add("QuantizeLinear", x, step, dtype.type(zero), domain=domain)
    node.add("DequantizeLinear", codes_name, step, dtype.type(zero), to_output=0, domain=domain)
    return None


def _bipolar(node: ForeignNode) -> None:
    require(node.is_constant(0), "an activation needs 2 bits or more")
    _stored_codes(node, np.where(node.constant(0) >= 0, 1, -1), node.constant(1))


def _real(node: ForeignNode, position: int, axis: int = 0) -> str:
    """An input of codes, which its scale and zero point follow."""
    names = (node.input(position + offset) for offset in range(3))
    return node.add("DequantizeLinear", *names, axis=axis)


def _result(node: ForeignNode, real: str, position: int) -> None:
    node.add("QuantizeLinear", real, node.input(position), node.input(position + 1), to_output=0)


def _bias(node: ForeignNode, position: int) -> list[str]:
    """It is in steps of the input's scale times the weights'."""
    if not node.input(position):
        return []
    steps = np.ravel(node.constant(1) * node.constant(4))
    return [node.add("DequantizeLinear", node.input(position), np.squeeze(steps), axis=-1)]


def _conv(node: ForeignNode) -> None:
    require(not node.attributes.pop("channels_last", 0), "channels_last is not supported")
    inputs = _real(node, 0), _real(node, 3), *_bias(node, 8)
    _result(node, node.add("Conv", *inputs, **node.attributes), 6)


def _gemm(node: ForeignNode) -> None:
    weights = _real(node, 3, axis=0 if node.attributes.get("transB") else 1)
    gain = node.attributes.get("alpha", 1.0)  # which is in the bias's steps too
    real = node.add("Gemm", _real(node, 0), weights, *_bias(node, 6), beta=gain, **node.attributes)
    if node.input(7):
        _result(node, real, 7)
    else:
        node.add("Identity", real, to_output=0)


def _concat(node: ForeignNode) -> None:
    parts = [_real(node, position) for position in range(2, len(node.proto.input), 3)]
    _result(node, node.add("Concat", *parts, **node.attributes), 0)


def _plain(node: ForeignNode, kind: str, operands: int) -> None:
    """An operator whose every operand, and then its result, has a scale and a zero point."""
    require(not node.attributes.pop("channels_last", 0), "channels_last is not supported")
    recent = node.attributes.pop("opset", 13) >= 13 or node.attributes.get("axis", -1) == -1
    require(recent, "before opset 13 only a softmax over the last axis is supported")
    inputs = [_real(node, 3 * number, axis=-1) for number in range(operands)]
    _result(node, node.add(kind, *inputs, **node.attributes), 3 * operands)


_OPERANDS = dict.fromkeys(("MatMul", "Add", "Mul"), 2) | dict.fromkeys(
    ("Sigmoid", "LeakyRelu", "Softmax", "AveragePool", "GlobalAveragePool"), 1
)
QLINEAR: dict[str, Replacement] = {
    "QLinearConv": _conv,
    "QGemm": _gemm,
    "QLinearConcat": _concat,
    **{f"QLinear{kind}": partial(_plain, kind=kind, operands=n) for kind, n in _OPERANDS.items()},
}
QONNX: dict[str, Replacement] = {"Quant": _quant, "IntQuant": _quant, "BipolarQuant": _bipolar}
