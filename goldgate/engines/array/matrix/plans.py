"""The ways to lay a window over the array, and the choice of the fastest."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import product
from math import gcd, prod
from statistics import fmean
from typing import Literal, NamedTuple

from goldgate.golden.graph import Pair, Shape
from goldgate.golden.windows import Window

from ..geometry import CHAIN, FETCH_CYCLES, LINE_STEPS, STACK, Geometry
from ..views import CHANNELS, COLUMNS, ROWS, even_piece

INSTRUCTION_CYCLES = 10  # the vector unit's pause between two instructions
SPREAD_CYCLES = 3  # for each pixel whose channels the vector unit moves out of a pack
SPREAD_LATENCY = 60
TAPS_AHEAD = 2  # of a sliding window, after the step at which its sum starts


class AxisPasses(NamedTuple):
    """How the passes of a strip cover the window along one axis.

    A pass starts one of `offsets` pixels into the window, and reads every `step`th pixel. It
    applies `taps` neighbouring reads to each output, whose sum starts at tap number `anchor`.
    """

    offsets: tuple[int, ...]
    step: int
    taps: int = 1
    anchor: int = 0
    unread: int = 0  # steps on padding that a pass over the whole image leaves out

    def steps(self, outputs: int, whole: bool) -> int:
        """Turns of this axis's loop for that many outputs."""
        return outputs + self.taps - 1 - self.unread * whole


def tap_by_tap(window: Window, axis: int, pack: int = 1) -> AxisPasses:
    """A pass for each tap."""
    offsets = range(0, window.span[axis], window.dilation[axis])
    return AxisPasses(tuple(offsets), window.stride[axis] * (pack if axis == COLUMNS else 1))


