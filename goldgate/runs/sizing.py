"""`--config auto`: the fastest hardware that fits a device, or the smallest that is fast enough."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from goldgate.engines import registry
from goldgate.engines.engine import Config, Engine, Estimate, Platform, Value, ValueRange, device_of
from goldgate.errors import InputError
from goldgate.golden.graph import Graph
from goldgate.targets.area import Area
from goldgate.targets.devices import Device
from goldgate.targets.families import ECP5

from .estimates import estimate

AUTO = "auto"
_ESTIMATE_ERROR = 1.03  # a choice must meet its target in simulation too
_LUT_ERRORS = {ECP5: 1.08}  # and must fit in synthesis. Other families' estimates err high
_HOPELESS_SHARES = {"dsp": 1.3, "lut": 2}  # beyond what smaller memories and fewer features save
_LARGEST_TRIED = 2  # of the sizes that fit: the largest may have less memory, and so be slower


@dataclass(frozen=True, eq=False)
class Candidate:
    """Hardware that takes the graph."""

    engine: Engine[Any]
    config: Config
    estimate: Estimate

    @property
    def cycles(self) -> int:
        return self.estimate.latency

    @property
    def area(self) -> Area:
        return self.config.system_area(self.estimate.area)

    @property
    def worst_shares(self) -> dict[str, float]:
        """Of the device's limits, if synthesis gives as many more LUTs as it has been seen to."""
        shares = self.config.device.shares(self.area)
        return shares | {"lut": shares["lut"] * _LUT_ERRORS.get(self.config.device.family, 1)}

    @property
    def fits(self) -> bool:
        return max(self.worst_shares.values()) <= 1

    @property
    def size(self) -> float:
        """The shares of the device's resources, added up."""
        return sum(self.config.device.shares(self.area).values())


def missing_features(graph: Graph, engine: Engine[Any], config: Config) -> dict[str, Value]:
    """The fewest features to switch on so that the engine takes the graph, if any would do."""

    def suffice(features: Sequence[str]) -> bool:
        values = {**config.values, **dict.fromkeys(features, 1)}
        changed = engine.configure(None, values, config.format, None, config.platform)
        return not engine.refusals(graph, changed)

    missing = [name for name, least in engine.least_values.items() if least == config[name] == 0]
    if not missing or not suffice(missing):
        return {}
    for name in list(missing):
        if suffice(fewer := [other for other in missing if other != name]):
            missing = fewer
    return dict.fromkeys(missing, 1)


