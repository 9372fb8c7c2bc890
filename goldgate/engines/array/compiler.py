"""The array's compiler: prune, lower, place, tile, schedule, order and assemble."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TypeVar

from goldgate.engines.registers.array_isa import Region
from goldgate.golden.graph import Graph, Tensor
from goldgate.targets.sdram import Sdram

from .assembly.assembler import drop_unchanged_parameters, encode_all, split_halves
from .assembly.hazards import add_waits
from .assembly.loops import rolled
from .assembly.marks import assign_counters, mark_layers
from .geometry import Geometry
from .kernel import Kernel, joined_pairs
from .lowering import lower
from .matrix.prefetch import prefetch_tiles
from .matrix.resident import keep_resident
from .matrix.scratch import through_scratch
from .matrix.stored_tiles import TileStore
from .placement import joined_on_chip, place
from .program import Place, Program
from .rewrites.folding import fold_moves
from .rewrites.phases import pool_in_phases
from .rewrites.pruning import prune
from .schedule import schedule
from .stripes import in_stripes
from .timing import Timing, predict
from .vector.gating import hidden_gate
from .vector.pooling import hidden_pool
from .views import Operand

Label = TypeVar("Label")


def _changes(labels: Sequence[Label]) -> tuple[tuple[int, Label], ...]:
    """Each place at which the label differs from the one before, with the new label."""
    return tuple((at, x) for at, x in enumerate(labels) if not at or x != labels[at - 1])


class Compilation:
    """A graph's `instructions` for one geometry, from which come the program and the estimate."""

    def __init__(
        self,
        graph: Graph,
        geometry: Geometry,
        expose: Sequence[Tensor] = (),
        sdram: Sdram | None = None,
    ) -> None:
        self._geometry, self._sdram = geometry, sdram
        self._timing: Timing | None = None
        kept = [*expose, *(state.after for state in graph.states)]
        self.graph = graph = prune(graph, kept)
        graph = pool_in_phases(fold_moves(graph, geometry, kept), geometry, kept)
        self._lowered = lowered = lower(graph, geometry, expose)
        kernels: Sequence[Kernel] = joined_pairs(lowered.kernels, through_scratch)
        kernels = in_stripes(kernels, geometry)
        for join in (hidden_pool, hidden_gate):
            kernels = joined_on_chip(kernels, geometry, join)
        names = [port.tensor.name for port in graph.inputs]
        self._state_positions = tuple(map(names.index, lowered.states))
        in_and_out = [*lowered.inputs.values(), *lowered.outputs.values(), *lowered.states.values()]
        self._regions = place(kernels, [operand.buffer for operand in in_and_out], geometry)
        self._buffers = [each.buffer for kernel in kernels for each in kernel.inputs]
        instructions = schedule(kernels, geometry)
        store = TileStore(geometry, self._regions[Region.WORK])
        if geometry.resident:
            keep_resident(instructions, store, sdram)
            prefetch_tiles(instructions, store, sdram)
        if (weights := store.buffer()).size:
            self._buffers.append(weights)
            self._regions[Region.WORK] += weights.size
        instructions, self._layers = mark_layers(instructions)
        self._counted_layers = assign_counters(instructions, self._layers)
        add_waits(instructions, self._regions, geometry)
        self.instructions = rolled(instructions, geometry)
        drop_unchanged_parameters(self.instructions)
        self._encoded = encode_all(self.instructions)  # an estimate refuses what a run does

    def timing(self) -> Timing:
        """The cycles that the instructions are expected to take."""
        if self._timing is None:
            self._timing = predict(self.instructions, self._layers, self._geometry, self._sdram)
        return self._timing

    @property
    def memory_bytes(self) -> int:
        """In external memory: the program, its work region, and one sample's inputs and outputs."""
        region_bytes = sum(self._regions.values()) * self._geometry.element_bytes
        return sum(map(len, self._encoded)) + region_bytes

    def program(self) -> Program:
        """What the driver needs to run the instructions."""
        geometry = self._geometry
        size = geometry.element_bytes

        def places(operands: Mapping[str, Operand]) -> tuple[Place, ...]:
            return tuple(
                Place(name, operand.shape, (operand.buffer.external or 0) * size, operand.width)
                for name, operand in operands.items()
            )

        constants = tuple(
            ((buffer.external or 0) * size, buffer.data.astype(geometry.dtype).tobytes())
            for buffer in dict.fromkeys(self._buffers)
            if buffer.data is not None
        )
        layers = [instruction.layer for instruction in self.instructions]
        turns = [-1 if each.turn is None else each.turn for each in self.instructions]
        return Program(
            geometry,
            code=split_halves(b"".join(self._encoded)),
            constants=constants,
            work_bytes=self._regions[Region.WORK] * size,
            inputs=places(self._lowered.inputs),
            input_bytes=self._regions[Region.INPUTS] * size,
            outputs=places(self._lowered.outputs),
            output_bytes=self._regions[Region.OUTPUTS] * size,
            layers=tuple(self._counted_layers),
            cycles=self.timing().latency,
            origins=_changes(layers),
            turns=_changes(turns),
            states=places(self._lowered.states),
            state_positions=self._state_positions,
        )
