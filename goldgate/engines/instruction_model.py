"""What an engine with an instruction set offers, so that a failure can be traced to its cause."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from goldgate.golden.graph import Integers

ProgramType = TypeVar("ProgramType")


@dataclass(frozen=True)
class Suspect:
    """An instruction and what it does wrong. `action` starts with a verb.

    With no `index`, the program as a whole does it.
    """

    action: str
    index: int | None = None
    layer: str | None = None
    text: str | None = None  # as in the listing

    def __str__(self) -> str:
        if self.index is None:
            return f"the program {self.action}"
        where = f", in layer {self.layer}," if self.layer else ""
        return f"instruction {self.index}{where} {self.action}"


class IllegalProgramError(Exception):
    """The program has a hazard, or breaks another rule of the instruction set."""

    def __init__(self, suspect: Suspect) -> None:
        super().__init__(suspect)
        self.suspect = suspect


class InstructionModel(ABC, Generic[ProgramType]):
    """Runs programs with no simulator. `inputs` and outputs are as those of a `Driver`."""

    trace_plusarg: str  # makes the simulated RTL write `trace_file` in its working directory
    trace_file: str

    @abstractmethod
    def listing(self, program: ProgramType) -> str:
        """The program as text."""

    @abstractmethod
    def run(self, program: ProgramType, inputs: Sequence[Integers]) -> dict[str, Integers]:
        """The outputs that correct RTL gives, whatever its timing, or `IllegalProgramError`."""

    @abstractmethod
    def origin(
        self,
        program: ProgramType,
        inputs: Sequence[Integers],
        tensor: str,
        wrong: NDArray[np.bool_],
        *,
        computed: bool,
    ) -> Suspect:
        """The first instruction that computed, or else stored, a `wrong` element of an output.

        `wrong` is for the last sample.
        """

    @abstractmethod
    def first_wrong_effect(
        self, program: ProgramType, batches: Sequence[Sequence[Integers]], trace: Path
    ) -> Suspect | None:
        """The first instruction whose effect differs in the trace of the RTL on these batches."""
