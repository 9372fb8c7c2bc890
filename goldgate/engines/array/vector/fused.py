"""An add or a product that the vector unit applies to each piece of a convolution's output."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ..instructions import Instruction
from ..kernel import Kernel
from ..views import CHANNELS, ROWS, Box, StridedView, triple, with_axis
from ..windows import Windowed
from .elementwise import Elementwise

FUSED_PIXELS = 128
LAST_PIXELS = 24  # the add of the last piece has nothing to hide behind


@dataclass(eq=False, kw_only=True)
class Fused(Kernel):
    """A producer, and an elementwise operator applied in place to each piece that it writes.

    The inputs are the producer's and then the operator's other one. `side` is the producer's
    place among the operator's inputs.
    """

    producer: Windowed
    operator: Elementwise
    side: int
    is_half: bool = False

    @property
    def weight_count(self) -> int:
        return self.producer.weight_count

    @property
    def fits_loops(self) -> bool:
        return self.producer.fits_loops

    def needs(self, box: Box) -> list[Box]:
        return [*self.producer.needs(box), self.operator.needs(box)[1 - self.side]]

    def emit(
        self, box: Box, sources: Sequence[StridedView], target: StridedView
    ) -> Iterator[Instruction]:
        operator = replace(self.operator, finish=self.finish)
        operands = [sources[-1], target] if self.side else [target, sources[-1]]
        geometry = self.geometry
        if tail := self.producer.packed_tail(box, sources[0], target):
            yield from self.producer.emit_tail(box, sources[0], target)
            yield from operator.emit(box.last_channels(tail), operands, target)
            box = box.first_channels(box.size[CHANNELS] - tail)
        rows, columns, channels = box.pixel_piece(FUSED_PIXELS, geometry.pixels)
        first = Box(box.start, (rows, columns, channels))
        if channels % geometry.cols == 0 or (
            self._has_spare_time and not self.producer.packs_pixels(first, sources[0], target)
        ):
            channels = geometry.cols
        size = triple((rows, columns, channels))
        pieces = [box] if self.is_half else list(box.pieces(size))
        while self._is_worth_halving(last := pieces[-1]):
            half = last.size[ROWS] // 2
            pieces[-1:] = last.pieces(with_axis(last.size, ROWS, last.size[ROWS] - half))
        for piece in pieces:
            yield from self.producer.emit(piece, sources[:-1], target)
            yield from operator.emit(piece, operands, target)

    @property
    def _has_spare_time(self) -> bool:
        """The multipliers take longer over a piece than the vector unit does."""
        lanes = self.region.size[CHANNELS] * self.geometry.rows * self.geometry.pixels
        return self.weight_count / lanes > 4

    def _is_worth_halving(self, piece: Box) -> bool:
        """The add of its first half would hide behind the second."""
        rows, columns, _ = piece.size
        return not self.is_half and self._has_spare_time and rows // 2 * columns >= LAST_PIXELS

    def halves(self) -> list[Kernel]:
        halves = self.producer.halves()
        return [halves[0], replace(self, producer=halves[1], is_half=True)] if halves else []
