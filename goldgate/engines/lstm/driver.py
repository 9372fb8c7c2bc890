"""Runs a program on the LSTM system. Needs numpy alone: it ships to boards."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..bus import BatchResult, Bus, HardwareError, allocated
from ..control import ControlPort
from ..registers import lstm_registers as registers
from .program import Pass, Program

_ERRORS = {
    "bus_error": "the memory gave a bad response",
    "framing_error": "a stream's frame ended early or late",
    "order_error": "the command was illegal or too large",
}


class LstmDriver:
    """Making one checks that the hardware suits the program, and stores its weights in memory."""

    def __init__(self, bus: Bus, program: Program) -> None:
        self._bus, self._program = bus, program
        self._control = ControlPort(bus, "the LSTM engine", registers.CONTROL, registers.STATUS)
        if bus.read(registers.IDENTITY.address) != registers.IDENTITY.reset:
            raise HardwareError("this hardware is not the LSTM engine, or is another version of it")
        found = registers.GEOMETRY.unpack(bus.read(registers.GEOMETRY.address))
        if found["banks"] != program.banks or found["weight_depth"] < program.weight_depth:
            raise HardwareError(
                f"the program was compiled for BANKS={program.banks} and WEIGHT_DEPTH="
                f"{program.weight_depth}, but the hardware has {found['banks']} and "
                f"{found['weight_depth']}: compile it again"
            )
        self._frames = [bus.allocate(len(image.frame)) for image in program.images]
        for address, image in zip(self._frames, program.images, strict=True):
            bus.store(address, image.frame)
        self._resident: int | None = None
        self._written: dict[int, int] = {}
        self._kept_sequences = 0

    def close(self) -> None:
        """Release the memory that holds the weights."""
        while self._frames:
            self._bus.release(self._frames.pop())

    def run(self, inputs: Sequence[NDArray[Any]], carry_state: bool = False) -> BatchResult:
        """With `carry_state`, each sequence goes on from the state in which the last call left it.

        That state stays on chip, so it needs a model of one pass and at most four sequences.
        """
        bus, program, count = self._bus, self._program, len(inputs[0])
        self._notice_other_users()
        if carry_state and count != self._kept_sequences:
            raise ValueError(
                "to carry the state, the last call must have run as many sequences as this one, "
                "four at most, through a model of one forward pass"
            )
        records = self._records(inputs)
        result_bytes = 2 * count * program.result_size
        cycles = first_cycles = self._kept_sequences = 0
        layers: Counter[str] = Counter()
        with allocated(bus, records.nbytes) as given, allocated(bus, result_bytes) as results:
            bus.store(given, records.tobytes())
            for job in program.passes:
                cycles += self._load(job.image)
                self._describe(job, count, given, results, carry_state)
                spent = self._execute("run", count * job.cycles)
                first_cycles = cycles + bus.read(registers.FIRST_CYCLES.address)
                cycles += spent
                for stage, layer in enumerate(job.layers, job.job["first_stage"]):
                    layers[layer] += bus.read(registers.STAGE_CYCLES.at(stage))
            values = np.frombuffer(bus.load(results, result_bytes), "<i2").reshape(count, -1)
        if program.keeps_state and count <= 1 << program.passes[0].job["slots_log2"]:
            self._kept_sequences = count
        return BatchResult(
            {
                name: values.view("<i4")[:, output.offsets // 2]
                if output.is_cells
                else values[:, output.offsets]
                for name, output in program.outputs.items()
            },
            cycles,
            first_cycles,
            {name: {"cycles": spent // count} for name, spent in layers.items()},
            interval=cycles / count,
        )

    def _notice_other_users(self) -> None:
        """After a reset or another driver's run, nothing of ours is on chip."""
        if self._control.cancel_if_busy():
            self._resident = None
        loaded_from = self._bus.read(registers.MODEL_ADDRESS.address)
        if self._resident is None or loaded_from != self._frames[self._resident]:
            self._resident, self._written, self._kept_sequences = None, {}, 0

    def _records(self, inputs: Sequence[NDArray[Any]]) -> NDArray[np.int16]:
        records = np.tile(self._program.constants.astype("<i2"), (len(inputs[0]), 1))
        for place in self._program.placements:
            codes = inputs[place.input].reshape(len(records), -1)[:, place.elements]
            if place.cell_shift is None:
                records[:, place.offsets] = codes
            else:
                cells = codes.astype(np.int32) << place.cell_shift
                records.view("<i4")[:, place.offsets // 2] = cells
        return records

    def _load(self, index: int) -> int:
        if self._resident == index:
            return 0
        image, self._resident = self._program.images[index], None
        for stage, (window, storage) in enumerate(image.stages):
            self._set(registers.STAGE_WINDOW.at(stage), window)
            self._set(registers.STAGE_STORAGE.at(stage), storage)
        self._set(registers.MODEL_ADDRESS.address, self._frames[index])
        model = registers.MODEL.pack(groups=image.groups, bytes=len(image.frame))
        self._set(registers.MODEL.address, model)
        cycles = self._execute("load", image.cycles)
        self._resident = index
        return cycles

    def _describe(self, job: Pass, count: int, given: int, results: int, carry: bool) -> None:
        given_stride, result_stride = self._program.constants.nbytes, 2 * self._program.result_size
        samples, stride = (results, result_stride) if job.reads_results else (given, given_stride)
        fields = {**job.job, "initial_state": registers.InitialState.KEPT} if carry else job.job
        for register, value in (
            (registers.JOB, registers.JOB.pack(**fields)),
            (registers.SIZES, registers.SIZES.pack(**job.sizes)),
            (registers.SEQUENCES, registers.SEQUENCES.pack(value=count)),
            (registers.STEPS, job.steps),
            (registers.HORIZON, job.horizon),
            (registers.SAMPLES_ADDRESS, samples + 2 * job.samples.offset),
            (registers.SAMPLES_STEP_STRIDE, 2 * job.samples.stride % 2**32),
            (registers.SAMPLES_SEQUENCE_STRIDE, stride),
            (registers.RESULTS_ADDRESS, results + 2 * job.results.offset),
            (registers.RESULTS_STEP_STRIDE, 2 * job.results.stride % 2**32),
            (registers.RESULTS_SEQUENCE_STRIDE, result_stride),
            (registers.INITIAL_ADDRESS, given + 2 * job.initial_state),
            (registers.INITIAL_STRIDE, given_stride),
            (registers.FINAL_ADDRESS, results + 2 * job.final_state),
        ):
            self._set(register.address, value)

    def _set(self, address: int, value: int) -> None:
        if self._written.get(address) != value:
            self._bus.write(address, value)
            self._written[address] = value

    def _execute(self, command: str, expected_cycles: int) -> int:
        """Give a command, wait for its end, and return the cycles that it took."""
        bus = self._bus
        limit = registers.TIMEOUT_FACTOR * expected_cycles + registers.TIMEOUT_SPARE_CYCLES
        resident, self._resident = self._resident, None  # after a cancel, load it again
        with self._control.cancelled_on_failure():
            self._control.command(**{command: 1})
            bus.wait_for_interrupt(limit)
        self._resident = resident
        bus.write(registers.STATUS.address, registers.STATUS.pack(done=1))
        self._control.check(_ERRORS, command)
        return bus.read(registers.CYCLES.address)


DRIVER = LstmDriver  # the runner on a board finds it by this name
