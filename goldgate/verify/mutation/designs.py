"""The designs that the benches build: their mutants, and the same designs with mutants in them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePath
from typing import Any, NamedTuple

from goldgate.tools import hdl
from goldgate.tools.file_set import FileSet
from goldgate.tools.sources import Design

from .mutants import (
    SWITCH_FILE,
    Mutant,
    find_mutants,
    switches,
    with_mutants,
    with_switched_mutants,
)

_SIMULATOR_MACROS = {"verilator": "VERILATOR", "icarus": "__ICARUS__"}

ParameterValues = tuple[tuple[str, str], ...]


class SizedModule(NamedTuple):
    """A module with the parameter values that some of its instances have."""

    name: str
    parameters: ParameterValues


@dataclass
class _Elaborated:
    """`unbuilt` has the file and number of each line in a generate block that is left out."""

    unbuilt: set[tuple[str, int]]
    parents: set[SizedModule] = field(default_factory=set)
    bits: int = 0


@dataclass(frozen=True)
class BuiltDesign:
    """`targets` gives the name of each file to mutate by its text, which a snapshot keeps too."""

    design: Design
    simulator: str
    targets: Mapping[str, str]

    @cached_property
    def files(self) -> dict[str, str]:
        """The names of the design's files that are to be mutated, by label."""
        texts = self._file_set.texts
        return {label: self.targets[text] for label, text in texts.items() if text in self.targets}

    @property
    def size(self) -> int:
        """How many files the design has."""
        return len(self._file_set.texts)

    def mutants(self) -> set[Mutant]:
        """Every mutant of the design."""
        return find_mutants(self._elaborate(self.design), self.files)

    def sizes(self, mutant: Mutant) -> list[ParameterValues]:
        """The parameter values of each instance that has the mutant's line in it."""
        if mutant.file not in self.files.values():
            return []
        if not mutant.module:
            return [()]
        return [
            module.parameters
            for module, found in self._modules.items()
            if module.name == mutant.module and (mutant.file, mutant.line) not in found.unbuilt
        ]

    def parents(self, module: SizedModule) -> list[SizedModule]:
        """The modules that instantiate this one."""
        return sorted(self._modules[module].parents)

    def bits(self, module: SizedModule) -> int:
        """The bits in the variables of a module and of all that is inside it."""
        return self._modules[module].bits

    def files_near(self, mutant: Mutant) -> set[str]:
        """The names, with no folder, of the mutant's file and those that instantiate its module."""
        texts = self._file_set.texts
        users = [label for label, text in texts.items() if mutant.module in hdl.outline(text).uses]
        return {PurePath(file).name for file in (mutant.file, *users)}

    def with_choice(self, mutants: Mapping[int, Mutant], chosen: Iterable[int]) -> Design:
        """What to build for the chosen mutants. Icarus compiles so fast that it needs no switch."""
        if self.simulator == "verilator":
            return self.with_switched_mutants(mutants)
        return self.with_mutants([mutants[number] for number in chosen])

    def with_mutants(self, mutants: Sequence[Mutant]) -> Design:
        """The design with these mistakes in it."""
        texts = dict(self._file_set.texts)
        for label, file in self.files.items():
            texts[label] = with_mutants(texts[label], [m for m in mutants if m.file == file])
        return replace(self.design, listed=replace(self._file_set, texts=texts))

    def with_switched_mutants(self, mutants: Mapping[int, Mutant]) -> Design:
        """The design with all of these in it, each behind a switch."""
        own = {number: m for number, m in mutants.items() if m.file in self.files.values()}
        if not own:
            return self.design
        texts = {SWITCH_FILE: switches(own), **self._file_set.texts}
        for label, file in self.files.items():
            in_file = [(number, mutant) for number, mutant in own.items() if mutant.file == file]
            texts[label] = with_switched_mutants(texts[label], in_file)
        units = [SWITCH_FILE, *self._file_set.units]
        return replace(self.design, listed=replace(self._file_set, texts=texts, units=units))

    def illegal(self, mutants: Mapping[int, Mutant]) -> set[Mutant]:
        """Those that do not compile, as where a constant is needed or an operand is a `real`."""
        switched = self.with_switched_mutants(mutants)
        if switched is self.design:
            return set()
        before, after = (self._elaborate(each).error_lines() for each in (self.design, switched))
        lines = {(self.files.get(label), line) for label, line in after - before}
        return {mutant for mutant in mutants.values() if (mutant.file, mutant.line) in lines}

    def as_simulated(self, design: Design) -> FileSet:
        """The files of this design or of a mutant of it, with the simulator's own macro defined.

        State that only assertions need is left out, as it is no part of the hardware.
        """
        files = design.file_set()
        macros = dict.fromkeys((_SIMULATOR_MACROS[self.simulator], "GG_NO_ASSERTIONS"), "1")
        return replace(files, defines={**macros, **files.defines})

    @cached_property
    def _file_set(self) -> FileSet:
        return self.design.file_set()

    def _elaborate(self, design: Design) -> hdl.Elaboration:
        return hdl.Elaboration(self.as_simulated(design), design.top, design.literals())

    @cached_property
    def _modules(self) -> dict[SizedModule, _Elaborated]:
        design = self._elaborate(self.design)
        found: dict[SizedModule, _Elaborated] = {}

        def visit(instance: Any) -> _Elaborated:
            body = instance.body
            module = SizedModule(body.definition.name, hdl.instance_parameters(instance))
            if module not in found:
                own = found[module] = _Elaborated(set(self._omitted(design, body)))
                for member in hdl.members(body):
                    if member.kind.name == "Variable":
                        own.bits += member.type.bitstreamWidth
                    elif member.kind.name == "Instance":
                        (inner := visit(member)).parents.add(module)
                        own.bits += inner.bits
            return found[module]

        visit(design.top)
        return found

    def _omitted(self, design: hdl.Elaboration, body: object) -> Iterator[tuple[str, int]]:
        lines: dict[bool, set[tuple[str, int, int]]] = {True: set(), False: set()}
        for block in hdl.members(body):
            if block.kind.name == "GenerateBlock" and (span := design.span(block.syntax)):
                file = self.files.get(span.label, "")
                lines[block.isUninstantiated].add((file, span.line, span.last_line))
        # In a generate loop, one turn may build what another leaves out.
        for file, first, last in lines[True] - lines[False]:
            yield from ((file, line) for line in range(first, last + 1))
