"""Ending a model early: the tensors that `--outputs` names, and those that a refusal offers."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from typing import NamedTuple

from goldgate.errors import InputError, UnsupportedError

_REASON = re.compile(r"(?:(\w+) engine: )?(.*?)(?: \([\w.]+\))?: ")  # its engine, and its layer


class OutlineNode(NamedTuple):
    """One operator of a model's file, under the name that messages and reports give it."""

    name: str
    reads: Sequence[str]  # only the tensors that depend on the inputs
    makes: Sequence[str]


@dataclass(frozen=True)
class ModelOutline:
    """A model's operators and tensors, by names that `--outputs` takes."""

    operations: Sequence[OutlineNode] = ()
    inputs: Collection[str] = ()
    outputs: Sequence[str] = ()

    def tensors(self, names: Sequence[str], model: str) -> list[str]:
        """The tensors with these names, or that the layers with these names make."""
        known = {operation.name: operation.makes for operation in self.operations}
        known |= {name: [name] for operation in self.operations for name in operation.makes}
        for name in names:
            if name not in known:
                holding = [other for other in known if name.lower() in other.lower()]
                similar = holding[:3] or get_close_matches(name, known)
                hint = (
                    f"did you mean {' or '.join(similar)}?" if similar else "the report lists them"
                )
                raise InputError(f"--outputs: {model} computes no tensor or layer {name!r}; {hint}")
        return list(dict.fromkeys(tensor for name in names for tensor in known[name]))

    def _refused(self, reasons: Sequence[str]) -> set[str]:
        """The layers that the first engine's reasons name. Empty if one names no layer."""
        names, refused = {operation.name for operation in self.operations}, set()
        matches = [_REASON.match(reason) for reason in reasons]
        for match in matches:
            if not (match and matches[0]):
                return set()
            if match[1] == matches[0][1]:
                name = match[2]
                while name and name not in names:  # one operator may become several layers
                    name = name.rpartition(".")[0]
                refused.add(name)
        return set() if "" in refused else refused

    def cut_before(self, reasons: Sequence[str]) -> list[str]:
        """The outputs of the largest part of the model that none of these reasons is about."""
        refused, lost, edge = self._refused(reasons), set[str](), list[str]()
        for name, reads, makes in self.operations:
            if name in refused or not lost.isdisjoint(reads):
                edge += reads
                lost.update(makes)
        kept = dict.fromkeys((*edge, *self.outputs) if lost else ())
        return [name for name in kept if name not in lost and name not in self.inputs]

    @contextmanager
    def offering_a_cut(self) -> Iterator[None]:
        """A refusal from inside says where the model could end instead."""
        try:
            yield
        except UnsupportedError as error:
            error.cut = self.cut_before(error.reasons)
            raise
