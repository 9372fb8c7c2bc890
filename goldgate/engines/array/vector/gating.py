"""A product that the vector unit makes while the multipliers go on with the layer that reads it.

That is the gate of a squeeze and excitation, which no layer before it can hide: it needs the mean
of the whole map.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from goldgate.golden.windows import Window

from ..instructions import Instruction
from ..kernel import Kernel
from ..views import CHANNELS, Box, StridedView
from ..windows import Windowed
from .elementwise import Elementwise
from .fused import Fused

FEWEST_PIXELS = 28  # in a piece, as each needs all the weights again
MOST_PIECES = 6  # the first has nothing to hide behind


@dataclass(eq=False, kw_only=True)
class GatedConv(Kernel):
    """`gate` in pieces, each during the `conv` of the piece before. All are on chip.

    The inputs are the gate's and then the convolution's, whose first is the gate's output.
    """

    gate: Elementwise
    conv: Windowed | Fused

    def needs(self, box: Box) -> list[Box]:
        read = self.conv.needs(box)
        return [*self.gate.needs(read[0]), *read]

    def pieces(self, box: Box) -> list[Box]:
        """Of the output. The queue of results holds each while the next one's gate is applied."""
        (height, width, channels), geometry = box.size, self.geometry
        fewest = -(-FEWEST_PIXELS * geometry.pixels // width) * width
        queued = geometry.sum_depth // -(-channels // geometry.cols)
        pixels = max(min(height * width // MOST_PIECES, queued), fewest)
        return list(box.pieces(box.pixel_piece(pixels, geometry.pixels)))

    def emit(
        self, box: Box, sources: Sequence[StridedView], target: StridedView
    ) -> Iterator[Instruction]:
        gated, read = sources[: len(self.gate.inputs)], sources[len(self.gate.inputs) :]
        pieces = self.pieces(box)
        gates = (self.gate.emit(self.conv.needs(piece)[0], gated, read[0]) for piece in pieces)
        yield from next(gates)
        for piece in pieces:
            yield from next(gates, ())
            yield from self.conv.emit(piece, read, target)


def hidden_gate(gate: Kernel, conv: Kernel) -> GatedConv | None:
    """The two as one kernel, if the first has an operand of one pixel and the second is 1 x 1."""
    weighted = conv.producer if isinstance(conv, Fused) else conv
    if not (
        isinstance(gate, Elementwise)
        and isinstance(conv, Windowed | Fused)
        and isinstance(weighted, Windowed)
        and any(each.shape[:CHANNELS] == (1, 1) for each in gate.inputs)
        and weighted.window == Window((1, 1))
        and weighted.groups == 1
        and gate.turn is None
        and not (gate.finish.table or conv.finish.table)
        and not any(each.buffer.is_given for each in gate.inputs)  # it is then done as they arrive
        and gate.computes_any_box
        and conv.computes_any_box
    ):
        return None
    both = GatedConv(
        geometry=conv.geometry,
        layer=gate.layer,
        inputs=(*gate.inputs, *conv.inputs),
        output=conv.output,
        region=conv.region,
        finish=conv.finish,
        gate=gate,
        conv=conv,
    )
    return both if both.pieces(both.region)[1:] else None
