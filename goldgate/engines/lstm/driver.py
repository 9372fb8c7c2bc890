"""Runs a program on the LSTM system. Needs numpy alone: it ships to boards."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..bus import Batch, Bus, HardwareError
from ..registers import lstm_registers as registers
from .program import Pass, Program

_PATIENCE = 4  # times the estimate, for a busy memory
_CANCEL_POLLS = 1000
_ERRORS = {
    "bus_error": "the memory gave a bad response",
    "framing_error": "a stream's frame ended early or late",
    "order_error": "the order was illegal or too large",
}


class Driver:
    def __init__(self, bus: Bus, program: Program) -> None:
        self._bus, self._program = bus, program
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
        while self._frames:
            self._bus.release(self._frames.pop())

    def run(self, inputs: Sequence[NDArray[Any]], carry_state: bool = False) -> Batch:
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
        given, results = bus.allocate(records.nbytes), bus.allocate(result_bytes)
        cycles = first_cycles = self._kept_sequences = 0
        layers: Counter[str] = Counter()
        try:
            bus.store(given, records.tobytes())
            for job in program.passes:
                cycles += self._load(job.image)
                self._describe(job, count, given, results, carry_state)
                spent = self._order("run", count * job.cycles)
                first_cycles = cycles + bus.read(registers.FIRST_CYCLES.address)
                cycles += spent
                for stage, layer in enumerate(job.layers, job.job["first_stage"]):
                    layers[layer] += bus.read(registers.STAGE_CYCLES.at(stage))
            values = np.frombuffer(bus.load(results, result_bytes), "<i2").reshape(count, -1)
        finally:
            bus.release(results)
            bus.release(given)
        if program.keeps_state and count <= 1 << program.passes[0].job["slots_log2"]:
            self._kept_sequences = count
        return Batch(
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
        if self._status()["busy"]:  # it would ignore our registers, and end with another's job
            self._cancel()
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
        cycles = self._order("load", image.cycles)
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

    def _status(self) -> dict[str, int]:
        return registers.STATUS.unpack(self._bus.read(registers.STATUS.address))

    def _cancel(self) -> None:
        self._resident = None
        self._bus.write(registers.CONTROL.address, registers.CONTROL.pack(cancel=1))
        if all(self._status()["busy"] for _ in range(_CANCEL_POLLS)):
            raise HardwareError("the LSTM engine's bursts do not end: reset the memory system")

    def _order(self, kind: str, expected_cycles: int) -> int:
        """Give an order, wait for its end, and return the cycles that it took."""
        bus = self._bus
        bus.write(registers.CONTROL.address, registers.CONTROL.pack(**{kind: 1}))
        try:
            bus.wait_for_interrupt(_PATIENCE * expected_cycles + 1000)
        except BaseException:  # its buffers are about to be released
            with suppress(Exception):  # the first failure is the one to report
                self._cancel()
            raise
        status = self._status()
        bus.write(registers.STATUS.address, registers.STATUS.pack(done=1))
        if causes := [cause for field, cause in _ERRORS.items() if status[field]]:
            raise HardwareError(f"the LSTM engine failed to {kind}: {'; '.join(causes)}")
        return bus.read(registers.CYCLES.address)


DRIVER = Driver  # the runner on a board finds it by this name
