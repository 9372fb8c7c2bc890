"""The cycles that a program takes, from a model of the array with one process for each unit.

It follows instructions, not cycles. Transfers and the program's fetch are flows that share the
external memory and the activation memory's port.
"""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import inf

from goldgate.engines.registers.array_isa import Opcode, TableMode, TileSource, VectorKind
from goldgate.targets.sdram import Sdram

from .assembly.loops import unrolled
from .costs import (
    fetch_delay,
    pass_count,
    pass_steps,
    pixel_count,
    sdram_beat_rate,
    tile_count,
    tile_form,
)
from .events import SLACK, Flow, Process, Wait, run
from .geometry import CHAIN, Geometry
from .instructions import UNITS, Instruction
from .vector.tables import is_fill

# Latencies of the RTL and of the memory model, in cycles.
START = 4
STEP_TO_RESULT = 22
READ_TO_RESULT = {8: 16, 16: 19}  # by the bits in the widest code
RESULT_TO_WRITE = {8: 13, 16: 16}
THROUGH_TABLE = 6
ROW_TO_OFFSET = 16  # and a cycle for each level of the tree
ROW_TABLE = 5
NEWTON_LAPS, LAP_CYCLES = 8, 10
WAIT_CHECK = 2
LOAD_LATENCY = 40
BEHIND_FETCHES = 30
STORE_LATENCY = 10
INDEX_CYCLES = 6  # and one for each bit of the index
FINISH = 1
BURST_CYCLES = 4.6  # eight bursts in flight

# What a pipelined build adds to those.
PIPELINED_START = 6
PIPELINED_STEP_TO_RESULT = 2
PIPELINED_READ_TO_RESULT = 3
PIPELINED_RESULT_TO_WRITE = 3
PIPELINED_VECTOR_QUEUE = 1
PIPELINED_TRANSFER = 3
PIPELINED_LEAD = 3  # words by which the matrix unit's queue lets the sequencer run ahead
PIPELINED_STEP_PAUSE = 2  # after a `step` instruction

SDRAM_LOAD_LATENCY = 28
SDRAM_STORE_LATENCY = 14

VECTOR_QUEUE_WORDS = 64  # and half as many in a pipelined build
TRANSFER_QUEUE = 16


@dataclass(frozen=True)
class Timing:
    """Predicted cycles for one sample: in all, and by layer name."""

    latency: int
    layers: Mapping[str, int]


def _steps_to_first_sum(instruction: Instruction) -> int:
    lead, outer_lead, centred = (
        instruction.fields.get(name, 0) for name in ("lead", "outer_lead", "centred")
    )
    return centred + outer_lead * (instruction.fields.get("inner_last", 0) + 1) + lead


def _fetch_reads(source: int, wide: bool, geometry: Geometry) -> int:
    reads = geometry.tile_lines, geometry.rows >> wide, geometry.cols
    return reads[source - TileSource.RESIDENT]


def _operand_cycles(instruction: Instruction, geometry: Geometry) -> tuple[int, int]:
    """The cycles in which a vector instruction reads its operands, and those that follow."""
    kind, vectors = instruction.fields["kind"], pixel_count(instruction)
    rest = READ_TO_RESULT[geometry.code_bits]
    rest += PIPELINED_READ_TO_RESULT * geometry.pipelined
    rest += THROUGH_TABLE * (kind in (VectorKind.SOFTMAX, VectorKind.ROW_LOOKUPS))
    if instruction.writes:
        return (1 + len(instruction.reads)) * (vectors - 1) + 1, rest
    rest += ROW_TO_OFFSET + geometry.cols.bit_length()
    rest += ROW_TABLE * (kind in (VectorKind.ROW_SQUARES, VectorKind.ROW_LOOKUPS))
    if kind == VectorKind.ROW_LOOKUPS and instruction.fields["table_mode"] == TableMode.DIRECT:
        behind = max(NEWTON_LAPS - (instruction.fields.get("inner_last", 0) + 1), 0)
        rest += (NEWTON_LAPS - 1) * LAP_CYCLES + behind * instruction.fields["outer_last"]
    return vectors, rest


