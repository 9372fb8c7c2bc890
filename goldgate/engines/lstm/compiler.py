"""Gives each chain of stages its places in memory and on chip, and makes the program."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from goldgate.errors import UnsupportedError
from goldgate.golden.graph import Graph, Tensor, Wide
from goldgate.golden.ops.recurrent import FinalCellState, Lstm

from ..registers import lstm_registers as registers
from . import stages
from .chains import StageChain, chained
from .program import Output, Pass, Placement, Program, Walk
from .rollout import Rollout
from .stages import STATE_VALUES, Placed, Stage, words
from .timing import evaluations, pass_cycles, stage_cycles

_NOWHERE = -1


def compile_graph(
    graph: Graph, banks: int, weight_depth: int, expose: Sequence[Tensor] = ()
) -> Program:
    """Raises `UnsupportedError` with every reason why the engine cannot run the graph."""
    return _Compiler(graph, banks, weight_depth, expose).program()


class _Compiler:
    def __init__(self, graph: Graph, banks: int, depth: int, expose: Sequence[Tensor]) -> None:
        self.graph, self.banks, self.depth = graph, banks, depth
        self.plan = chained(graph, banks, depth, expose)
        self.cells = {
            c.lstm: c.output for c in self.plan.split.on_engine if isinstance(c, FinalCellState)
        }
        self.reasons: list[str] = []
        self.images: list[list[list[Placed]]] = [[]]
        self.passes: list[Pass] = []

        # Where each numbered element is stored. The inputs' are in the host's record, the rest not.
        self.offsets = np.full(len(self.plan.needed), _NOWHERE)
        self.is_cell = np.zeros(len(self.offsets), bool)
        self.constants = np.zeros(0, np.int16)
        self.placements: list[Placement] = []
        self.result_size = 0
        self.input_ends = np.cumsum([port.tensor.size for port in graph.inputs])
        for port in graph.inputs:
            numbers = self.plan.numbers[port.tensor].ravel()
            if self.plan.needed[numbers].any():
                self.offsets[numbers] = self.reserve_given(len(numbers)) + np.arange(len(numbers))
                self.place_input(numbers, self.offsets[numbers])

    def program(self) -> Program:
        for _, directions in groupby(self.plan.chains, lambda chain: chain.layers[0]):
            self.add_passes(list(directions))
        for tensor in self.plan.split.results:
            if tensor not in self.plan.returned:
                self.reasons.append(f"{tensor.name}: this output repeats an input: drop it")
        if self.reasons:
            raise UnsupportedError(list(dict.fromkeys(self.reasons)))
        outputs = {
            tensor.name: Output(
                self.offsets[self.plan.numbers[tensor]].reshape(tensor.shape),
                bool(self.is_cell[self.plan.numbers[tensor]].all()),
            )
            for tensor in self.plan.returned
        }
        images = [stages.image([p for chain in held for p in chain]) for held in self.images]
        (chain, *others), job = self.plan.chains, self.passes[0]
        return Program(
            self.banks,
            self.depth,
            tuple(images),
            tuple(self.passes),
            self.constants,
            tuple(self.placements),
            self.result_size,
            outputs,
            keeps_state=not others and not chain.reverse and job.steps == len(chain.reads),
        )

    def reserve_given(self, size: int) -> int:
        offset = len(self.constants)
        self.constants = np.pad(self.constants, (0, 4 * words(size)))
        return offset

    def reserve_results(self, size: int) -> int:
        offset = self.result_size
        self.result_size += 4 * words(size)
        return offset

    def place_input(self, numbers: Wide, offsets: Wide, cell_shift: int | None = None) -> None:
        inputs = np.searchsorted(self.input_ends, numbers, side="right")
        for index in np.unique(inputs).tolist():
            start = self.input_ends[index] - self.graph.inputs[index].tensor.size
            mine = inputs == index
            self.placements.append(
                Placement(index, numbers[mine] - start, offsets[mine], cell_shift)
            )

    def add_passes(self, directions: list[StageChain]) -> None:
        """The directions of a layer write side by side, as the next layer wants to read them."""
        rows = [self.rows_given(chain) for chain in directions]
        all_steps = any(len(each) > 1 for each in rows)
        if all_steps:
            rows = [list(range(len(chain.gives))) for chain in directions]
        width = sum(chain.gives.shape[1] for chain in directions)
        base = self.reserve_results(len(rows[0]) * width)
        places = base + np.arange(len(rows[0]) * width).reshape(-1, width)
        halves = np.hsplit(places, len(directions))
        for chain, given, half in zip(directions, rows, halves, strict=True):
            self.offsets[chain.gives[given]] = half
            steps = len(chain.reads)
            if not all_steps and len(chain.gives) == steps and not chain.rollout:
                steps = steps - given[0] if chain.reverse else given[0] + 1
            first = int(half[-1 if chain.reverse else 0, 0])
            self.add_pass(chain, steps, all_steps, Walk(first, -width if chain.reverse else width))

    def rows_given(self, chain: StageChain) -> list[int]:
        """The rows of a chain's output that it must write. With one, it can stop there."""
        if chain.rollout or not chain.lstms:
            return list(range(len(chain.gives)))
        rows = set(np.flatnonzero(self.plan.needed[chain.gives].any(axis=1)).tolist())
        if not rows or self.stores_state(chain):
            rows.add(chain.last_row % len(chain.gives))
        return sorted(rows)

    def final_states(self, chain: StageChain, lstm: Lstm) -> tuple[Wide, Wide | None]:
        """The numbers of an LSTM's final hidden state and, if the graph has them, of its cells."""
        last = self.plan.numbers[lstm.output][chain.last_row]
        cells = self.plan.numbers[self.cells[lstm]][chain.direction] if lstm in self.cells else None
        return last.reshape(-1, lstm.units)[chain.direction], cells

    def stores_state(self, chain: StageChain) -> bool:
        for lstm in chain.lstms:
            hidden, cells = self.final_states(chain, lstm)
            if lstm is not chain.layers[-1] and self.plan.needed[hidden].any():
                return True
            if cells is not None and self.plan.needed[cells].any():
                return True
        return False

    def add_pass(self, chain: StageChain, steps: int, all_steps: bool, results: Walk) -> None:
        name, rollout = chain.layers[0].name, chain.rollout
        reading = self.reading(chain)
        if reading is None:
            self.reasons.append(
                f"{name}: its input is gathered from places that the DMA cannot walk in even "
                "steps: give it the steps of one input or one layer"
            )
            return
        first, samples, reads_results = reading
        placed = stages.place([first, *chain.stages[1:]], self.banks)
        if reason := stages.excess([placed], self.depth):
            self.reasons.append(f"{name}: {reason}: use fewer units or a larger configuration")
            return
        if stages.excess([*self.images[-1], placed], self.depth):
            self.images.append([])
        first_stage = sum(map(len, self.images[-1]))
        self.images[-1].append(placed)

        state_size = sum(STATE_VALUES * p.stage.groups for p in placed if p.stage.recurrent)
        loads, stores = any(len(m.inputs) > 1 for m in chain.lstms), self.stores_state(chain)
        # Linear stages after the last LSTM may run on the last step alone.
        recurrent = [index for index, p in enumerate(placed) if p.stage.recurrent]
        job = {
            "first_stage": first_stage,
            "last_lstm_stage": first_stage + max(recurrent, default=0),
            "last_stage": first_stage + len(placed) - 1,
            "slots_log2": self.slots_log2(rollout) if rollout else stages.SLOTS_LOG2,
            "all_steps": int(all_steps and not rollout),
            "initial_state": int(registers.InitialState["LOADED" if loads else "ZERO"]),
            "store_state": int(stores),
            "feedback": int(registers.Feedback[rollout.feedback.upper()]) if rollout else 0,
        }
        horizon = len(chain.gives) if rollout else 1
        for register, value in ((registers.STEPS, steps), (registers.HORIZON, horizon)):
            if value > (limit := register.fields["value"].highest):
                self.reasons.append(f"{name}: {register.name} may be {limit:,}, not {value:,}")
        self.passes.append(
            Pass(
                image=len(self.images) - 1,
                job=job,
                sizes={
                    "inputs": first.inputs,
                    "outputs": chain.stages[-1].outputs,
                    "state_bytes": 2 * state_size,
                },
                steps=steps,
                horizon=horizon,
                reads_results=reads_results,
                samples=samples,
                results=results,
                initial_state=self.initial_state(chain, state_size) if loads else 0,
                final_state=self.final_state(chain, state_size) if stores else 0,
                layers=tuple(stage.layer for stage in chain.stages),
                cycles=pass_cycles(placed, job, steps, horizon),
                layer_cycles=tuple(map(round, stage_cycles(placed, job, steps, horizon))),
                interval=round(
                    sum(stage_cycles(placed, job, steps, horizon, 1 << job["slots_log2"]))
                ),
                layer_macs=tuple(
                    stage.weights.size * evaluations(number, job, steps, horizon)
                    for number, stage in enumerate(chain.stages, first_stage)
                ),
            )
        )

    def reading(self, chain: StageChain) -> tuple[Stage, Walk, bool] | None:
        """A step is read as one span of memory, so the first stage's columns move to match it."""
        offsets = self.offsets[chain.reads[:: -1 if chain.reverse else 1]]
        from_engine = chain.reads >= self.input_ends[-1]
        stride = int(offsets[1, 0] - offsets[0, 0]) if len(offsets) > 1 else 0
        columns = offsets[0] - offsets[0].min()
        if (
            (np.diff(offsets, axis=0) != stride).any()
            or from_engine.any() != from_engine.all()
            or self.is_cell[chain.reads].any()
            or len(set(columns.tolist())) < len(columns)
        ):
            return None
        stage, span = chain.stages[0], int(columns.max()) + 1
        own = stage.weights[:, stage.inputs :]
        spread = np.zeros((len(own), span), np.int16)
        spread[:, columns] = stage.weights[:, : stage.inputs]
        stage = replace(stage, weights=np.hstack([spread, own]))
        return stage, Walk(int(offsets[0].min()), stride), bool(from_engine.all())

    def state_places(self, chain: StageChain, base: int) -> list[tuple[Lstm, Wide, Wide]]:
        """For each LSTM, the offsets of its hidden and cell values in a state record."""
        places = []
        for lstm in chain.lstms:
            group, unit = np.divmod(np.arange(lstm.units), 4)
            start = base + STATE_VALUES * group
            places.append((lstm, start + unit, start + 4 + 2 * unit))
            base += STATE_VALUES * words(lstm.units)
        return places

    def initial_state(self, chain: StageChain, size: int) -> int:
        base = self.reserve_given(size)
        for lstm, hidden, cells in self.state_places(chain, base):
            if len(lstm.inputs) > 1:
                self.place_state(lstm, lstm.inputs[1], chain.direction, hidden, None)
                self.place_state(lstm, lstm.inputs[2], chain.direction, cells, lstm.cell_shift)
        return base

    def place_state(
        self, lstm: Lstm, tensor: Tensor, direction: int, offsets: Wide, cell_shift: int | None
    ) -> None:
        if tensor.data is not None:
            codes = tensor.data.reshape(-1, lstm.units)[direction]
            if cell_shift is None:
                self.constants[offsets] = codes
            else:
                self.constants.view("<i4")[offsets // 2] = codes.astype(np.int32) << cell_shift
        elif (numbers := self.plan.numbers[tensor][direction]).max() < self.input_ends[-1]:
            self.place_input(numbers, offsets, cell_shift)
        else:
            self.reasons.append(
                f"{lstm.name}: its initial state comes from another layer, but must be a constant "
                "or an input of the model: run the two parts as two models"
            )

    def final_state(self, chain: StageChain, size: int) -> int:
        base = self.reserve_results(size)
        for lstm, hidden_offsets, cell_offsets in self.state_places(chain, base):
            hidden, cells = self.final_states(chain, lstm)
            if lstm is not chain.layers[-1]:
                self.offsets[hidden] = hidden_offsets
            if cells is not None:
                self.offsets[cells], self.is_cell[cells] = cell_offsets, True
        return base

    def slots_log2(self, rollout: Rollout) -> int:
        """As many sequences at once as the FIFO of sliding windows can hold."""
        _, steps, features = rollout.inputs[0].shape
        # One step less is kept, but the next word is written before the first is read.
        kept = steps * words(features) * (rollout.feedback != "carry")
        if rollout.output.shape[1] == 1:
            return stages.SLOTS_LOG2
        if features > stages.FEEDBACK_FEATURES or kept > stages.WINDOW_WORDS:
            self.reasons.append(
                f"{rollout.name}: a window that is fed back may have {stages.FEEDBACK_FEATURES} "
                f"features and {stages.WINDOW_WORDS} words of four, not {features} and {kept}"
            )
            return 0
        return min(stages.SLOTS_LOG2, (stages.WINDOW_WORDS // max(kept, 1)).bit_length() - 1)
