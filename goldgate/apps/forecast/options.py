"""The options of `goldgate forecast`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from goldgate import defaults
from goldgate.engines.engine import Value
from goldgate.errors import InputError
from goldgate.golden.forecast_frame import LONGEST
from goldgate.report.verdicts import snr_floor
from goldgate.runs.forecaster import check_forecaster_options
from goldgate.runs.output import Folder

_LIMITS = {
    "window": (2, LONGEST),
    "horizon": (1, LONGEST),
    "hidden": (1, 512),
    "seed": (0, 2**32 - 1),
}


@dataclass(frozen=True, kw_only=True)
class ForecastOptions:
    """Each is the command's option of that name."""

    column: str | None = None
    features: str | Sequence[str] | None = None
    time: str | None = None
    header: bool | None = None
    decimal: str | None = None
    window: int = defaults.FORECAST_WINDOW
    horizon: int = defaults.FORECAST_HORIZON
    hidden: int = defaults.FORECAST_HIDDEN
    seed: int = defaults.SEED
    ignore_time: bool = False
    min_snr: float | None = None
    engine: str = "lstm"
    config: str | None = None
    params: Mapping[str, Value] | None = None
    sim: str = defaults.SIMULATOR
    rtl: Folder | None = None
    jobs: int | None = None
    cluster: str | None = None
    waves: bool = False
    out: Folder | None = None

    def __post_init__(self) -> None:
        for name, (lowest, highest) in _LIMITS.items():
            if not lowest <= (value := getattr(self, name)) <= highest:
                raise InputError(f"--{name} is {value}: it must be from {lowest} to {highest:,}")
        snr_floor(self.min_snr)
        check_forecaster_options(vars(self))
