"""Embeddings and other gathers: the load unit brings the row of a table that each index names."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from goldgate.engines.registers.array_isa import Opcode
from goldgate.golden.graph import Integers

from .instructions import Instruction
from .kernel import Kernel
from .views import CHANNELS, COLUMNS, ROWS, Box, StridedView


@dataclass(eq=False, kw_only=True)
class GatherKernel(Kernel):
    """The inputs are the table, which stays in external memory, and the indices as one pixel."""

    positions: Integers  # for each output row and column, the channel that holds its index

    def needs(self, box: Box) -> list[Box]:
        used = self.positions[np.ix_(box.span(ROWS), box.span(COLUMNS))]
        return [Box.whole((0, 0, 0)), Box((0, 0, int(used.min())), (1, 1, int(np.ptp(used)) + 1))]

    def emit(
        self, box: Box, sources: Sequence[StridedView], target: StridedView
    ) -> Iterator[Instruction]:
        table, size = self.inputs[0], self.geometry.element_bytes
        assert table.buffer.external is not None
        first = table.buffer.external + table.view.at((0, 0, box.start[CHANNELS]))
        fields = {
            "indexed": 1,
            "region": int(table.buffer.region),
            "offset": first * size,
            "rows": table.shape[COLUMNS],
            "stride": table.view.pixel_stride * size,
            "row_bytes": box.size[CHANNELS] * table.width * size,
        }
        for turn, (row, column) in enumerate(product(box.span(ROWS), box.span(COLUMNS))):
            index = sources[1].footprint(Box((0, 0, int(self.positions[row, column])), (1, 1, 1)))
            pixel = target.footprint(box.along(ROWS, row, 1).along(COLUMNS, column, 1))
            own = fields | {"index_address": index.address, "local_address": pixel.address}
            yield Instruction(Opcode.LOAD, self.layer, own, b"", [index], [pixel], turn=turn)
