"""Drives the board shell's stream mover. Needs numpy alone: it ships to boards."""

from __future__ import annotations

import numpy as np

from .bus import Bus, HardwareError, allocated
from .control import ControlPort
from .registers import board_registers as registers

SHELL = 0x2000  # from the engine's registers
CYCLES_A_POLL = 100  # Python on a Cortex-A9 takes far longer
_ERRORS = {
    "bus_error": "the memory gave a bad response",
    "length_error": "the frames or their results have another length than was set",
}


def slot_bytes(beat_bytes: int) -> int:
    """The room that a beat takes in memory."""
    return -(-beat_bytes // 8) * 8 if beat_bytes > 8 else 1 << (beat_bytes - 1).bit_length()


def move(bus: Bus, data: bytes, frame_bytes: int, result_bytes: int, cycles: int) -> bytes:
    """`Bus.stream`, by way of that bus's registers and memory."""
    sizes = registers.BEATS.unpack(bus.read(SHELL + registers.BEATS.address))
    in_bytes, out_bytes = sizes["input_bytes"], sizes["result_bytes"]
    if not in_bytes or frame_bytes % in_bytes or result_bytes % out_bytes:
        raise HardwareError("this hardware has no streams that suit these frames")
    frames = len(data) // frame_bytes
    slots = np.zeros((len(data) // in_bytes, slot_bytes(in_bytes)), np.uint8)
    slots[:, :in_bytes] = np.frombuffer(data, np.uint8).reshape(-1, in_bytes)
    size = frames * result_bytes // out_bytes * slot_bytes(out_bytes)
    control = control_port(bus)
    control.cancel()
    with allocated(bus, slots.size) as source, allocated(bus, size) as destination:
        bus.store(source, slots.tobytes())
        for register, value in (
            (registers.FRAMES, frames),
            (registers.FRAME_BEATS, frame_bytes // in_bytes),
            (registers.INPUT_ADDRESS, source),
            (registers.INPUT_BYTES, slots.size),
            (registers.RESULT_ADDRESS, destination),
            (registers.RESULT_BYTES, size),
        ):
            bus.write(SHELL + register.address, value)
        with control.cancelled_on_failure():
            control.command(start=1)
            if not control.becomes_idle(_polls(cycles + size)):
                raise HardwareError(
                    f"the stream's results did not come within {cycles + size:,} cycles"
                )
        control.check(_ERRORS, "move the frames")
        results = np.frombuffer(bus.load(destination, size), np.uint8)
    return results.reshape(-1, slot_bytes(out_bytes))[:, :out_bytes].tobytes()


def cancel(bus: Bus) -> None:
    """Stop the mover, if there is one and it is running."""
    control_port(bus).cancel()


def control_port(bus: Bus) -> ControlPort:
    """The mover's control and status registers."""
    polls = _polls(registers.CANCEL_CYCLES)
    return ControlPort(
        bus, "the stream mover", registers.CONTROL, registers.STATUS, SHELL, cancel_polls=polls
    )


def _polls(cycles: int) -> int:
    return cycles // CYCLES_A_POLL + 1000
