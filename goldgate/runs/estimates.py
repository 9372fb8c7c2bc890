"""A graph's estimate on an engine. It loads nothing of the simulator, so that it starts soon."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from goldgate.engines.engine import Config, Engine, Estimate
from goldgate.golden.graph import Graph
from goldgate.tools.digest import remembered


@dataclass(frozen=True, eq=False)
class Stored:
    """A program that was compiled earlier, perhaps by another version, and its own timing."""

    program: Any
    estimate: Estimate
    as_read: Any  # `program` as plain data, which is the same in every process


def estimate(engine: Engine[Any], config: Config, graph: Graph, stored: Stored | None) -> Estimate:
    """A stored program's own, or else the engine's, which is worked out once in a process."""
    if stored:
        return stored.estimate
    key = ["estimate", engine.name, config, graph]
    return remembered(key, lambda: engine.estimate(graph, config))
