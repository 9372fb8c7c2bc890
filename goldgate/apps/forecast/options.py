"""The options of `goldgate forecast`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from goldgate import defaults
from goldgate.engines.engine import Value
from goldgate.golden.forecast_frame import LONGEST
from goldgate.runs.forecaster import check_forecaster_options
from goldgate.runs.option_rules import SEED, check_values, whole_number
from goldgate.runs.output import Folder

_RULES = {
    "window": whole_number(2, LONGEST),
    "horizon": whole_number(1, LONGEST),
    "hidden": whole_number(1, 512),
    "seed": SEED,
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
        check_values(vars(self), **_RULES)
        check_forecaster_options(vars(self))

    @property
    def rtl_folder(self) -> Path | None:
        return None if self.rtl is None else Path(self.rtl)
