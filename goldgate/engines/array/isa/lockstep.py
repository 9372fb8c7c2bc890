"""Compares each instruction's effect in the interpreter with that in a trace of the RTL."""

from __future__ import annotations

import numpy as np

from goldgate.engines.array.geometry import Geometry
from goldgate.engines.registers.array_isa import Opcode
from goldgate.golden.graph import Wide

from .decode import Decoded
from .machine import Memory, Observer
from .trace import UNKNOWN, Effect, Trace, numbers

_NOT_WRITTEN = UNKNOWN + 1


class WrongEffectError(Exception):
    """The RTL did something else for this instruction. The message starts with a verb."""

    def __init__(self, action: str, instruction: Decoded) -> None:
        super().__init__(action)
        self.instruction = instruction


class Lockstep(Observer):
    """Raises `WrongEffectError` at the first instruction, in program order, that differs.

    `cycles` has those in which each instruction that it has passed was last at work.
    """

    def __init__(self, trace: Trace, geometry: Geometry) -> None:
        self._trace, self._geometry = trace, geometry
        self._written: list[tuple[Wide, Wide]] = []
        self._current: tuple[Decoded, Effect] | None = None
        self.cycles: dict[Decoded, range] = {}

    def begins(self, instruction: Decoded) -> None:
        if self._current and self._current[0].opcode in (Opcode.VECTOR, Opcode.LOAD):
            self._compare_writes(self._current[1])
        if (effect := self._trace.next_effect(instruction.opcode)) is None:
            raise WrongEffectError("never finished", instruction)
        self._current, self._written = (instruction, effect), []
        self.cycles[instruction] = effect.cycles

    def sends_sums(self, sums: Wide) -> None:
        entries = self._trace.next_sums(len(sums))
        actual = numbers(entries, self._geometry.sum_bits).reshape(-1, *sums.shape[1:])
        for entry, pixel, column in np.argwhere(actual != sums[: len(actual)])[:1]:
            place = f"sum {entry}, column {column}" + f", pixel lane {pixel}" * (sums.shape[1] > 1)
            self._differs(place, sums[entry, pixel, column], actual[entry, pixel, column])

    def reads(self, memory: Memory, addresses: Wide) -> None:
        """A store sends what it reads. Each of its rows starts a new beat."""
        assert self._current
        instruction, effect = self._current
        if instruction.opcode != Opcode.STORE:
            return
        expected = memory.data[addresses].view(np.int8).reshape(instruction["rows"], -1)
        beats = len(expected) * -(-expected.shape[1] // 8)
        if len(effect.events) != beats:
            self._differs("the number of its beats", beats, len(effect.events))
        sent = numbers((beat for (beat,) in effect.events), 8).reshape(len(expected), -1)
        for row, byte in np.argwhere(sent[:, : expected.shape[1]] != expected)[:1]:
            self._differs(f"row {row}, byte {byte}", expected[row, byte], sent[row, byte])

    def writes(self, memory: Memory, addresses: Wide) -> None:
        self._written.append((addresses, memory.data[addresses].astype(np.int64)))

    def _compare_writes(self, effect: Effect) -> None:
        """Only the last value at each address counts, and not the order or the width of writes."""
        written = []
        for address, lanes, data in effect.events:
            if UNKNOWN in (first := numbers([address.zfill(8), lanes.zfill(8)], 32)):
                self._differs("the address of a write", "a number", UNKNOWN)
            values = numbers([data], self._geometry.data_bits)[: first[1]]
            addresses = first[0] + np.arange(len(values))
            written.append((addresses % self._geometry.activation_depth, values))
        touched = np.unique(np.concatenate([[], *(at for at, _ in self._written + written)]))
        expected, actual = np.full((2, len(touched)), _NOT_WRITTEN)
        for image, writes in ((expected, self._written), (actual, written)):
            for addresses, values in writes:
                image[np.searchsorted(touched, addresses)] = values
        for at in np.flatnonzero(expected != actual)[:1]:
            self._differs(f"address {touched[at]:.0f}", expected[at], actual[at])

    def _differs(self, place: str, expected: object, actual: object) -> None:
        assert self._current
        instruction, effect = self._current
        names: dict[object, str] = {UNKNOWN: "unknown (X) bits", _NOT_WRITTEN: "no write"}
        expected, actual = (names.get(value, value) for value in (expected, actual))
        cycles = f"cycles {effect.cycles[0]:,} to {effect.cycles[-1]:,} of its batch"
        action = f"differs at {place}: expected {expected}, got {actual} ({cycles})"
        raise WrongEffectError(action, instruction)
