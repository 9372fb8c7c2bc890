"""Encodings for 16-bit tensors that may have a zero point, far outside their codes if need be."""

from __future__ import annotations

import numpy as np

from ..ops.conv import FloatConv
from .calibration import Statistics
from .encoding import Encoding, Scheme

_TIGHTEST = 8  # a layer's range is at least this fraction of the one that it can never leave
_LOOSEST = 16  # but that widens the calibrated range by no more than this


def _encoding(centre: float, reach: float, scheme: Scheme) -> Encoding:
    scale = reach / scheme.format.highest
    return Encoding(scale, -round(centre / scale), scheme.format)


def centred_input(seen: Statistics, scheme: Scheme) -> Encoding:
    """The codes are centred on an input's values, which need not be around zero."""
    low, high = float(seen.channel_low.min()), float(seen.channel_high.max())
    reach = (high - low) / 2 or abs(high) or 1.0
    return _encoding((low + high) / 2, scheme.headroom * reach, scheme)


def bounded_output(
    layer: FloatConv, source: Encoding, wanted: float, scheme: Scheme, *, may_centre: bool
) -> Encoding:
    """The range `wanted` by calibration, adjusted to what the weights can make of any input."""
    rows = layer.weights.reshape(len(layer.weights), -1).astype(np.float64)
    middles = layer.bias - rows.sum(axis=1) * source.scale * source.zero_point
    reaches = np.abs(rows).sum(axis=1) * source.reach
    far = abs(middles.mean()) > 2 * (np.ptp(middles) + reaches.max())  # as for volts near 600
    centre = float(middles.mean()) if far and may_centre and reaches.any() else 0.0
    bound = float((np.abs(middles - centre) + reaches).max()) or 1.0
    least = min(bound / _TIGHTEST, _LOOSEST * wanted or bound)
    return _encoding(centre, min(max(wanted, least), bound), scheme)
