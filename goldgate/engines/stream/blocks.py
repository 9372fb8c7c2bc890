"""A network as the pipeline computes it: a chain of blocks that each requantize once."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from goldgate.golden.fixed_point import Rescale, requantize
from goldgate.golden.graph import Pair, Shape, Tensor, Wide
from goldgate.golden.windows import Window

POINT = Window((1, 1))


@dataclass(frozen=True)
class FusedPool:
    """A max pool, and the height and width of as much of its output as is read."""

    window: Window
    size: Pair


@dataclass(frozen=True, eq=False)
class Block:
    """`clip(rescale(max_pools(sums) + bias) + zero_point)`, with sums over raw codes.

    Pooling before the rescale is exact, because a rescale never reverses an order. A "sum" block
    adds up each window, and a "copy" block has only the pools and the clamp. An `activation`
    table comes last, and no pool that followed it is moved before it unless it never falls.
    """

    name: str
    kind: Literal["conv", "depthwise", "dense", "sum", "copy"]
    source: Shape
    window: Window
    fill: int  # the code of a tap in the padding
    size: Pair  # of the sums
    weights: Wide  # filters, rows, columns, channels that each reads; ones for a sum or a copy
    bias: Wide
    multiplier: Wide  # 1 x 1 x filters, or for every output where borders divide differently
    shift: Wide
    rounding: Literal["double", "single"]
    zero_point: int
    clamp: Pair
    pools: tuple[FusedPool, ...] = ()
    constants: tuple[int, ...] = ()  # channels that the weights read after those of `source`
    activation: Wide | None = None  # 1 or `filters` rows of every code's output, lowest first

    @property
    def filters(self) -> int:
        return len(self.weights)

    @property
    def shape(self) -> Shape:
        return (*(self.pools[-1].size if self.pools else self.size), self.filters)

    @property
    def mixes_channels(self) -> bool:
        return self.kind in ("conv", "dense")

    @property
    def multiplies(self) -> bool:
        return self.kind not in ("sum", "copy")

    @property
    def padded(self) -> bool:
        return any(self.window.padding)

    @property
    def fixed_codes(self) -> tuple[int, ...]:
        """Those that it reads beside its input's."""
        return self.constants + (self.fill,) * self.padded

    @property
    def uniform(self) -> bool:
        """Whether every pixel has the same rescale."""
        return self.multiplier.shape[:2] == (1, 1)

    @property
    def keeps_order(self) -> bool:
        """Whether a larger sum never gives a smaller output, whichever pixel each belongs to."""
        falls = self.activation is not None and (np.diff(self.activation) < 0).any()
        return self.uniform and not falls

    @property
    def lowest_output(self) -> int:
        return self.clamp[0] if self.activation is None else int(self.activation.min())

    def per_tap(self, by_channel: NDArray[Any]) -> NDArray[Any]:
        """A value for each input channel, arranged to broadcast against `weights`."""
        if self.mixes_channels:
            return by_channel
        return by_channel.repeat(self.filters // len(by_channel)).reshape(-1, 1, 1, 1)

    def codes(self, values: Wide) -> Wide:
        """The codes for one biased sum of each filter: a row for each distinct rescale."""
        rescale = Rescale(self.multiplier.ravel(), self.shift.ravel(), self.rounding)
        spread = np.broadcast_to(values, self.multiplier.shape).ravel()
        return requantize(spread, rescale, self.zero_point, self.clamp).reshape(-1, self.filters)


@dataclass(frozen=True, eq=False)
class LoweredNetwork:
    """`input_order` gives each streamed element's flat index in `input`, and so for the output."""

    input: Tensor
    input_order: Wide
    blocks: tuple[Block, ...]
    output: Tensor
    output_order: Wide


def cropped(blocks: tuple[Block, ...]) -> tuple[Block, ...]:
    """Without the last rows and columns of any map that the next window never reaches."""
    wanted = [blocks[-1].shape[:2]]
    for block in reversed(blocks):
        for window in (*(pool.window for pool in reversed(block.pools)), block.window):
            (rows, columns), (top, _, left, _) = wanted[-1], window.padding
            rows = (rows - 1) * window.stride[0] + window.span[0] - top
            wanted.append((rows, (columns - 1) * window.stride[1] + window.span[1] - left))
    wanted.pop()

    def crop(window: Window, source: Pair, size: Pair) -> Pair:
        rows, columns = wanted.pop()
        return source if window == POINT else (min(rows, size[0]), min(columns, size[1]))

    result = []
    size = blocks[0].source[:2]
    for block in blocks:
        source = (*size, block.source[2])
        sums = size = crop(block.window, size, block.size)
        pools = []
        for pool in block.pools:
            size = crop(pool.window, size, pool.size)
            pools.append(FusedPool(pool.window, size))
        multiplier, shift = (part[: size[0], : size[1]] for part in (block.multiplier, block.shift))
        block = replace(block, source=source, size=sums, pools=tuple(pools))
        result.append(replace(block, multiplier=multiplier, shift=shift))
    return tuple(result)
