"""Cutting a kernel into tiles whose external operands fit the staging memory."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from goldgate.errors import UnsupportedError
from goldgate.golden.graph import Shape

from .instructions import external_rows
from .kernel import Kernel
from .placement import staging_size
from .views import CHANNELS, COLUMNS, ROWS, Box, Operand, even_piece, triple, with_axis

EARLY_PIXELS = 128  # in a tile whose input is still arriving: few enough to start soon
FEWEST_EARLY_PIXELS = 16
EARLY_BANDS = 6  # the first band is at most this part of a map
SMALL_INPUT_BYTES = 1024  # it arrives sooner than further tiles and their weights would take
MOST_PARTS = 8  # of a window, unless fewer do not fit
TILE_CYCLES = 60
BURST_CYCLES = 5  # the least that a row of a transfer takes, with eight bursts in flight


class Tile(NamedTuple):
    """A part of a kernel's output whose inputs fit on chip."""

    kernel: Kernel
    box: Box


def _staged(kernel: Kernel, size: Shape) -> list[tuple[Operand, Shape]]:
    """Each operand that is not on chip, with the largest box of it that a tile takes."""
    operands = [*kernel.inputs, kernel.output]
    if all(operand.buffer.local is not None for operand in operands):
        return []
    first = Box(kernel.region.start, size)
    boxes = [
        first.along(axis, start, min(size[axis], kernel.region.span(axis).stop - start))
        for axis in range(3)
        for start in kernel.region.span(axis)[:: size[axis]]
    ]
    largest = np.max([[part.size for part in [*kernel.needs(box), box]] for box in boxes], axis=0)
    return [
        (operand, triple(shape))
        for operand, shape in zip(operands, largest, strict=True)
        if operand.buffer.local is None
    ]


def _staged_elements(kernel: Kernel, size: Shape) -> int:
    return sum(prod(shape) * operand.width for operand, shape in _staged(kernel, size))


def _traffic_cycles(kernel: Kernel, size: Shape) -> float:
    """Bus cycles for the whole region in tiles of this size, with the weights of every tile."""
    element_bytes = kernel.geometry.element_bytes
    counts = [-(-total // each) for total, each in zip(kernel.region.size, size, strict=True)]
    cycles: float = TILE_CYCLES
    for operand, shape in _staged(kernel, size):
        commands, rows, length, _ = external_rows(operand.view.footprint(Box.whole(shape)))
        cycles += commands * rows * max(length * element_bytes / 8, BURST_CYCLES)
    return prod(counts) * cycles + counts[0] * counts[1] * kernel.weight_count * element_bytes / 16


def _fits(parts: Sequence[Kernel], size: Shape) -> bool:
    room = staging_size(parts[0].geometry)
    return all(part.fits_loops and _staged_elements(part, size) <= room for part in parts)


def _tile_size(parts: Sequence[Kernel]) -> Shape:
    """Shrink the axis that saves room most cheaply, until the tile fits or cannot shrink."""
    geometry, whole = parts[0].geometry, parts[0].region.size
    if len(parts) > 1:  # their sums wait in the accumulators, so they must be those of one strip
        whole = Box.whole(whole).pixel_piece(geometry.sum_depth)
        lanes = min(geometry.rows // parts[0].inputs[0].width, geometry.cols)
        whole = with_axis(whole, CHANNELS, min(whole[CHANNELS], lanes))
    size = whole
    kernel = max(parts, key=lambda part: _staged_elements(part, size))
    while not _fits(parts, size):
        elements = _staged_elements(kernel, size)
        cycles, options = _traffic_cycles(kernel, size), []
        for axis, multiple in enumerate((1, 1, geometry.cols)):
            if size[axis] > multiple:
                length = even_piece(whole[axis], size[axis] * 7 // 8, multiple)
                smaller = with_axis(size, axis, length)
                saved = elements - _staged_elements(kernel, smaller)
                options.append(
                    ((_traffic_cycles(kernel, smaller) - cycles) / max(saved, 1e-3), smaller)
                )
        if not options:
            break
        size = min(options)[1]
    return size


def _cuts(kernel: Kernel) -> Iterator[tuple[list[Kernel], Shape]]:
    """Ways that fit: the whole window, and while tiles have few pixels, ever smaller parts."""
    enough = min(kernel.geometry.sum_depth // 4, prod(kernel.region.size[:CHANNELS]))
    parts = [kernel]
    while True:
        size = _tile_size(parts)
        if _fits(parts, size):
            yield parts, size
            if prod(size[:CHANNELS]) >= enough or len(parts) >= MOST_PARTS:
                return
        finer = [half for part in parts for half in part.halves() or [part]]
        if len(finer) == len(parts):
            return
        parts = finer


def _cut_cycles(cut: tuple[list[Kernel], Shape]) -> float:
    parts, size = cut
    penalty = 2 if len(parts) > 1 else 1  # parts have only the plainest plan
    return penalty * sum(_traffic_cycles(part, size) for part in parts)


def _growing(kernel: Kernel, largest: Shape, input_bytes: int) -> Iterator[Box]:
    """Bands, each as deep as the input that arrives while those before it are computed.

    They are bands of rows, or of columns if there is only one row. None crosses the edge of one of
    the `largest` tiles, since only those are known to fit.
    """
    geometry, region = kernel.geometry, kernel.region
    axis = ROWS if region.size[ROWS] > 1 else COLUMNS
    pixels = EARLY_PIXELS
    if kernel.weight_count < input_bytes:  # a further band then costs little
        pixels = min(pixels, max(prod(region.size[:CHANNELS]) // EARLY_BANDS, FEWEST_EARLY_PIXELS))
    first = Box.whole(largest).pixel_piece(pixels * geometry.pixels, geometry.pixels)[axis]
    spare = kernel.least_cycles(region) / (input_bytes / 8) - 1
    done = 0
    while done < region.size[axis]:
        to_edge = min(largest[axis] - done % largest[axis], region.size[axis] - done)
        depth = min(max(int(1 + done / first * spare), 1) * first, to_edge)
        yield from region.along(axis, region.start[axis] + done, depth).pieces(largest)
        done += depth


def tiles(kernel: Kernel, input_is_arriving: bool) -> Iterator[Tile]:
    """The tiles that cover a kernel, in order. Raises `UnsupportedError` if none fits."""
    cuts = list(_cuts(kernel))
    if not cuts:
        reason = "the inputs of one output do not fit on chip; raise ACTIVATION_DEPTH with --param"
        raise UnsupportedError([f"{kernel.layer}: {reason}"])
    parts, size = min(cuts, key=_cut_cycles)
    given = (operand.buffer for operand in kernel.inputs if operand.buffer.is_given)
    input_bytes = sum(buffer.size for buffer in given) * kernel.geometry.element_bytes
    starts_early = input_is_arriving and input_bytes > SMALL_INPUT_BYTES
    for box in _growing(kernel, size, input_bytes) if starts_early else kernel.region.pieces(size):
        for part in parts:
            yield Tile(part, box)
