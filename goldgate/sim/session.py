"""A running simulation as a driver's `Bus`, with Python out of the clock loop."""

from __future__ import annotations

import os
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from goldgate.engines.bus import Bus, HardwareError
from goldgate.errors import ToolError
from goldgate.tools.simulators import Build, build
from goldgate.tools.sources import Design

from . import sdram
from .allocator import BASE, CAPACITY, Allocator, whole_pages
from .assertions import AssertionWatch, has_assertions
from .harness import PERIOD_NS, PUBLIC, in_harness
from .remote import Remote

_CLAIM, _STORE, _LOAD, _LOAD_CYCLES = 1, 2, 3, 4  # the memory model's back door
_SLICE_SECONDS = 0.2
WAVES_VARIABLE = "GOLDGATE_WAVES"


class HangError(HardwareError):
    """What a driver waited for did not come."""


class Session(Bus):
    """One simulator process with `design` in the throughput harness, reset and ready.

        with Session(engine.design(config, program)) as bus:
            batch = engine.driver(bus, program).run(inputs)

    The call during which an assertion in the RTL first fails raises `RtlAssertionError`.
    `on_cycles` hears of the cycles that pass while a driver waits. With `record_from`, waves
    from that cycle on go to `directory`/waves.fst, which is complete once the session is closed.
    With no `directory`, all cycles go to a new one in any folder that `WAVES_VARIABLE` names.
    """

    _HOST = "goldgate.sim.host:HarnessHost"

    def __init__(
        self,
        design: Design,
        simulator: str = "verilator",
        *,
        stream_bytes: tuple[int, int] | None = None,
        directory: Path | None = None,
        record_from: int | None = None,
        seed: int = 1,
        plusargs: Sequence[str] = (),
        on_build: Callable[[], object] = lambda: None,
        on_cycles: Callable[[int], object] = lambda cycles: None,
    ) -> None:
        if directory is None and (folder := os.environ.get(WAVES_VARIABLE)):
            Path(folder).mkdir(parents=True, exist_ok=True)
            directory, record_from = Path(tempfile.mkdtemp(prefix="session-", dir=folder)), 0
        self.on_cycles = on_cycles
        self.stream_bytes = stream_bytes
        self.build = self._build(design, simulator, record_from is not None, on_build)
        self._sdram_bytes = sdram.capacity_bytes(design)
        self._slice_cycles = 200
        self._last_cycle: int | None = None
        self._assertions = AssertionWatch(self.build.design, PERIOD_NS)
        plusargs = [*plusargs, *sdram.stream_plusargs(design, stream_bytes)]
        self._remote = Remote(
            self.build,
            self._HOST,
            directory=directory,
            seed=seed,
            plusargs=[*plusargs, *([] if record_from is None else [f"+record_from={record_from}"])],
            on_output=self._assertions.read,
        )
        self._memory_file = self._remote.directory / "memory.bin"
        self.stream_cycles: NDArray[np.uint64] = np.empty(0, np.uint64)
        """For each byte that the last `stream` received, its cycle."""
        self.reset()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End the simulator."""
        self._remote.close()

    @property
    def alive(self) -> bool:
        return self._remote.process.poll() is None

    @property
    def cycle(self) -> int:
        """Clock cycles simulated so far."""
        return int(self._remote.call("cycle"))

    def reset(self) -> None:
        """Pulse the hardware's reset and forget every allocation."""
        self._allocator = Allocator(self._sdram_bytes or CAPACITY)
        self._remote.call("reset")
        self._assertions.failed = False
        if self._sdram_bytes:
            self._remote.call("run", sdram.POWER_UP_CYCLES, False)

    def stop_at(self, cycle: int) -> None:
        """Make any wait that reaches this cycle raise `HangError`."""
        self._last_cycle = cycle

    def read(self, address: int) -> int:
        return int(self._remote.call("read", int(address)))

    def write(self, address: int, value: int) -> None:
        self._remote.call("write", int(address), int(value))

    def allocate(self, size: int) -> int:
        address = self._allocator.allocate(int(size))
        self._remote.call("back_door", _CLAIM, (address - BASE) // 8, whole_pages(size) // 8)
        return address

    def release(self, address: int) -> None:
        self._allocator.release(address)

    def store(self, address: int, data: bytes) -> None:
        self._allocator.check(address, len(data))
        end = address + len(data)
        whole = self.load(address & ~7, address & 7) + bytes(data) + self.load(end, -end & 7)
        self._memory_file.write_bytes(np.frombuffer(whole, "<u8").astype(">u8").tobytes())
        self._remote.call("back_door", _STORE, int(address - BASE) // 8, len(whole) // 8)

    def load(self, address: int, size: int) -> bytes:
        if size == 0:
            return b""
        return self._words(_LOAD, address, size).astype("<u8").tobytes()[address & 7 :][:size]

    def written_at(self, address: int, size: int) -> NDArray[np.uint64]:
        """For each byte, the cycle in which the hardware last wrote its word, or 0."""
        return self._words(_LOAD_CYCLES, address, size).repeat(8)[address & 7 :][:size]

    def wait_for_interrupt(self, cycles: int) -> None:
        self._wait(cycles, await_stream=False)

    def stream(self, data: bytes, frame_bytes: int, result_bytes: int, cycles: int) -> bytes:
        assert self.stream_bytes, "the session was made without `stream_bytes`"
        in_bytes, out_bytes = self.stream_bytes
        directory, frames = self._remote.directory, len(data) // frame_bytes
        beats = np.frombuffer(data, np.uint8).reshape(-1, in_bytes)
        (directory / "stream_in.bin").write_bytes(beats[:, ::-1].tobytes())
        self._remote.call("start_stream", frames, int(frame_bytes) // in_bytes)
        self._wait(cycles, await_stream=True)
        record = np.dtype([("cycle", ">u8"), ("last", "u1"), ("data", "u1", (out_bytes,))])
        text, digits = (directory / "stream_out.txt").read_text(), 2 * record.itemsize
        last_flags = text[2 * record["cycle"].itemsize + 1 :: digits]
        _check_written(directory, len(text) % digits == 0 and last_flags.count("1") == frames)
        received = np.frombuffer(_from_hex(text, "m_axis"), record)
        self.stream_cycles = received["cycle"].repeat(out_bytes)
        lengths = np.diff(np.flatnonzero(received["last"]), prepend=-1) * out_bytes
        if wrong := set(lengths.tolist()) - {result_bytes}:
            raise HardwareError(f"m_axis: a result has {min(wrong)} bytes, not {result_bytes}")
        return received["data"][:, ::-1].tobytes()

    def _build(
        self, design: Design, simulator: str, waves: bool, on_build: Callable[[], object]
    ) -> Build:
        return build_harness(design, simulator, self.stream_bytes, waves, on_build)

    def _words(self, command: int, address: int, size: int) -> NDArray[np.uint64]:
        self._allocator.check(address, size)
        first, end = int(address - BASE) // 8, -(-int(address + size - BASE) // 8)
        if self._sdram_bytes:
            self._remote.call("run", sdram.DRAIN_CYCLES, False)
        self._remote.call("back_door", command, first, end - first)
        text = self._memory_file.read_text()
        _check_written(self._remote.directory, len(text) == 16 * (end - first))
        return np.frombuffer(_from_hex(text, "memory"), ">u8")

    def _wait(self, cycles: int, *, await_stream: bool) -> None:
        """Run in slices, so that progress shows and an abandoned simulator soon ends."""
        left = int(
            cycles if self._last_cycle is None else min(cycles, self._last_cycle - self.cycle)
        )
        while left > 0:
            began = time.monotonic()
            came, passed = self._remote.call("run", min(self._slice_cycles, left), await_stream)
            self.on_cycles(passed)
            if came:
                return
            left -= passed
            if time.monotonic() - began < _SLICE_SECONDS:
                self._slice_cycles *= 2
        awaited = "the stream's results" if await_stream else "the interrupt"
        lines = [
            f"{awaited} did not come within {cycles:,} cycles",
            *self._remote.call("in_flight"),
        ]
        raise HangError("\n  ".join(lines))


def build_harness(
    design: Design,
    simulator: str,
    stream_bytes: tuple[int, int] | None,
    waves: bool = False,
    on_build: Callable[[], object] = lambda: None,
) -> Build:
    """Build the design inside the harness that gives it a clock, memory and streams."""
    # Waves, the report of a failed assertion and the SDRAM's model all need each cycle's own time.
    needs_time = waves or has_assertions(design) or sdram.capacity_bytes(design)
    runs_ahead = simulator == "verilator" and not needs_time
    harness = in_harness(design, stream_bytes, runs_ahead)
    return build(
        harness, simulator, waves=waves, public=PUBLIC, varying_delays=True, on_build=on_build
    )


def _check_written(directory: Path, whole: bool) -> None:
    """A simulator does not report a failed write, and a short file is not the RTL's fault."""
    if not whole:
        raise ToolError(f"the simulator could not write its results in {directory}: free some disk")


def _from_hex(text: str, origin: str) -> bytes:
    try:
        return bytes.fromhex(text)
    except ValueError:
        raise HardwareError(f"{origin}: the data has unknown (X) bits") from None
