"""Drives a digit reader over any `Bus`. Needs numpy alone: it ships to boards."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..bus import BatchResult, Bus, HardwareError
from ..control import ControlPort
from ..registers import reader_registers as registers
from ..registers.reader_registers import ReaderSource
from .program import MemoryTable, StreamProgram

_FRAME_ERRORS = registers.STATUS.pack(too_short=1, too_long=1)
_RESULT = registers.STATUS.pack(result=1)
_SPARE_CYCLES = 1000


@dataclass(frozen=True)
class ReadOut:
    """One frame's result. `frame` counts from 1, and is 0 if there has been none."""

    frame: int
    scores: NDArray[np.int32]
    winner: int


class StreamDriver:
    """Making one checks that the hardware suits the program, and loads its weights if need be."""

    def __init__(self, bus: Bus, program: StreamProgram) -> None:
        self.bus = bus
        self._control = ControlPort(bus, "the reader", registers.COMMAND, registers.STATUS)
        self.load(program)

    def load(self, program: StreamProgram) -> None:
        """Change to another program's weights, once the frames under way have finished."""
        if (built := self.bus.read(registers.SIGNATURE.address)) != program.signature:
            raise HardwareError(
                f"these weights need other stages ({program.signature:08x}) than the hardware has "
                f"({built:08x}): refit them to the built network, or build again"
            )
        self.program, self._checksum = program, program.checksum
        self._restore_weights()

    def run(self, inputs: Sequence[NDArray[Any]]) -> BatchResult:
        """Stream a batch through the network, given its codes with one sample in each row."""
        bus, program = self.bus, self.program
        (codes,) = inputs
        cycles = 2 * (program.latency + len(codes) * program.interval) + _SPARE_CYCLES
        if cycles >= 1 << 32:
            raise HardwareError(
                f"{len(codes):,} samples could outlast the cycle counter: split them"
            )
        element = np.dtype(f"<i{program.element_bytes}")
        self._pause()
        self._restore_weights()
        self.select(ReaderSource.STREAM)
        bus.write(registers.STATUS.address, _FRAME_ERRORS | _RESULT)
        self._control.command(clear=1)
        results = bus.stream(
            program.input.to_beats(codes).astype(element).tobytes(),
            program.input.slots.size * element.itemsize,
            program.output.slots.size * element.itemsize,
            cycles,
        )
        self._check_frames()
        work = [bus.read(registers.WORK.at(index)) for index in range(len(program.layers))]
        return BatchResult(
            {program.output.tensor: program.output.from_beats(np.frombuffer(results, element))},
            cycles=bus.read(registers.LAST_RESULT.address),
            first_result_cycles=bus.read(registers.FIRST_RESULT.address),
            layers={
                name: {"cycles": round(total / len(codes))}
                for name, total in zip(program.layers, work, strict=True)
            },
        )

    def select(self, source: ReaderSource) -> None:
        """Take frames from this source, once the frame under way has ended."""
        self.bus.write(registers.CONTROL.address, source)

    def play(self) -> None:
        """Send the ROM's pictures through the network."""
        if not self.program.pictures:
            raise HardwareError("this reader has no ROM: build it with PICTURES above 0")
        self._control.command(play=1)
        self.select(ReaderSource.ROM)

    def read_out(self) -> ReadOut:
        """The newest frame's scores and class. Frames may go on arriving meanwhile."""
        words = [self.bus.read(registers.SCORE.at(index)) for index in range(self.program.classes)]
        return ReadOut(
            frame=self.bus.read(registers.HELD_FRAME.address),
            scores=np.array(words, np.uint32).view(np.int32),
            winner=self.bus.read(registers.HELD_CLASS.address),
        )

    def wait(self, cycles: int) -> ReadOut:
        """Sleep until there is a result that no earlier `wait` has seen, and read it."""
        self.bus.write(registers.INTERRUPTS.address, _FRAME_ERRORS | _RESULT)
        self.bus.wait_for_interrupt(cycles)
        self._check_frames()
        self.bus.write(registers.STATUS.address, _RESULT)
        return self.read_out()

    def close(self) -> None:
        """It holds no memory."""

    def _check_frames(self) -> None:
        if errors := self.bus.read(registers.STATUS.address) & _FRAME_ERRORS:
            self.bus.write(registers.STATUS.address, errors)
            flags = [name for name, value in registers.STATUS.unpack(errors).items() if value]
            raise HardwareError(
                f"a frame was {' and one '.join(flags).replace('_', ' ')}: "
                f"each must be {len(self.program.input.slots)} beats"
            )

    def _pause(self) -> ReaderSource:
        source = ReaderSource(self.bus.read(registers.CONTROL.address))
        self.select(ReaderSource.NOTHING)
        if self._control.becomes_idle(self.program.latency + self.program.interval + _SPARE_CYCLES):
            return source
        self.select(source)
        raise HardwareError("a frame is still under way: stop its source, and take its result")

    def _restore_weights(self) -> None:
        """Another driver may have loaded its own, or a load may have been cut off."""
        if self.bus.read(registers.WEIGHTS.address) == self._checksum:
            return
        source = self._pause()
        self.bus.write(registers.WEIGHTS.address, 0)
        for number, table in enumerate(self.program.tables):
            self._store(number, table)
        self.bus.write(registers.WEIGHTS.address, self._checksum)
        self.select(source)

    def _store(self, number: int, table: MemoryTable) -> None:
        for index, row in enumerate(table.rows):
            for lowest in reversed(range(0, table.bits, 32)):
                self.bus.write(registers.LOAD_DATA.address, row >> lowest & 0xFFFF_FFFF)
            destination = registers.LOAD_ROW.pack(store=1, table_id=number, row=index)
            self.bus.write(registers.LOAD_ROW.address, destination)


DRIVER = StreamDriver  # the runner on a board finds it by this name
