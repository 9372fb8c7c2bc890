"""The ways to lay a window over the array, and the choice of the fastest."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from math import prod

from goldgate.engines.registers.array_isa import MATRIX
from goldgate.golden.graph import Pair, Shape
from goldgate.golden.windows import Window

from .geometry import Geometry
from .views import COLUMNS, ROWS, even_piece

LONGEST_SLIDING_STRIDE = MATRIX.fields["gap"].highest + 1
INSTRUCTION_CYCLES = 9  # the vector unit's pause between two instructions


@dataclass(frozen=True)
class StripPlan:
    """How the outputs of a box are shared among strips, each a set of lanes with its own weights.

    A strip's lanes are `width` neighbours among the channels of `pack` pixels side by side, which
    keeps the columns busy when there are few channels. Those pixels are called a pack.
    """

    width: int
    passes: int
    pack: int = 1
    inner_axis: int = COLUMNS
    taps: int = 0  # that a sliding pass applies along the inner axis
    folded: bool = False  # the kernel's columns and the channels make one run
    one_tile: bool = False
    shared: bool = False  # by the parts of a split window, which keep their sums in one order

    def inner_steps(self, outputs: int, window: Window) -> int:
        """Turns of the inner loop for that many outputs. A sliding pass visits every input."""
        return (outputs - 1) * window.stride[self.inner_axis] + self.taps if self.taps else outputs

    def chunk(self, counts: Pair, geometry: Geometry) -> Pair:
        """Rows and columns of pixel packs that one instruction takes."""
        # One pass can then fill half of the results' queue while the other half empties.
        limit = geometry.sum_depth // (2 if self.passes == 1 and not self.shared else 1)
        inner, outer = counts[self.inner_axis], counts[1 - self.inner_axis]
        inner = even_piece(inner, limit * (geometry.pixels if outer == 1 else 1))
        outer = even_piece(outer, geometry.pixels * max(limit // inner, 1), geometry.pixels)
        return (outer, inner) if self.inner_axis == COLUMNS else (inner, outer)

    def lane_counts(self, counts: Pair, window: Window, geometry: Geometry) -> Pair:
        """Rows and columns that each pixel lane takes of a chunk. The lanes may overlap."""
        rows, columns = counts
        options = [counts]
        if geometry.pixels > 1:
            options += [(-(-rows // 2), columns), (rows, -(-columns // 2))]
        fitting = [each for each in options if each[0] * each[1] <= geometry.sum_depth]
        if self.shared:
            return min(fitting, key=prod)
        return min(fitting, key=lambda each: self._cycles(each, each != counts, window, geometry))

    def _cycles(self, counts: Pair, second_lane: bool, window: Window, geometry: Geometry) -> int:
        steps = self.inner_steps(counts[self.inner_axis], window) * counts[1 - self.inner_axis]
        results = counts[0] * counts[1]
        shortest = (1 if results == 1 else 4) if self.one_tile else geometry.tile_cycles
        drain = results * (1 + second_lane) + INSTRUCTION_CYCLES
        # The drain mostly overlaps the next strip, but its tail is seen at the end of a layer.
        return max(self.passes * max(steps, shortest), drain) * 8 + drain

    def cost(self, size: Shape, window: Window, geometry: Geometry) -> float:
        """A measure of the time that a box of this size takes, for comparing plans."""
        counts = size[0], size[1] // self.pack
        chunk = self.chunk(counts, geometry)
        lanes = self.lane_counts(chunk, window, geometry)
        strips = -(-self.pack * size[2] // self.width)
        chunks = size[0] * size[1] / self.pack / (chunk[0] * chunk[1])
        return strips * chunks * self._cycles(lanes, lanes != chunk, window, geometry)


def _pack_sizes(size: Shape, geometry: Geometry, possible: bool) -> list[int]:
    wasteful = possible and size[2] % geometry.cols
    return list(range(1, min(geometry.cols, size[1]) + 1)) if wasteful else [1]


def dense_plans(
    size: Shape, window: Window, depth: int, geometry: Geometry, can_fold: bool, can_pack: bool
) -> Iterator[StripPlan]:
    """A strip reads `depth` input channels for each tap."""
    kernel_rows, kernel_columns = window.kernel
    yield StripPlan(geometry.cols, kernel_rows * kernel_columns * -(-depth // geometry.rows))
    for pack in _pack_sizes(size, geometry, can_pack) if can_fold else ():
        pixels = min(pack, -(-geometry.cols // size[2]) + (geometry.cols % size[2] > 0))
        run = (window.span[COLUMNS] + (pixels - 1) * window.stride[COLUMNS]) * depth
        yield StripPlan(geometry.cols, kernel_rows * -(-run // geometry.rows), pack, folded=True)


def channelwise_plans(
    size: Shape,
    window: Window,
    geometry: Geometry,
    *,
    uniform: bool,
    can_slide: bool,
    can_pack: bool,
) -> Iterator[StripPlan]:
    """Each lane reads its own channel. `uniform` says that all the taps have the same weights."""
    for pack in _pack_sizes(size, geometry, can_pack and window.stride[COLUMNS] == 1):
        yield StripPlan(
            geometry.diagonal, window.kernel[0] * window.kernel[1], pack, one_tile=uniform
        )
        for axis in (COLUMNS, ROWS) if pack == 1 else (ROWS,):
            if can_slide and geometry.taps and window.stride[axis] <= LONGEST_SLIDING_STRIDE:
                taps = even_piece(window.span[axis], geometry.taps)
                passes = window.kernel[1 - axis] * -(-window.span[axis] // taps)
                yield StripPlan(geometry.cols, passes, pack, axis, taps)


def patches_pay(window: Window, weights: tuple[int, ...], geometry: Geometry) -> bool:
    """Kernel rows are so short that it is faster to copy each window into one run (im2col)."""
    channels, kernel_rows, kernel_columns, depth = weights
    run, strips = kernel_columns * depth, -(-channels // geometry.cols)
    if window.span[COLUMNS] * depth > geometry.diagonal:
        return False
    copied = kernel_rows + strips * -(-kernel_rows * run // geometry.rows)
    return copied < 0.8 * strips * kernel_rows  # the copy also takes memory and instructions
