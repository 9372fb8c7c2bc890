"""The designs that the benches build: their mutants, and the same designs with mutants in them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePath

from goldgate.tools import hdl
from goldgate.tools.file_set import FileSet
from goldgate.tools.sources import Design

from .mutants import (
    SWITCH,
    SWITCH_FILE,
    Mutant,
    find_mutants,
    with_mutant,
    with_switched_mutants,
)

_SIMULATOR_MACROS = {"verilator": "VERILATOR", "icarus": "__ICARUS__"}

ParameterValues = tuple[tuple[str, str], ...]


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

    def mutants(self) -> set[Mutant]:
        """Every mutant of the design."""
        return find_mutants(self._elaborate(self.design), self.files)

    def sizes(self, mutant: Mutant) -> list[ParameterValues]:
        """The parameter values of each instance that has the mutant's line in it."""
        if mutant.file not in self.files.values():
            return []
        instances = self._unbuilt_lines.get(mutant.module, {}) if mutant.module else {(): set()}
        return [
            size for size, lines in instances.items() if (mutant.file, mutant.line) not in lines
        ]

    def files_near(self, mutant: Mutant) -> set[str]:
        """The names, with no folder, of the mutant's file and those that instantiate its module."""
        texts = self._file_set.texts
        users = [label for label, text in texts.items() if mutant.module in hdl.outline(text).uses]
        return {PurePath(file).name for file in (mutant.file, *users)}

    def with_mutant(self, mutant: Mutant) -> Design:
        """The design with one mistake in it."""
        texts = {
            label: with_mutant(text, mutant) if self.files.get(label) == mutant.file else text
            for label, text in self._file_set.texts.items()
        }
        return replace(self.design, listed=replace(self._file_set, texts=texts))

    def with_switched_mutants(self, mutants: Mapping[int, Mutant]) -> Design:
        """The design with all of these in it, of which a variable of the environment chooses."""
        texts = dict(self._file_set.texts)
        for label, file in self.files.items():
            own = [(number, mutant) for number, mutant in mutants.items() if mutant.file == file]
            texts[label] = with_switched_mutants(texts[label], own)
        if texts == self._file_set.texts:
            return self.design
        units = [SWITCH_FILE, *self._file_set.units]
        listed = replace(self._file_set, texts={SWITCH_FILE: SWITCH, **texts}, units=units)
        return replace(self.design, listed=listed)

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
        files = self.as_simulated(design)
        if SWITCH_FILE in files.texts:  # slang does not know Verilator's $c32
            switch = "package gg_mutation_pkg; int chosen; endpackage"
            files = replace(files, texts={**files.texts, SWITCH_FILE: switch})
        return hdl.Elaboration(files, design.top, design.literals())

    @cached_property
    def _unbuilt_lines(self) -> dict[str, dict[ParameterValues, set[tuple[str, int]]]]:
        """For each module and its parameter values, the lines in generate blocks that it omits."""
        design = self._elaborate(self.design)
        found: dict[str, dict[ParameterValues, set[tuple[str, int]]]] = defaultdict(dict)
        for instance in design.instances():
            body, values = instance.body, hdl.instance_parameters(instance)
            if values not in found[body.definition.name]:
                found[body.definition.name][values] = set(self._omitted(design, body))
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
