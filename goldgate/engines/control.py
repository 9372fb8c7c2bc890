"""Starting, awaiting and cancelling a block's work. Needs no library: it ships to boards."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from .bus import Bus, HardwareError
from .registers.layout import Register


@dataclass(frozen=True)
class ControlPort:
    """A block's control register, and its status register, which has a `busy` field.

    `name` is how messages call the block, and `base` is the address of its register map.
    """

    bus: Bus
    name: str
    control_register: Register
    status_register: Register
    base: int = 0
    cancel_field: str = "cancel"
    cancel_polls: int = 1000

    def command(self, **fields: int) -> None:
        """Write the control register with these fields."""
        register = self.control_register
        self.bus.write(self.base + register.address, register.pack(**fields))

    def status(self) -> dict[str, int]:
        """Read the fields of the status register."""
        register = self.status_register
        return register.unpack(self.bus.read(self.base + register.address))

    def becomes_idle(self, polls: int) -> bool:
        """Whether `busy` is low in one of the next `polls` reads."""
        return not all(self.status()["busy"] for _ in range(polls))

    def cancel(self) -> None:
        """Stop whatever runs, and wait until its memory accesses have ended."""
        self.command(**{self.cancel_field: 1})
        if not self.becomes_idle(self.cancel_polls):
            raise HardwareError(f"{self.name} still waits for its memory: reset both")

    def cancel_if_busy(self) -> bool:
        """End what an interrupted driver left running, since a busy block ignores its settings."""
        busy = bool(self.status()["busy"])
        if busy:
            self.cancel()
        return busy

    @contextmanager
    def cancelled_on_failure(self) -> Iterator[None]:
        """Cancel after any exception, or the block could go on writing to released memory."""
        try:
            yield
        except BaseException:
            with suppress(Exception):  # the first failure is the one to report
                self.cancel()
            raise

    def check(self, causes: Mapping[str, str], doing: str) -> None:
        """Raise `HardwareError` if any of these status fields is set, with their meanings."""
        status = self.status()
        if found := [cause for field, cause in causes.items() if status[field]]:
            raise HardwareError(f"{self.name} failed to {doing}: {'; '.join(found)}")
