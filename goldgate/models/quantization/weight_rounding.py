"""Rounds weights so that their errors cancel on inputs like the calibration samples.

Neighbouring pixels and channels move together, so one weight's rounding error can be made up for
by those not yet rounded, as in GPTQ (Frantar and others, 2022). A filter's weights are taken in
blocks that know nothing of each other, which keeps the work in proportion to the layer's size.
"""

from __future__ import annotations

from math import prod

import numpy as np

from goldgate.golden.graph import INT8
from goldgate.golden.windows import taps

from ..float_graph import Reals
from ..ops.conv import FloatConv

_LARGEST_BLOCK = 256
_MOST_MOMENTS = 1 << 23
_PATCHES = 4096  # over all samples
_DAMPING = 0.01  # of the mean power; it bounds the error on inputs unlike the samples


class WeightRounding:
    """Shown a layer's inputs by `observe`, `samples` of them in all."""

    def __init__(self, layer: FloatConv, samples: int) -> None:
        self._layer, self._depth = layer, layer.weights[0].size
        largest = int(np.clip(_MOST_MOMENTS // (layer.groups * self._depth), 1, _LARGEST_BLOCK))
        blocks = -(-self._depth // largest)
        self._size = -(-self._depth // blocks)
        self._moments = np.zeros((layer.groups * blocks, self._size, self._size), np.float32)
        self._patches: list[Reals] = []
        self._seen, self._each = 0, -(-_PATCHES // samples)
        self._rng = np.random.default_rng(0)

    def _in_blocks(self, values: Reals) -> Reals:
        """From groups x channels x kernel rows x columns x any, to blocks x size x any."""
        flat = values.reshape(self._layer.groups, self._depth, -1)
        padded = np.pad(flat, [(0, 0), (0, -self._depth % self._size), (0, 0)])
        return padded.reshape(len(self._moments), self._size, -1)

    def observe(self, inputs: Reals) -> None:
        """Take a random share of the layer's input patches from a batch of calibration samples."""
        view = taps(inputs, self._layer.window, 0, np.float32)
        places = view.shape[:3]
        count = min(len(inputs) * self._each, prod(places))
        picks = np.unravel_index(self._rng.choice(prod(places), count, replace=False), places)
        self._patches.append(view[picks])
        if sum(map(len, self._patches)) >= self._size:
            self._absorb()

    def _absorb(self) -> None:
        if self._patches:
            blocks = self._in_blocks(np.concatenate(self._patches).transpose(3, 1, 2, 0))
            with np.errstate(over="ignore", invalid="ignore"):
                self._moments += blocks @ blocks.mT
            self._seen += blocks.shape[2]
            self._patches = []

    def _feedback(self) -> Reals:
        """Row i says how much of each earlier weight's error weight i takes on."""
        self._absorb()
        moments = np.where(np.isfinite(self._moments).all(), self._moments, 0).astype(np.float64)
        power = np.trace(moments, axis1=1, axis2=2)[:, None, None] / self._size
        damping = _DAMPING + self._size / self._seen / 4
        damped = moments / (power + 1e-300) + damping * np.eye(self._size)
        factor = np.linalg.cholesky(damped[:, ::-1, ::-1])[:, ::-1, ::-1].mT
        shares: Reals = factor / np.diagonal(factor, axis1=1, axis2=2)[..., None]
        return shares.astype(np.float32)

    def weights(self) -> Reals:
        """Real values on each filter's int8 grid. A weight of zero stays zero."""
        layer, feedback = self._layer, self._feedback()
        steps = np.abs(layer.weights).max(axis=(1, 2, 3), keepdims=True) / INT8.highest
        exact = (layer.weights / np.where(steps, steps, 1)).astype(np.float32)
        grouped = exact.reshape(layer.groups, -1, *exact.shape[1:]).transpose(0, 4, 2, 3, 1)
        wanted = self._in_blocks(grouped)
        errors = np.zeros_like(wanted)
        for place in range(self._size):
            own = wanted[:, place]
            owed = (feedback[:, place, None, :place] @ errors[:, :place])[:, 0]
            codes = np.rint(own + owed).clip(-INT8.highest, INT8.highest) * (own != 0)
            errors[:, place] = own - codes
        flat = np.rint(wanted - errors).reshape(layer.groups, -1, wanted.shape[2])[:, : self._depth]
        ungrouped = flat.reshape(grouped.shape).transpose(0, 4, 2, 3, 1).reshape(exact.shape)
        rounded: Reals = ungrouped * steps
        return rounded
