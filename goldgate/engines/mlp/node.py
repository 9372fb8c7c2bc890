"""Drives one MLP node: its place in the ring, its links and its jobs."""

from __future__ import annotations

from goldgate.engines.bus import Bus, HardwareError
from goldgate.engines.control import ControlPort
from goldgate.engines.registers import mlp_registers as registers
from goldgate.engines.registers.layout import Register
from goldgate.engines.registers.mlp_registers import Fault

from .program import NodeJob, Results

BASE = 0x8003_0000
LEFT, RIGHT = 0, 1
TIMEOUT_CYCLES = registers.TIMEOUT.reset

_COUNTERS = {
    "block_errors": registers.LINK_BLOCK_ERRORS,
    "frame_errors": registers.LINK_FRAME_ERRORS,
    "retransmits": registers.LINK_RETRANSMITS,
}
_CAUSES = {
    Fault.TIMEOUT: "a peer sent nothing within the time limit",
    Fault.PEER_RESTARTED: "a peer was reset or gave up",
    Fault.MISMATCH: "a peer's message has another length",
    Fault.BAD_PROGRAM: "the program is illegal",
    Fault.STALLED: "the program or the memory stopped",
    Fault.BUS_ERROR: "the memory gave a bad response",
    Fault.CANCELLED: "it was cancelled",
}


class NodeError(HardwareError):
    def __init__(self, name: str, fault: Fault) -> None:
        super().__init__(name, fault)
        self.name, self.fault = name, fault

    def __str__(self) -> str:
        return f"{self.name} failed: {_CAUSES[self.fault]}"


class Node:
    def __init__(self, bus: Bus, name: str = "the board", timeout: int = TIMEOUT_CYCLES) -> None:
        self.bus, self.name, self.timeout = bus, name, timeout
        self._polls = max(timeout // 50, 300)
        self._control = ControlPort(
            bus, name, registers.CONTROL, registers.STATUS, BASE, cancel_polls=self._polls
        )
        if (identity := self._read(registers.IDENTITY)) != registers.IDENTITY.reset:
            raise HardwareError(f"{name} is no MLP node of this version: it reads {identity:#010x}")
        logarithms = registers.GEOMETRY.unpack(self._read(registers.GEOMETRY))
        self.geometry = tuple(1 << logarithm for logarithm in logarithms.values())
        self.take_over()

    def take_over(self) -> None:
        """End what an interrupted driver left running, since a busy node ignores its settings."""
        self._control.cancel_if_busy()
        self.write(registers.STATUS, registers.STATUS.pack(done=1))
        self.write(registers.TIMEOUT, self.timeout)

    def write(self, register: Register, value: int) -> None:
        """Write one of the engine's registers."""
        self.bus.write(BASE + register.address, value)

    def place(self, **ring: int) -> None:
        """Set these fields of the ring register, and leave the others."""
        fields = registers.RING.unpack(self._read(registers.RING)) | ring
        self.write(registers.RING, registers.RING.pack(**fields))

    def link(self, side: int) -> dict[str, int]:
        """The fields of one cable's status. Side 0 is the left."""
        return registers.LINK_STATUS.unpack(self._read(registers.LINK_STATUS, side))

    def counters(self) -> dict[str, int]:
        """Of both links together."""
        return {
            name: self._read(register, LEFT) + self._read(register, RIGHT)
            for name, register in _COUNTERS.items()
        }

    def await_link(self, side: int) -> None:
        """Wait for a peer on this cable, or raise `HardwareError`."""
        if not any(self.link(side)["connected"] for _ in range(self._polls)):
            raise HardwareError(f"{self.name} has no peer on its {('left', 'right')[side]} cable")

    def prepare(self, job: NodeJob) -> None:
        """Put the job's commands in memory and point the engine at them, without starting it."""
        commands = job.commands
        self._job = job
        self._commands = self.bus.allocate(len(commands))
        self._results = self.bus.allocate(job.result_bytes)
        self.bus.store(self._commands, commands)
        self.write(registers.PROGRAM_ADDRESS, self._commands)
        self.write(registers.PROGRAM_BYTES, len(commands))
        self.write(registers.RESULT_ADDRESS, self._results)
        self.write(registers.RESULT_BYTES, job.result_bytes)

    def start(self) -> None:
        """Run the job that was prepared."""
        self._control.command(start=1)

    def cancel(self) -> None:
        """Tell the engine to abandon its job."""
        self._control.command(cancel=1)

    def finish(self, cycles: int) -> Results:
        """Wait for the job, whose own work takes at most `cycles`, and free its memory."""
        self.bus.wait_for_interrupt(cycles + 3 * self.timeout)
        if not self._control.status()["done"]:
            raise HardwareError(f"{self.name} interrupted before its job had ended")
        self.write(registers.STATUS, registers.STATUS.pack(done=1))
        try:
            self.check()
            return self._job.results(self.bus.load(self._results, self._job.result_bytes))
        finally:
            self.bus.release(self._commands)
            self.bus.release(self._results)

    def check(self) -> None:
        """Raise the fault of the last job or exchange, if it had one."""
        if fault := self._control.status()["fault"]:
            raise NodeError(self.name, Fault(fault))

    def _read(self, register: Register, index: int = 0) -> int:
        return self.bus.read(BASE + register.at(index))
