"""What each tensor of the float graph holds on the calibration samples, and a range for it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from goldgate.errors import InputError
from goldgate.golden.ops.gather import Gather

from ..float_graph import Constant, Reals
from ..onnx.float_runner import FloatRunner
from ..source_model import Samples, Source

Range = tuple[float, float]

_BINS = 2048
_SHARES = np.linspace(0.2, 1, 41)  # of each end of a range, tried by the search
_LEVELS = 255
_HUGE = 1e30


@dataclass
class Statistics:
    low: float = 0.0  # of all channels, and zero
    high: float = 0.0
    channel_low: Reals = field(default_factory=lambda: np.full(1, np.inf))
    channel_high: Reals = field(default_factory=lambda: np.full(1, -np.inf))
    counts: Reals = field(default_factory=lambda: np.zeros(_BINS))  # of the non-zero values

    def observe(self, name: str, values: Reals) -> None:
        """Widen the ranges to hold a batch of the tensor `name`."""
        lows, highs = (end(values, axis=(0, 1, 2)).astype(float) for end in (np.min, np.max))
        low, high = float(lows.min()), float(highs.max())
        if not -_HUGE < low <= high < _HUGE:
            raise InputError(
                f"{name} is NaN or huge in the float model on the calibration samples; "
                "check that they are scaled as the training data was"
            )
        self.channel_low = np.minimum(self.channel_low, lows)
        self.channel_high = np.maximum(self.channel_high, highs)
        self.low, self.high = min(self.low, low), max(self.high, high)

    @property
    def centres(self) -> Reals:
        return self.low + (np.arange(_BINS) + 0.5) * ((self.high - self.low) / _BINS)


def extents(source: Source, samples: Samples) -> dict[str, Statistics]:
    """Each tensor's lowest and highest value, for each channel and for all.

    The samples need not reach every row of an embedding, or both values of a mask.
    """
    found: dict[str, Statistics] = {}
    for part in source.every_tensor.parts(source.reals(samples)):
        for name, values in part.items():
            found.setdefault(name, Statistics()).observe(name, values)
    for port in source.inputs:
        if port.kind == "integers":
            found[port.tensor.name].observe(port.name, np.arange(2.0).reshape(2, 1, 1, 1))
    for layer in source.float_graph.layers:
        if isinstance(layer, Gather) and isinstance(layer.table, Constant):
            found[layer.output.name].observe(layer.name, layer.table.values[None])
    return found


def count_values(graph: FloatRunner, inputs: Sequence[Reals], found: dict[str, Statistics]) -> None:
    """Fills the histograms. Zero always has a code, so zeros are left out."""
    for part in graph.parts(inputs):
        for name, values in part.items():
            known = found[name]
            if known.high - known.low > 1e-20:
                flat = values.ravel("K")
                per_value = np.float32((_BINS - 0.01) / (known.high - known.low))
                bins = ((flat - np.float32(known.low)) * per_value).astype(np.intp)
                known.counts += np.bincount(bins, minlength=_BINS)[:_BINS]
                zero = int(np.float32(-known.low) * per_value)
                known.counts[zero] -= flat.size - np.count_nonzero(flat)


def least_error_range(tensors: Sequence[Statistics], whole: Range) -> Range:
    """The part of `whole` in which 8-bit rounding and clipping cost the least squared error."""
    lows, highs = whole[0] * _SHARES, whole[1] * _SHARES
    centres = np.concatenate([tensor.centres for tensor in tensors])
    counts = np.concatenate([tensor.counts for tensor in tensors])
    # Values outside `whole` are clipped at no cost: nothing that reads them can tell.
    centres = centres.clip(*whole)
    below = np.maximum(lows[:, None] - centres, 0) ** 2 @ counts
    above = np.maximum(centres - highs[:, None], 0) ** 2 @ counts
    rounding = ((highs - lows[:, None]) / _LEVELS) ** 2 / 12 * counts.sum()
    low, high = divmod(int((below[:, None] + above + rounding).argmin()), len(_SHARES))
    return (float(lows[low]), float(highs[high])) if counts.sum() else whole
