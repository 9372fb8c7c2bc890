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
from goldgate.runs.option_rules import COUNT, PATH, SEED, check_values, number, one_of, whole_number
from goldgate.runs.output import Folder

HIGHEST_ERROR_RATE = 1e-3
_LARGEST_PPM = 10_000
_RULES = {
    "boards": whole_number(1, MOST_BOARDS),
    "lr": number(mlp.LOWEST_RATE, mlp.HIGHEST_RATE),
    "momentum": number(0, mlp.HIGHEST_MOMENTUM),
    "seed": SEED,
    "bit_error_rate": number(0, HIGHEST_ERROR_RATE),
    "clock_ppm": number(-_LARGEST_PPM, _LARGEST_PPM),
    "hidden": COUNT.or_several(),
    "task": one_of(*defaults.TRAIN_TASKS),
    "activation": one_of(*defaults.TRAIN_ACTIVATIONS),
    "loss": one_of(*defaults.TRAIN_LOSSES),
    **dict.fromkeys(("epochs", "batch", "hold_out"), COUNT),
    **dict.fromkeys(("start", "resume"), PATH),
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
        check_values(vars(self), **_RULES)
        if self.start is not None and self.resume is not None:
            raise InputError("a checkpoint has its own weights: leave --start out to resume")
