"""Between a graph on an engine and its bundle, in both directions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from goldgate import golden
from goldgate.engines import registry
from goldgate.engines.area import Area
from goldgate.engines.board import Board
from goldgate.engines.engine import Config, Engine, Estimate, Value
from goldgate.errors import InputError
from goldgate.golden.graph import Graph, Integers, Tensor
from goldgate.runs.job import Stored
from goldgate.tools.sources import Design

from . import firmware
from .consistency import check_graph, check_program
from .contents import Contents, instruction_set
from .hardware import hardware_files
from .manifest import Manifest, damaged
from .shipping import python_files

_KNOWN_ELEMENTS = 1 << 20  # above this the self-test has fewer samples, to keep the C small


@dataclass(frozen=True, eq=False)
class Bundle:
    """`program` is as the engine compiled it, and `contents` has only what a driver needs of it.

    `built` is `config`, with all else that a stored bundle has settled about its hardware.
    """

    contents: Contents
    engine: Engine[Any]
    config: Config
    program: Any
    built: Config
    notes: Sequence[str] = ()

    @classmethod
    def compile(
        cls,
        name: str,
        graph: Graph,
        codes: Sequence[Integers],
        engine: Engine[Any],
        config: Config,
        mean: ArrayLike | None = None,
        std: ArrayLike | None = None,
    ) -> Bundle:
        """The first few of `codes` become the self-test's samples."""
        board, program = _board(engine), engine.compile(golden.verify(graph), config)
        results = engine.partition(graph).results
        elements = sum(values[0].size for values in codes) + sum(t.size for t in results)
        count = max(min(_KNOWN_ELEMENTS // elements, firmware.KNOWN_SAMPLES), 1)
        samples = [values[: max(count, board.samples_built_in(program))] for values in codes]
        program = engine.for_board(program, samples)
        contents = Contents(
            model=name,
            engine=engine.name,
            instruction_set=instruction_set(engine.name),
            config=config.name,
            parameters=dict(board.parameters(config.values, Path())),
            mean=None if mean is None else np.ravel(mean).astype(float).tolist(),
            std=None if std is None else np.ravel(std).astype(float).tolist(),
            graph=graph,
            program=board.program(
                **{f.name: getattr(program, f.name) for f in fields(board.program)}
            ),
            samples=samples,
            answers=golden.run(graph, samples, results),
        )
        return cls(contents, engine, config, program, config)

    @classmethod
    def read(cls, folder: Path) -> Bundle:
        """Refuses it unless every file is whole and they belong together. Runs none of them.

        The program is the stored one, whatever this version would compile from the graph. Only
        one for another instruction set is compiled again, and `notes` then says so.
        """
        manifest = Manifest.read(folder)
        if "engine" not in manifest.description:
            raise InputError(f"{folder} holds firmware for training, and no model to run")
        for name in manifest.files:
            manifest.content(folder, name)
        stored = Contents.read(folder, manifest)
        try:
            [engine] = registry.engines(stored.engine)
            board = _board(engine)
            values = board.parameters(stored.parameters, None if stored.outdated else folder)
            config = engine.configure(stored.config, values, stored.graph.input_format)
            check_graph(stored, engine)
            if stored.outdated:
                return cls._recompiled(stored, engine, config)
            built = board.as_built(config, folder)
            program = board.restore(stored.program, stored.graph, built)
            check_program(board, stored, program, engine.partition(stored.graph).results)
            bundle = cls(stored, engine, config, program, built)
            if mismatch := bundle._mismatch(config):
                raise ValueError(f"its {mismatch}")
        except Exception as error:  # whatever the files hold, the cause is the files
            raise damaged(folder, error) from None
        return bundle

    @classmethod
    def _recompiled(cls, stored: Contents, engine: Engine[Any], config: Config) -> Bundle:
        scaling = stored.mean, stored.std
        bundle = cls.compile(stored.model, stored.graph, stored.samples, engine, config, *scaling)
        note = (
            f"The bundle's {stored.outdated}, so its stored graph was compiled again. The outputs "
            "are the same, but the cycles may differ from those of the bundle's own hardware."
        )
        return replace(bundle, notes=[note])

    def on_hardware(self, name: str | None, overrides: Mapping[str, Value]) -> Bundle:
        """The same on another configuration. Refuses one that its program does not suit."""
        values = overrides if name else {**self.config.values, **overrides}
        config = self.engine.configure(name or self.config.name, values, self.config.format)
        if mismatch := self._mismatch(config):
            raise InputError(
                f"the bundle's {mismatch}: leave out --config and --param, or compile the model "
                "with them"
            )
        return replace(self, config=config)

    @property
    def stored(self) -> Stored:
        latency, interval = _board(self.engine).timing(self.program)
        return Stored(self.program, Estimate(latency, {}, Area(), interval), self.contents.program)

    @property
    def results(self) -> Sequence[Tensor]:
        """The tensors that the program returns: the outputs, or what the host makes them from."""
        return self.engine.partition(self.contents.graph).results

    @property
    def design(self) -> Design:
        return self.engine.design(self.config, self.program)

    def files(self) -> dict[str, bytes]:
        board = _board(self.engine)
        return {
            **self.contents.files(),
            **hardware_files(self.design),
            **firmware.model_files(board, self.contents, self.program, self.results),
            **python_files(board.driver.__module__),
        }

    def _mismatch(self, config: Config) -> str | None:
        needed = _board(self.engine).needs(self.program, config)
        if not (changed := [key for key in needed if config.values[key] != needed[key]]):
            return None
        own, asked = (", ".join(f"{k}={v[k]}" for k in changed) for v in (needed, config.values))
        return f"program is for hardware with {own}, not {asked}"


def _board(engine: Engine[Any]) -> Board[Any]:
    board: Board[Any] = import_module(f"goldgate.engines.{engine.name}.board").BOARD
    return board
