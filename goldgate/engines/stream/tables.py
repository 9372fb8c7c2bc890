"""The contents of the stages' memories, in the order in which the RTL reads them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from goldgate.golden.graph import Wide

from .blocks import Block
from .layout import BeatLayout, ceil_div
from .program import MemoryTable
from .widths import Widths


def constants(values: Sequence[int], bits: int, name: str) -> MemoryTable:
    """One row that holds all the values."""
    return MemoryTable.of(name, np.array([values]), [bits] * len(values))


def weights(
    block: Block,
    widths: Widths,
    source: BeatLayout,
    in_maps: int,
    out_maps: int,
    packing: int,
    name: str,
) -> MemoryTable:
    """A row for each cycle of the convolution. With `packing` 2, two filters share a DSP."""
    if block.kind == "dense":
        slots = source.slots()
        values = (block.weights.reshape(block.filters, -1)[:, slots] * (slots >= 0))[..., None]
    else:
        values = block.weights.reshape(block.filters, 1, -1, block.weights.shape[3]).swapaxes(2, 3)
    filters, positions, channels, taps = values.shape
    values = np.pad(values, ((0, -filters % out_maps), (0, 0), (0, -channels % in_maps), (0, 0)))
    in_groups = ceil_div(channels, in_maps)
    split = values.reshape(-1, out_maps // packing, packing, positions, in_groups, in_maps, taps)
    fields = split.transpose(3, 0, 4, 1, 5, 6, 2)
    if packing == 2:
        fields[..., 1] -= fields[..., 0] < 0
    count = out_maps * in_maps * taps
    return MemoryTable.of(name, fields.reshape(-1, count), [widths.weight] * count)


def entry_widths(widths: Widths) -> list[int]:
    """The bits of a lane's bias and, unless it only shifts, of its multiplier and shift."""
    return [widths.value] if widths.shift is not None else [widths.value, 32, 6]


def rescales(block: Block, widths: Widths, source: BeatLayout, rows: int, name: str) -> MemoryTable:
    """A row for each beat whose lanes need other biases or rescales."""
    if widths.shift is None:
        parts = [block.bias, block.multiplier, 31 - block.shift]
    else:
        parts = [block.bias + (1 << widths.shift >> 1)]
    slots = source.slots()[:rows]
    fields = np.stack([np.broadcast_to(part, block.shape).flat[slots] for part in parts], axis=-1)
    return MemoryTable.of(name, fields.reshape(rows, -1), entry_widths(widths) * source.values)


def activation(table: Wide, channels: int, bits: int, name: str) -> MemoryTable:
    """Spare lanes repeat the first channels."""
    rows = np.roll(table[np.arange(channels) % len(table)], table.shape[1] // 2, axis=1)
    return MemoryTable.of(name, rows.reshape(-1, 1), [bits])


def limits(block: Block, widths: Widths, name: str) -> MemoryTable:
    """A limit that the codes are proved never to reach is cut to their width."""
    largest = (1 << (widths.code - 1)) - 1
    lowest, highest = np.clip(block.clamp, -largest - 1, largest).tolist()
    return constants([block.zero_point, lowest, highest], widths.code, name)
