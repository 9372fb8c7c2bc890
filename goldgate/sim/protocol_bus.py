"""A driver's `Bus` inside a cocotb test: cocotbext-axi on every port, with random stalls."""

from __future__ import annotations

import logging
import random
from collections.abc import Callable
from typing import Any, TypeVar

from cocotb.task import bridge, resume
from cocotb.triggers import First, RisingEdge, SimTimeoutError, Timer, with_timeout
from cocotbext import axi

from goldgate.engines.bus import Bus, HardwareError

from .allocator import Allocator, whole_pages
from .harness import PERIOD_NS
from .registers import Registers
from .stalls import stall

Result = TypeVar("Result")

_SLOWDOWN = 8  # a driver's time limits are for a memory that never stalls


class ProtocolBus(Bus):
    """Attaches to whichever of s_axil, m0_axi, m1_axi, s_axis and m_axis the top has.

        bus = ProtocolBus(dut)
        await start(dut)
        batch = await bus.drive(lambda: engine.driver(bus, program).run(inputs))

    Memory outside the allocations answers SLVERR, and so does any address in `failing`.
    """

    def __init__(self, dut: Any, stall_share: float = 0.3) -> None:
        self.dut = dut
        self.failing = range(0)
        self._allocator = Allocator()
        self._pages: dict[int, bytearray] = {}
        self.registers = Registers(dut)
        self.models = {"s_axil": self.registers.master}
        for prefix in ("m0_axi", "m1_axi"):
            self._attach(prefix, "ar", axi.AxiSlaveRead, axi.AxiReadBus, target=_Target(self))
            self._attach(prefix, "aw", axi.AxiSlaveWrite, axi.AxiWriteBus, target=_Target(self))
        self._attach("s_axis", "t", axi.AxiStreamSource, axi.AxiStreamBus)
        self._attach("m_axis", "t", axi.AxiStreamSink, axi.AxiStreamBus)
        stall(*self.models.values(), share=stall_share)

    async def drive(self, work: Callable[[], Result]) -> Result:
        """Run synchronous code that uses this bus. Simulated time passes during its calls."""
        return await bridge(work)()

    def read(self, address: int) -> int:
        return resume(self.registers.read)(int(address))

    def write(self, address: int, value: int) -> None:
        resume(self.registers.write)(int(address), value)

    def allocate(self, size: int) -> int:
        address = self._allocator.allocate(int(size))
        self._pages[address] = bytearray(random.randbytes(whole_pages(size)))
        return address

    def release(self, address: int) -> None:
        self._allocator.release(address)
        del self._pages[address]

    def store(self, address: int, data: bytes) -> None:
        self._view(address, len(data))[:] = bytes(data)

    def load(self, address: int, size: int) -> bytes:
        return bytes(self._view(address, size))

    def wait_for_interrupt(self, cycles: int) -> None:
        resume(self._interrupt)(int(cycles) * _SLOWDOWN)

    def stream(self, data: bytes, frame_bytes: int, result_bytes: int, cycles: int) -> bytes:
        frames = [data[start : start + frame_bytes] for start in range(0, len(data), frame_bytes)]
        results = resume(self._stream)(frames, int(cycles) * _SLOWDOWN)
        if wrong := {len(result) for result in results} - {result_bytes}:
            raise HardwareError(f"m_axis: a result has {min(wrong)} bytes, not {result_bytes}")
        return b"".join(results)

    def _attach(self, prefix: str, channel: str, model: Any, bus: Any, **options: Any) -> None:
        dut = self.dut
        if hasattr(dut, f"{prefix}_{channel}valid"):
            logging.getLogger(f"cocotb.{dut._name}.{prefix}").setLevel(logging.WARNING)
            ports = bus.from_prefix(dut, prefix)
            self.models[f"{prefix}_{channel}"] = model(ports, dut.clk, dut.rst, **options)

    def _view(self, address: int, size: int) -> memoryview:
        self._allocator.check(address, size)
        start = max(start for start in self._pages if start <= address)
        return memoryview(self._pages[start])[address - start :][:size]

    async def _interrupt(self, cycles: int) -> None:
        await RisingEdge(self.dut.clk)
        if self.dut.irq.value != 1:
            await First(RisingEdge(self.dut.irq), Timer(cycles * PERIOD_NS, "ns"))
        if self.dut.irq.value != 1:
            raise HardwareError(f"the interrupt did not come within {cycles:,} cycles")

    async def _stream(self, frames: list[bytes], cycles: int) -> list[bytes]:
        async def receive() -> list[bytes]:
            return [bytes((await self.models["m_axis_t"].recv()).tdata) for _ in frames]

        for frame in frames:
            self.models["s_axis_t"].send_nowait(frame)
        try:
            return await with_timeout(receive(), cycles * PERIOD_NS, "ns")
        except SimTimeoutError:
            raise HardwareError(f"the results did not come within {cycles:,} cycles") from None


class _Target:
    """The memory as cocotbext-axi's slaves see it. They turn an exception into SLVERR."""

    def __init__(self, bus: ProtocolBus) -> None:
        self._bus = bus

    async def read(self, address: int, length: int) -> bytes:
        return self._bus.load(self._unless_failing(address), length)

    async def write(self, address: int, data: bytes) -> None:
        self._bus.store(self._unless_failing(address), data)

    def _unless_failing(self, address: int) -> int:
        if address in self._bus.failing:
            raise ValueError(f"a planted fault at {address:#x}")
        return address
