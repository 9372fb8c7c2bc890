"""The options of `goldgate train`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from goldgate import defaults
from goldgate.data.samples import Source
from goldgate.engines.engine import Value
from goldgate.engines.mlp.engine import MOST_BOARDS
from goldgate.errors import InputError
from goldgate.golden import mlp
from goldgate.runs.output import Folder

HIGHEST_ERROR_RATE = 1e-3
_LARGEST_PPM = 10_000
_RANGES = {
    "boards": (1, MOST_BOARDS),
    "lr": (mlp.LOWEST_RATE, mlp.HIGHEST_RATE),
    "momentum": (0, mlp.HIGHEST_MOMENTUM),
    "seed": (0, 2**32 - 1),
    "bit_error_rate": (0, HIGHEST_ERROR_RATE),
    "clock_ppm": (-_LARGEST_PPM, _LARGEST_PPM),
}
_CHOICES = {
    "task": defaults.TRAIN_TASKS,
    "activation": defaults.TRAIN_ACTIVATIONS,
    "loss": defaults.TRAIN_LOSSES,
}


@dataclass(frozen=True, kw_only=True)
class TrainOptions:
    """Each is the command's option of that name. None stands for a default that suits the data."""

    labels: Source | None = None
    label: str | None = None
    header: bool | None = None
    decimal: str | None = None
    resize: str | tuple[int, int] | None = None
    task: str | None = None
    hold_out: int | None = None
    hidden: int | Sequence[int] | None = None
    activation: str | None = None
    loss: str | None = None
    epochs: int | None = None
    batch: int | None = None
    lr: float | None = None
    momentum: float | None = None
    seed: int | None = None
    start: Folder | None = None
    resume: Folder | None = None
    boards: int = defaults.TRAIN_BOARDS
    bit_error_rate: float = 0.0
    clock_ppm: float = 0.0
    params: Mapping[str, Value] | None = None
    sim: str = defaults.SIMULATOR
    rtl: Folder | None = None
    out: Folder | None = None

    def __post_init__(self) -> None:
        for name, (low, high) in _RANGES.items():
            if (value := getattr(self, name)) is not None and not low <= value <= high:
                raise InputError(f"{flag(name)} must be {low:,} to {high:,}, not {value}")
        for name in ("epochs", "hold_out"):
            if (value := getattr(self, name)) is not None and value < 1:
                raise InputError(f"{flag(name)} must be at least 1, not {value}")
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) not in (None, *choices):
                raise InputError(f"{flag(name)} must be {' or '.join(choices)}, not {value!r}")
        if self.start is not None and self.resume is not None:
            raise InputError("a checkpoint has its own weights: leave --start out to resume")


def flag(name: str) -> str:
    """An option's name on the command line."""
    return f"--{name.replace('_', '-')}"
