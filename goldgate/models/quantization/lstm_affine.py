"""Real weights and biases as an `Affine`: 16-bit weights with a shift for each row."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from goldgate.errors import UnsupportedError
from goldgate.golden import activation
from goldgate.golden.graph import INT16, Tensor
from goldgate.golden.ops import recurrent
from goldgate.golden.ops.recurrent import Affine

from ..float_graph import Reals

GATE_SCALE = 2.0**-activation.INPUT_FRACTION_BITS
UNIT_SCALE = 2.0**-activation.OUTPUT_FRACTION_BITS


def widest_input(weights: Reals, scale: float) -> float:
    """The largest power of two that a 16-bit input may span, for `quantize_affine` to take it."""
    widest = INT16.highest**2 * scale / 2**recurrent.GUARD_BITS / float(np.abs(weights).max())
    return float(2 ** np.floor(np.log2(widest)))


def quantize_affine(
    name: str, weights: Reals, bias: Reals, sources: Sequence[tuple[Tensor, int]], scale: float
) -> Affine:
    """`weights @ x + bias` at `scale`, where `x` joins so many features of each source."""
    widths = [width for _, width in sources]
    scales = np.repeat([tensor.scale for tensor, _ in sources], widths)
    zero_points = np.repeat([float(tensor.zero_point) for tensor, _ in sources], widths)
    gain = 2**recurrent.GUARD_BITS / scale
    exact = weights.astype(np.float64) * scales * gain
    with np.errstate(divide="ignore"):
        room = np.floor(np.log2(INT16.highest / np.abs(exact).max(axis=1)))
    shift = np.minimum(room, recurrent.LARGEST_SHIFT)
    codes = np.rint(exact * 2.0 ** shift[:, None])
    offset = np.rint(bias.astype(np.float64) * gain - codes @ zero_points / 2.0**shift)
    if shift.min() < 0 or np.abs(offset).max() >= 2 ** (recurrent.BIAS_BITS - 1):
        reason = (
            f"{name}: weights up to {np.abs(weights).max():.3g} and biases up to "
            f"{np.abs(bias).max():.3g} are too large for its inputs' range; "
            "train it on inputs scaled to about -1..1"
        )
        raise UnsupportedError([reason])
    return Affine(codes.astype(np.int16), shift.astype(np.int64), offset.astype(np.int64))
