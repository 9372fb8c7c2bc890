"""Works the throughput harness's ports for a `Session`, inside the simulator."""

from __future__ import annotations

from typing import Any

from cocotb.simtime import get_sim_time
from cocotb.triggers import FallingEdge, ReadWrite, Timer

from goldgate.engines.bus import HardwareError

from .harness import CHANNELS, PERIOD_NS, bursts_in_flight

_REASONS = 0b011  # the bits of `wake` that tell of the hardware, and not of the cycle count
_RESPONSES = {1: "EXOKAY on", 2: "SLVERR on", 3: "DECERR on", 4: "no answer to"}
_RULES = {
    1: "a burst is longer than 16 beats",
    2: "a burst crosses a 4 KiB boundary",
    3: "a burst is not INCR with beats of at most 8 bytes",
    4: "wlast is not on the last beat of a burst",
}


def current_cycle() -> int:
    """The harness's clock cycles since the simulation began."""
    return int(get_sim_time("ns")) // PERIOD_NS


class HarnessHost:
    """Inputs change only on the clock's falling edge."""

    def __init__(self, dut: Any) -> None:
        self.dut = dut
        dut.reset_asked.value = 1
        dut.run_until.value = 0
        for idle in (dut.register_asked, dut.memory_command, dut.stream_start, dut.await_stream):
            idle.value = 0

    async def reset(self) -> None:
        """Hold the design in reset for 16 cycles."""
        self.dut.reset_asked.value = 1
        await Timer(16 * PERIOD_NS, "ns")
        self.dut.reset_asked.value = 0
        await Timer(3 * PERIOD_NS, "ns")

    async def read(self, address: int) -> int:
        """Read a register. X bits raise `HardwareError`."""
        await self._access(address, None, f"read of register {address:#x}")
        if not (value := self.dut.register_read.value).is_resolvable:
            raise HardwareError(f"s_axil: register {address:#x} has unknown (X) bits")
        return int(value)

    async def write(self, address: int, value: int) -> None:
        """Write a 32-bit register."""
        await self._access(address, value & 0xFFFF_FFFF, f"write to register {address:#x}")

    async def cycle(self) -> int:
        """The present cycle."""
        return current_cycle()

    async def back_door(self, command: int, word: int, words: int) -> None:
        """Have the memory model load or dump `words` words from `word` on, past its AXI ports."""
        self.dut.memory_word.value = word
        self.dut.memory_words.value = words
        await self._pulse(self.dut.memory_command, command)

    async def start_stream(self, frames: int, frame_beats: int) -> None:
        """Have the stream source send its frames."""
        self.dut.stream_frames.value = frames
        self.dut.stream_frame_beats.value = frame_beats
        await self._pulse(self.dut.stream_start, 1)

    async def run(self, cycles: int, await_stream: bool) -> tuple[bool, int]:
        """Let the clock run. Gives whether the awaited thing came, and the cycles that passed."""
        dut, start = self.dut, current_cycle()
        dut.await_stream.value = await_stream
        await FallingEdge(dut.clk)
        if not int(dut.wake.value) & _REASONS:
            dut.run_until.value = current_cycle() + cycles
            await dut.wake.value_change
            await ReadWrite()  # the clock falls in this time step, and must not be awaited again
            dut.run_until.value = 0
        if violation := int(dut.memory_violation.value):
            raise HardwareError(
                f"{CHANNELS[violation >> 3]}: {_RULES[violation & 7]}, at address "
                f"{int(dut.memory_violation_address.value):#x} in cycle {current_cycle() - 1}"
            )
        return bool(int(dut.wake.value) & _REASONS), current_cycle() - start

    async def in_flight(self) -> list[str]:
        """Lines on the bursts that the memory model has not finished."""
        lines = bursts_in_flight(int(self.dut.memory_in_flight.value))
        if hasattr(self.dut, "memory_last_beat") and (last := int(self.dut.memory_last_beat.value)):
            names = [name for index, name in enumerate(CHANNELS) if last >> 64 + index & 1]
            lines.append(f"{' and '.join(names)}: the last beat to move, in cycle {last % 2**64:,}")
        if self.dut.await_stream.value:
            sent, back = self.dut.stream_frames_sent.value, self.dut.stream_frames_received.value
            lines.append(f"streams: {int(sent)} frames sent, {int(back)} results received")
        return lines

    async def _access(self, address: int, value: int | None, what: str) -> None:
        dut = self.dut
        dut.register_address.value = address
        dut.register_writes.value, dut.register_written.value = value is not None, value or 0
        dut.register_asked.value = ~dut.register_answered.value
        await dut.register_answered.value_change
        await FallingEdge(dut.clk)
        if response := int(dut.register_response.value):
            raise HardwareError(f"s_axil: {_RESPONSES[response]} the {what}")

    async def _pulse(self, signal: Any, value: int) -> None:
        await FallingEdge(self.dut.clk)
        signal.value = value
        await FallingEdge(self.dut.clk)
        signal.value = 0
