"""The order of the instructions: each tile's loads run while the tile before it computes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, fields

from goldgate.engines.registers.array_isa import Opcode, Region

from .geometry import Geometry
from .instructions import Instruction, transfers
from .kernel import Kernel
from .placement import staging_size
from .tiling import Tile, tiles
from .vector.tables import without_repeated_fills
from .views import Box, Buffer, Footprint, StridedView

EARLY_STEPS = 3
BEAT_ELEMENTS = 8  # a load that ends on a whole beat leaves the next one aligned


@dataclass
class TileSchedule:
    """The instructions for one tile of one kernel."""

    loads: list[Instruction] = field(default_factory=list)
    early_loads: list[Instruction] = field(default_factory=list)
    work: list[Instruction] = field(default_factory=list)
    stores: list[Instruction] = field(default_factory=list)

    def feeds(self, later: TileSchedule) -> bool:
        """One of the later step's loads may read what this step stores."""
        return any(
            store.fields["region"] == load.fields["region"]
            and store.external_bytes.start < load.external_bytes.stop
            and load.external_bytes.start < store.external_bytes.stop
            for store in self.stores
            for load in later.loads
        )


def _without_turn(kernel: Kernel) -> Hashable:
    """Equal for the copies of a loop's kernel that have the same operands in several turns."""
    compared = ("inputs", "output", "turn")
    shared = (id(getattr(kernel, x.name)) for x in fields(kernel) if x.name not in compared)
    return type(kernel), kernel.inputs, kernel.output, *shared


class _Scheduler:
    def __init__(self, kernels: Sequence[Kernel], geometry: Geometry) -> None:
        self._geometry = geometry
        self._last_writers = {kernel.output.buffer: kernel for kernel in kernels}
        self._copied: Counter[Buffer] = Counter()  # elements so far, of those in both memories
        self._slot = 0
        # By earlier turns of loops. The kernel is kept so that the ids in its key stay its own.
        self._emitted: dict[Hashable, tuple[Kernel, list[Instruction]]] = {}

    def steps(self, kernel: Kernel) -> list[TileSchedule]:
        arriving = any(
            buffer.region == Region.INPUTS and buffer.local is not None and not self._copied[buffer]
            for buffer in (operand.buffer for operand in kernel.inputs)
        )
        steps = [self._step(tile) for tile in tiles(kernel, arriving)]
        # Loads of a buffer that stays on chip need no staging slot, so they can keep the bus full.
        for index, step in enumerate(steps):
            steps[max(index - EARLY_STEPS, 0)].loads += step.early_loads
        buffer = kernel.output.buffer
        if self._last_writers[buffer] is kernel:
            steps[-1].stores += self._copy_up_to(Opcode.STORE, kernel.layer, buffer, buffer.size)
        return steps

    def _transfers(
        self, opcode: Opcode, layer: str, buffer: Buffer, part: Footprint, local: int
    ) -> Iterator[Instruction]:
        assert buffer.external is not None
        external = part._replace(address=buffer.external + part.address)
        return transfers(
            opcode, layer, buffer.region, external, local, self._geometry.element_bytes
        )

    def _copy_up_to(
        self, opcode: Opcode, layer: str, buffer: Buffer, end: int
    ) -> Iterator[Instruction]:
        """Bring a buffer that is stored in both memories up to date, from its start."""
        copied = self._copied[buffer]
        if buffer.local is not None and buffer.external is not None and end > copied:
            self._copied[buffer] = end
            part = Footprint(copied, (1, 1, end - copied), (0, 0, 1))
            yield from self._transfers(opcode, layer, buffer, part, buffer.local + copied)

    def _emit(
        self, kernel: Kernel, box: Box, sources: Sequence[StridedView], target: StridedView
    ) -> Iterator[Instruction]:
        if kernel.turn is None:
            return kernel.emit(box, sources, target)
        key = _without_turn(kernel), box, *sources, target
        if (known := self._emitted.get(key)) is None:
            known = self._emitted[key] = kernel, list(kernel.emit(box, sources, target))
        return (
            Instruction(x.opcode, x.layer, dict(x.fields), x.payload, x.reads, x.writes)
            for x in known[1]
        )

    def _step(self, tile: Tile) -> TileSchedule:
        kernel, box = tile
        step, size = TileSchedule(), staging_size(self._geometry)
        self._slot = 1 - self._slot
        top = self._geometry.activation_depth - self._slot * size
        free = top - size

        sources = []
        for operand, needed in zip(kernel.inputs, kernel.needs(box), strict=True):
            buffer, part = operand.buffer, operand.view.footprint(needed)
            if buffer.local is None:
                sources.append(StridedView.packed(needed, free, operand.width))
                if not buffer.in_tiles:
                    step.loads += self._transfers(Opcode.LOAD, kernel.layer, buffer, part, free)
                free += needed.elements * operand.width
            else:
                sources.append(operand.view.moved(buffer.local))
                if buffer.is_given and needed.elements:
                    end = min(part.end + -part.end % BEAT_ELEMENTS, buffer.size)
                    step.early_loads += self._copy_up_to(Opcode.LOAD, kernel.layer, buffer, end)

        if kernel.finish.table:
            step.work.append(kernel.finish.table.fill(kernel.layer))

        buffer, part = kernel.output.buffer, kernel.output.view.footprint(box)
        elements = box.elements * kernel.output.width
        staged = top - elements
        target = (
            StridedView.packed(box, staged, kernel.output.width)
            if buffer.local is None
            else kernel.output.view.moved(buffer.local)
        )
        step.work += self._emit(kernel, box, sources, target)
        if kernel.closes and buffer.local is None:
            step.stores += self._transfers(Opcode.STORE, kernel.layer, buffer, part, staged)
        elif kernel.closes and part.address == self._copied[buffer] == part.end - elements:
            step.stores += self._copy_up_to(Opcode.STORE, kernel.layer, buffer, part.end)
        for instruction in (*step.work, *step.stores):
            instruction.turn = kernel.turn
        return step


def schedule(kernels: Sequence[Kernel], geometry: Geometry) -> list[Instruction]:
    """Every kernel's instructions, with each tile's loads as early as they may run."""
    scheduler = _Scheduler(kernels, geometry)
    instructions: list[Instruction] = []
    previous = TileSchedule()
    for step in (step for kernel in kernels for step in scheduler.steps(kernel)):
        done = previous.work + previous.stores
        for load in step.loads if done else ():  # in a loop, they belong where they are issued
            load.turn = done[-1].turn
        instructions += done + step.loads if previous.feeds(step) else step.loads + done
        previous = step
    return list(without_repeated_fills(instructions + previous.work + previous.stores))
