"""A graph and its samples, with the engine and configuration that will run them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from goldgate.engines import registry
from goldgate.engines.engine import Config, Engine, Hardware, Value
from goldgate.errors import InputError, UnsupportedError
from goldgate.golden.graph import Graph, Integers

if TYPE_CHECKING:
    from .job import Stored


@dataclass(frozen=True, eq=False)
class Target:
    """A graph, the codes of its samples, and an engine that accepts both."""

    graph: Graph
    codes: Sequence[Integers]
    engine: Engine[Any]
    config: Config
    notes: Sequence[str] = ()
    stored: Stored | None = None  # runs in place of what the engine would compile

    @classmethod
    def choose(
        cls,
        graph: Graph,
        codes: Sequence[Integers],
        engine: str | None = None,
        config: str | None = None,
        params: Mapping[str, Value] | None = None,
        random: bool = False,
        foreseen: Sequence[Integers] = (),
    ) -> Target:
        """With no engine named, the first that takes the graph and the options."""
        objections: list[InputError] = []
        for candidate in registry.engines(engine):
            try:
                chosen = candidate.configure(config, params, graph.input_format)
                admitted, admitted_codes, notes = candidate.admit(
                    graph, chosen, codes, random, foreseen
                )
                if reasons := candidate.refusals(graph, admitted):
                    raise UnsupportedError([f"{candidate.name} engine: {why}" for why in reasons])
            except InputError as objection:
                known = next(iter(candidate.configurations.values())).keys() >= set(params or ())
                objections.insert(0 if params and known else len(objections), objection)
                continue
            return cls(graph, admitted_codes, candidate, admitted, notes)
        refusals = [error for error in objections if isinstance(error, UnsupportedError)]
        if not refusals:
            raise objections[0]
        fewest = min(len(error.reasons) for error in refusals)
        nearest = [error.reasons for error in refusals if len(error.reasons) == fewest]
        raise UnsupportedError([reason for reasons in nearest for reason in reasons])

    def describe(self) -> dict[str, Any]:
        return {**describe_hardware(self.engine, self.config), "macs": self.graph.macs}

    def layer_rows(self, cycles: Mapping[str, int]) -> list[dict[str, Any]]:
        """The report's entry for each layer."""
        on_host = set(self.engine.partition(self.graph).on_host)
        return [
            {
                "name": layer.name,
                "kind": layer.kind,
                "format": layer.output.format.name,
                "where": "host" if layer in on_host else "rtl",
                "shape": layer.output.shape,
                "macs": layer.macs,
                "cycles": cycles.get(layer.name, 0),
            }
            for layer in self.graph.layers
        ]


def describe_hardware(hardware: Hardware[Any], config: Config) -> dict[str, Any]:
    named = hardware.configurations[config.name]
    return {
        "engine": hardware.name,
        "config": config.name,
        "parameters": dict(config.values),
        "changed_parameters": [key for key in named if config.values[key] != named[key]],
        "format": config.format.name,
    }
