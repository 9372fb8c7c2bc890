"""Slices, joins, pads, resizes and transposes: codes pass through the multipliers unchanged."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from goldgate.engines.registers.array_isa import Opcode
from goldgate.golden.graph import Shape, Wide

from .geometry import LOW_BYTE
from .instructions import NO_LIMIT, Instruction
from .kernel import Kernel, Loop, loop_nests, nest_fields, nest_footprint
from .matrix.tiles import payload
from .views import CHANNELS, Box, StridedView, triple


class Run(NamedTuple):
    """Output positions in a progression, whose source positions are in one too."""

    first: int
    loop: Loop  # its steps are the source's and the output's
    offsets: Wide  # of the source of each lane, from that of the first


def _periodic_runs(indices: Wide) -> list[Run]:
    """A resize by p / q repeats after p outputs, and so has p runs."""
    total = len(indices)
    for period in range(1, total + 1):
        jumps = indices[period:] - indices[: total - period]
        if not len(jumps) or (jumps[0] >= 0 and (jumps == jumps[0]).all()):
            break
    steps = int(jumps[0]) if len(jumps) else 0, period
    one_lane = np.zeros(1, np.int64)
    return [
        Run(first, Loop(len(range(first, total, period)), steps), one_lane)
        for first in range(period)
    ]


@dataclass(eq=False, kw_only=True)
class MoveKernel(Kernel):
    """Along output axis a, position i of the region takes `indices[a][i]` of input axis `axes[a]`.

    Channels must step evenly. With no input it fills the region with `value`.
    """

    indices: Sequence[Wide]
    axes: Shape = (0, 1, 2)
    value: int = 0

    def _indices(self, box: Box, axis: int) -> Wide:
        first = box.start[axis] - self.region.start[axis]
        return self.indices[axis][first : first + box.size[axis]]

    def needs(self, box: Box) -> list[Box]:
        taken = [self._indices(box, self.axes.index(axis)) for axis in range(3)]
        needed = Box(triple(map(np.min, taken)), triple(np.ptp(indices) + 1 for indices in taken))
        return [needed] * len(self.inputs)

    def _lane_runs(self, indices: Wide, width: int) -> list[Run]:
        """As many channels in each vector as one read reaches."""
        step = int(indices[1] - indices[0]) if len(indices) > 1 else 0
        lanes = self.geometry.cols
        lanes = min(lanes, (self.geometry.rows // width - 1) // step + 1) if step else lanes
        vectors, rest = divmod(len(indices), lanes)
        runs = [
            Run(0, Loop(vectors, (lanes * step, lanes)), np.arange(lanes) * step),
            Run(vectors * lanes, Loop(int(rest > 0), (0, 0)), np.arange(rest) * step),
        ]
        return [run for run in runs if run.loop.count]

    def emit(
        self, box: Box, sources: Sequence[StridedView], target: StridedView
    ) -> Iterator[Instruction]:
        source = sources[0] if sources else StridedView(0, 0, 0, target.width)
        indices = [self._indices(box, axis) for axis in range(3)]
        strides = np.array([source.strides[axis] for axis in self.axes])
        by_lanes = self.axes[CHANNELS] == CHANNELS
        choices = [
            self._lane_runs(taken, source.width)
            if axis == CHANNELS and by_lanes
            else _periodic_runs(taken)
            for axis, taken in enumerate(indices)
        ]
        for runs in product(*choices):
            firsts = [run.first for run in runs]
            taken = [each[first] for each, first in zip(indices, firsts, strict=True)]
            starts = (
                source.origin + int(strides @ taken),
                target.at(triple(np.add(box.start, firsts))),
            )
            loops = [
                Loop(run.loop.count, (run.loop.steps[0] * int(stride), run.loop.steps[1] * step))
                for run, stride, step in zip(runs, strides, target.strides, strict=True)
            ]
            for nest in loop_nests(loops, starts, self.geometry.sum_depth // 2):
                yield from self._copy(*nest, runs[CHANNELS].offsets, source.width)

    def _copy(
        self, starts: list[int], outer: Loop, inner: Loop, offsets: Wide, width: int
    ) -> Iterator[Instruction]:
        geometry, lanes = self.geometry, np.arange(len(offsets))
        tile = np.zeros((1, geometry.rows // width, geometry.cols), geometry.dtype)
        tile[0, offsets, lanes] = 1
        read = nest_footprint(0, starts, outer, inner, (int(offsets[-1]) + 1) * width)
        written = nest_footprint(1, starts, outer, inner, len(lanes) * self.output.width)
        fields = {
            "opens": 1,
            "closes": 1,
            "results": outer.count * inner.count,
            "base": read.address,
            "row_limit": NO_LIMIT if self.inputs else 0,
            "column_limit": NO_LIMIT,
            "outer_last": outer.count - 1,
            "outer_step": outer.steps[0],
            "inner_last": inner.count - 1,
            "inner_step": inner.steps[0],
            "last_lanes": read.size[CHANNELS],
            "pad": self.value,
        }
        reads = [read] * len(self.inputs)
        form, weights = payload(tile, geometry)
        yield Instruction(Opcode.MATRIX, self.layer, fields | form, weights, reads)
        loops = nest_fields("output", written)
        loops |= {"wide_output": self.output.width == 2}
        finish = replace(self.finish, bias=LOW_BYTE * (width - 1))
        yield finish.vector(geometry, self.layer, lanes, loops, [written])
