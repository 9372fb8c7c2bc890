"""An ECP5's usual hardware leaves out some operators. This names the hardware that has them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from goldgate.engines.engine import Config, Engine, Value
from goldgate.errors import UnsupportedError
from goldgate.golden.graph import Graph

from .sizing import Sizing, missing_features


class LeftOutError(UnsupportedError):
    """The model would run on hardware with `params`.

    Whoever knows the user's other options may set `remedy` to a whole command.
    """

    def __init__(self, reasons: list[str], platform: str, params: Mapping[str, Value]) -> None:
        super().__init__(reasons)
        self.platform, self.params = platform, params
        self.remedy = " ".join(f"--param {name}={value}" for name, value in params.items())

    def __str__(self) -> str:
        lines = [f"this model needs operators that the {self.platform}'s hardware leaves out:"]
        lines += [f"  - {reason}" for reason in self.reasons]
        return "\n".join([*lines, f"To include them: {self.remedy}"])


def refuse_left_out(
    graph: Graph,
    engine: Engine[Any],
    config: Config,
    reasons: Sequence[str],
    params: Mapping[str, Value],
) -> None:
    """Raise `LeftOutError` if hardware that fits has the features whose lack gave `reasons`."""
    if not (missing := missing_features(graph, engine, config)):
        return
    given = {**params, **missing}
    sizing = Sizing(graph, config.platform, given, config.input_range)
    if fitting := sizing.nearest_that_fits(engine, config):
        values = fitting.config.values
        changed = {name: values[name] for name in values if values[name] != config.values[name]}
        causes = [reason.partition("; ")[0] for reason in reasons]  # without their own remedies
        raise LeftOutError(causes, config.platform.name, given | changed)
