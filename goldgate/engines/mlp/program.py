"""A network as the trainer holds it, and the beats of its jobs. Needs numpy alone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from goldgate.engines.registers.mlp_commands import COMMAND, TIMING, Operation

Wide = NDArray[np.int64]

BEAT_BYTES = 16
LANES = 8  # values in a vector, and rows and columns in a tile
PHASES = tuple(TIMING.fields)

# Bounds, for each beat of the weights: on a very noisy line, and on a very slow memory.
_CYCLES_A_COMMAND, _CYCLES_A_SAMPLE = 200, 30
_CYCLES_ROUND_THE_RING = 5000


def vectors(values: int) -> int:
    """How many vectors of `LANES` hold so many values."""
    return -(-values // LANES)


@dataclass(frozen=True)
class Program:
    """`sizes` runs from the inputs to the outputs. A board takes `samples` at a time, in pairs."""

    sizes: tuple[int, ...]
    samples: int
    geometry: tuple[int, int, int]  # the TILES, ACTIVATIONS and DELTAS that it was laid out for
    relu: bool = False  # these two are as `golden.mlp.Functions` has them
    head: int = 0

    @property
    def shapes(self) -> list[tuple[int, int]]:
        """Of each layer's weights, with the bias."""
        return [(outputs, inputs + 1) for inputs, outputs in pairwise(self.sizes)]

    @cached_property
    def order(self) -> Wide:
        """For each place in the stream of weights, its index among all the weights, or -1."""
        parts, first = [], 0
        for rows, columns in self.shapes:
            places = np.full((vectors(rows) * LANES, vectors(columns) * LANES), -1)
            places[:rows, :columns] = first + np.arange(rows * columns).reshape(rows, columns)
            tiles = places.reshape(-1, LANES, vectors(columns), LANES).transpose(0, 2, 1, 3)
            beats = tiles.reshape(-1, 4)
            parts.append(beats[beats[:, 0] >= 0].ravel())
            first += rows * columns
        return np.concatenate(parts)

    def pack_weights(self, weights: Sequence[Wide]) -> bytes:
        """The weights as 32-bit words, in the order in which the engine stores them."""
        return np.append(flatten(weights), 0)[self.order].astype("<i4").tobytes()

    def unpack_weights(self, data: bytes) -> list[Wide]:
        """The reverse of `pack_weights`."""
        used = self.order >= 0
        flat = np.empty(np.count_nonzero(used), np.int64)
        flat[self.order[used]] = np.frombuffer(data, "<i4")[used]
        return self.split(flat)

    def split(self, flat: Wide) -> list[Wide]:
        """The reverse of `flatten`."""
        ends = np.cumsum([rows * columns for rows, columns in self.shapes])
        parts = np.split(flat, ends[:-1])
        return [part.reshape(shape) for part, shape in zip(parts, self.shapes, strict=True)]


def flatten(weights: Sequence[Wide]) -> Wide:
    """The weights of all layers as one vector."""
    return np.concatenate([layer.ravel() for layer in weights])


@dataclass(frozen=True)
class Results:
    """What one board's job gave."""

    outputs: list[Wide]  # for each `infer` or `step`, a row for each sample
    timings: Wide  # for each `step`, the cycles in each of PHASES
    weights: list[list[Wide]]  # for each `store`
    velocities: list[Wide]  # of the last `store` of those, if there was one


