"""A chain of stages as the engine holds it: positions in the joined vector, weights and cycles.

rtl/lstm/gg_lstm_pkg.sv defines words, chunks, groups, lines and tasks.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from goldgate.golden.graph import Integers

from ..registers import lstm_registers as registers
from ..registers.lstm_registers import StageKind
from .program import Image

CELL_BITS = 24
BIAS_BITS = 27
GUARD_BITS = 4  # fraction bits of a sum when its bias is added
LONGEST_SHIFT = 31
SLOTS_LOG2 = 2
STAGES = registers.STAGE_WINDOW.count
GROUPS = 128
CHUNKS = 64
WINDOW_WORDS = 512
FEEDBACK_FEATURES = 64
DRAIN_CYCLES = 24  # from a task's last operation until its slot's next task may start
FIRST_READ_CYCLES = 40  # from a command to the first word that the engine takes
STATE_VALUES = 12  # 16-bit values in a group's state: four hidden, and four cells of 32 bits


def words(values: int) -> int:
    """How many words of four hold that many values."""
    return -(-values // 4)


@dataclass(frozen=True, eq=False)
class Stage:
    """One direction of an LSTM, or a linear layer.

    Each row gives `(weights @ x >> shift) + bias`, which is then rounded to lose GUARD_BITS.
    """

    layer: str
    kind: StageKind
    weights: Integers  # rows x columns, within int16
    shift: Integers
    bias: Integers
    hidden_bits: int = 0

    @property
    def recurrent(self) -> bool:
        return self.kind == StageKind.LSTM

    @property
    def outputs(self) -> int:
        return len(self.weights) // (4 if self.recurrent else 1)

    @property
    def inputs(self) -> int:
        return int(self.weights.shape[1]) - self.recurrent * self.outputs

    @property
    def groups(self) -> int:
        return words(self.outputs)


@dataclass(frozen=True, eq=False)
class Placed:
    """A stage whose input starts at word `first` of the joined vector. Its outputs follow."""

    stage: Stage
    first: int
    banks: int

    @property
    def own(self) -> int:
        return self.first + words(self.stage.inputs)

    @property
    def last(self) -> int:
        return self.own + self.stage.recurrent * self.stage.groups - 1

    @property
    def chunks(self) -> int:
        return self.last // self.banks - self.first // self.banks + 1

    @property
    def lines(self) -> int:
        return self.stage.groups * self.chunks

    @property
    def cycles(self) -> int:
        """Of one task. Groups end at least two cycles apart."""
        return self.chunks + (self.stage.groups - 1) * max(self.chunks, 2)

    def position(self, word: int) -> int:
        """A word's chunk and bank, as a stage's registers name it."""
        return 4 * (word // self.banks) + word % self.banks

    def settings(self) -> bytes:
        """Each row's shift and bias, as the loader takes them."""
        packed = self.stage.shift << BIAS_BITS | self.stage.bias & (1 << BIAS_BITS) - 1
        return self._by_group(packed[:, None]).astype("<u4").tobytes()

    def weights(self) -> bytes:
        """The stage's lines of the weight memory."""
        stage, start = self.stage, 4 * (self.first % self.banks)
        columns = np.arange(stage.weights.shape[1])
        columns[stage.inputs :] += -stage.inputs % 4  # the hidden state starts a fresh word
        joined = np.zeros((len(stage.weights), 4 * self.banks * self.chunks), np.int16)
        joined[:, start + columns] = stage.weights
        lines = self._by_group(joined).reshape(stage.groups, 16, self.chunks, -1).swapaxes(1, 2)
        return lines.astype("<i2").tobytes()

    def _by_group(self, rows: Integers) -> Integers:
        """Rows by gate and unit, as groups x 16: each unit's four gates, zero where it has none."""
        by_gate = rows.reshape(-1, self.stage.outputs, rows.shape[1])
        padded = np.zeros((4 * self.stage.groups, 4, rows.shape[1]), rows.dtype)
        padded[: self.stage.outputs, : len(by_gate)] = by_gate.swapaxes(0, 1)
        return padded.reshape(self.stage.groups, 16, -1)


def place(chain: Sequence[Stage], banks: int) -> list[Placed]:
    """The stages one after the other in the joined vector."""
    placed: list[Placed] = []
    for stage in chain:
        placed.append(Placed(stage, placed[-1].own if placed else 0, banks))
    return placed


def excess(chains: Sequence[Sequence[Placed]], weight_depth: int) -> str | None:
    """Why the engine cannot hold these chains at one time, if it cannot."""
    stages = [placed for chain in chains for placed in chain]
    banks = stages[0].banks
    for needed, limit, what in (
        (4 * max(p.own + p.stage.groups for p in stages), 4 * banks * CHUNKS, "inputs and outputs"),
        (4 * sum(p.stage.groups for p in stages), 4 * GROUPS, "outputs"),
        (64 * banks * sum(p.lines for p in stages), 64 * banks * weight_depth, "weights"),
        (len(stages), STAGES, "layers"),
    ):
        if needed > limit:
            return f"it has {needed:,} {what} after padding, and the engine holds {limit:,}"
    return None


def image(stages: Sequence[Placed]) -> Image:
    """The frame and the register values that load these stages."""
    descriptions, line, group = [], 0, 0
    for placed in stages:
        window = registers.STAGE_WINDOW.pack(
            first=placed.position(placed.first),
            last=placed.position(placed.last),
            own=placed.position(placed.own),
            kind=placed.stage.kind,
            hidden_bits=placed.stage.hidden_bits,
        )
        storage = registers.STAGE_STORAGE.pack(
            first_line=line, first_group=group, last_group=placed.stage.groups - 1
        )
        descriptions.append((window, storage))
        line, group = line + placed.lines, group + placed.stage.groups
    frame = b"".join([*(p.settings() for p in stages), *(p.weights() for p in stages)])
    return Image(frame, group, tuple(descriptions), FIRST_READ_CYCLES + len(frame) // 8)
