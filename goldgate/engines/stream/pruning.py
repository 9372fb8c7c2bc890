"""Removes the maps that need no hardware: those that are constant, and those that nobody reads.

A map runs from the filter that makes it, through any pools and depthwise filters, to the next
layer that mixes channels. A constant one becomes part of that layer's bias or, where padding makes
its borders differ, a constant that is wired to that layer's input.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from goldgate.errors import UnsupportedError
from goldgate.golden.graph import Wide

from .activations import looked_up
from .blocks import Block

Kept = Mapping[int, tuple[list[int], list[int]]]
"""By the index of their block: the filters that have hardware, and those wired in as constants."""


def prune(blocks: tuple[Block, ...], built: Kept | None = None) -> tuple[tuple[Block, ...], Kept]:
    """With `built`, keeps just those filters, and raises `UnsupportedError` if it needs others."""
    result, kept = list(blocks), {}
    for maker, reader in reversed(list(_spans(blocks))):
        constant, codes = _constants(result[maker:reader])
        consumer = result[reader]
        foldable = constant & ((codes == consumer.fill) | (not consumer.padded))
        needed = ~foldable & consumer.weights.any(axis=(0, 1, 2))
        computed = np.flatnonzero(needed & ~constant).tolist() or [0]
        wired = [index for index in np.flatnonzero(needed).tolist() if index not in computed]
        computed, wired = kept[maker] = built[maker] if built else (computed, wired)
        needed[computed] = False
        needed[wired] &= ~constant[wired]
        if missing := np.flatnonzero(needed).tolist():
            name = blocks[maker].name
            raise UnsupportedError([f"{name}: filters {missing} were zero, and have no hardware"])
        dropped = np.delete(consumer.weights * codes, computed + wired, axis=3)
        result[reader] = replace(
            consumer,
            source=(*consumer.source[:2], len(computed)),
            constants=tuple(codes[wired].tolist()),
            weights=consumer.weights[..., computed + wired],
            bias=consumer.bias + dropped.sum(axis=(1, 2, 3)),
        )
        for index in range(maker, reader):
            result[index] = _with_filters(result[index], computed)
    return tuple(result), kept


def _spans(blocks: tuple[Block, ...]) -> Iterator[tuple[int, int]]:
    maker = None
    for index, block in enumerate(blocks):
        if block.mixes_channels:
            if maker is not None:
                yield maker, index
            maker = index
        elif block.filters != block.source[2]:
            maker = None


def _constants(blocks: list[Block]) -> tuple[NDArray[np.bool_], Wide]:
    """Which maps are constant after these blocks, and the code of each that is."""
    constant, codes = np.zeros(blocks[0].filters, bool), np.zeros(blocks[0].filters, np.int64)
    for block in blocks:
        carried = constant & block.uniform & ((codes == block.fill) | (not block.padded))
        constant = carried | ~block.weights.any(axis=(1, 2, 3))
        codes = block.codes(block.bias + codes * block.weights.sum(axis=(1, 2, 3)))[0]
        if block.activation is not None:
            codes = looked_up(block.activation, codes[:, None].astype(np.int64))[:, 0]
        codes = codes * constant
    return constant, codes


def _with_filters(block: Block, keep: list[int]) -> Block:
    if block.activation is not None and len(block.activation) > 1:
        block = replace(block, activation=block.activation[keep])
    return replace(
        block,
        source=block.source if block.mixes_channels else (*block.source[:2], len(keep)),
        weights=block.weights[keep],
        bias=block.bias[keep],
        multiplier=block.multiplier[..., keep],
        shift=block.shift[..., keep],
    )