@dataclass
class _Transfer(Flow):
    """Its level counts beats."""

    bus_rate: float = 0  # zero while nothing moves
    turns_per_beat: float = 1  # at the activation memory's port


class _Model:
    def __init__(
        self, instructions: Sequence[Instruction], geometry: Geometry, sdram: Sdram | None
    ) -> None:
        self.geometry, self.instructions, self.sdram = geometry, instructions, sdram
        self.pipelined = geometry.pipelined
        self.words = sum(instruction.words for instruction in instructions) + 1
        fits = self.words <= geometry.program_depth
        self.kept = self.words if fits else geometry.program_depth - geometry.ring_words
        self.ring_words = geometry.ring_words
        self.fetch_limit = min(self.kept + self.ring_words, self.words)
        self.clock = Flow(rate=1)
        self.fetched = Flow(self.kept)
        self.high_halves = Flow(self.kept)  # of the words: on an SDRAM they get ahead during loads
        self.produced, self.drained = Flow(), Flow()  # entries of the results' queue
        self.load, self.store = _Transfer(), _Transfer()
        self.queues: dict[Opcode, deque[tuple[Instruction, float]]] = {u: deque() for u in UNITS}
        self.finish_times: dict[Opcode, list[float]] = {unit: [0] for unit in UNITS}
        self.in_flight: deque[tuple[Instruction, float]] = deque()  # loads, with their first beat
        self.dispatched = self.vector_words = self.tiles_loaded = self.tiles_used = 0
        self.swapped_at = self.operand_turns = 0.0
        self.drain_rate, self.turns_per_entry = 0.0, 1
        self.marks: list[float] = [0]
        self.replays = False  # the sequencer is in a later turn of a loop

    @property
    def now(self) -> float:
        return self.clock.level

    def after(self, cycles: float) -> Wait:
        return self.clock, self.clock.level + cycles

    def set_rates(self) -> float:
        """Sets the flows' rates, and gives the most cycles for which they hold."""
        produced, drained, fetched = self.produced, self.drained, self.fetched
        load, store = self.load, self.store
        backlog, moving = produced.level - drained.level, load.bus_rate or store.bus_rate
        drained.rate = self.drain_rate / 2 if moving else self.drain_rate
        if backlog < SLACK and produced.rate < drained.rate:
            drained.rate = produced.rate
        limit = self.fetch_limit
        fetching = fetched.level < limit - SLACK and not load.bus_rate

        load.rate = store.rate = 0
        if moving:
            free = 1 - self.operand_turns - drained.rate * self.turns_per_entry
            for transfer in (load, store):
                transfer.rate = min(transfer.bus_rate, max(free, 0) / transfer.turns_per_beat)
                free -= transfer.rate * transfer.turns_per_beat
        if self.sdram:
            self.share_sdram(self.sdram, fetching, self.high_halves.level < limit - SLACK)
        else:
            if fetching and store.rate > 2 / 3:
                store.rate = 2 / 3
            fetched.rate = fetching * (2 - store.rate) / 4

        closing = drained.rate - produced.rate
        cycles = backlog / closing if closing > 0 else inf
        for half in (fetched, self.high_halves):
            if half.rate:
                cycles = min(cycles, (limit - half.level) / half.rate)
        return cycles

    def share_sdram(self, sdram: Sdram, fetches_low: bool, fetches_high: bool) -> None:
        """The ports that want it take equal turns. Half of a word is two beats."""
        ports = fetches_low + fetches_high + (self.load.rate > 0) + (self.store.rate > 0)
        share = sdram_beat_rate(sdram) / max(ports, 1)
        self.fetched.rate, self.high_halves.rate = fetches_low * share / 2, fetches_high * share / 2
        for transfer in (self.load, self.store):
            transfer.rate = min(transfer.rate, share)

    def finished(self, unit: Opcode, count: int) -> Process:
        times = self.finish_times[unit]
        if len(times) <= count:
            yield lambda: len(times) > count
        yield self.clock, times[count] + WAIT_CHECK + self.pipelined

    def waits(self, instruction: Instruction) -> Process:
        for unit, count in zip(UNITS, instruction.waits, strict=True):
            if count:
                yield from self.finished(unit, count)

    def words_pass(self, count: int, cycles: float) -> Process:
        if not self.replays:
            self.dispatched += count
            self.fetch_limit = min(max(self.dispatched, self.kept) + self.ring_words, self.words)
        yield self.after(cycles)
        yield self.fetched, min(self.dispatched + 2, self.words)

    def sequencer(self) -> Process:
        yield self.after(START + PIPELINED_START * self.pipelined)
        issued: Counter[Opcode] = Counter()
        for instruction, replays in unrolled(self.instructions):
            self.replays = replays
            if (opcode := instruction.opcode) not in UNITS:
                pause = PIPELINED_STEP_PAUSE * self.pipelined * (opcode == Opcode.STEP)
                yield from self.words_pass(instruction.words, instruction.words + pause)
                continue
            queue = self.queues[opcode]
            issued[opcode] += 1
            if opcode == Opcode.VECTOR:
                room = max((VECTOR_QUEUE_WORDS >> self.pipelined) - instruction.words, 0)
                yield lambda room=room: self.vector_words <= room  # type: ignore[misc]
                self.vector_words += instruction.words
                yield from self.words_pass(1, 1)
                queue.append((instruction, self.now))
                rest = instruction.words - 1
                yield from self.words_pass(rest, max(rest - PIPELINED_LEAD * self.pipelined, 0))
                continue
            depth = 1 if opcode == Opcode.MATRIX else TRANSFER_QUEUE
            yield lambda queue=queue, depth=depth: len(queue) < depth  # type: ignore[misc]
            fetches = bool(instruction.fields.get("tile_source"))
            words = instruction.record_words + fetches
            yield from self.words_pass(words, words)
            queue.append((instruction, self.now))
            self.tiles_loaded += fetches  # the spare tile is reserved until its last pass
            if instruction.payload and not fetches:
                yield from self.tiles(instruction)
        for unit, count in issued.items():
            yield from self.finished(unit, count)
        yield self.after(FINISH)

    def tiles(self, instruction: Instruction) -> Process:
        """Only the first and the last tile are followed: the rest keep the passes' pace."""
        geometry, form = self.geometry, tile_form(instruction)
        words, count = geometry.tile_words(*form), tile_count(instruction, geometry)
        pieces, shortest = geometry.tile_words(any(form)), geometry.tile_cycles(*form)
        period = max(pass_steps(instruction) + self.pipelined, shortest)
        for tiles in (1, count - 1) if count > 1 else (1,):
            yield lambda: self.tiles_used == self.tiles_loaded
            yield self.clock, self.swapped_at + shortest - self.pipelined - pieces
            yield from self.words_pass(tiles * words, (tiles - 1) * period + pieces)
            self.tiles_loaded += 1

    def next_tile(self) -> Process:
        yield lambda: self.tiles_loaded > self.tiles_used

    def swap(self) -> None:
        self.tiles_used += 1
        self.swapped_at = self.now

    def until_last_pass(self, instruction: Instruction) -> Process:
        """Leaves the last pass's tile ready to be swapped in, unless it is in the grid already."""
        geometry, fields, steps = self.geometry, instruction.fields, pass_steps(instruction)
        later = pass_count(instruction) - 1
        with_one_tile = max(steps, CHAIN if fields["results"] > 1 else 1) + self.pipelined
        if source := fields.get("tile_source"):
            reads = _fetch_reads(source, tile_form(instruction)[0], geometry)
            delay = fetch_delay(source, geometry)
            with_fetch = max(steps, delay) + reads + self.pipelined
            period = with_one_tile if fields.get("one_tile") else with_fetch
            yield self.clock, max(self.now, self.swapped_at + delay) + reads + later * period
            return
        yield from self.next_tile()
        if later:
            self.swap()
            if fields.get("one_tile"):
                yield self.after(later * with_one_tile)
            else:
                shortest = geometry.tile_cycles(*tile_form(instruction))
                yield self.after(later * max(steps + self.pipelined, shortest))
                yield from self.next_tile()

    def matrix_unit(self, producing: deque[tuple[float, int, int]]) -> Process:
        queue, reserved = self.queues[Opcode.MATRIX], 0
        while True:
            yield lambda: queue
            instruction, arrived = queue[0]
            fields, idle_since = instruction.fields, self.now
            yield from self.finished(Opcode.VECTOR, instruction.waits[1])
            if instruction.mark:
                self.marks.append(self.now)
            yield from self.waits(instruction)
            queue.popleft()
            if self.now > idle_since or arrived == self.now:
                yield self.after(1)
            if self.pipelined:  # taking the instruction and starting its first pass
                yield self.after(2)
            if not fields.get("skip"):
                steps = pass_steps(instruction)
                passes = pass_count(instruction)
                yield from self.until_last_pass(instruction)
                if fields["closes"]:
                    reserved += fields["results"]
                    yield self.drained, reserved - self.geometry.sum_depth
                    lead = _steps_to_first_sum(instruction)
                    start = self.now + lead + STEP_TO_RESULT
                    start += PIPELINED_STEP_TO_RESULT * self.pipelined
                    producing.append((start, fields["results"], steps - lead))
                if passes == 1 or not fields.get("one_tile") or fields.get("tile_source"):
                    self.swap()
                yield self.after(steps)
            self.finish_times[Opcode.MATRIX].append(self.now)

    def grid(self, producing: deque[tuple[float, int, int]]) -> Process:
        while True:
            yield lambda: producing
            start, results, steps = producing.popleft()
            yield self.clock, start
            self.produced.rate = results / steps
            yield self.produced, round(self.produced.level) + results
            self.produced.rate = 0

    def vector_unit(self) -> Process:
        queue, times = self.queues[Opcode.VECTOR], self.finish_times[Opcode.VECTOR]
        to_write = RESULT_TO_WRITE[self.geometry.code_bits]
        to_write += PIPELINED_RESULT_TO_WRITE * self.pipelined
        while True:
            yield lambda: queue
            instruction, arrived = queue.popleft()
            if self.pipelined:
                yield self.clock, arrived + PIPELINED_VECTOR_QUEUE
            kind = instruction.fields.get("kind", VectorKind.SUMS)
            vectors = pixel_count(instruction)
            yield self.after(2 if is_fill(instruction) else instruction.words)
            self.vector_words -= instruction.words
            yield from self.waits(instruction)
            yield self.clock, max(self.now, times[-1] + 1 if kind else 0) + 1 + self.pipelined
            if is_fill(instruction):
                entry_bytes = 4 if instruction.fields["wide_output"] else 1
                yield self.after(len(instruction.payload) // entry_bytes)
            elif kind == VectorKind.SUMS:
                self.turns_per_entry = 1 + instruction.fields.get("twin", 0)
                self.drain_rate = 1 / self.turns_per_entry
                yield self.drained, round(self.drained.level) + vectors
                self.drain_rate = 0
            else:
                reading, rest = _operand_cycles(instruction, self.geometry)
                self.operand_turns = 1
                yield self.after(reading)
                self.operand_turns = 0
                yield self.after(rest)
            times.append(self.now + (to_write if instruction.writes else 0))

    def splits(self, transfer: Instruction) -> bool:
        """Whether both ports bring a half."""
        is_whole = transfer.fields.get("splittable") and not transfer.fields.get("lasting")
        return bool(is_whole) and transfer.opcode == Opcode.LOAD and self.geometry.load_ports == 2

    def move(self, transfer: _Transfer, instruction: Instruction) -> Process:
        fields = instruction.fields
        length, one_row = fields["row_bytes"], fields.get("lasting") or fields.get("indexed")
        beats, rows = -(-length // 8), 1 if one_row else fields["rows"]
        unaligned = (fields["offset"] | fields["stride"]) % 8 > 0
        transfer.turns_per_beat = -(-length // self.geometry.port_bytes) / beats
        bus_cycles = (length + 7) / 8 if unaligned else beats
        transfer.bus_rate = beats / max(bus_cycles, beats, BURST_CYCLES * (rows > 8))
        transfer.bus_rate *= 1 + self.splits(instruction)
        if self.sdram:
            transfer.bus_rate = sdram_beat_rate(self.sdram) * beats / max(bus_cycles, beats)
        yield transfer, transfer.level + beats * rows
        transfer.bus_rate = 0

    def load_requests(self) -> Process:
        queue, times = self.queues[Opcode.LOAD], self.finish_times[Opcode.LOAD]
        requested, after_split = 0, False
        while True:
            yield lambda: queue
            yield self.after(3 + self.pipelined)
            yield from self.waits(queue[0][0])
            if after_split or self.splits(queue[0][0]):
                yield lambda earlier=requested: len(times) > earlier  # type: ignore[misc]
            requested, after_split = requested + 1, self.splits(queue[0][0])
            if (fields := queue[0][0].fields).get("indexed"):
                yield self.after(INDEX_CYCLES + (fields["rows"] - 1).bit_length())
            latency = SDRAM_LOAD_LATENCY if self.sdram else LOAD_LATENCY
            latency += BEHIND_FETCHES * (self.fetched.rate > 0)
            latency += PIPELINED_TRANSFER * self.pipelined
            self.in_flight.append((queue.popleft()[0], self.now + latency))

    def load_beats(self) -> Process:
        while True:
            yield lambda: self.in_flight
            instruction, first_beat = self.in_flight.popleft()
            yield self.clock, first_beat
            yield from self.move(self.load, instruction)
            self.finish_times[Opcode.LOAD].append(self.now)

    def store_unit(self) -> Process:
        queue = self.queues[Opcode.STORE]
        latency = SDRAM_STORE_LATENCY if self.sdram else STORE_LATENCY
        while True:
            yield lambda: queue
            yield from self.waits(queue[0][0])
            instruction, _ = queue.popleft()
            yield self.after(latency + PIPELINED_TRANSFER * self.pipelined)
            yield from self.move(self.store, instruction)
            self.finish_times[Opcode.STORE].append(self.now)


def predict(
    instructions: Sequence[Instruction],
    layers: Sequence[str],
    geometry: Geometry,
    sdram: Sdram | None = None,
) -> Timing:
    """For a sample after the first. `layers` name the sets of counters that the marks start.

    The external memory is `sdram`, or else the simulation's model of a Zynq's.
    """
    model = _Model(instructions, geometry, sdram)
    producing: deque[tuple[float, int, int]] = deque()
    units = [
        model.matrix_unit(producing),
        model.grid(producing),
        model.vector_unit(),
        model.load_requests(),
        model.load_beats(),
        model.store_unit(),
    ]
    flows = [model.clock, model.fetched, model.produced, model.drained, model.load, model.store]
    flows += [model.high_halves] if sdram else []
    run(model.sequencer(), units, flows, model.set_rates)
    cycles: Counter[str] = Counter()
    for name, (start, end) in zip(layers, pairwise([*model.marks, model.now]), strict=False):
        cycles[name] += round(end) - round(start)
    return Timing(round(model.now), dict(cycles))
