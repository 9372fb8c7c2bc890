"""How each operator's integer constants follow from the scales of its tensors.

For int8 these are TFLite Micro's formulas: float32 scales, combined in float64.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from goldgate.golden.fixed_point import Rescale, double_rescale, quantize, single_rescale
from goldgate.golden.graph import INT8, Format, Integers, Pair, Shape, Tensor
from goldgate.golden.ops.convolution import Conv
from goldgate.golden.ops.elementwise import Add, Multiply
from goldgate.golden.ops.pooling import Mean
from goldgate.golden.ops.softmax import LOG_SCALE, WIDE_LOG_STEP
from goldgate.golden.windows import Window

from ..float_graph import UNLIMITED, Limits


def clamp(format: Format, output: Tensor, limits: Limits = UNLIMITED) -> Pair:
    """The codes of a fused ReLU, ReLU6 or clip."""
    low, high = quantize(limits, output.scale, output.zero_point, format).tolist()
    return low, high


def _rescale(format: Format, ratio: float) -> Rescale:
    return double_rescale(ratio) if format.fraction_bits is None else single_rescale(ratio)


def tensor_for_range(format: Format, name: str, shape: Shape, low: float, high: float) -> Tensor:
    """A tensor whose codes cover `low` to `high` and hold zero exactly."""
    if format.fraction_bits is not None:
        return Tensor(name, shape, 2.0**-format.fraction_bits, format=format)
    low, high = min(low, 0.0), max(high, 0.0)
    if high - low < 1e-20:
        low, high = -1e-6, 1e-6  # a tensor that is always zero must not coarsen its neighbours
    if format != INT8:
        return Tensor(
            name, shape, float(np.float32(max(-low, high) / format.highest)), format=format
        )
    scale = float(np.float32((high - low) / 255))
    return Tensor(name, shape, scale, round(-128 - low / scale))


def softmax_output(
    format: Format, name: str, shape: Shape, *, log: bool, step: float = 0.0
) -> Tensor:
    """`step` is the scale of the scores, which a log-softmax keeps if they spread far."""
    if format == INT8 and log:
        fixed, zero_point = LOG_SCALE
        return Tensor(name, shape, step if step > WIDE_LOG_STEP else fixed, zero_point)
    if format == INT8:
        return Tensor(name, shape, 1 / 256, -128)
    return tensor_for_range(format, name, shape, 0, 64 if log else 1)


def conv(
    source: Tensor,
    output: Tensor,
    *,
    name: str,
    window: Window,
    weights: Integers,
    weight_scales: ArrayLike,
    bias: Integers,
    limits: Limits = UNLIMITED,
) -> Conv:
    scales = np.broadcast_to(np.asarray(weight_scales, np.float64), len(weights))
    ratios = source.scale * scales / output.scale
    return Conv(
        name=name,
        inputs=(source,),
        output=output,
        window=window,
        groups=source.shape[2] // weights.shape[3],
        weights=weights,
        bias=bias,
        rescale=(double_rescale if source.format == INT8 else single_rescale)(ratios),
        clamp=clamp(output.format, output, limits),
        weight_scales=tuple(scales.tolist()),
    )


def mean(source: Tensor, output: Tensor, *, name: str, limits: Limits = UNLIMITED) -> Mean:
    count = source.size // output.size
    if source.format.fraction_bits is None:
        whole = double_rescale(source.scale / output.scale)
        shift = min(count.bit_length() - 1, 32, 31 + int(whole.shift[0]))
        rescale = Rescale((whole.multiplier << shift) // count, whole.shift - shift)
    else:
        rescale = single_rescale(1 / count)
    return Mean(
        name=name,
        inputs=(source,),
        output=output,
        rescale=rescale,
        clamp=clamp(output.format, output, limits),
    )


def add(
    left: Tensor,
    right: Tensor,
    output: Tensor,
    *,
    name: str,
    subtract: bool = False,
    limits: Limits = UNLIMITED,
) -> Add:
    format = left.format
    if format.fraction_bits is None:
        left_shift, common = (20 if format == INT8 else 15), 2 * max(left.scale, right.scale)
    else:
        left_shift, common = 0, output.scale
    return Add(
        name=name,
        inputs=(left, right),
        output=output,
        subtract=subtract,
        left_shift=left_shift,
        input_rescales=(
            _rescale(format, left.scale / common),
            _rescale(format, right.scale / common),
        ),
        rescale=_rescale(format, common / (2**left_shift * output.scale)),
        clamp=clamp(output.format, output, limits),
    )


def multiply(
    left: Tensor,
    right: Tensor,
    output: Tensor,
    *,
    name: str,
    limits: Limits = UNLIMITED,
) -> Multiply:
    return Multiply(
        name=name,
        inputs=(left, right),
        output=output,
        rescale=_rescale(left.format, left.scale * right.scale / output.scale),
        clamp=clamp(output.format, output, limits),
    )
