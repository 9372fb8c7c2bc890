"""Finds a record by the name that a user typed."""

from __future__ import annotations

from collections.abc import Collection
from typing import Protocol, TypeVar

from goldgate.errors import InputError


class _Named(Protocol):
    @property
    def name(self) -> str: ...


Record = TypeVar("Record", bound=_Named)


def option_value(record: _Named) -> str:
    """The record's name as the command's options spell it, such as `artix-7-35t`."""
    return record.name.lower().replace(" ", "-")


def find_named(kind: str, records: Collection[Record], name: str) -> Record:
    """Ignores letter case and punctuation. Raises `InputError`, with the choices."""
    for record in records:
        if _letters(record.name) == _letters(name):
            return record
    raise InputError(
        f"unknown {kind} {name!r}: choose from {', '.join(map(option_value, records))}"
    )


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))