@dataclass(frozen=True, eq=False)
class Sizing:
    """One search. The user's own `params` hold in every candidate."""

    graph: Graph
    platform: Platform
    params: Mapping[str, Value]
    known_inputs: ValueRange | None

    @property
    def device(self) -> Device:
        return device_of(self.platform)

    def choose(self, engine: str | None, target_ms: float | None) -> Candidate:
        """Raises `InputError` if nothing fits. A target that nothing meets gets the fastest."""
        budget = None if target_ms is None else self.device.cycles_in(target_ms) / _ESTIMATE_ERROR
        engines = registry.engines(engine, self.platform)
        found = [each for one in engines for each in self._sizes(one, budget)]
        if not found:
            raise InputError(
                f"no hardware that runs this model fits the {self.device.name}: choose a larger "
                "--device, or see what each size needs with goldgate estimate --sweep"
            )
        fastest = min(found, key=lambda each: (each.cycles, each.size))
        if budget is None or fastest.cycles > budget:
            chosen = self._shrunk(fastest, fastest.cycles)
        else:
            smallest = {each.engine: each for each in found if each.cycles <= budget}.values()
            chosen = min((self._shrunk(each, budget) for each in smallest), key=lambda x: x.size)
        notes = (*chosen.config.notes, self._note(chosen, target_ms, budget))
        return replace(chosen, config=replace(chosen.config, notes=notes))

    def nearest_that_fits(self, engine: Engine[Any], config: Config) -> Candidate | None:
        """`config` with the user's `params`, or if that does not fit, the nearest that does."""
        return self._made_to_fit(engine, config) or next(self._sizes(engine, None), None)

    def _sizes(self, engine: Engine[Any], budget: float | None) -> Iterator[Candidate]:
        """Those that fit, from the largest down to the first that is too slow."""
        format = self.graph.hardware_format
        try:
            usual = engine.configure(None, self.params, format, self.known_inputs, self.platform)
        except InputError:  # the parameters are another engine's
            return
        missing, fitting = missing_features(self.graph, engine, usual), 0
        for config in reversed(engine.sweep(usual)):
            complete = replace(config, values={**config.values, **missing})
            if candidate := self._made_to_fit(engine, complete):
                yield candidate
                fitting += 1
                too_slow = budget is None or candidate.cycles > budget
                if too_slow and fitting >= _LARGEST_TRIED:
                    return

    def _made_to_fit(self, engine: Engine[Any], config: Config) -> Candidate | None:
        """With smaller memories and without unused features, if that is what it takes."""
        candidate = self._tried(engine, config, {})
        while candidate and not candidate.fits:
            shares = candidate.worst_shares
            if any(shares[resource] > most for resource, most in _HOPELESS_SHARES.items()):
                return None
            excess = self._excess(candidate)
            options = (
                self._tried(engine, candidate.config, step) for step in self._steps(candidate)
            )
            candidate = next((x for x in options if x and self._excess(x) < excess), None)
        return candidate

    def _excess(self, candidate: Candidate) -> float:
        return sum(max(x - 1, 0) for x in candidate.worst_shares.values())

    def _steps(self, candidate: Candidate) -> Iterator[dict[str, int]]:
        """Each smaller value of one parameter that the user left free."""
        for name, least in candidate.engine.least_values.items():
            if name not in self.params and (value := candidate.config[name]) > least:
                yield {name: max(value // 2, least)}

    def _shrunk(self, candidate: Candidate, budget: float) -> Candidate:
        """Each parameter in turn takes the least value that fits and keeps within the budget."""
        for name, least in candidate.engine.least_values.items():
            if name in self.params:
                continue
            values = [
                value
                for value in _ladder(least, candidate.config[name])
                if self._configured(candidate.engine, candidate.config, {name: value})
            ]
            while values:  # bisection: less memory is never faster
                middle = len(values) // 2
                tried = self._tried(candidate.engine, candidate.config, {name: values[middle]})
                if tried and tried.fits and tried.cycles <= budget:
                    candidate = tried if tried.size < candidate.size else candidate
                    values = values[:middle]
                else:
                    values = values[middle + 1 :]
        return candidate

    def _configured(
        self, engine: Engine[Any], like: Config, step: Mapping[str, int]
    ) -> Config | None:
        values = {**like.values, **self.params, **step}
        try:
            return engine.configure(None, values, like.format, self.known_inputs, self.platform)
        except InputError:
            return None

    def _tried(
        self, engine: Engine[Any], like: Config, step: Mapping[str, int]
    ) -> Candidate | None:
        config = self._configured(engine, like, step)
        try:
            if config is None or engine.refusals(self.graph, config):
                return None
            return Candidate(engine, config, estimate(engine, config, self.graph, None))
        except InputError:
            return None

    def _note(self, chosen: Candidate, target_ms: float | None, budget: float | None) -> str:
        name, time = self.device.name, f"{self.device.milliseconds(chosen.cycles):.3g} ms"
        if budget is None:
            return f"This is the fastest hardware that fits the {name}."
        if chosen.cycles <= budget:
            return f"This is the smallest hardware that meets {target_ms:g} ms: it takes {time}."
        return f"Nothing that fits the {name} is sure to meet {target_ms:g} ms. The best is {time}."


def _ladder(least: int, top: int) -> list[int]:
    """Rising from `least` to below `top`, in four steps from each power of two to the next."""
    steps = {
        (quarters << shift) // 4 for quarters in range(4, 8) for shift in range(top.bit_length())
    }
    return sorted(value for value in {least, *steps} if least <= value < top)
