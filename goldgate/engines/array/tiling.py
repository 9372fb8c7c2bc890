"""Cutting a kernel into tiles whose external operands fit the staging memory."""

from __future__ import annotations

from collections.abc import Iterator
from math import prod
from typing import NamedTuple

import numpy as np

from goldgate.errors import UnsupportedError
from goldgate.golden.graph import Shape

from .instructions import external_rows
from .kernel import Kernel
from .placement import staging_size
from .views import CHANNELS, Box, Operand, even_piece, triple, with_axis

EARLY_PIXELS = 128  # in a tile whose input is still arriving: few enough to start soon
TILE_CYCLES = 60
BURST_CYCLES = 5  # the least that a row of a transfer takes, with eight bursts in flight


class Tile(NamedTuple):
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
    return sum(prod(shape) for _, shape in _staged(kernel, size))


def _traffic_cycles(kernel: Kernel, size: Shape) -> float:
    """Bus cycles for the whole region in tiles of this size, with the weights of every tile."""
    element_bytes = kernel.geometry.element_bytes
    counts = [-(-total // each) for total, each in zip(kernel.region.size, size, strict=True)]
    cycles: float = TILE_CYCLES
    for operand, shape in _staged(kernel, size):
        commands, rows, length, _ = external_rows(operand.view.footprint(Box.whole(shape)))
        cycles += commands * rows * max(length * element_bytes / 8, BURST_CYCLES)
    return prod(counts) * cycles + counts[0] * counts[1] * kernel.weight_count * element_bytes / 16


def _tile_size(kernel: Kernel) -> Shape:
    """Shrink the axis that saves room most cheaply, until the tile fits or cannot shrink."""
    geometry, whole = kernel.geometry, kernel.region.size
    size = whole
    while (elements := _staged_elements(kernel, size)) > staging_size(geometry):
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


def _parts(kernel: Kernel, size: Shape) -> Iterator[Kernel]:
    if _staged_elements(kernel, size) <= staging_size(kernel.geometry):
        yield kernel
    elif halves := kernel.halves():
        for half in halves:
            yield from _parts(half, size)
    else:
        reason = "the inputs of one output do not fit on chip; raise ACTIVATION_DEPTH with --param"
        raise UnsupportedError([f"{kernel.layer}: {reason}"])


def tiles(kernel: Kernel, input_is_arriving: bool) -> Iterator[Tile]:
    geometry, size = kernel.geometry, _tile_size(kernel)
    parts = list(_parts(kernel, size))
    if len(parts) > 1:  # their sums wait in the accumulators, so they must be those of one strip
        size = with_axis(size, CHANNELS, min(size[CHANNELS], geometry.diagonal))
    elif input_is_arriving:
        size = Box.whole(size).pixel_piece(EARLY_PIXELS * geometry.pixels, geometry.pixels)
    for box in kernel.region.pieces(size):
        for part in parts:
            yield Tile(part, box)
