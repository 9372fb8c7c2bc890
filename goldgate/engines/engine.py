"""The plug-in class of an engine. `engines/<name>/engine.py` gives an instance as `ENGINE`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

from goldgate.errors import InputError
from goldgate.golden.graph import INT8, Format, Graph, Integers, Layer, Tensor
from goldgate.targets.area import Area
from goldgate.targets.boards import ECP5_SYSTEM_AREA, Board, Ecp5Board
from goldgate.targets.devices import DEFAULT_DEVICE, Device
from goldgate.targets.sdram import Sdram
from goldgate.tools.sources import Design

from .bus import BatchResult, Bus
from .firmware import Firmware
from .instruction_model import InstructionModel

ProgramType = TypeVar("ProgramType")
Value = int | str
ValueRange = tuple[float, float]  # the lowest and the highest real value
Platform = Device | Board  # what hardware is for: an FPGA alone, or one on a board

THIS_BUNDLE = "."
"""As the value of a parameter in a bundle: the folder that the bundle is in when it is opened."""


def device_of(platform: Platform) -> Device:
    """A board's FPGA, or the device itself."""
    return platform.device if isinstance(platform, Board) else platform


@dataclass(frozen=True)
class Config:
    """A named configuration with the user's `--param` values laid over it.

    Hardware that takes less than the format's whole range has an `input_range`, which users set
    with the parameter INPUT_RANGE. `notes` tell the user of values that the engine chose itself.
    """

    name: str
    values: Mapping[str, Value]
    format: Format = INT8
    device: Device = DEFAULT_DEVICE
    input_range: ValueRange | None = None
    notes: tuple[str, ...] = field(default=(), compare=False)
    board: Board | None = None

    def __getitem__(self, name: str) -> int:
        return int(self.values[name])

    @property
    def platform(self) -> Platform:
        """As `Hardware.configure` takes it."""
        return self.board or self.device

    @property
    def sdram(self) -> Sdram | None:
        """The board's external memory, if it is not that of a Zynq's processor."""
        return self.board.sdram if isinstance(self.board, Ecp5Board) else None

    def system_area(self, engine: Area) -> Area:
        """All that the FPGA holds. An ECP5 board needs logic for its memory and its host too."""
        return engine + ECP5_SYSTEM_AREA if self.sdram else engine


@dataclass(frozen=True)
class Estimate:
    """Cycles and area worked out with no simulator. `layers` has the cycles by layer name."""

    latency: int
    layers: Mapping[str, int]
    area: Area
    interval: int | None = None  # between results in a batch, if that is less than `latency`
    notes: Sequence[str] = ()  # for the user, on what the compiler decided
    # By layer name, where the hardware skips the work for values that nothing reads.
    macs: Mapping[str, int] = field(default_factory=dict)
    memory_bytes: int = 0  # outside the FPGA: the program, its work area and one sample


@dataclass(frozen=True, eq=False)
class Deployment(Generic[ProgramType]):
    """All that a bundle holds of one compiled program."""

    program: ProgramType  # with the samples built in, if its hardware holds any
    stored: Any  # what the driver needs of it, as dataclasses of the engine's program.py
    parameters: Mapping[str, Value]  # as bundle.json has them
    required: Mapping[str, Value]  # the parameters that it depends on, as near as it allows
    estimate: Estimate  # with the cycles that its compiler expected
    firmware: Firmware
    built_in_samples: int = 0
    files: Mapping[str, bytes] = field(default_factory=dict)  # any others, by name


class Driver(Protocol):
    """One program on one bus. Making it puts the program and the weights in memory."""

    def run(self, inputs: Sequence[Integers]) -> BatchResult:
        """Run a batch: the codes of each graph input, of shape (samples, height, width, channels).

        Gives, in the same layout, every tensor that is exposed, read by a host layer, or an
        output of the graph. A driver's first call finds nothing on chip.
        """

    def close(self) -> None:
        """Release the memory."""


