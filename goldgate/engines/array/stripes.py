"""Runs chains of kernels tile by tile, so that a map too large for the chip never leaves it.

Each tile computes just the part of every map in between that it needs. Where neighbouring tiles'
windows overlap, that part is computed twice, which is weighed against the transfers that it saves.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import inf

from goldgate.engines.registers.array_isa import Region

from .geometry import Geometry
from .instructions import Instruction
from .kernel import Finish, Kernel
from .matrix.scratch import ThroughScratch
from .placement import place_on_chip, staging_size
from .vector.elementwise import Elementwise
from .vector.fused import Fused
from .views import COLUMNS, ROWS, Box, Buffer, Operand, StridedView, even_piece
from .windows import Windowed

LONGEST_CHAIN = 4
FEWEST_PIXELS = 32  # in a tile, unless the map has fewer
STAGE_CYCLES = 100  # for each kernel of each tile: the next one waits for its last results
TABLE_CYCLES = 300
EXPOSED_SHARE = 0.25  # of the transfers' time, even where they could hide behind the multipliers


@dataclass(eq=False, kw_only=True)
class KernelChain(Kernel):
    """Each of the `stages` reads the one before it. The maps in between are its last inputs."""

    stages: Sequence[Kernel]

    @classmethod
    def of(cls, stages: Sequence[Kernel]) -> KernelChain:
        """The kernel that does the work of these."""
        between, last = [stage.output for stage in stages[:-1]], stages[-1]
        given = [each for stage in stages for each in stage.inputs if each not in between]
        return cls(
            geometry=last.geometry,
            layer=stages[0].layer,
            inputs=(*given, *between),
            output=last.output,
            region=last.region,
            finish=Finish(last.finish.clamp),
            stages=stages,
        )

    @property
    def weight_count(self) -> int:
        return sum(stage.weight_count for stage in self.stages)

    def needs(self, box: Box) -> list[Box]:
        given: list[Box] = []
        between: list[Box] = []
        for index in reversed(range(len(self.stages))):
            boxes = self.stages[index].needs(box)
            if index:
                box = boxes.pop(self.stages[index].inputs.index(self.stages[index - 1].output))
                between.insert(0, box)
            given[:0] = boxes
        return given + between

    def least_cycles(self, box: Box) -> float:
        parts = [*self.needs(box), box][-len(self.stages) :]
        return sum(stage.least_cycles(part) for stage, part in zip(self.stages, parts, strict=True))

    def emit(
        self, box: Box, sources: Sequence[StridedView], target: StridedView
    ) -> Iterator[Instruction]:
        count = len(self.inputs) - len(self.stages) + 1
        given, between = iter(sources[:count]), dict(zip(self.inputs[count:], sources[count:]))  # noqa: B905
        outputs = zip([*self.needs(box)[count:], box], [*sources[count:], target], strict=True)
        for stage, (part, view) in zip(self.stages, outputs, strict=True):
            yield from stage.table_fills()
            views = [between.get(operand) or next(given) for operand in stage.inputs]
            yield from stage.emit(part, views, view)


def _can_chain(kernel: Kernel) -> bool:
    is_local = isinstance(kernel, Windowed | Fused | Elementwise | ThroughScratch)
    return is_local and kernel.computes_any_box


def _cycles(stages: Sequence[Kernel]) -> float:
    """Roughly, in the largest squarish tiles that fit."""
    chain, geometry = KernelChain.of(stages), stages[0].geometry
    height, width, channels = size = chain.region.size
    operands, count = [*chain.inputs, chain.output], len(chain.inputs) - len(stages) + 1
    while True:
        box = Box(((height - size[ROWS]) // 2, (width - size[COLUMNS]) // 2, 0), size)
        boxes = [*chain.needs(box), box]
        staged = [
            part.elements
            * operand.width
            * (operand.buffer.local is None or count <= index < len(chain.inputs))
            for index, (operand, part) in enumerate(zip(operands, boxes, strict=True))
        ]
        if len(stages) == 1 or sum(staged) <= staging_size(geometry):
            break
        if size[ROWS] * size[COLUMNS] <= FEWEST_PIXELS:
            return inf
        if size[ROWS] >= size[COLUMNS]:
            size = even_piece(height, size[ROWS] * 7 // 8), size[COLUMNS], channels
        else:
            size = size[ROWS], even_piece(width, size[COLUMNS] * 7 // 8), channels
    computing = sum(
        stage.least_cycles(part) + STAGE_CYCLES + TABLE_CYCLES * bool(stage.finish.table)
        for stage, part in zip(stages, boxes[count:], strict=True)
    )
    loads, stores = (
        each * geometry.element_bytes / 8 for each in (sum(staged[:count]), staged[-1])
    )
    tiles = height * width / (size[ROWS] * size[COLUMNS])
    return tiles * (max(computing, loads, stores) + EXPOSED_SHARE * (loads + stores))


def in_stripes(kernels: Sequence[Kernel], geometry: Geometry) -> list[Kernel]:
    """The same work, with the chains that promise the fewest cycles as one kernel each.

    Chains take staging room, which may push further maps off the chip. Those are then chained too.
    """
    maps = {each.output.buffer for each in kernels if each.output.buffer.region == Region.WORK}
    chained, spilled = list(kernels), set[Buffer]()
    while True:
        place_on_chip(chained, geometry)
        if not (further := {each for each in maps if each.local is None} - spilled):
            return chained
        spilled |= further
        for each in spilled:
            each.local, each.in_tiles = None, False
        chained = _chained(kernels)


def _chained(kernels: Sequence[Kernel]) -> list[Kernel]:
    uses = Counter(buffer for kernel in kernels for buffer in kernel.buffers)

    def is_link(operand: Operand, first: Kernel, second: Kernel) -> bool:
        buffer = operand.buffer
        passing = buffer.local is None and buffer.region == Region.WORK and uses[buffer] == 2
        return passing and operand in second.inputs and _can_chain(first) and _can_chain(second)

    chained: list[Kernel] = []
    run: list[Kernel] = []
    for kernel, following in zip(kernels, [*kernels[1:], None], strict=False):
        run.append(kernel)
        if not (following and is_link(kernel.output, kernel, following)):
            chained += _cut(run) if run[1:] else run
            run = []
    return chained


def _cut(run: Sequence[Kernel]) -> list[Kernel]:
    """The best chains among kernels that each feed only the next."""
    best: list[tuple[float, list[Sequence[Kernel]]]] = [(0, [])]  # for each start of the run
    for stop in range(1, len(run) + 1):
        options = [
            (best[start][0] + _cycles(run[start:stop]), [*best[start][1], run[start:stop]])
            for start in range(max(stop - LONGEST_CHAIN, 0), stop)
        ]
        best.append(min(options, key=lambda option: option[0]))
    for stages in best[-1][1]:
        for stage in stages[:-1]:
            stage.output.buffer.in_tiles = True
    return [KernelChain.of(stages) if stages[1:] else stages[0] for stages in best[-1][1]]
