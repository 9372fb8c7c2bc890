"""How narrow each block's numbers can be, proved from the weights and the input's range."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goldgate.errors import UnsupportedError
from goldgate.golden.fixed_point import signed_bits
from goldgate.golden.graph import Format, Pair
from goldgate.golden.schema import stored

from .blocks import Block

_REQUANTIZER_BITS = 49
_EXACT_DIVISION_BITS = 30
_WORDS = {"weight": "weights", "sum": "sums", "value": "biased sums", "code": "outputs"}


@stored("stream.widths", "weight sum value code shift packs")
@dataclass(frozen=True)
class Widths:
    """Signed bits of one block's numbers, and the short cuts that they allow."""

    weight: int
    sum: int
    value: int  # a sum with its bias
    code: int
    shift: int | None  # if the rescale is no more than this right shift
    packs: bool  # two filters can share a multiplier

    def shortfalls(self, needed: Widths) -> list[str]:
        """Why hardware of these widths cannot take a block that needs those."""
        reasons = [
            f"its {words} need {getattr(needed, field)} bits and have {getattr(self, field)}"
            for field, words in _WORDS.items()
            if getattr(needed, field) > getattr(self, field)
        ]
        if self.packs and not needed.packs:
            reasons.append("a weight of -128 does not fit the shared multipliers")
        if self.shift not in (None, needed.shift):
            reasons.append(f"its rescale was built as a shift by {self.shift}")
        return reasons


def input_bits(first: Block, limits: Pair) -> int:
    """Signed bits that hold the input's codes, and those that the first block adds to them."""
    return _bits(*limits, *first.fixed_codes)


def prove(
    blocks: tuple[Block, ...], limits: Pair, format: Format, spare: int = 0, packing: bool = True
) -> list[Widths]:
    """`spare` bits more on every number leave room for other weights. May refuse the blocks.

    `packing` is whether the device's multipliers are wide enough to serve two filters.
    """
    low, high = (np.full(blocks[0].source[2], limit, object) for limit in limits)
    data, widths = input_bits(blocks[0], limits), []
    for block, following in zip(blocks, (*blocks[1:], None), strict=True):
        low, high = (np.append(each, np.array(block.constants, object)) for each in (low, high))
        if block.padded:
            low, high = np.minimum(low, block.fill), np.maximum(high, block.fill)
        low, high = _sum_range(block, low, high)
        shift = _plain_shift(block)
        half = 1 << shift >> 1 if shift else 0
        total = max(_bits(low.min(), high.max()) + spare, 0 if block.multiplies else data)
        low, high = low + block.bias, high + block.bias
        value = max(_bits(low.min(), high.max() + half) + spare, total)
        _check(block, value, shift, format)
        low = block.codes(low.astype(np.int64)).min(axis=0).astype(object)
        high = block.codes(high.astype(np.int64)).max(axis=0).astype(object)
        fixed = (block.zero_point, *(following.fixed_codes if following else ()))
        if block.activation is not None:
            fixed = (format.lowest, format.highest)  # every code has a row
            bounds = block.activation.min(axis=1), block.activation.max(axis=1)
            low, high = (np.resize(each, block.filters).astype(object) for each in bounds)
        weight = _bits(block.weights.min(), block.weights.max()) + spare
        narrow = format.bits <= 8 and block.weights.min() > -128
        packs = packing and narrow and block.mixes_channels
        widths.append(
            Widths(
                weight=8 if packs else min(weight, format.bits),
                sum=total,
                value=value,
                code=min(_bits(low.min(), high.max(), *fixed) + spare, format.bits),
                shift=shift,
                packs=bool(packs),
            )
        )
        data = widths[-1].code
    return widths


def _bits(*values: Any) -> int:
    return max(signed_bits(int(min(values)), int(max(values))), 2)


def _sum_range(
    block: Block, low: NDArray[Any], high: NDArray[Any]
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each filter's, from each channel's. In Python's integers, which cannot overflow."""
    positive, negative = (
        part.sum(axis=(1, 2), keepdims=True).astype(object)
        for part in (block.weights.clip(min=0), block.weights.clip(max=0))
    )
    low, high = block.per_tap(low), block.per_tap(high)
    lowest, highest = positive * low + negative * high, positive * high + negative * low
    return lowest.sum(axis=(1, 2, 3)), highest.sum(axis=(1, 2, 3))


def _plain_shift(block: Block) -> int | None:
    shift = 1 - int(block.shift.flat[0])
    plain = (block.multiplier == 1 << 30).all() and (block.shift == 1 - shift).all()
    return shift if plain and block.rounding == "single" and shift >= 0 else None


def _check(block: Block, bits: int, shift: int | None, format: Format) -> None:
    limit = format.accumulator_bits if shift is not None else _REQUANTIZER_BITS
    if block.kind == "sum" and (block.multiplier & 0xFFFF).any() and block.rounding == "single":
        limit = _EXACT_DIVISION_BITS
    if bits > limit:
        remedy = "declare a narrower --param INPUT_RANGE, or use a narrower format"
        raise UnsupportedError(
            [f"{block.name}: its sums can need {bits} of {limit} bits; {remedy}"]
        )
    if block.shift.max() > 30 or block.shift.min() < -32:
        raise UnsupportedError([f"{block.name}: its rescale is outside 2**-32 to 2**30"])