def _filtered(window: Window, axis: int, pack: int, most: int, is_inner: bool) -> AxisPasses:
    """Up to `most` taps in a pass. A stride is a filter for each of its phases (polyphase)."""
    plain, span = tap_by_tap(window, axis, pack), window.span[axis]
    step = plain.step
    length = -(-span // step)
    taps = even_piece(length, most)
    if taps == 1:
        return plain
    phases = range(0, min(step, span), gcd(step, window.dilation[axis]))
    offsets = tuple(first * step + phase for first in range(0, length, taps) for phase in phases)
    before, after = window.padding[2 * axis : 2 * axis + 2]
    lead = max(before - offsets[-1] + window.stride[axis] - 1, 0) // step
    if not is_inner:
        return AxisPasses(offsets, step, taps, taps - 1, min(lead, taps > 2))
    anchor = max(min(lead, taps - 1, most - 1 - TAPS_AHEAD), taps - 1 - TAPS_AHEAD)
    tail = max(after - (span - 1 - (taps - 1) * step), 0) // window.stride[axis] * (pack == 1)
    return AxisPasses(offsets, step, taps, anchor, min(lead, anchor) + min(tail, taps - 1 - anchor))


@dataclass(frozen=True)
class StripPlan:
    """How the outputs of a box are shared among strips, each a set of lanes with its own weights.

    A strip's lanes are `width` neighbours among the channels of `pack` pixels side by side, which
    keeps the columns busy when there are few channels. Those pixels are called a pack.
    """

    width: int
    walks: tuple[AxisPasses, AxisPasses]  # along the rows and the columns
    segments: int = 1
    pack: int = 1
    mode: Literal["plain", "sliding", "stacked"] = "plain"
    inner_axis: int = COLUMNS
    long_taps: bool = False
    quads: bool = False  # a sliding step reads 2 x 2 pixels
    folded: bool = False  # the kernel's columns and the channels make one run
    used_share: float = 1  # of the segments, by an average strip
    one_tile: bool = False
    shared: bool = False  # by the parts of a split window, which keep their sums in one order

    @property
    def passes(self) -> int:
        return self.segments * prod(len(walk.offsets) for walk in self.walks)

    def chunk(self, counts: Pair, geometry: Geometry) -> Pair:
        """Rows and columns of pixel packs that one instruction takes."""
        limit, inner_walk = geometry.sum_depth, self.walks[self.inner_axis]
        inner, outer = counts[self.inner_axis], counts[1 - self.inner_axis]
        remembers_rows = self.walks[1 - self.inner_axis].taps > 1
        if self.passes == 1 and not self.shared:
            # A pass waits for room for all its results, while the last pass's are still draining.
            limit = limit * 7 // 8 if remembers_rows else limit // 2
        elif self.mode != "sliding" and not self.shared:
            limit //= geometry.pixels**2  # the vector unit takes two cycles over each entry
        longest = limit * (geometry.pixels if outer == 1 else 1)
        if remembers_rows:
            longest = min(longest, LINE_STEPS + 1 - inner_walk.taps)
        inner = even_piece(inner, longest)
        outer = even_piece(outer, geometry.pixels * max(limit // inner, 1), geometry.pixels)
        return (outer, inner) if self.inner_axis == COLUMNS else (inner, outer)

    def lane_counts(self, counts: Pair, geometry: Geometry) -> Pair:
        """Rows and columns that each pixel lane takes of a chunk. The lanes may overlap."""
        rows, columns = counts
        options = [counts]
        if geometry.pixels > 1:
            options += [(-(-rows // 2), columns), (rows, -(-columns // 2))]
        fitting = [each for each in options if each[0] * each[1] <= geometry.sum_depth]
        if self.shared:
            return min(fitting, key=prod)
        return min(fitting, key=lambda each: self._cycles(each, each != counts, counts, geometry))

    def _cycles(self, counts: Pair, second_lane: bool, whole: Pair, geometry: Geometry) -> float:
        axes = zip(self.walks, counts, whole, strict=True)
        steps = prod(walk.steps(count, count == size) for walk, count, size in axes)
        results = counts[0] * counts[1]
        shortest = (1 if results == 1 else CHAIN) if self.one_tile else geometry.tile_cycles()
        if self.pack > 1 and not self.one_tile:  # so many tiles may have to come from outside
            shortest = max(shortest, FETCH_CYCLES * geometry.tile_words())
        passes = self.passes * self.used_share
        words = (1 if self.one_tile else passes) * geometry.tile_words()
        drain = results * (1 + second_lane) + INSTRUCTION_CYCLES
        # The drain mostly overlaps the next strip, but its tail is seen at the end of a layer.
        return max(passes * max(steps, shortest), drain) + (drain + words) / 8

    def cost(self, size: Shape, geometry: Geometry) -> float:
        """A measure of the time that a box of this size takes, for comparing plans."""
        counts = size[0], size[1] // self.pack
        chunk = self.chunk(counts, geometry)
        lanes = self.lane_counts(chunk, geometry)
        strips = -(-self.pack * size[2] // self.width)
        chunks = size[0] * size[1] / self.pack / (chunk[0] * chunk[1])
        return strips * chunks * self._cycles(lanes, lanes != chunk, counts, geometry)


class WindowShape(NamedTuple):
    """All that the choice of a plan depends on."""

    geometry: Geometry
    window: Window
    size: Shape  # of the box of outputs
    code_width: int  # elements that an input code takes
    depth: int  # input channels that a strip reads for each tap, or 0 if each lane reads its own
    packed_input: bool = True  # its pixels hold just the channels that are read
    packed_output: bool = True
    uniform: bool = False  # all of a channel's taps have the same weight
    maximum: bool = False
    quads: bool = False  # the input is stored as quads


def _pack_sizes(shape: WindowShape, lanes: int, possible: bool) -> range:
    wasteful = possible and shape.packed_input and shape.packed_output and shape.size[2] % lanes
    return range(1, (min(lanes, shape.size[COLUMNS]) if wasteful else 1) + 1)


def plain_plan(shape: WindowShape, pack: int = 1) -> StripPlan:
    """A pass for each tap, and for each segment of its channels."""
    geometry, window = shape.geometry, shape.window
    walks = tap_by_tap(window, ROWS), tap_by_tap(window, COLUMNS, pack)
    rows = geometry.rows // shape.code_width
    if shape.depth:
        return StripPlan(geometry.cols, walks, -(-shape.depth // rows))
    return StripPlan(min(rows, geometry.cols), walks, pack=pack, one_tile=shape.uniform)


def _runs(shape: WindowShape, pack: int) -> list[int]:
    """The codes of a kernel row that each strip reads: more if its lanes are of several pixels."""
    window, lanes, channels = shape.window, shape.geometry.cols, shape.size[CHANNELS]
    further_pixels = (
        (min(first + lanes, pack * channels) - 1) // channels - first // channels
        for first in range(0, pack * channels if pack > 1 else 1, lanes)
    )
    span, stride = window.span[COLUMNS], window.stride[COLUMNS]
    return [(span + pixels * stride) * shape.depth for pixels in further_pixels]


def _with_segments(plan: StripPlan, runs: Sequence[int], length: int) -> StripPlan:
    segments = [-(-run // length) for run in runs]
    return replace(plan, segments=max(segments), used_share=fmean(segments) / max(segments))


def _stacked(window: Window) -> AxisPasses:
    """Passes down the rows, with a kernel row in each step of a stack. A stride has its phases."""
    step, span = window.stride[ROWS], window.span[ROWS]
    taps = even_piece(-(-span // step), STACK) if window.dilation[ROWS] == 1 else 1
    firsts = range(0, span, taps * step)
    offsets = (first + phase for first in firsts for phase in range(min(step, span - first)))
    return AxisPasses(tuple(offsets), step, taps, taps - 1)


def _dense_plans(shape: WindowShape) -> Iterator[StripPlan]:
    geometry, window = shape.geometry, shape.window
    yield (plain := plain_plan(shape))
    stacked = _stacked(window)
    for pack in _pack_sizes(shape, geometry.cols, True) if shape.packed_input else ():
        runs = _runs(shape, pack)
        across = AxisPasses((0,), window.stride[COLUMNS] * pack)
        folded = StripPlan(geometry.cols, (plain.walks[ROWS], across), pack=pack, folded=True)
        yield _with_segments(folded, runs, geometry.rows // shape.code_width)
        if stacked.taps > 1 and shape.code_width == 1:
            folded = replace(folded, walks=(stacked, across), mode="stacked", inner_axis=ROWS)
            yield _with_segments(folded, runs, geometry.rows // STACK)


def quad_taps(maximum: bool) -> int:
    """The most rows or columns of a window that one pass over quads covers."""
    return 2 if maximum else 3


def _quad_plan(shape: WindowShape) -> StripPlan:
    """One pass, or for a larger pool with one output, a pass of one step for each quad."""
    plan, kernel = partial(StripPlan, shape.geometry.cols, mode="sliding"), shape.window.kernel
    if max(kernel) > quad_taps(shape.maximum):
        down, across = (AxisPasses(tuple(range(0, taps, 2)), 2) for taps in kernel)
        return plan((down, across), quads=True, one_tile=True)
    rows, columns = (-(-taps // 2) for taps in kernel)
    return plan((AxisPasses((0,), 2, rows, rows - 1), AxisPasses((0,), 2, columns)), quads=True)


def _channelwise_plans(shape: WindowShape) -> Iterator[StripPlan]:
    geometry, window = shape.geometry, shape.window
    lanes = geometry.cols // shape.code_width
    if shape.quads:
        yield _quad_plan(shape)
        return
    for pack in _pack_sizes(shape, lanes, window.stride[COLUMNS] == 1):
        yield plain_plan(shape, pack)
        sizes = () if shape.maximum else geometry.sliding_windows
        for (rows, length), inner in product(sizes, (COLUMNS, ROWS)):
            down, across = (
                _filtered(window, axis, pack, length if axis == inner else rows, axis == inner)
                for axis in (ROWS, COLUMNS)
            )
            if down.taps * across.taps > 1:
                yield StripPlan(lanes, (down, across), 1, pack, "sliding", inner, length > CHAIN)


@lru_cache(maxsize=1024)
def _fastest(shape: WindowShape) -> tuple[StripPlan, float]:
    plans = list(_dense_plans(shape) if shape.depth else _channelwise_plans(shape))
    alone, (height, width, channels) = [plan for plan in plans if plan.pack == 1], shape.size

    def cost(plan: StripPlan, columns: int = width) -> float:
        rest = columns % plan.pack
        packed = plan.cost((height, columns - rest, channels), shape.geometry)
        return packed + (min(cost(each, rest) for each in alone) if rest else 0)

    return (best := min(plans, key=cost)), cost(best)


def fastest_plan(shape: WindowShape) -> StripPlan:
    """Columns that are left over from its packs then need a plan of their own."""
    return _fastest(shape)[0]


def least_cost(shape: WindowShape) -> float:
    """That of the fastest plan, with the columns that are left over."""
    return _fastest(shape)[1]


@lru_cache(maxsize=1024)
def tail_columns(shape: WindowShape) -> int:
    """If the channels after the last full strip are faster in packs, the columns of those. Else 0.

    They are a whole number of packs, so they may be more than the box has.
    """
    lanes, window, (height, width, channels) = shape.geometry.cols, shape.window, shape.size
    strips, tail = divmod(channels, lanes)
    shares_inputs = shape.depth and window.span[COLUMNS] > window.stride[COLUMNS]
    if not (strips and tail and shares_inputs and shape.packed_input and shape.packed_output):
        return 0
    columns = width + -width % (lanes // tail)
    full = least_cost(shape._replace(size=(height, width, strips * lanes), packed_output=False))
    packed = least_cost(shape._replace(size=(height, columns, tail)))
    # The vector unit spreads the packs while the multipliers fill its queue with full strips.
    spreading = SPREAD_CYCLES * height * width + SPREAD_LATENCY
    hiding = full * min(shape.geometry.sum_depth / (strips * height * width), 1) / 2
    exposed = max(spreading - hiding, spreading / 8)
    return columns if full + packed + exposed < least_cost(shape) else 0


def patches_pay(shape: WindowShape) -> bool:
    """Kernel rows are so short that it is faster to copy each window into one run (im2col)."""
    geometry, window, (height, width, _) = shape.geometry, shape.window, shape.size
    run = window.kernel[COLUMNS] * shape.depth
    rows = (height - 1) * window.stride[ROWS] + window.kernel[ROWS]
    if (
        window.kernel[ROWS] == 1
        or window.dilation[ROWS] > 1
        or window.span[COLUMNS] * shape.depth * shape.code_width > geometry.diagonal
        or rows * width * run * shape.code_width > geometry.activation_depth // 4
    ):
        return False
    copy = shape._replace(window=Window((1, window.kernel[COLUMNS])), size=(rows, width, run))
    rest = shape._replace(window=Window((1, 1)), depth=window.kernel[ROWS] * run)
    direct, copying, multiplying = (
        least_cost(each)
        for each in (shape, copy._replace(packed_output=False), rest._replace(packed_input=False))
    )
    return copying + multiplying < 0.95 * direct  # the copy also takes memory, and has to drain
