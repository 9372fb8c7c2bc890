"""A board's usual bitstream may leave out operators. This finds one that has what a model needs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from goldgate.engines.engine import Config, Engine, Value
from goldgate.errors import UnsupportedError
from goldgate.golden.graph import Graph

from .sizing import Sizing


class LeftOutError(UnsupportedError):
    """The model would run on a bitstream that is built with `params`.

    `command` is the line that builds it. Whoever knows the user's other options puts them in.
    """

    def __init__(self, reasons: list[str], board: str, params: Mapping[str, Value]) -> None:
        super().__init__(reasons)
        self.board, self.params = board, params
        self.command = " ".join(f"--param {name}={value}" for name, value in params.items())

    def __str__(self) -> str:
        lines = [f"this model needs operators that this bitstream for the {self.board} leaves out:"]
        lines += [f"  - {reason}" for reason in self.reasons]
        return "\n".join([*lines, f"Build one that includes them with: {self.command}"])


def refuse_left_out(
    graph: Graph,
    engine: Engine[Any],
    config: Config,
    reasons: Sequence[str],
    params: Mapping[str, Value],
) -> None:
    """Raise `LeftOutError` if more features would remove the engine's `reasons` for refusing."""
    if not (needed := _needed_features(graph, engine, config)):
        return
    given = {**params, **needed}
    sizing = Sizing(graph, config.platform, given, config.input_range)
    if fitting := sizing.largest_up_to(engine, config):
        values = fitting.config.values
        changed = {name: values[name] for name in values if values[name] != config.values[name]}
        causes = [reason.partition("; ")[0] for reason in reasons]  # without their own remedies
        raise LeftOutError(causes, config.platform.name, given | changed)


def _needed_features(graph: Graph, engine: Engine[Any], config: Config) -> dict[str, Value]:
    """The fewest to switch on, or none if all of them together are not enough."""

    def suffices(features: Sequence[str]) -> bool:
        values = {**config.values, **dict.fromkeys(features, 1)}
        changed = engine.configure(config.name, values, config.format, None, config.platform)
        return not engine.refusals(graph, changed)

    needed = [name for name, least in engine.least_values.items() if least == config[name] == 0]
    if not needed or not suffices(needed):
        return {}
    for name in list(needed):
        if suffices(fewer := [other for other in needed if other != name]):
            needed = fewer
    return dict.fromkeys(needed, 1)
