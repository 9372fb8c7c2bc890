"""Softmax and normalization: passes of the vector unit over each pixel's channels, called a row.

The first passes leave each row an offset and a gain, and the last one writes the output with them.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from goldgate.engines.registers.array_isa import TableMode, VectorKind
from goldgate.golden.fixed_point import Rescale, shift_rescale
from goldgate.golden.graph import INT8, Integers
from goldgate.golden.ops import normalization, softmax
from goldgate.golden.ops.normalization import Normalize
from goldgate.golden.ops.softmax import Softmax

from ..geometry import HEADROOM_BITS, ROW_DEPTH
from ..instructions import Instruction
from ..kernel import Finish, Kernel, nest_fields
from ..views import CHANNELS, COLUMNS, ROWS, Box, Footprint, StridedView, even_piece, with_axis
from .elementwise import operand_rescale
from .tables import VectorTable

NO_CLAMP = (0, 0)  # of a pass that writes nothing


@dataclass(frozen=True)
class RowPass:
    """The fields of its instructions. A pass that totals rows uses only its finish's first lane."""

    fields: Mapping[str, int]
    finish: Finish
    row_table: VectorTable | None = None

    @property
    def writes(self) -> bool:
        return self.fields["kind"] in (VectorKind.NORMALIZE, VectorKind.SOFTMAX)


def _negated(rescale: Rescale) -> Rescale:
    return Rescale(-rescale.multiplier, rescale.shift, "single")


def _row_table(knots: Integers) -> VectorTable:
    return VectorTable.of_knots(knots, kind=VectorKind.FILL_ROW_TABLE)


def softmax_passes(layer: Softmax) -> list[RowPass]:
    """Each row's maximum, the sum of its exponentials, and their shares."""
    source, output = layer.source, layer.output
    operand = {"left_zero_point": source.format.lowest, **operand_rescale("left", shift_rescale(0))}
    largest = Finish(NO_CLAMP, _negated(shift_rescale(0)))
    passes = [RowPass({"kind": VectorKind.ROW_MAXIMUM, **operand}, largest)]
    operand["row_offsets"] = 1
    if source.format == INT8:
        # An entry's top bits are summed, so it holds the half that rounds them.
        half = 1 << softmax.SUM_DROPPED_BITS - 1
        entries = softmax.Int8Exponentials(layer.input_step).by_distance[::-1] + half
        table, row_table = VectorTable(entries.astype("<u4").tobytes(), TableMode.DIRECT), None
        sum_bits, gain_shift = 31, 43 - output.format.bits
    else:
        operand |= operand_rescale("left", softmax.int16_rescale(layer.input_step))
        table = VectorTable.of_knots(softmax.exponential_knots())
        row_table = _row_table(softmax.reciprocal_knots())
        half, sum_bits, gain_shift = 0, 17, 0
    operand["double_rounding"] = 1
    total = {"kind": VectorKind.ROW_LOOKUPS, "right_shift": gain_shift, **operand}
    # The sum is divided by its leading power of two. That shift comes on top of this one.
    mantissa = Finish(NO_CLAMP, shift_rescale(sum_bits - 1), table=table)
    clamp = output.format.lowest, output.format.highest
    shares = Finish(clamp, bias=-half, zero_point=output.zero_point, table=table)
    return [
        *passes,
        RowPass(total, mantissa, row_table),
        RowPass({"kind": VectorKind.SOFTMAX, **operand}, shares),
    ]


def normalization_passes(layer: Normalize) -> list[RowPass]:
    """Each row's mean if it is taken away, the sum of its squares, and the scaled values."""
    operand = {"left_zero_point": layer.source.zero_point}
    passes = []
    if layer.centred:
        fields = {
            "kind": VectorKind.ROW_SUM,
            **operand,
            **operand_rescale("left", shift_rescale(0)),
        }
        passes.append(RowPass(fields, Finish(NO_CLAMP, _negated(layer.mean_rescale))))
    operand |= {"row_offsets": layer.centred, "headroom": HEADROOM_BITS.index(layer.headroom)}
    squares = {"left_shift": layer.square_shift, "right_shift": layer.gain_shift, **operand}
    mantissa = Finish(NO_CLAMP, shift_rescale(normalization.MANTISSA_BITS), layer.epsilon)
    signed = Rescale(layer.signs * layer.rescale.multiplier, layer.rescale.shift, "single")
    return [
        *passes,
        RowPass(
            {"kind": VectorKind.ROW_SQUARES, **squares},
            mantissa,
            _row_table(normalization.inverse_root_knots()),
        ),
        RowPass(
            {"kind": VectorKind.NORMALIZE, **operand},
            Finish(layer.clamp, signed, layer.bias, layer.output.zero_point),
        ),
    ]


@dataclass(eq=False, kw_only=True)
class RowKernel(Kernel):
    """Runs its passes on each band of rows in turn. Its own `finish` is not used.

    A row that is too long for the chip gets a kernel for each pass, which takes it in pieces.
    """

    passes: Sequence[RowPass]

    @property
    def closes(self) -> bool:
        return self.passes[-1].writes

    def needs(self, box: Box) -> list[Box]:
        length = self.output.shape[CHANNELS]
        return [box if len(self.passes) == 1 else box.along(CHANNELS, 0, length)]

    def emit(
        self, box: Box, sources: Sequence[StridedView], target: StridedView
    ) -> Iterator[Instruction]:
        (source,), (height, width, channels) = sources, box.size
        for each in self.passes:
            yield from (t.fill(self.layer) for t in (each.finish.table, each.row_table) if t)
        # The rows of one instruction must be evenly spaced.
        gapless = all(view.row_stride == width * view.pixel_stride for view in (source, target))
        if gapless and width <= ROW_DEPTH // 2:
            size, axis = box.pixel_piece(ROW_DEPTH), COLUMNS
        elif width >= height:
            size, axis = (1, even_piece(width, ROW_DEPTH), channels), COLUMNS
        else:
            size, axis = (even_piece(height, ROW_DEPTH), 1, channels), ROWS
        for band in box.pieces(size):
            for each in self.passes:
                part = band if each.writes else self.needs(band)[0]
                per_channel = np.size(each.finish.bias) > 1 or each.finish.rescale.shift.size > 1
                strip = self.geometry.cols if per_channel else part.size[CHANNELS]
                for piece in part.pieces(with_axis(part.size, CHANNELS, strip)):
                    yield self._vector(each, piece, axis, source, target)

    def _vector(
        self, each: RowPass, box: Box, axis: int, source: StridedView, target: StridedView
    ) -> Instruction:
        cols, rows = self.geometry.cols, box.size[ROWS] * box.size[COLUMNS]
        whole, last_lane = divmod(box.size[CHANNELS] - 1, cols)
        fields = {
            **each.fields,
            "lanes": last_lane + 1,
            "continues_row": not each.writes and box.start[CHANNELS] > 0,
        }
        for name, view in {"left": source, **({"output": target} if each.writes else {})}.items():
            steps = view.strides[axis] * (rows > 1), cols * view.width, 1
            fields |= nest_fields(name, Footprint(view.at(box.start), (rows, whole + 1, 1), steps))
            fields[f"wide_{name}"] = view.width == 2
        channels = np.array(box.span(CHANNELS)[:cols])
        writes = [target.footprint(box)] * each.writes
        return each.finish.vector(
            self.geometry, self.layer, channels, fields, writes, [source.footprint(box)]
        )
