"""Depthwise layers and pools of stride 2 that read four pixels in a cycle, on a build with QUADS.

The layer before them writes a piece of its output as quads into a scratch buffer, and they read it
from there at once. So the map between the two, often a network's largest, is never stored whole.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import prod

from goldgate.engines.registers.array_isa import Region
from goldgate.golden.graph import Pair, Shape

from ..geometry import QUAD, Geometry
from ..instructions import Instruction
from ..kernel import Finish, Kernel
from ..placement import staging_size
from ..vector.pooling import can_hide_pool
from ..views import CHANNELS, COLUMNS, ROWS, Box, Operand, QuadView, StridedView, even_piece, triple
from ..windows import Windowed

SCRATCH_SHARE = 6  # the scratch buffer takes at most one part in this many of the activations
FEWEST_ROWS = 8  # of outputs in a piece, where the map has them: pieces compute a shared row twice
FEWEST_QUADS = 32  # in a scratch buffer
PIECE_CYCLES = 50  # for which the second layer waits for the first one's results
TABLE_CYCLES = 270
EARLY_PIECES = 4  # about so many more are made while the input arrives


def _most_quads(geometry: Geometry) -> int:
    return geometry.activation_depth // SCRATCH_SHARE // (QUAD * geometry.cols)


@dataclass(eq=False, kw_only=True)
class ThroughQuads(Kernel):
    """`producer`, and the `strided` layer that alone reads it. The last input is the scratch."""

    producer: Windowed
    strided: Windowed

    @classmethod
    def of(cls, producer: Windowed, strided: Windowed) -> ThroughQuads:
        """The kernel that does the work of both."""
        both = cls(
            geometry=producer.geometry,
            layer=producer.layer,
            inputs=producer.inputs,
            output=strided.output,
            region=strided.region,
            finish=Finish(strided.finish.clamp),
            producer=producer,
            strided=strided,
        )
        scratch = Operand.fresh(both.needs(both.region)[-1].size)
        scratch.buffer.is_scratch = True
        both.inputs += (scratch,)
        return both

    @property
    def weight_count(self) -> int:
        return self.producer.weight_count + self.strided.weight_count

    def least_cycles(self, box: Box) -> float:
        outputs = box.elements / self.geometry.cols
        return self.producer.least_cycles(*self.strided.needs(box)) + outputs

    def _quads(self, size: Shape) -> Pair:
        """The rows and columns of quads that this many outputs read."""
        kernel = self.strided.window.kernel
        return size[ROWS] + (kernel[ROWS] > 2), size[COLUMNS] + (kernel[COLUMNS] > 2)

    def _piece_size(self, size: Shape) -> Shape:
        """Of the outputs whose quads the scratch buffer holds at once."""
        most, lanes = _most_quads(self.geometry), self.geometry.cols
        more_rows, more_columns = self._quads((0, 0, 0))
        widest = most // (min(size[ROWS], FEWEST_ROWS) + more_rows) - more_columns
        columns = even_piece(size[COLUMNS], widest)
        rows = even_piece(size[ROWS], most // (columns + more_columns) - more_rows)
        strips = most // prod(self._quads((rows, columns, 0)))
        return rows, columns, even_piece(size[CHANNELS], strips * lanes, lanes)

    def needs(self, box: Box) -> list[Box]:
        lanes = self.geometry.cols
        quads = prod(self._quads(box.size)) * -(-box.size[CHANNELS] // lanes)
        lines = min(quads, _most_quads(self.geometry)) + 1  # one to spare, for alignment
        scratch = Box.whole((1, 1, lines * QUAD * lanes))
        return [*self.producer.needs(*self.strided.needs(box)), scratch]

    def _strips(self, piece: Box, address: int) -> Iterator[tuple[Box, Box, QuadView]]:
        """For each strip of channels: its outputs, the pixels that they read, and their place."""
        lanes, (rows, columns) = self.geometry.cols, self._quads(piece.size)
        address += -address % (QUAD * lanes)
        for strip in piece.pieces((*piece.size[:CHANNELS], lanes)):
            (between,) = self.strided.needs(strip)
            corner = [self.strided.corner(axis, strip.start[axis]) for axis in (ROWS, COLUMNS)]
            first = triple((*corner, strip.start[CHANNELS]))
            yield strip, between, QuadView.of(first, columns, lanes, address)
            address += rows * columns * QUAD * lanes

    def emit(
        self, box: Box, sources: Sequence[StridedView], target: StridedView
    ) -> Iterator[Instruction]:
        *given, scratch = sources
        for piece in box.pieces(self._piece_size(box.size)):
            strips = list(self._strips(piece, scratch.origin))
            yield from self.producer.table_fills()
            for _, between, view in strips:
                yield from self.producer.emit(between, given, view)
            yield from self.strided.table_fills()
            for strip, _, view in strips:
                yield from self.strided.emit(strip, [view], target)

    def pays(self) -> bool:
        """Whether it is faster than the two apart, although the producer cannot pack pixels."""
        producer, strided = self.producer, self.strided
        given, between, target = (x.view for x in (*producer.inputs, producer.output, self.output))
        apart = producer.cycles(producer.region, given, between)
        apart += strided.cycles(self.region, between, target)
        pieces = list(self.region.pieces(self._piece_size(self.region.size)))
        joined = sum(
            producer.cycles(part, given, view) + strided.cycles(strip, view, target)
            for piece in pieces
            for strip, part, view in self._strips(piece, 0)
        )
        tables = bool(producer.finish.table and strided.finish.table)
        more = len(pieces) - 1 + EARLY_PIECES * producer.inputs[0].buffer.is_given
        return joined + more * (PIECE_CYCLES + 2 * TABLE_CYCLES * tables) < apart


def _reads_quads(kernel: Windowed) -> bool:
    """Whether one pass of quads covers its window. A maximum takes exactly one quad."""
    window, source = kernel.window, kernel.inputs[0]
    one_row = source.shape[ROWS] == window.kernel[ROWS] == 1
    return (
        kernel.is_channelwise
        and source.width == 1
        and window.dilation == (1, 1)
        and all(
            window.stride[axis] == 2 and 2 <= window.kernel[axis] <= 3 - kernel.maximum
            for axis in (ROWS, COLUMNS)[one_row:]
        )
    )


def _joined(producer: Kernel, strided: Kernel, uses: int) -> ThroughQuads | None:
    if not (
        isinstance(producer, Windowed)
        and isinstance(strided, Windowed)
        and strided.inputs == (producer.output,)
        and uses == 2
        and producer.output.buffer.region == Region.WORK
        and _reads_quads(strided)
        and producer.computes_any_box
        and strided.computes_any_box
        and not can_hide_pool(producer, strided)
    ):
        return None
    both = ThroughQuads.of(producer, strided)
    # The two cannot split their windows, so a tile of some pixels must fit as it is.
    tile = next(both.region.pieces((4, 4, both.geometry.cols)))
    widths = producer.inputs[0].width, 1, both.output.width
    parts = zip([*both.needs(tile), tile], widths, strict=True)
    fits = 2 * sum(part.elements * width for part, width in parts) <= staging_size(both.geometry)
    return both if fits and both.pays() else None


def through_quads(kernels: Sequence[Kernel], geometry: Geometry) -> Sequence[Kernel]:
    """The same work, with quads where they pay."""
    if not geometry.quads or _most_quads(geometry) < FEWEST_QUADS:
        return kernels
    uses = Counter(each.buffer for kernel in kernels for each in (*kernel.inputs, kernel.output))
    joined: list[Kernel] = []
    for kernel in kernels:
        if joined and (both := _joined(joined[-1], kernel, uses[joined[-1].output.buffer])):
            joined[-1] = both
        else:
            joined.append(kernel)
    return joined
