"""The processor's path: words go round the ring through each node's GPIOs and BRAM mailbox."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from goldgate.engines.bus import Bus, HardwareError
from goldgate.engines.registers import gpio_registers as gpio
from goldgate.engines.registers import mlp_registers as registers

from .node import LEFT, RIGHT, TIMEOUT_CYCLES, Node
from .program import Wide

CHANNEL_GPIO, LANDED_GPIO, OUTBOX, INBOX = 0x8000_0000, 0x8001_0000, 0x8002_0000, 0x8002_1000
WORDS = (INBOX - OUTBOX) // 4
CHANNEL_UP, FAILED = 1, 2

_WRITE_DONE = CHANNEL_GPIO + gpio.CHANNEL_DATA.at(1)
_CHANGED = LANDED_GPIO + gpio.INTERRUPT_STATUS.address


class Mailbox:
    """One board's. It sends to the next board and receives from the one before."""

    def __init__(self, bus: Bus, rank: int, boards: int, timeout: int = TIMEOUT_CYCLES) -> None:
        self._bus, self._node = bus, Node(bus, f"board {rank}", timeout)
        self._words = 0
        # Two boards share one cable.
        to_left, from_right = (boards, rank) == (2, 1), (boards, rank) == (2, 0)
        self._sides = {LEFT if to_left else RIGHT, RIGHT if from_right else LEFT}
        self._node.place(mail_to_left=to_left, mail_from_right=from_right)

    @property
    def channel_up(self) -> bool:
        return bool(self._bus.read(CHANNEL_GPIO) & CHANNEL_UP)

    def connect(self) -> None:
        """Wait until each cable in use has a peer."""
        for side in self._sides:
            self._node.await_link(side)

    def post(self, words: Wide) -> None:
        """Write 1 to WORDS signed 32-bit words and raise the flag, which frees the inbox too."""
        if not 1 <= len(words) <= WORDS:
            raise ValueError(f"the mailbox takes 1 to {WORDS} words, not {len(words)}")
        self._words = len(words)
        self._node.write(registers.MAIL_WORDS, len(words))
        for index, word in enumerate(words.tolist()):
            self._bus.write(OUTBOX + 4 * index, word & 0xFFFF_FFFF)
        self._bus.write(_WRITE_DONE, 1)
        self._bus.write(_WRITE_DONE, 0)

    def collect(self) -> Wide:
        """Wait for the peer's words, and read them."""
        if self._await_outcome() & FAILED:
            self._node.check()
        words = [self._bus.read(INBOX + 4 * index) for index in range(self._words)]
        return np.array(words, np.uint32).astype(np.int32).astype(np.int64)

    def _await_outcome(self) -> int:
        bus = self._bus
        bus.write(_CHANGED, bus.read(_CHANGED))
        if not (outcome := bus.read(LANDED_GPIO)):
            enable = gpio.GLOBAL_INTERRUPT.pack(enable=1)
            bus.write(LANDED_GPIO + gpio.INTERRUPT_ENABLE.address, 1)
            bus.write(LANDED_GPIO + gpio.GLOBAL_INTERRUPT.address, enable)
            bus.wait_for_interrupt(3 * self._node.timeout + 100 * WORDS)
            bus.write(LANDED_GPIO + gpio.GLOBAL_INTERRUPT.address, 0)
            outcome = bus.read(LANDED_GPIO)
        if not outcome:
            raise HardwareError(f"{self._node.name} interrupted before its mail had landed")
        return outcome


def gather(mailboxes: Sequence[Mailbox], words: Sequence[Wide]) -> list[Wide]:
    """Give each board a row of words from every board: its own, then those that came round.

    Words beyond the mailbox's size go in chunks. This plays every board's processor in turn.
    """
    rounds = [list(words)]
    for _ in mailboxes[1:]:
        chunks = []
        for start in range(0, len(words[0]), WORDS):
            for mailbox, row in zip(mailboxes, rounds[-1], strict=True):
                mailbox.post(row[start : start + WORDS])
            chunks.append([mailbox.collect() for mailbox in mailboxes])
        rounds.append([np.concatenate(parts) for parts in zip(*chunks, strict=True)])
    return [np.stack(rows) for rows in zip(*rounds, strict=True)]
