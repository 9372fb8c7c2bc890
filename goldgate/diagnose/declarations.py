"""What the RTL says of its signals and an FST does not: which are signed, and which sequence."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

from goldgate.tools import hdl
from goldgate.tools.sources import Design

_TOP = ""  # in place of an instance's name, as a harness may give the top any


class Declarations:
    """An FST names instances and not modules, so modules with one instance name are merged."""

    def __init__(self, design: Design | None = None) -> None:
        self._design = design

    def signed(self) -> Callable[[str], bool]:
        """A test of a signal's full name: whether it is declared `signed`."""
        return self._matching(_signed_signals)

    def sequencers_registers(self) -> Callable[[str], bool]:
        """A test of a signal's full name: whether it is a register of a sequencer module."""
        return self._matching(_sequencer_registers)

    @cached_property
    def _elaborated(self) -> hdl.Elaboration | None:
        design = self._design
        return hdl.Elaboration(design.file_set(), design.top, design.literals()) if design else None

    def _matching(self, find: Callable[[Any], Iterator[str]]) -> Callable[[str], bool]:
        names: dict[str, set[str]] = defaultdict(set)  # by instance
        for instance in self._elaborated.instances() if self._elaborated else ():
            names[instance.name if names else _TOP].update(find(instance.body))

        def matches(full_name: str) -> bool:
            *scopes, name = full_name.split(".")
            return name in names[next((s for s in reversed(scopes) if s in names), _TOP)]

        return matches


def _signed_signals(body: Any) -> Iterator[str]:
    for member in hdl.members(body):
        if member.kind.name in ("Net", "Variable"):
            element = member.type.canonicalType
            while element.isUnpackedArray:
                element = element.elementType.canonicalType
            if element.isSigned and not element.isPredefinedInteger:
                yield member.name


def _sequencer_registers(body: Any) -> Iterator[str]:
    """The targets of its nonblocking assignments."""
    if not body.definition.name.endswith("sequencer"):
        return
    targets: list[Any] = []

    def note(node: Any) -> None:
        if getattr(node, "isNonBlocking", False):
            targets.append(node.left)

    for member in hdl.members(body):
        if member.kind.name == "ProceduralBlock":
            member.visit(note)
    for target in targets:  # grows as it is read
        if target.kind.name == "Concatenation":
            targets += target.operands
        elif target.kind.name in ("ElementSelect", "RangeSelect", "MemberAccess"):
            targets.append(target.value)
        elif symbol := target.getSymbolReference():
            yield symbol.name
