"""Convolutions, fully connected layers and pools: a window of weights over the input."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from goldgate.engines.registers.array_isa import MATRIX, Opcode
from goldgate.golden.graph import Integers, Pair, Shape, Wide
from goldgate.golden.windows import Window

from . import tiles
from .instructions import Instruction
from .kernel import Kernel, nest_fields
from .plans import StripPlan, channelwise_plans, dense_plans
from .tiles import Passes
from .views import CHANNELS, COLUMNS, ROWS, Box, Footprint, StridedView, triple

LONGEST_KERNEL = MATRIX.fields["kernel_row_last"].highest + 1


def sub_window(window: Window, axis: int, first: int, taps: int) -> Window:
    """Only these of the kernel's rows or columns."""
    top, bottom, left, right = window.padding
    skipped = first * window.dilation[axis]
    if axis == ROWS:
        return replace(
            window, kernel=(taps, window.kernel[1]), padding=(top - skipped, bottom, left, right)
        )
    return replace(
        window, kernel=(window.kernel[0], taps), padding=(top, bottom, left - skipped, right)
    )


@dataclass(eq=False, kw_only=True)
class Windowed(Kernel):
    """`weights` are as in the golden `Conv`; a pool's are all one. Taps outside read `pad`.

    Only the top and left padding of the window count, and they may be negative.
    """

    window: Window
    weights: Integers
    groups: int
    pad: int
    maximum: bool = False
    first_channel: int = 0  # of the input
    opens: bool = True
    last: bool = True

    @property
    def weight_count(self) -> int:
        return 0 if self._uniform else int(self.weights.size)

    @property
    def closes(self) -> bool:
        return self.last

    @property
    def fits_loops(self) -> bool:
        return max(self.window.kernel) <= LONGEST_KERNEL

    @property
    def _channelwise(self) -> bool:
        return (
            self.groups == len(self.weights)
            and self.weights.shape[3] == 1
            and (self.groups > 1 or self._uniform)
        )

    @cached_property
    def _uniform(self) -> bool:
        return self.weights.shape[3] == 1 and bool((self.weights == self.weights[:, :1, :1]).all())

    def _corner(self, axis: int, output: int) -> int:
        """Where the window of this output row or column starts in the input."""
        return output * self.window.stride[axis] - self.window.padding[2 * axis]

    def _depth_range(self, channels: Sequence[int] | Wide) -> range:
        """The input channels of the groups that these output channels belong to."""
        per_group, depth = len(self.weights) // self.groups, self.weights.shape[3]
        first, last = int(min(channels)) // per_group, int(max(channels)) // per_group
        return range(self.first_channel + first * depth, self.first_channel + (last + 1) * depth)

    def needs(self, box: Box) -> list[Box]:
        ends = [(box.span(axis)[0], box.span(axis)[-1]) for axis in range(3)]
        depth = self._depth_range(ends[CHANNELS])
        needed = Box((0, 0, depth.start), (0, 0, len(depth)))
        for axis in (ROWS, COLUMNS):
            start = max(self._corner(axis, ends[axis][0]), 0)
            stop = self._corner(axis, ends[axis][1]) + self.window.span[axis]
            needed = needed.along(
                axis, start, max(min(stop, self.inputs[0].shape[axis]) - start, 0)
            )
        return [needed]

    def halves(self) -> list[Kernel]:
        splittable = [axis for axis in range(3) if self.weights.shape[1 + axis] > 1]
        if not splittable or (splittable[0] == CHANNELS and self.groups > 1):
            return []
        axis = splittable[0]
        cut = self.weights.shape[1 + axis] // 2
        if axis == CHANNELS and cut > self.geometry.rows:
            cut -= cut % self.geometry.rows
        first, second = (
            replace(self, weights=part) for part in np.split(self.weights, [cut], 1 + axis)
        )
        first.last = second.opens = False
        if axis == CHANNELS:
            second.first_channel += cut
        else:
            first.window = sub_window(self.window, axis, 0, cut)
            second.window = sub_window(self.window, axis, cut, self.window.kernel[axis] - cut)
        return [first, second]

    def _plans(
        self, size: Shape, box: Box, source: StridedView, target: StridedView
    ) -> Iterator[StripPlan]:
        channels, geometry = size[CHANNELS], self.geometry
        if not (self.opens and self.closes):
            return iter([StripPlan(channels, 1, one_tile=self._uniform, shared=True)])
        packed_output = target.pixel_stride == channels
        if self._channelwise:
            return channelwise_plans(
                size,
                self.window,
                geometry,
                uniform=self._uniform,
                can_slide=not self.maximum,
                can_pack=packed_output and source.pixel_stride == channels,
            )
        depth = len(self._depth_range(box.span(CHANNELS)[: geometry.cols]))
        can_fold = depth == source.pixel_stride == self.needs(box)[0].size[CHANNELS]
        return dense_plans(size, self.window, depth, geometry, can_fold, packed_output)

    def emit(
        self, box: Box, sources: Sequence[StridedView], target: StridedView
    ) -> Iterator[Instruction]:
        source, (height, width, channels) = sources[0], box.size
        plans = list(self._plans(box.size, box, source, target))
        alone = [plan for plan in plans if plan.pack == 1]

        def cost(plan: StripPlan, columns: int = width) -> float:
            rest = columns % plan.pack
            packed = plan.cost((height, columns - rest, channels), self.window, self.geometry)
            return packed + (min(cost(each, rest) for each in alone) if rest else 0)

        plan = min(plans, key=cost)
        packs, rest = divmod(width, plan.pack)
        pixels, offsets = np.divmod(np.arange(plan.pack * channels), channels)
        lanes = [slice(first, first + plan.width) for first in range(0, len(pixels), plan.width)]
        lane_channels = [box.start[CHANNELS] + offsets[strip] for strip in lanes]
        strips = [
            self._passes(plan, box, pixels[strip], each)
            for strip, each in zip(lanes, lane_channels, strict=True)
        ]
        rows, columns = plan.chunk((height, packs), self.geometry)
        packed = box.along(COLUMNS, box.start[COLUMNS], width - rest)
        for chunk in packed.pieces((rows, columns * plan.pack, channels)):
            for strip, each, passes in zip(lanes, lane_channels, strips, strict=True):
                yield from self._strip(chunk, plan, strip.start, each, passes, source, target)
        if rest:
            remainder = box.along(COLUMNS, box.span(COLUMNS)[-rest], rest)
            yield from self.emit(remainder, sources, target)

    def _passes(self, plan: StripPlan, box: Box, pixels: Wide, channels: Wide) -> Passes:
        window, geometry = self.window, self.geometry
        if self._channelwise:
            arrange = tiles.sliding_passes if plan.taps else tiles.diagonal_passes
            passes = arrange(self.weights[channels, :, :, 0], plan, window, geometry)
            return replace(passes, first_pixel=int(pixels[0]), first_channel=int(channels[0]))
        weights = self.weights[channels]
        # A folded run takes every channel, whichever groups this strip has.
        depth = self._depth_range(box.span(CHANNELS) if plan.folded else channels)
        if len(depth) > weights.shape[3]:
            grouped, weights = weights, np.zeros((*weights.shape[:3], len(depth)), weights.dtype)
            for lane, channel in enumerate(channels):
                own = self._depth_range([channel])
                weights[lane, :, :, own.start - depth.start : own.stop - depth.start] = grouped[
                    lane
                ]
        passes = tiles.dense_passes(weights, pixels, plan, window, geometry)
        return replace(passes, first_channel=depth.start)

    def _strip(
        self,
        chunk: Box,
        plan: StripPlan,
        first_lane: int,
        channels: Wide,
        passes: Passes,
        source: StridedView,
        target: StridedView,
    ) -> Iterator[Instruction]:
        """The instructions for one strip of one chunk."""
        whole = chunk.size[ROWS], chunk.size[COLUMNS] // plan.pack
        counts = plan.lane_counts(whole, self.window, self.geometry)
        second_lane = whole[ROWS] - counts[ROWS], whole[COLUMNS] - counts[COLUMNS]
        own = chunk
        if plan.pack == 1 and not plan.folded:
            own = chunk.along(CHANNELS, int(channels[0]), len(channels))
        (needed,) = self.needs(own)
        fields = self._loops(own, needed, plan, passes, source, counts, second_lane)
        reads = [source.footprint(needed)] if needed.elements else []

        # The most negative weight does not fit a shared DSP: its last -1 gets passes of its own.
        lowest = np.iinfo(passes.tiles.dtype).min
        rounds = [passes.tiles]
        if passes.tiles.min() == lowest:
            excess = -(passes.tiles == lowest).astype(passes.tiles.dtype)
            rounds = [passes.tiles - excess, excess]
        for index, weights in enumerate(rounds):
            ends = {
                "opens": self.opens and index == 0,
                "closes": self.closes and index == len(rounds) - 1,
            }
            yield Instruction(
                Opcode.MATRIX, self.layer, fields | ends, passes.payload(weights), reads
            )

        if self.closes:
            axes = 1 - plan.inner_axis, plan.inner_axis
            steps = target.row_stride, target.pixel_stride * plan.pack
            address = target.at(chunk.start) + first_lane
            walked, written = (
                Footprint(
                    address,
                    triple((*(size[axis] for axis in axes), len(channels))),
                    triple((*(steps[axis] * (whole[axis] > 1) for axis in axes), 1)),
                )
                for size in (counts, whole)
            )
            loops = nest_fields("output", walked)
            loops |= {"twin": any(second_lane), "output_twin": int(np.dot(second_lane, steps))}
            yield self.finish.vector(self.geometry, self.layer, channels, loops, [written])

    def _loops(
        self,
        box: Box,
        needed: Box,
        plan: StripPlan,
        passes: Passes,
        source: StridedView,
        counts: Pair,
        second_lane: Pair,
    ) -> dict[str, int]:
        """A matrix instruction's fields. Its image is `needed`, so it reads nothing else."""
        stride, units = self.window.stride, source.strides
        inner, outer = plan.inner_axis, 1 - plan.inner_axis
        starts = [
            (self._corner(axis, box.start[axis]) - needed.start[axis]) * units[axis]
            for axis in (ROWS, COLUMNS)
        ]
        starts[COLUMNS] += passes.first_pixel * stride[COLUMNS] * units[COLUMNS]
        starts[COLUMNS] += passes.first_channel - needed.start[CHANNELS]
        steps = stride[ROWS] * units[ROWS], stride[COLUMNS] * units[COLUMNS] * plan.pack
        inner_steps = plan.inner_steps(counts[inner], self.window)
        segments = 1 if plan.taps else -(-passes.run // self.geometry.rows)
        fields = {
            "maximum": self.maximum,
            "one_tile": len(passes.tiles) == 1,
            "inner_is_row": inner == ROWS,
            "results": counts[ROWS] * counts[COLUMNS],
            "base": source.at(needed.start) if needed.elements else 0,
            "row_limit": needed.size[ROWS] * units[ROWS],
            "column_limit": needed.size[COLUMNS] * units[COLUMNS],
            "inner_start": starts[inner],
            "inner_last": inner_steps - 1,
            "inner_step": (units[inner] if plan.taps else steps[inner]) * (inner_steps > 1),
            "outer_start": starts[outer],
            "outer_last": counts[outer] - 1,
            "outer_step": steps[outer] * (counts[outer] > 1),
            "segment_last": segments - 1,
            "last_lanes": passes.run - (segments - 1) * self.geometry.rows,
            "pad": self.pad,
            "twin_row": second_lane[ROWS] * steps[ROWS],
            "twin_column": second_lane[COLUMNS] * steps[COLUMNS],
        }
        for axis, name in enumerate(("kernel_row", "kernel_column")):
            fields[f"{name}_last"] = passes.counts[axis] - 1
            fields[f"{name}_step"] = passes.steps[axis] * units[axis] * (passes.counts[axis] > 1)
        if plan.taps:
            lead = tiles.lead(plan)
            fields |= {
                "sliding": 1,
                "lead": lead,
                "gap": stride[inner] - 1,
                "tail": plan.taps - 1 - lead,
            }
        return fields
