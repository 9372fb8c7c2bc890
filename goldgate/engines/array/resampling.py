"""Bilinear resizing and adaptive pools: a window for each run of outputs with equal weights."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from goldgate.engines.registers.array_isa import Headroom, VectorKind
from goldgate.golden.fixed_point import reciprocal
from goldgate.golden.graph import Pair, Wide
from goldgate.golden.ops.resampling import LARGEST_WEIGHT, Taps
from goldgate.golden.windows import Window

from .instructions import Instruction
from .kernel import Kernel
from .vector.elementwise import Elementwise
from .views import CHANNELS, COLUMNS, ROWS, Box, StridedView
from .windows import Windowed


def _spaced(view: StridedView, corner: Pair, steps: Pair) -> StridedView:
    """Every steps-th row and column, from a corner."""
    return replace(
        view,
        origin=view.at((*corner, 0)),
        row_stride=view.row_stride * steps[ROWS],
        pixel_stride=view.pixel_stride * steps[COLUMNS],
    )


@dataclass(eq=False, kw_only=True)
class ResampleKernel(Kernel):
    """`taps` are the rows' and the columns'. Each run's rescale divides by its weights' sum."""

    taps: tuple[Taps, Taps]

    def needs(self, box: Box) -> list[Box]:
        for axis, taps in enumerate(self.taps):
            starts = taps.starts[box.span(axis).start : box.span(axis).stop]
            box = box.along(axis, int(starts.min()), int(np.ptp(starts)) + taps.weights.shape[1])
        return [box]

    def emit(
        self, box: Box, sources: Sequence[StridedView], target: StridedView
    ) -> Iterator[Instruction]:
        runs = [taps.runs(box.span(axis)) for axis, taps in enumerate(self.taps)]
        for rows, columns in product(*runs):
            top, tall = self._used(ROWS, rows.outputs.start)
            left, wide = self._used(COLUMNS, columns.outputs.start)
            weights, steps = np.outer(tall, wide), (rows.step, columns.step)
            part = box.along(ROWS, 0, len(rows.outputs)).along(COLUMNS, 0, len(columns.outputs))
            spacing = [run.outputs.step if run.outputs[1:] else 1 for run in (rows, columns)]
            corner = rows.outputs.start, columns.outputs.start
            placed = _spaced(target, corner, (spacing[ROWS], spacing[COLUMNS]))
            if weights.max() > LARGEST_WEIGHT:
                corners = (top, left), (top + len(tall) - 1, left + len(wide) - 1)
                operands = [_spaced(sources[0], each, steps) for each in corners]
                yield from self._blend(weights).emit(part, operands, placed)
            else:
                source = _spaced(sources[0], (top, left), (1, 1))
                yield from self._window(weights, steps).emit(part, [source], placed)

    def _used(self, axis: int, output: int) -> tuple[int, Wide]:
        """An output's first input and its weights, without zeros at either end."""
        taps = self.taps[axis]
        used = np.flatnonzero(taps.weights[output])
        weights = taps.weights[output, used[0] : used[-1] + 1].astype(np.int64)
        return int(taps.starts[output] + used[0]), weights

    def _part(self, kernel_type: type[Kernel], total: int, **fields: Any) -> Kernel:
        own = {name: getattr(self, name) for name in Kernel.__dataclass_fields__}
        own["finish"] = replace(self.finish, rescale=reciprocal(total))
        return kernel_type(**own | fields)

    def _window(self, weights: Wide, steps: Pair) -> Kernel:
        channels = self.output.shape[CHANNELS]
        each = np.broadcast_to(weights.astype(np.int8)[..., None], (channels, *weights.shape, 1))
        window = Window((len(weights), weights.shape[1]), steps)
        return self._part(
            Windowed, weights.sum(), window=window, weights=each, groups=channels, pad=0
        )

    def _blend(self, weights: Wide) -> Kernel:
        """Two weights that are too fine for the grid become the multipliers of an add."""
        fields = {"kind": int(VectorKind.ADD), "headroom": int(Headroom.BITS_8)}
        for name, weight in zip(("left", "right"), weights.ravel().tolist(), strict=True):
            fields |= {f"{name}_multiplier": weight, f"{name}_shift": 8}
        return self._part(Elementwise, weights.sum(), inputs=self.inputs * 2, fields=fields)
