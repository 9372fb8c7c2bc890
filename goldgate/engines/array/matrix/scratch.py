"""A layer and the depthwise layer or pool after it, with only a scratch buffer between them.

The second reads each channel on its own, so the first can make a few channels at a time, and the
map between the two is never stored whole. That pays where the map would not fit on chip. It also
pays at stride 2 on a build with QUADS: the scratch buffer then holds quads, which take one pass.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from goldgate.golden.graph import Shape

from ..geometry import QUAD
from ..instructions import Instruction
from ..kernel import Finish, Kernel
from ..placement import staging_size
from ..vector.pooling import hidden_pool
from ..views import CHANNELS, COLUMNS, ROWS, Box, Operand, QuadView, StridedView, even_piece, triple
from ..windows import Windowed
from .plans import quad_taps

ROOM_SHARES = (1 / 16, 1 / 6)  # of the activation memory: the least and most for a scratch buffer
ROOM_IN_TILES = 1 << 15  # with less, stripes are better where the maps around it spill too
FEWEST_ROWS = 8  # of outputs in a piece, where the map has them: pieces compute shared rows twice
MOST_STRIPS = 8  # in a piece, unless each piece has to fill the table twice
PIECE_CYCLES = 50  # for which the second layer waits for the first one's results
TABLE_CYCLES = 270
EARLY_PIECES = 4  # about so many more are made while the input arrives
SPILL_CYCLES = 1 / 16  # for each byte of a map that does not fit on chip, even if in stripes


@dataclass(eq=False, kw_only=True)
class ThroughScratch(Kernel):
    """`producer`, and the `reader` that alone reads it. The last input is the scratch buffer."""

    producer: Windowed
    reader: Windowed
    room: int  # the most elements that a piece may take
    lanes: int  # channels that the two take together, as a strip
    quads: bool

    @property
    def weight_count(self) -> int:
        return self.producer.weight_count + self.reader.weight_count

    def least_cycles(self, box: Box) -> float:
        (between,), source = self.reader.needs(box), self.producer.inputs[0].view
        producing = self.producer.cycles(between, source, StridedView.packed(between))
        return producing + self.reader.least_cycles(box) / (QUAD if self.quads else 1)

    def _extent(self, axis: int, outputs: int) -> int:
        """The rows or columns that are stored for this many of the output's."""
        window = self.reader.window
        pixels = (outputs - 1) * window.stride[axis] + window.span[axis]
        return pixels + pixels % 2 * self.quads

    def _most_outputs(self, axis: int, pixels: int) -> int:
        """The inverse of `_extent`."""
        window = self.reader.window
        return (pixels - pixels % 2 * self.quads - window.span[axis]) // window.stride[axis] + 1

    def _strip_elements(self, rows: int, columns: int) -> int:
        pixels = self._extent(ROWS, rows) * self._extent(COLUMNS, columns)
        return pixels * self.lanes * self.producer.output.width

    @property
    def has_room(self) -> bool:
        """For pieces that are not tiny."""
        rows, columns, _ = (min(each, FEWEST_ROWS) for each in self.region.size)
        return self._strip_elements(rows, columns) <= self.room

    def _most_strips(self, channels: int) -> int:
        """In a piece. More would only take memory from the weights that are loaded ahead."""
        strips = -(-channels // self.lanes)
        return strips if self._swaps_tables else min(strips, MOST_STRIPS)

    @property
    def _swaps_tables(self) -> bool:
        return bool(self.producer.finish.table and self.reader.finish.table)

    def _piece_size(self, size: Shape) -> Shape:
        """Of the outputs whose inputs the scratch buffer holds at once."""
        pixels = self.room // (self.lanes * self.producer.output.width)
        widest = pixels // self._extent(ROWS, min(size[ROWS], FEWEST_ROWS))
        columns = even_piece(size[COLUMNS], self._most_outputs(COLUMNS, widest))
        tallest = pixels // self._extent(COLUMNS, columns)
        rows = even_piece(size[ROWS], self._most_outputs(ROWS, tallest))
        fitting = self.room // self._strip_elements(rows, columns)
        strips = min(fitting, self._most_strips(size[CHANNELS]))
        return rows, columns, even_piece(size[CHANNELS], strips * self.lanes, self.lanes)

    def needs(self, box: Box) -> list[Box]:
        rows, columns, channels = box.size
        elements = self._strip_elements(rows, columns) * self._most_strips(channels)
        scratch = Box.whole((1, 1, min(elements, self.room) + self.geometry.line_elements))
        return [*self.producer.needs(*self.reader.needs(box)), scratch]

    def _strips(self, piece: Box, address: int) -> Iterator[tuple[Box, Box, StridedView]]:
        """For each strip of channels: its outputs, the pixels that they read, and their place."""
        rows, columns, _ = piece.size
        address += -address % self.geometry.line_elements
        for strip in piece.pieces((rows, columns, self.lanes)):
            (between,) = self.reader.needs(strip)
            view = StridedView.packed(between, address, self.producer.output.width)
            if self.quads:
                corner = [self.reader.corner(axis, strip.start[axis]) for axis in (ROWS, COLUMNS)]
                first = triple((*corner, strip.start[CHANNELS]))
                view = QuadView.of(first, self._extent(COLUMNS, columns) // 2, self.lanes, address)
            yield strip, between, view
            address += self._strip_elements(rows, columns)

    def emit(
        self, box: Box, sources: Sequence[StridedView], target: StridedView
    ) -> Iterator[Instruction]:
        *given, scratch = sources
        for piece in box.pieces(self._piece_size(box.size)):
            strips = list(self._strips(piece, scratch.origin))
            yield from self.producer.table_fills()
            for _, between, view in strips:
                yield from self.producer.emit(between, given, view)
            yield from self.reader.table_fills()
            for strip, _, view in strips:
                yield from self.reader.emit(strip, [view], target)

    def cycles(self) -> float:
        """Roughly, if all that it reads and writes is on chip."""
        producer, reader, source = self.producer, self.reader, self.producer.inputs[0]
        pieces = list(self.region.pieces(self._piece_size(self.region.size)))
        working = sum(
            producer.cycles(between, source.view, view)
            + reader.cycles(strip, view, self.output.view)
            for piece in pieces
            for strip, between, view in self._strips(piece, 0)
        )
        changes = len(pieces) - 1 + EARLY_PIECES * source.buffer.is_given
        return working + changes * (PIECE_CYCLES + 2 * TABLE_CYCLES * self._swaps_tables)

    def fits_staging(self) -> bool:
        """It cannot split its windows, so a tile of some pixels must fit as it is."""
        tile = next(self.region.pieces((4, 4, self.geometry.cols)))
        widths = self.producer.inputs[0].width, 1, self.output.width
        parts = zip([*self.needs(tile), tile], widths, strict=True)
        staged = sum(part.elements * width for part, width in parts)
        return 2 * staged <= staging_size(self.geometry)


def _can_read_quads(kernel: Windowed) -> bool:
    """It has stride 2 and a small window, or it pools a whole map."""
    window, source = kernel.window, kernel.inputs[0]
    one_row = source.shape[ROWS] == window.kernel[ROWS] == 1
    ignores_padding = kernel.maximum or kernel.pad == 0  # which the last quads may hold
    is_global = kernel.is_uniform and ignores_padding and kernel.region.size[:CHANNELS] == (1, 1)
    is_strided = all(
        window.stride[axis] == 2 and 2 <= window.kernel[axis] <= quad_taps(kernel.maximum)
        for axis in (ROWS, COLUMNS)[one_row:]
    )
    fits = kernel.geometry.quads and source.width == 1 and window.dilation == (1, 1)
    return bool(fits) and (is_strided or (is_global and not any(window.padding)))


def _options(producer: Windowed, reader: Windowed, spills: bool) -> list[ThroughScratch]:
    geometry, channels = producer.geometry, reader.region.size[CHANNELS]
    least, most = (int(share * geometry.activation_depth) for share in ROOM_SHARES)
    taken = producer.inputs[0].buffer.size + reader.output.buffer.size + geometry.line_elements
    free = geometry.activation_depth - taken
    plain = ThroughScratch(
        geometry=geometry,
        layer=producer.layer,
        inputs=producer.inputs,
        output=reader.output,
        region=reader.region,
        finish=Finish(reader.finish.clamp),
        producer=producer,
        reader=reader,
        room=min(free, most) if free >= least else most,
        lanes=geometry.cols,
        quads=False,
    )
    options = [plain] if spills and (free >= least or most >= ROOM_IN_TILES) else []
    if options and channels % geometry.cols:  # the producer may then pack pixels
        options.append(replace(plain, lanes=channels))
    if _can_read_quads(reader):
        options.append(replace(plain, quads=True))
    return [each for each in options if each.has_room and each.fits_staging()]


def through_scratch(producer: Kernel, reader: Kernel) -> ThroughScratch | None:
    """The two as one kernel, if that pays."""
    if not (isinstance(producer, Windowed) and isinstance(reader, Windowed)):
        return None
    if not reader.is_channelwise or producer.maximum:  # that pool may hide behind its own producer
        return None
    geometry, (source,) = reader.geometry, producer.inputs
    between, output = producer.output, reader.output
    beside = max(source.buffer.size, output.buffer.size)
    spills = between.buffer.size + beside > geometry.activation_depth
    options = _options(producer, reader, spills)
    if not (options and producer.computes_any_box and reader.computes_any_box):
        return None
    apart = producer.cycles(producer.region, source.view, between.view)
    apart += reader.cycles(reader.region, between.view, output.view)
    apart += spills * SPILL_CYCLES * between.buffer.size * geometry.element_bytes
    cycles, best = min(((each.cycles(), each) for each in options), key=lambda pair: pair[0])
    if cycles >= apart or (not spills and hidden_pool(producer, reader)):
        return None
    scratch = Operand.fresh(best.needs(best.region)[-1].size)
    scratch.buffer.is_scratch = True
    return replace(best, inputs=(source, scratch))
