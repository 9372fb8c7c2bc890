"""What the scheduler asks of a lowered layer, and the requantization that ends every one."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from goldgate.engines.registers.array_isa import RESCALE, Opcode, Region, TableMode
from goldgate.golden.fixed_point import Rescale, shift_rescale
from goldgate.golden.graph import Pair, Wide

from .geometry import RESCALE_BYTES, Geometry
from .instructions import Instruction, whole_words
from .vector.tables import VectorTable
from .views import CHANNELS, Box, Buffer, Footprint, Operand, StridedView


@dataclass(frozen=True, eq=False)
class Finish:
    """From sums to codes. `bias` and `rescale` have one entry, or one for each channel."""

    clamp: Pair
    rescale: Rescale = shift_rescale(0)  # noqa: RUF009
    bias: ArrayLike = 0
    zero_point: int = 0
    table: VectorTable | None = None

    def vector(
        self,
        geometry: Geometry,
        layer: str,
        channels: Wide,
        loops: Mapping[str, int],
        writes: Sequence[Footprint],
        reads: Sequence[Footprint] = (),
    ) -> Instruction:
        """A vector instruction whose lanes hold these channels."""
        lanes = np.resize(channels, geometry.cols)
        bias, multiplier, shift = (
            np.take(values, lanes, mode="wrap").astype("<i8")
            for values in (self.bias, self.rescale.multiplier, self.rescale.shift)
        )
        rescales = multiplier & RESCALE.fields["multiplier"].mask
        rescales |= (31 - shift) << RESCALE.fields["shift"].lsb
        payload = _low_bytes(bias, geometry.sum_bits // 8) + _low_bytes(rescales, RESCALE_BYTES)
        fields = {
            "table_mode": self.table.mode if self.table else TableMode.NONE,
            "double_rounding": self.rescale.rounding == "double",
            "lanes": len(channels),
            "zero_point": self.zero_point,
            "lowest": self.clamp[0],
            "highest": self.clamp[1],
            **loops,
        }
        return Instruction(Opcode.VECTOR, layer, fields, whole_words(payload), reads, writes)


def _low_bytes(values: Wide, count: int) -> bytes:
    return values.view(np.uint8).reshape(-1, 8)[:, :count].tobytes()


class Loop(NamedTuple):
    """`count` turns, each of which moves every address by its own entry of `steps`."""

    count: int  # type: ignore[assignment]
    steps: tuple[int, ...]


def loop_nests(
    loops: Sequence[Loop], starts: Sequence[int], most: int
) -> Iterator[tuple[list[int], Loop, Loop]]:
    """Cover three loops with the hardware's two: its starts, outer loop and inner loop.

    The hardware takes the two longest, in nests of at most `most` turns.
    """
    ranked = sorted(range(3), key=lambda index: loops[index].count)
    ordered = [loops[index] for index in (ranked[0], *sorted(ranked[1:]))]
    whole = Box.whole((ordered[1].count, ordered[2].count, ordered[0].count))
    steps = [ordered[1].steps, ordered[2].steps, ordered[0].steps]
    for piece in whole.pieces((*whole.pixel_piece(most)[:2], 1)):
        moved = np.add(starts, np.dot(piece.start, steps)).tolist()
        outer, inner = (
            Loop(count, step if count > 1 else (0,) * len(starts))
            for count, step in zip(piece.size[:2], steps[:2], strict=True)
        )
        yield moved, outer, inner


def nest_footprint(
    side: int, starts: Sequence[int], outer: Loop, inner: Loop, lanes: int
) -> Footprint:
    """The elements that a nest of two loops touches in operand number `side`."""
    strides = outer.steps[side], inner.steps[side], 1
    return Footprint(starts[side], (outer.count, inner.count, lanes), strides)


def nest_fields(name: str, footprint: Footprint) -> dict[str, int]:
    """A vector instruction's loops, for its output or an operand."""
    return {
        "outer_last": footprint.size[0] - 1,
        "inner_last": footprint.size[1] - 1,
        f"{name}_start": footprint.address,
        f"{name}_outer": footprint.strides[0],
        f"{name}_inner": footprint.strides[1],
    }


@dataclass(eq=False, kw_only=True)
class Kernel(ABC):
    """Computes `region` of `output`, in boxes of any size."""

    geometry: Geometry
    layer: str
    inputs: tuple[Operand, ...]
    output: Operand
    region: Box
    finish: Finish
    turn: int | None = None  # of the loop that it is a part of

    @property
    def buffers(self) -> list[Buffer]:
        """Of its inputs and its output."""
        return [operand.buffer for operand in (*self.inputs, self.output)]

    @property
    def weight_count(self) -> int:
        """Weights that each box of pixels streams in again."""
        return 0

    @property
    def computes_any_box(self) -> bool:
        """It makes its whole output, and each box of that needs something of every input."""
        if self.region != Box.whole(self.output.shape) or not self.fits_loops:
            return False
        height, width, channels = self.region.size
        corners = [Box(at, (1, 1, channels)) for at in ((0, 0, 0), (height - 1, width - 1, 0))]
        return all(part.elements for box in corners for part in self.needs(box))

    @property
    def closes(self) -> bool:
        """Whether it writes its output. Of the two `halves` of a kernel, only the second does."""
        return True

    @property
    def fits_loops(self) -> bool:
        """Whether an instruction's loop counters are wide enough for its taps."""
        return True

    @abstractmethod
    def needs(self, box: Box) -> list[Box]:
        """The part of each input that this part of the output is made from."""

    @abstractmethod
    def emit(
        self, box: Box, sources: Sequence[StridedView], target: StridedView
    ) -> Iterator[Instruction]:
        """The instructions for one box. The views cover `needs(box)` and `box`."""

    def least_cycles(self, box: Box) -> float:
        """For one box, by its products, reads, writes or weights. It is quick to work out."""
        geometry, width = self.geometry, self.inputs[0].width
        weights = self.weight_count * box.size[CHANNELS] / self.region.size[CHANNELS]
        macs = weights * prod(box.size[:CHANNELS]) * width
        read = self.needs(box)[0].elements * width
        steps = max(macs / geometry.cols, read) / (geometry.rows * geometry.pixels)
        return max(steps, box.elements / geometry.cols, weights * geometry.element_bytes / 16)

    def table_fills(self) -> list[Instruction]:
        """What must come before its instructions, if it looks its results up."""
        return [self.finish.table.fill(self.layer)] if self.finish.table else []

    def halves(self) -> Sequence[Kernel]:
        """Two kernels that each read less and, run in turn on one strip, do its work."""
        return []


Join = Callable[[Kernel, Kernel], Kernel | None]


def joined_pairs(kernels: Sequence[Kernel], join: Join) -> list[Kernel]:
    """With what `join` makes, if anything, of each kernel and the next, if only that reads it."""
    uses = Counter(buffer for kernel in kernels for buffer in kernel.buffers)
    joined: list[Kernel] = []
    for kernel in kernels:
        between = joined[-1].output if joined else None
        is_pair = (
            between in kernel.inputs[:1]
            and uses[kernel.inputs[0].buffer] == 2
            and kernel.inputs[0].buffer.region == Region.WORK
        )
        if is_pair and (both := join(joined[-1], kernel)):
            joined[-1] = both
        else:
            joined.append(kernel)
    return joined
