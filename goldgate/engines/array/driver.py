"""Runs a program on the array, in a simulation or on a board. Needs numpy alone."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goldgate.engines.bus import BatchResult, Bus, HardwareError, allocated
from goldgate.engines.control import ControlPort
from goldgate.engines.registers import array_registers as registers
from goldgate.engines.registers.array_registers import CONTROL, STATUS, Fault

from .geometry import WORD_BYTES, Geometry
from .program import Place, Program

SPLIT = {
    "compute": registers.LAYER_COMPUTE,
    "weights": registers.LAYER_WEIGHTS,
    "activations": registers.LAYER_ACTIVATIONS,
    "drain": registers.LAYER_DRAIN,
}
FAULTS = {
    Fault.BUS: "a memory access got a bad response; check the addresses of its buffers",
    Fault.INSTRUCTION: "it met an illegal instruction; compile the model again",
    Fault.STALLED: f"nothing moved for {registers.WATCHDOG_CYCLES:,} cycles; "
    "check the memory and the program",
    Fault.SETUP: "its samples and its program's words must each number 1 to 16,777,215",
}


def read_geometry(bus: Bus) -> Geometry:
    """The sizes that the array was built with. Other hardware raises `HardwareError`."""
    identity, expected = bus.read(registers.IDENTITY.address), registers.IDENTITY.reset
    if identity != expected:
        raise HardwareError(
            f"the hardware's identity is {identity:#010x}, not this array's {expected:#010x}; "
            "load the bitstream that belongs to the program"
        )
    sizes = registers.GEOMETRY.unpack(bus.read(registers.GEOMETRY.address))
    depths = registers.DEPTHS.unpack(bus.read(registers.DEPTHS.address))
    return Geometry(
        **sizes,
        **registers.FEATURES.unpack(bus.read(registers.FEATURES.address)),
        activation_depth=1 << depths["activations"],
        sum_depth=1 << depths["sums"],
        program_depth=1 << depths["program_words"],
        ring_halvings=depths["ring_halvings"],
    )


def _dtype(program: Program, place: Place) -> np.dtype[Any]:
    return np.dtype(f"<i{program.geometry.element_bytes * place.width}")


def _tensor(program: Program, records: NDArray[np.uint8], place: Place) -> NDArray[Any]:
    dtype = _dtype(program, place)
    data = records[:, place.offset : place.offset + prod(place.shape) * dtype.itemsize]
    return data.view(dtype).reshape(len(records), *place.shape)


def split_states(
    program: Program, inputs: Sequence[NDArray[Any]]
) -> tuple[list[NDArray[Any]], list[tuple[int, bytes]]]:
    """The inputs of the frames, and what sets any states among them to their first sample's."""
    if len(inputs) == len(program.inputs):
        return list(inputs), []
    firsts = [
        (place.offset, inputs[at][0].astype(_dtype(program, place)).tobytes())
        for place, at in zip(program.states, program.state_positions, strict=True)
    ]
    return [x for at, x in enumerate(inputs) if at not in program.state_positions], firsts


def input_records(program: Program, inputs: Sequence[NDArray[Any]]) -> NDArray[np.uint8]:
    """The bytes of each sample's input region, given each input tensor's codes."""
    records = np.zeros((len(inputs[0]), program.input_bytes), np.uint8)
    for place, codes in zip(program.inputs, inputs, strict=True):
        _tensor(program, records, place)[...] = codes
    return records


def output_tensors(program: Program, data: bytes, samples: int) -> dict[str, NDArray[Any]]:
    """Each output tensor's codes, given the samples' output regions end to end."""
    records = np.frombuffer(data, np.uint8).reshape(samples, -1)
    return {place.name: _tensor(program, records, place).copy() for place in program.outputs}


