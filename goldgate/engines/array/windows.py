"""Convolutions, fully connected layers and pools: a window of weights over the input."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from goldgate.engines.registers.array_isa import MATRIX, VECTOR, Opcode
from goldgate.golden.fixed_point import Rescale
from goldgate.golden.graph import Integers, Shape, Wide
from goldgate.golden.windows import Window

from .geometry import LOW_BYTE
from .instructions import Instruction
from .kernel import Finish, Kernel, nest_fields
from .matrix import tiles
from .matrix.plans import StripPlan, WindowShape, fastest_plan, least_cost, plain_plan, tail_columns
from .matrix.strips import Reach, Strip
from .vector.elementwise import EXACT_ADD, on_views
from .views import CHANNELS, COLUMNS, ROWS, Box, Footprint, QuadView, StridedView, triple, with_axis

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


def _staggered(target: QuadView, first: Shape, inner_axis: int) -> dict[str, int]:
    """The fields that make a vector instruction write every other row to its place in the quads."""
    is_bottom = target.is_bottom(first[ROWS])
    distance = -target.stagger if is_bottom else target.stagger
    return {
        "output_start": target.at(first) + is_bottom * target.stagger,
        "output_twin": distance & VECTOR.fields["output_twin"].highest,
        "staggers_inner" if inner_axis == ROWS else "staggers_outer": 1,
    }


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
    whole_weights: Integers | None = None  # if these are only one of the `halves`
    follows: bool = False  # the kernel before it writes its input, and the last channels last

    @property
    def weight_count(self) -> int:
        return 0 if self.is_uniform else int(self.weights.size)

    @property
    def closes(self) -> bool:
        return self.last

    @property
    def fits_loops(self) -> bool:
        return max(self.window.kernel) <= LONGEST_KERNEL

    @property
    def is_channelwise(self) -> bool:
        """Each output channel reads one input channel, as in a depthwise layer or a pool."""
        return (
            self.groups == len(self.weights)
            and self.weights.shape[3] == 1
            and (self.groups > 1 or self.is_uniform)
        )

    @cached_property
    def is_uniform(self) -> bool:
        """All of a channel's taps have the same weight, as in a pool."""
        return self.weights.shape[3] == 1 and bool((self.weights == self.weights[:, :1, :1]).all())

    @cached_property
    def _as_row(self) -> Windowed | None:
        """A layer over one column as the same over one row, whose taps can make one run."""
        window, (source,) = self.window, self.inputs
        is_column = source.shape[COLUMNS] == self.output.shape[COLUMNS] == 1
        if source.view.row_stride < source.shape[CHANNELS] * source.width:
            return None  # patches overlap, and a row's limit would cut the last ones
        if not is_column or self.output.shape[ROWS] == 1 or self.whole_weights is not None:
            return None
        top, bottom, left, right = window.padding
        sizes = window.kernel[::-1], window.stride[::-1], window.dilation[::-1]
        return replace(
            self,
            inputs=(source.transposed(),),
            output=self.output.transposed(),
            region=self.region.transposed(),
            window=Window(*sizes, (left, right, top, bottom)),
            weights=self.weights.swapaxes(1, 2),
        )

    @property
    def _all_weights(self) -> Integers:
        return self.weights if self.whole_weights is None else self.whole_weights

    def corner(self, axis: int, output: int) -> int:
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
            start = max(self.corner(axis, ends[axis][0]), 0)
            stop = self.corner(axis, ends[axis][1]) + self.window.span[axis]
            needed = needed.along(
                axis, start, max(min(stop, self.inputs[0].shape[axis]) - start, 0)
            )
        return [needed]

    def halves(self) -> list[Windowed]:
        splittable = [axis for axis in range(3) if self.weights.shape[1 + axis] > 1]
        if not splittable or (splittable[0] == CHANNELS and self.groups > 1):
            return []
        axis = splittable[0]
        cut = self.weights.shape[1 + axis] // 2
        if axis == CHANNELS and cut > self.geometry.rows:
            cut -= cut % self.geometry.rows
        first, second = (
            replace(self, weights=part, whole_weights=self._all_weights)
            for part in np.split(self.weights, [cut], 1 + axis)
        )
        first.last = second.opens = False
        if axis == CHANNELS:
            second.first_channel += cut
        else:
            first.window = sub_window(self.window, axis, 0, cut)
            second.window = sub_window(self.window, axis, cut, self.window.kernel[axis] - cut)
        return [first, second]

    def _shape(self, box: Box, source: StridedView, target: StridedView) -> WindowShape:
        channels, (needed,) = box.size[CHANNELS], self.needs(box)
        depth = len(self._depth_range(box.span(CHANNELS)[: self.geometry.cols]))
        read = channels if self.is_channelwise else depth
        return WindowShape(
            self.geometry,
            self.window,
            box.size,
            source.width,
            depth=0 if self.is_channelwise else depth,
            packed_input=source.pixel_stride == read * source.width
            and read == needed.size[CHANNELS],
            packed_output=target.pixel_stride == channels * target.width,
            uniform=self.is_uniform,
            maximum=self.maximum,
            quads=isinstance(source, QuadView),
        )

    def cycles(self, box: Box, source: StridedView, target: StridedView) -> float:
        """Roughly what `emit` would take."""
        return least_cost(self._shape(box, source, target))

    def packs_pixels(self, box: Box, source: StridedView, target: StridedView) -> bool:
        """Whether `emit` would give a strip the channels of more than one pixel."""
        if self._as_row:
            views = source.transposed(), target.transposed()
            return self._as_row.packs_pixels(box.transposed(), *views)
        return self._plan(box, source, target).pack > 1

    def packed_tail(self, box: Box, source: StridedView, target: StridedView) -> int:
        """The channels after the box's last full strip, if `emit_tail` is faster with them."""
        if self._as_row and not isinstance(target, QuadView):
            views = source.transposed(), target.transposed()
            return self._as_row.packed_tail(box.transposed(), *views)
        is_whole = self.groups == 1 and self.opens and self.closes
        pays = is_whole and tail_columns(self._shape(box, source, target))
        return box.size[CHANNELS] % self.geometry.cols if pays else 0

    def emit_tail(
        self, box: Box, source: StridedView, target: StridedView
    ) -> Iterator[Instruction]:
        """Those channels alone, with several pixels in a strip. It must come before the others.

        A strip is written with no gaps, so the tails of a row first go to the end of that row of
        the box. The vector unit then spreads them, and never overtakes the ones still to be read:
        the columns that fill the last pack take less room than one pixel's full strips.
        """
        if self._as_row:
            views = source.transposed(), target.transposed()
            yield from self._as_row.emit_tail(box.transposed(), *views)
            return
        (height, width, channels), (needed,) = box.size, self.needs(box)
        tail = channels % self.geometry.cols
        columns = tail_columns(self._shape(box, source, target))
        packs = Box(box.last_channels(tail).start, (height, columns, tail))
        first = target.at(box.start) + (width * channels - columns * tail) * target.width
        packed = replace(target, origin=first, pixel_stride=tail * target.width)
        # Columns past the box read nothing that it does not need.
        image = replace(self.inputs[0], shape=triple(np.add(needed.start, needed.size)))
        yield from replace(self, inputs=(image,)).emit(
            packs, [source], packed.starting_at(packs.start)
        )
        spread = target.seen_from(packs.start)
        copy = EXACT_ADD | {"right_multiplier": 0}  # every build has an add
        yield from on_views(self, (height, width, tail), [packed, packed], spread, copy)

    def _plan(self, box: Box, source: StridedView, target: StridedView) -> StripPlan:
        shape = self._shape(box, source, target)
        if self.opens and self.closes:
            return fastest_plan(shape)
        return replace(plain_plan(shape), width=box.size[CHANNELS], shared=True)

    def emit(
        self, box: Box, sources: Sequence[StridedView], target: StridedView
    ) -> Iterator[Instruction]:
        source, (height, width, channels) = sources[0], box.size
        if self._as_row and not any(isinstance(view, QuadView) for view in (source, target)):
            yield from self._as_row.emit(
                box.transposed(), [source.transposed()], target.transposed()
            )
            return
        if tail := self.packed_tail(box, source, target):
            yield from self.emit_tail(box, source, target)
            yield from self.emit(box.first_channels(channels - tail), sources, target)
            return
        plan = self._plan(box, source, target)
        packs, rest = divmod(width, plan.pack)
        pixels, offsets = np.divmod(np.arange(plan.pack * channels), channels)
        firsts = range(0, len(pixels), plan.width)
        lane_channels = [box.start[CHANNELS] + offsets[at : at + plan.width] for at in firsts]
        strips = [
            self._strip(plan, box, pixels[at : at + plan.width], each, source.width)
            for at, each in zip(firsts, lane_channels, strict=True)
        ]
        rows, columns = plan.chunk((height, packs), self.geometry)
        is_first = box.start == self.region.start and (rows, columns) == (height, packs)
        strips[0].eager = self.follows and is_first and self.groups == 1 and not plan.folded
        packed = box.along(COLUMNS, box.start[COLUMNS], width - rest)
        for chunk in packed.pieces((rows, columns * plan.pack, channels)):
            for first, each, strip in zip(firsts, lane_channels, strips, strict=True):
                yield from self._passes(
                    chunk, strip, each, source, target.moved(first * target.width)
                )
        if rest:
            remainder = box.along(COLUMNS, box.span(COLUMNS)[-rest], rest)
            yield from self.emit(remainder, sources, target)

    def _strip(self, plan: StripPlan, box: Box, pixels: Wide, channels: Wide, width: int) -> Strip:
        window, geometry, weights = self.window, self.geometry, self.weights[channels]
        shape, run, first = (geometry.rows // width, geometry.cols), len(channels), int(channels[0])
        if plan.quads:
            arranged = tiles.quad_tiles(weights[..., 0], plan, geometry, self.maximum)
        elif plan.mode == "sliding":
            arranged = tiles.sliding_tiles(weights[..., 0], plan, window, geometry, width)
        elif self.is_channelwise:
            arranged = tiles.diagonal_tiles(weights[..., 0], plan, shape)
        else:
            # A folded run takes every channel, whichever groups this strip has.
            depth = self._depth_range(box.span(CHANNELS) if plan.folded else channels)
            weights, first = self._ungrouped(weights, channels, depth), depth.start
            arranged, run = tiles.dense_tiles(weights, pixels, plan, window, shape)
        start = int(pixels[0]) * window.stride[COLUMNS], first
        return Strip(geometry, plan, arranged, run, weights.shape[3], start, self.pad, self.maximum)

    def _ungrouped(self, weights: Integers, channels: Wide, depth: range) -> Integers:
        """With zeros for the input channels in `depth` that belong to other groups."""
        if len(depth) == weights.shape[3]:
            return weights
        padded = np.zeros((*weights.shape[:3], len(depth)), weights.dtype)
        for lane, channel in enumerate(channels):
            own = self._depth_range([channel])
            padded[lane, :, :, own.start - depth.start : own.stop - depth.start] = weights[lane]
        return padded

    def _passes(
        self, chunk: Box, strip: Strip, channels: Wide, source: StridedView, target: StridedView
    ) -> Iterator[Instruction]:
        """The instructions for one strip of one chunk. They read nothing but what it `needs`."""
        plan = strip.plan
        whole = chunk.size[ROWS], chunk.size[COLUMNS] // plan.pack
        counts = plan.lane_counts(whole, self.geometry)
        second_lane = whole[ROWS] - counts[ROWS], whole[COLUMNS] - counts[COLUMNS]
        own = chunk
        if plan.pack == 1 and not plan.folded:
            own = chunk.along(CHANNELS, int(channels[0]), len(channels))
        (needed,) = self.needs(own)
        down, across = (
            Reach(
                self.corner(axis, chunk.start[axis]) - needed.start[axis],
                needed.size[axis],
                counts[axis],
                second_lane[axis] * plan.walks[axis].step,
                plan.pack if axis == COLUMNS else 1,
            )
            for axis in (ROWS, COLUMNS)
        )
        reads = [source.footprint(needed)] if needed.elements else []
        image = replace(source, origin=source.at(needed.start) if reads else 0)
        passes = list(strip.instructions((down, across), image, needed.start[CHANNELS]))
        for index, (fields, payload) in enumerate(passes, 1):
            ends = {
                "opens": self.opens and index == 1,
                "closes": self.closes and index == len(passes),
            }
            own_reads = reads
            if strip.eager and index == 1 and reads:
                segments = strip.sweeps((down, across))[0][0].passes[2].stop
                length = min(segments * self.geometry.rows, reads[0].size[CHANNELS])
                own_reads = [reads[0]._replace(size=with_axis(reads[0].size, CHANNELS, length))]
            yield Instruction(Opcode.MATRIX, self.layer, fields | ends, payload, own_reads)

        if self.closes:
            axes = 1 - plan.inner_axis, plan.inner_axis
            steps = target.row_stride, target.pixel_stride * plan.pack
            walked, written = (
                Footprint(
                    target.at(chunk.start),
                    triple((*(size[axis] for axis in axes), len(channels) * target.width)),
                    triple((*(steps[axis] * (whole[axis] > 1) for axis in axes), 1)),
                )
                for size in (counts, whole)
            )
            loops = nest_fields("output", walked)
            loops |= {"twin": any(second_lane), "output_twin": int(np.dot(second_lane, steps))}
            loops |= {"wide_output": target.width == 2}
            if isinstance(target, QuadView):
                loops |= _staggered(target, chunk.start, plan.inner_axis)
                written = target.footprint(own)
            finish = self._finish(channels, source.width, strip.skipped_weights((down, across)))
            yield finish.vector(
                self.geometry, self.layer, np.arange(len(channels)), loops, [written]
            )

    def _finish(self, channels: Wide, width: int, skipped: Wide | None) -> Finish:
        """`finish` by lane. Its bias also makes up for what the matrix unit counts codes from.

        `skipped` are each lane's weights that count from the pad code.
        """
        rescale, origin = self.finish.rescale, LOW_BYTE * (width - 1)
        bias, multiplier, shift = (
            np.take(values, channels, mode="wrap").astype(np.int64)
            for values in (self.finish.bias, rescale.multiplier, rescale.shift)
        )
        if self.maximum:
            bias += origin - (1 << self.geometry.maximum_bits - 1)
        elif origin:
            bias += origin * self._all_weights[channels].sum(axis=(1, 2, 3), dtype=np.int64)
        if skipped is not None:
            bias += (self.pad - origin) * skipped[: len(channels)]
        return replace(self.finish, bias=bias, rescale=Rescale(multiplier, shift, rescale.rounding))
