"""What the flows ask of an engine. `engines/<name>/engine.py` gives one as its `ENGINE`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from goldgate.errors import InputError
from goldgate.golden.graph import INT8, Format, Graph, Integers, Layer, Tensor
from goldgate.golden.partition import Partition, partition
from goldgate.tools.sources import Design

from .area import Area
from .bus import Batch, Bus

Program = TypeVar("Program")
Value = int | str


@dataclass(frozen=True)
class Config:
    """A named configuration with the user's `--param` values laid over it."""

    name: str
    values: Mapping[str, Value]
    format: Format = INT8

    def __getitem__(self, name: str) -> int:
        return int(self.values[name])


@dataclass(frozen=True)
class Estimate:
    """Cycles and area worked out with no simulator. `layers` has the cycles by layer name."""

    latency: int
    layers: Mapping[str, int]
    area: Area
    interval: int | None = None  # between results in a batch, if that is less than `latency`


class Driver(Protocol):
    """One program on one bus. Making it puts the program and the weights in memory."""

    def run(self, inputs: Sequence[Integers]) -> Batch:
        """Run a batch: the codes of each graph input, of shape (samples, height, width, channels).

        Gives, in the same layout, every tensor that is exposed, read by a host layer, or an
        output of the graph. A driver's first call finds nothing on chip.
        """

    def close(self) -> None:
        """Release the memory."""


class Hardware(ABC, Generic[Program]):
    """RTL with named configurations: all that synthesis needs."""

    name: str
    configurations: Mapping[str, Mapping[str, Value]]
    """Each gives every parameter that `--param` may set. The first is the default."""

    def default_configuration(self, format: Format) -> str:
        return next(iter(self.configurations))

    def check(self, config: Config) -> None:
        """Raise `InputError` for values that the RTL or the compiler cannot take."""

    @abstractmethod
    def design(self, config: Config, program: Program | None = None) -> Design:
        """The top module. Hardware that depends on the model raises `InputError` without one."""

    def configure(
        self,
        name: str | None = None,
        overrides: Mapping[str, Value] | None = None,
        format: Format = INT8,
    ) -> Config:
        name = name or self.default_configuration(format)
        if name not in self.configurations:
            known = ", ".join(self.configurations)
            raise InputError(
                f"the {self.name} engine has no configuration {name!r}: it has {known}"
            )
        values = dict(self.configurations[name])
        for key, value in (overrides or {}).items():
            if key not in values:
                known = ", ".join(values)
                raise InputError(f"the {self.name} engine has no parameter {key!r}: it has {known}")
            try:
                values[key] = int(str(value), 0) if isinstance(values[key], int) else str(value)
            except ValueError:
                raise InputError(f"parameter {key} takes a whole number, not {value!r}") from None
        config = Config(name, values, format)
        self.check(config)
        return config


class Engine(Hardware[Program]):
    """Hardware that runs an integer graph."""

    largest_batch: int = 65_535

    @abstractmethod
    def runs(self, layer: Layer) -> bool:
        """Whether the engine has hardware for this layer's operator, at some size."""

    def partition(self, graph: Graph) -> Partition:
        """The layers that run on this engine, and those that the host finishes."""
        return partition(graph, self.runs)

    @abstractmethod
    def refusals(self, graph: Graph, config: Config) -> list[str]:
        """Every reason why the graph cannot run, each naming its layer. Must be quick."""

    @abstractmethod
    def compile(self, graph: Graph, config: Config, expose: Sequence[Tensor] = ()) -> Program:
        """A program as plain data. Its driver also returns those of `expose` that it can."""

    @abstractmethod
    def estimate(self, graph: Graph, config: Config) -> Estimate: ...

    @abstractmethod
    def macs_per_cycle(self, config: Config, program: Program) -> int:
        """Every multiplier that can work on a weight in one cycle."""

    @abstractmethod
    def driver(self, bus: Bus, program: Program) -> Driver: ...

    def admit(
        self,
        graph: Graph,
        config: Config,
        inputs: Sequence[Integers],
        random: bool = False,
        foreseen: Sequence[Integers] = (),
    ) -> tuple[Config, Sequence[Integers], list[str]]:
        """Fit the configuration to these samples' codes, or the codes to it, with notes on how.

        `random` samples stand in for a user's, and must not shape the hardware. `foreseen` has
        more codes of the first input, which do not run but which the hardware must take.
        """
        return config, inputs, []

    def stream_bytes(self, program: Program) -> tuple[int, int] | None:
        """Bytes in a beat of `s_axis_tdata` and of `m_axis_tdata`, if the top has them."""
        return None

    def sweep(self, config: Config) -> list[Config]:
        """The configurations that `goldgate estimate --sweep` compares."""
        return [self.configure(name, format=config.format) for name in self.configurations]

    def for_board(self, program: Program, inputs: Sequence[Integers]) -> Program:
        """The program with these samples built in, if its hardware has a place for them."""
        return program

    def board_files(self, program: Program, inputs: Sequence[Integers]) -> Mapping[str, bytes]:
        """What a board needs beside the RTL, by file name. `inputs` are known-answer samples."""
        return {}