class NodeJob:
    """One board's commands from a start to its interrupt, and the layout of their results."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._commands: list[bytes] = []
        self._passes: list[list[tuple[int, int]]] = []  # each part's offset and samples
        self._timings: list[list[int]] = []
        self._stores: list[int] = []
        self._velocities_at: int | None = None
        self._output_bytes = vectors(program.sizes[-1]) * BEAT_BYTES
        self._offset = 0
        self.most_cycles = 0  # after which a job that has not ended has hung
        input_base = delta_base = 0
        for index, (inputs, outputs) in enumerate(pairwise(program.sizes)):
            is_last = index == len(program.sizes) - 2
            self._command(
                Operation.LAYER,
                index=index,
                is_last=is_last,
                relu=program.relu,
                head=program.head * is_last,
                inputs=inputs,
                outputs=outputs,
                input_base=input_base,
                delta_base=delta_base,
            )
            input_base += vectors(inputs) * program.samples
            delta_base += vectors(outputs) * program.samples

    def load(self, values: Sequence[Wide], velocities: bool = False) -> None:
        """Add a command that loads weights, which clears their velocities, or else those."""
        self._command(Operation.LOAD, velocities=velocities)
        self._commands.append(self._program.pack_weights(values))

    def broadcast(self, velocities: bool = False) -> None:
        """Add a command that gives every board the root's weights, or else its velocities."""
        self._command(Operation.BROADCAST, velocities=velocities)

    def store(self, velocities: bool = False) -> None:
        """Add a command that writes the weights, or else their velocities, into the results."""
        self._command(Operation.STORE, velocities=velocities)
        offset = self._reserve(4 * len(self._program.order))
        if velocities:
            self._velocities_at = offset
        else:
            self._stores.append(offset)

    def infer(self, inputs: Wide) -> None:
        """Add the commands of a forward pass over these samples."""
        self._passes.append([])
        for part in self._parts(_padded(inputs)):
            self._samples(Operation.INFER, part)

    def step(
        self, inputs: Wide, targets: Wide, multiplier: int, shift: int, momentum: int = 0
    ) -> None:
        """Train on this board's share of a batch, in as many parts as its memories need."""
        parts = self._parts(np.concatenate([_padded(inputs), _padded(targets)], axis=1))
        self._passes.append([])
        self._timings.append([])
        rate = {"multiplier": multiplier, "shift": shift, "momentum": momentum}
        for index, part in enumerate(parts):
            flags = {"carry": index > 0, "keep": index < len(parts) - 1}
            self._samples(Operation.STEP, part, **rate, **flags)
            self._timings[-1].append(self._reserve(BEAT_BYTES))

    @property
    def commands(self) -> bytes:
        return b"".join([*self._commands, _beat(operation=Operation.FINISH)])

    @property
    def result_bytes(self) -> int:
        return self._offset + BEAT_BYTES

    def results(self, data: bytes) -> Results:
        """Decode the memory that the engine wrote for this job."""
        program = self._program
        outputs = [
            np.concatenate([self._outputs(data, *part) for part in parts]) for parts in self._passes
        ]
        timings = [
            np.sum([np.frombuffer(data, "<u4", len(PHASES), at) for at in parts], axis=0)
            for parts in self._timings
        ]
        size = 4 * len(program.order)
        weights = [program.unpack_weights(data[at : at + size]) for at in self._stores]
        at = self._velocities_at
        velocities = [] if at is None else program.unpack_weights(data[at : at + size])
        cycles = np.array(timings, np.int64).reshape(-1, len(PHASES))
        return Results(outputs, cycles, weights, velocities)

    def _outputs(self, data: bytes, at: int, samples: int) -> Wide:
        """The vectors of a pair's samples come in turn, and those of an odd last one alone."""
        width, paired = self._output_bytes // 2, samples // 2 * 2
        rows = np.frombuffer(data, "<i2", samples * width, at).reshape(-1, width).astype(np.int64)
        in_turn = rows[:paired].reshape(-1, width // LANES, 2, LANES)
        rows[:paired] = in_turn.transpose(0, 2, 1, 3).reshape(-1, width)
        return rows[:, : self._program.sizes[-1]]

    def _parts(self, rows: NDArray[np.int16]) -> list[NDArray[np.int16]]:
        size = self._program.samples
        return [rows[start : start + size] for start in range(0, max(len(rows), 1), size)]

    def _samples(self, operation: Operation, rows: NDArray[np.int16], **fields: int) -> None:
        self._command(operation, samples=len(rows), **fields)
        self._commands.append(rows.tobytes())
        self.most_cycles += _CYCLES_A_SAMPLE * len(rows) * len(self._program.order) // 4
        self._passes[-1].append((self._reserve(len(rows) * self._output_bytes), len(rows)))

    def _command(self, operation: Operation, **fields: int) -> None:
        self._commands.append(_beat(operation=operation, **fields))
        self.most_cycles += _CYCLES_A_COMMAND * len(self._program.order) // 4
        self.most_cycles += _CYCLES_ROUND_THE_RING

    def _reserve(self, size: int) -> int:
        self._offset += size
        return self._offset - size


def _beat(**fields: int) -> bytes:
    return COMMAND.pack(**fields).to_bytes(BEAT_BYTES, "little")


def _padded(rows: Wide) -> NDArray[np.int16]:
    padded = np.zeros((len(rows), vectors(rows.shape[1]) * LANES), "<i2")
    padded[:, : rows.shape[1]] = rows
    return padded
