"""Layer, RMS, L2, group and instance normalization. Each works on rows, which are the channels."""

from __future__ import annotations

from math import frexp

import numpy as np

from goldgate.golden.fixed_point import Rescale, double_rescale
from goldgate.golden.graph import Tensor
from goldgate.golden.ops import normalization
from goldgate.golden.ops.normalization import TOTAL_BITS, UNIT_GAIN, Normalize

from ..float_graph import UNLIMITED, Limits, Reals
from ..quantization.integer_constants import as_int64, clamp

_FINEST_RATIO, _COARSEST_RATIO = 2.0**-32, 2.0**29  # that a rescale holds


def integer_normalize(
    source: Tensor,
    output: Tensor,
    *,
    name: str,
    function: str,
    centred: bool,
    epsilon: float,
    gains: Reals,
    offsets: Reals,
    limits: Limits = UNLIMITED,
) -> Normalize:
    """The golden layer for `gains * x / sqrt(mean(x**2) + epsilon) + offsets`."""
    count, headroom = source.shape[2], normalization.headroom(source.format)
    exact_epsilon = epsilon * count * (2**headroom / source.scale) ** 2
    square_bits = min(31, TOTAL_BITS - (count - 1).bit_length())
    square_shift = max(
        2 * (source.format.bits + headroom) - square_bits, frexp(exact_epsilon)[1] - TOTAL_BITS, 1
    )
    square_shift = min(square_shift, 62)
    # The real value of one step of a normalized value, in steps of the output.
    step = count**0.5 * 2.0 ** (normalization.gain_shift(square_shift) - square_shift / 2)
    ratios, steps = np.broadcast_arrays(gains * step / UNIT_GAIN, offsets)
    ratios, steps = ratios.ravel() / output.scale, steps.ravel() / output.scale
    # An offset is added before the gain, which therefore must not be quite zero.
    sizes = np.maximum(np.abs(ratios), np.abs(steps) * 2.0 ** (1 - TOTAL_BITS))
    rescale = double_rescale(sizes := sizes.clip(_FINEST_RATIO, _COARSEST_RATIO))
    signs = np.where(ratios < 0, -1, 1)
    return Normalize(
        name=name,
        inputs=(source,),
        output=output,
        function=function,
        centred=centred,
        square_shift=square_shift,
        epsilon=min(max(round(exact_epsilon / 2**square_shift), 1), 1 << TOTAL_BITS),
        signs=signs.astype(np.int8),
        bias=as_int64(signs * steps / sizes).clip(-1 << TOTAL_BITS, 1 << TOTAL_BITS),
        rescale=Rescale(rescale.multiplier, rescale.shift, "single"),
        clamp=clamp(output, limits),
    )