class ArrayDriver:
    """Several may share one array, as long as one runs at a time."""

    def __init__(self, bus: Bus, program: Program) -> None:
        found = replace(read_geometry(bus), load_ports=program.geometry.load_ports)
        if program.geometry not in (found, replace(found, quads=0)):
            raise HardwareError(
                f"the program is for {program.geometry}, and the hardware is {found}; "
                "compile the model for this hardware"
            )
        self._bus, self._program, self._has_run = bus, program, False
        self._control = ControlPort(bus, "the array", CONTROL, STATUS, cancel_field="soft_reset")
        self.code_address = bus.allocate(len(program.code) + program.work_bytes + 4096)
        self._work_address = self.code_address + len(program.code) + -len(program.code) % 4096
        bus.store(self.code_address, program.code)
        self._store_work(program.constants)

    def _store_work(self, contents: Iterable[tuple[int, bytes]]) -> None:
        for offset, data in contents:
            self._bus.store(self._work_address + offset, data)

    def reset_state(self) -> None:
        """Start a new stream: the states that the program keeps are zero again."""
        offsets = {place.offset for place in self._program.states}
        self._store_work(each for each in self._program.constants if each[0] in offsets)

    def close(self) -> None:
        """Release the memory that holds the program."""
        self._bus.release(self.code_address)

    def reset(self) -> None:
        """Stop whatever runs and clear the status. The next batch fetches its program anew."""
        self._control.cancel()

    def run(self, inputs: Sequence[NDArray[Any]]) -> BatchResult:
        """Run a batch, given each input tensor's codes with one sample in each row.

        The states of a streaming model go on from the last batch if they are left out. If they are
        given, they start from their first row.
        """
        bus, program, samples = self._bus, self._program, len(inputs[0])
        frames, states = split_states(program, inputs)
        self._store_work(states)
        records = input_records(program, frames)
        with (
            allocated(bus, records.size) as input_address,
            allocated(bus, samples * program.output_bytes) as output_address,
        ):
            bus.store(input_address, records.tobytes())
            with self._control.cancelled_on_failure():
                self.start(samples, input_address, output_address)
                self._wait(samples)
            loaded = bus.load(output_address, samples * program.output_bytes)
        low, high, first = (
            bus.read(register.address)
            for register in (registers.CYCLES_LOW, registers.CYCLES_HIGH, registers.FIRST_CYCLES)
        )
        outputs = output_tensors(program, loaded, samples)
        return BatchResult(outputs, high << 32 | low, first, self._layers())

    def start(self, samples: int, input_address: int, output_address: int) -> None:
        """A batch that is still running, as after a killed process, is stopped first."""
        bus, program = self._bus, self._program
        self._control.cancel_if_busy()
        # Another driver's program is stored at another address than this one.
        same = self._has_run and bus.read(registers.PROGRAM_ADDRESS.address) == self.code_address
        for register, value in (
            (registers.PROGRAM_ADDRESS, self.code_address),
            (registers.PROGRAM_WORDS, len(program.code) // WORD_BYTES),
            (registers.WORK_ADDRESS, self._work_address),
            (registers.SAMPLES, samples),
            (registers.INPUT_ADDRESS, input_address),
            (registers.INPUT_STRIDE, program.input_bytes),
            (registers.OUTPUT_ADDRESS, output_address),
            (registers.OUTPUT_STRIDE, program.output_bytes),
        ):
            bus.write(register.address, value)
        self._control.command(start=1, same_program=same)
        self._has_run = True

    def _wait(self, samples: int) -> None:
        expected = registers.TIMEOUT_FACTOR * samples * self._program.cycles
        # Longer than the hardware's own watchdog, whose fault says more than a timeout does.
        self._bus.wait_for_interrupt(expected + 2 * registers.WATCHDOG_CYCLES)
        if fault := self._control.status()["fault"]:
            raise HardwareError(f"the array stopped: {FAULTS[Fault(fault)]}")
        self._control.command(acknowledge=1)

    def _layers(self) -> dict[str, dict[str, int]]:
        layers: dict[str, dict[str, int]] = {}
        for index, name in enumerate(self._program.layers):
            self._bus.write(registers.LAYER.address, index)
            counts = layers.setdefault(name, dict.fromkeys(["cycles", *SPLIT], 0))
            for kind, register in SPLIT.items():
                cycles = self._bus.read(register.address)
                counts[kind] += cycles
                counts["cycles"] += cycles
        return layers


DRIVER = ArrayDriver  # the runner on a board finds it by this name
