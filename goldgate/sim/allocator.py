"""Hands out the addresses of a simulated memory, or of a board's SDRAM."""

from __future__ import annotations

from goldgate.errors import InputError

BASE = 0x1000_0000
CAPACITY = 512 << 20  # as on a small Zynq board
_PAGE = 4096


def whole_pages(size: int) -> int:
    """The size rounded up to whole pages, and at least one."""
    return -(-max(int(size), 1) // _PAGE) * _PAGE


class Allocator:
    def __init__(self, capacity: int = CAPACITY) -> None:
        self._capacity = capacity
        self._ends: dict[int, int] = {}

    def allocate(self, size: int) -> int:
        """The lowest page-aligned address with `size` free bytes after it."""
        size = whole_pages(size)
        address = BASE
        for start, end in sorted(self._ends.items()):
            if address + size <= start:
                break
            address = end
        if address + size > BASE + self._capacity:
            raise InputError(
                f"the model and its samples exceed the memory's {self._capacity >> 20} MiB"
            )
        self._ends[address] = address + size
        return address

    def release(self, address: int) -> None:
        """Free the allocation that starts at `address`."""
        del self._ends[address]

    def check(self, address: int, size: int) -> None:
        """Raise `ValueError` unless the bytes are all inside one allocation."""
        if not any(start <= address <= end - size for start, end in self._ends.items()):
            raise ValueError(f"{size} bytes at {address:#x} are in no allocation")
