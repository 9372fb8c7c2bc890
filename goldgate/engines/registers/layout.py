"""Named bit fields in a register or a wide record. Needs no library: it ships to boards."""

from __future__ import annotations

import operator
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import SupportsIndex


@dataclass(frozen=True)
class Field:
    lsb: int
    width: int
    signed: bool = False
    reset: int = 0

    @cached_property
    def mask(self) -> int:
        return ((1 << self.width) - 1) << self.lsb

    @cached_property
    def lowest(self) -> int:
        return -(1 << (self.width - 1)) if self.signed else 0

    @cached_property
    def highest(self) -> int:
        return self.lowest + (1 << self.width) - 1


@dataclass(frozen=True)
class Register:
    """A register, an array of `count` of them `stride` bytes apart, or a memory's words."""

    name: str
    address: int
    bits: int
    fields: Mapping[str, Field]
    count: int = 1
    stride: int = 0

    @property
    def reset(self) -> int:
        return sum(field.reset << field.lsb for field in self.fields.values())

    def at(self, index: int) -> int:
        """The address of one element of an array."""
        if not 0 <= index < self.count:
            raise IndexError(f"{self.name} has {self.count} elements, so none at {index}")
        return self.address + index * self.stride

    def pack(self, **values: SupportsIndex) -> int:
        """The word with these fields, and zero in the rest. A value is never cut to fit."""
        word = 0
        for name, given in values.items():
            field, value = self.fields[name], operator.index(given)
            if not field.lowest <= value <= field.highest:
                raise ValueError(
                    f"{self.name}.{name} holds {field.lowest} to {field.highest}, not {value}"
                )
            word |= (value << field.lsb) & field.mask
        return word

    def unpack(self, word: int) -> dict[str, int]:
        """The value of each field of `word`, by name."""
        return {
            name: ((word >> field.lsb) - field.lowest) % (1 << field.width) + field.lowest
            for name, field in self.fields.items()
        }
