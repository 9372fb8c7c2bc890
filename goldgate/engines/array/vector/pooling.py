"""Max pools that the vector unit runs while the multipliers go on with the convolution.

It cannot compare, but the larger of two codes is `a + relu(b - a)`. That is far slower than the
multipliers' pool, so it pays only behind a convolution of many passes.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, starmap
from math import prod

from ..instructions import Instruction
from ..kernel import Finish, Kernel
from ..views import CHANNELS, COLUMNS, ROWS, Box, StridedView, even_piece, with_axis
from ..windows import Windowed
from .elementwise import EXACT_ADD, EXACT_SUBTRACT, on_views

VECTOR_CYCLES = 6  # for the larger of two vectors
STEP_CYCLES = 100  # for the two instructions of that, which wait for the results before them
FEWEST_PIXELS = 16  # of the convolution in one piece, as each pass needs a new tile


@dataclass(eq=False, kw_only=True)
class PooledConv(Kernel):
    """`conv` in pieces, each pooled during the next. The multipliers pool the last piece.

    The map between the two is the last input, and the pool overwrites it. All are on chip.
    """

    conv: Windowed
    pool: Windowed

    def needs(self, box: Box) -> list[Box]:
        (between,) = self.pool.needs(box)
        return [*self.conv.needs(between), between]

    def _hides(self, piece: Box, following: Box) -> bool:
        """Whether the vector unit can pool one piece while the multipliers make another."""
        geometry, (rows, columns) = self.geometry, self.pool.window.kernel
        pixels = prod(following.size[:CHANNELS]) * rows * columns
        steps = self.conv.weights[0].size * self.conv.inputs[0].width / geometry.rows
        spare = pixels * (0.9 * steps / geometry.pixels - 1)  # taps on padding are left out
        pooling = VECTOR_CYCLES * prod(piece.size[:CHANNELS]) * (rows * columns - 1)
        enough = pixels >= FEWEST_PIXELS * geometry.pixels
        return enough and pooling + STEP_CYCLES * (rows + columns - 2) <= spare

    def pieces(self, box: Box) -> list[Box]:
        """Of the pool's output: strips of channels, the last one halved while that hides more.

        If the first cannot hide behind the second, there is only one.
        """
        geometry, taps = self.geometry, prod(self.pool.window.kernel)
        size = box.pixel_piece(max(geometry.sum_depth // 2 // taps, 1))
        pieces = list(box.pieces(with_axis(size, CHANNELS, geometry.cols)))
        while True:
            last = pieces[-1]
            axis = ROWS if last.size[ROWS] > 1 else COLUMNS
            half = even_piece(last.size[axis], -(-last.size[axis] // 2))
            halves = list(last.pieces(with_axis(last.size, axis, half)))
            if len(halves) < 2 or not all(starmap(self._hides, pairwise(pieces[-2:-1] + halves))):
                break
            pieces[-1:] = halves
        return pieces if pieces[1:] and self._hides(*pieces[:2]) else [box]

    def emit(
        self, box: Box, sources: Sequence[StridedView], target: StridedView
    ) -> Iterator[Instruction]:
        *given, between = sources
        *hidden, last = self.pieces(box)
        for piece in hidden:
            yield from self.conv.emit(self.needs(piece)[-1], given, between)
            yield from self._vector_pool(piece, between, target)
        yield from self.conv.emit(self.needs(last)[-1], given, between)
        yield from self.pool.emit(last, [between], target)

    def _vector_pool(
        self, piece: Box, between: StridedView, target: StridedView
    ) -> Iterator[Instruction]:
        """First down the rows and then along them, each time into the place of the first tap."""
        (box,), kernel = self.pool.needs(piece), self.pool.window.kernel
        view, steps = between.seen_from(box.start), []
        size = box.size
        for axis, name in ((ROWS, "row_stride"), (COLUMNS, "pixel_stride")):
            unit, size = view.strides[axis], with_axis(size, axis, piece.size[axis])
            view = replace(view, **{name: unit * kernel[axis]})
            steps += [(size, view, view.moved(tap * unit)) for tap in range(1, kernel[axis])]
        codes = self.geometry.code_range(between.width)
        excess = Finish(codes, bias=1, zero_point=codes[0])
        add = EXACT_ADD | {"right_zero_point": excess.zero_point}
        for number, (size, first, other) in enumerate(steps, 1):
            result, finish = first, None
            if number == len(steps):
                result, finish = target.seen_from(piece.start), self.pool.finish
            yield from on_views(self.pool, size, [other, first], other, EXACT_SUBTRACT, excess)
            yield from on_views(self.pool, size, [first, other], result, add, finish)


def hidden_pool(conv: Kernel, pool: Kernel) -> PooledConv | None:
    """The two as one kernel, if the vector unit can run the pool behind the convolution."""
    if not (isinstance(conv, Windowed) and isinstance(pool, Windowed) and pool.maximum):
        return None
    window, between = pool.window, conv.output
    if (
        conv.groups > 1
        or conv.inputs[0].buffer.is_given  # it is computed in bands, as its input arrives
        or sum(each.buffer.size for each in (*conv.inputs, between))
        > conv.geometry.activation_depth
        or between.shape[CHANNELS] % conv.geometry.cols
        or not window.kernel == window.span == window.stride != (1, 1)
        or any(window.padding)
        or pool.finish.table
    ):
        return None
    both = PooledConv(
        geometry=conv.geometry,
        layer=conv.layer,
        inputs=(*conv.inputs, between),
        output=pool.output,
        region=pool.region,
        finish=conv.finish,
        conv=conv,
        pool=pool,
    )
    return both if conv.fits_loops and both.pieces(both.region)[1:] else None