class Hardware(ABC, Generic[ProgramType]):
    """RTL with named configurations: all that synthesis needs."""

    name: str
    configurations: Mapping[str, Mapping[str, Value]]
    """Each gives every parameter that `--param` may set. The first is the default."""

    def check(self, config: Config) -> None:
        """Raise `InputError` for values that the RTL or the compiler cannot take."""

    @abstractmethod
    def design(self, config: Config, program: ProgramType | None = None) -> Design:
        """The top module. Hardware that depends on the model raises `InputError` without one."""

    def default_configuration(self, format: Format, device: Device) -> str:
        """The name of the configuration that applies when the user names none."""
        return next(iter(self.configurations))

    def named_values(self, name: str, device: Device) -> Mapping[str, Value]:
        """A configuration's parameters on this device, before the user's are laid over them."""
        return self.configurations[name]

    def configure(
        self,
        name: str | None = None,
        overrides: Mapping[str, Value] | None = None,
        format: Format = INT8,
        known_inputs: ValueRange | None = None,
        platform: Platform = DEFAULT_DEVICE,
    ) -> Config:
        """A named configuration, or the default one, with `overrides` as its parameters.

        An engine may choose its defaults by the `format`, by the device, and by the values that
        the model's inputs are known to take.
        """
        device = device_of(platform)
        name = name or self.default_configuration(format, device)
        if name not in self.configurations:
            known = ", ".join(self.configurations)
            raise InputError(
                f"the {self.name} engine has no configuration {name!r}: it has {known}"
            )
        values = dict(self.named_values(name, device))
        for key, value in (overrides or {}).items():
            if key not in values:
                known = ", ".join(values)
                raise InputError(f"the {self.name} engine has no parameter {key!r}: it has {known}")
            try:
                values[key] = int(str(value), 0) if isinstance(values[key], int) else str(value)
            except ValueError:
                raise InputError(f"parameter {key} takes a whole number, not {value!r}") from None
        board = platform if isinstance(platform, Board) else None
        config = Config(name, values, format, device, board=board)
        self.check(config)
        return config


class Engine(Hardware[ProgramType]):
    """Hardware that runs an integer graph.

    Its program.py has `INSTRUCTION_SET`, the version of the programs that it runs.
    """

    largest_batch: int = 65_535
    least_values: Mapping[str, int] = {}
    """The memories and features that `--config auto` may shrink, with their least values."""
    instruction_model: InstructionModel[ProgramType] | None = None

    @abstractmethod
    def runs(self, layer: Layer) -> bool:
        """Whether the engine has hardware for this layer's operator, at some size."""

    def mixes_formats(self, config: Config) -> bool:
        """Whether this int8 hardware takes int16 tensors too, so that layers can be widened."""
        return False

    @abstractmethod
    def refusals(self, graph: Graph, config: Config) -> list[str]:
        """Every reason why the graph cannot run, each naming its layer. Must be quick."""

    @abstractmethod
    def compile(self, graph: Graph, config: Config, expose: Sequence[Tensor] = ()) -> ProgramType:
        """A program as plain data. Its driver also returns those of `expose` that it can."""

    @abstractmethod
    def estimate(self, graph: Graph, config: Config) -> Estimate:
        """Cycles and area, with no simulator and no synthesis."""

    @abstractmethod
    def macs_per_cycle(self, config: Config, program: ProgramType) -> int:
        """Every multiplier that can work on a weight in one cycle."""

    @abstractmethod
    def driver(self, bus: Bus, program: ProgramType) -> Driver:
        """The driver for this program. driver.py names its class as `DRIVER`, for boards."""

    def sweep(self, config: Config) -> list[Config]:
        """The configurations that `--sweep` and `--config auto` compare, the smallest first."""
        names = reversed(list(self.configurations))  # the default is the largest
        return [self.configure(name, None, config.format, None, config.platform) for name in names]

    @abstractmethod
    def deploy(
        self,
        config: Config,
        program: ProgramType,
        results: Sequence[Tensor],
        samples: Sequence[Integers],
    ) -> Deployment[ProgramType]:
        """What a bundle holds of a program that returns the tensors `results`.

        `samples` begin with those of the bundle's self-test. A restored program gets none, and must
        stay as it is.
        """

    def restore(self, graph: Graph, config: Config, stored: Any, folder: Path) -> ProgramType:
        """The program from its `Deployment.stored` and the files in `folder`, with no compiler.

        Raises `ValueError` if they do not belong together.
        """
        program: ProgramType = stored
        return program
