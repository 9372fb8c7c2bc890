"""Between a graph on an engine and its bundle, in both directions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from goldgate import golden
from goldgate.engines import registry
from goldgate.engines.board import Board
from goldgate.engines.engine import Config, Engine, Value
from goldgate.errors import InputError
from goldgate.golden.graph import Graph, Integers
from goldgate.sim.scoreboard import rtl_results
from goldgate.tools.sources import Design

from . import codec, firmware
from .contents import Contents
from .hardware import hardware_files
from .manifest import Manifest, damaged
from .shipping import python_files

_KNOWN_ELEMENTS = 1 << 20  # above this the self-test has fewer samples, to keep the C small


@dataclass(frozen=True, eq=False)
class Bundle:
    """`program` is as the engine compiled it, and `contents` has only what a driver needs of it."""

    contents: Contents
    engine: Engine[Any]
    config: Config
    program: Any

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
        board, program = _board(engine), engine.compile(graph, config)
        results = rtl_results(graph)
        elements = sum(values[0].size for values in codes) + sum(t.size for t in results)
        count = max(min(_KNOWN_ELEMENTS // elements, firmware.KNOWN_SAMPLES), 1)
        samples = [values[: max(count, board.samples_built_in(program))] for values in codes]
        program = engine.for_board(program, samples)
        contents = Contents(
            model=name,
            engine=engine.name,
            config=config.name,
            parameters=dict(board.parameters(config.values, Path())),
            driver=board.driver.__name__,
            mean=None if mean is None else np.ravel(mean).astype(float).tolist(),
            std=None if std is None else np.ravel(std).astype(float).tolist(),
            graph=graph,
            program=board.program(
                **{f.name: getattr(program, f.name) for f in fields(board.program)}
            ),
            samples=samples,
            answers=golden.run(graph, samples, results),
        )
        return cls(contents, engine, config, program)

    @classmethod
    def read(cls, folder: Path) -> Bundle:
        """Refuses it unless every file is whole, and its program is what this goldgate compiles.

        So a run of its graph is a run of its very program, on RTL that the folder had no say in.
        """
        manifest = Manifest.read(folder)
        if "engine" not in manifest.description:
            raise InputError(f"{folder} holds firmware for training, and no model to run")
        for name in manifest.files:
            manifest.content(folder, name)
        stored = Contents.read(folder, manifest)
        try:
            [engine] = registry.engines(stored.engine)
            values = _board(engine).parameters(stored.parameters, folder)
            config = engine.configure(stored.config, values, stored.graph.format)
            again = cls._again(stored, engine, config)
            _check_ports(stored)
        except Exception as error:  # whatever the files hold, the cause is the files
            raise damaged(folder, error) from None
        for name, content in again.contents.files().items():
            if content != manifest.content(folder, name):
                raise InputError(
                    f"{folder / name} is not what this goldgate compiles from the bundle's graph "
                    "and parameters: it is from another version, so compile the model again"
                )
        return again

    def on_hardware(self, name: str | None, overrides: Mapping[str, Value]) -> Bundle:
        """The same on another configuration. Refuses one that its program does not suit."""
        own, format = self.config.values, self.config.format
        values = overrides if name else {**own, **overrides}
        config = self.engine.configure(name or self.config.name, values, format)
        other = self._again(self.contents, self.engine, config)
        if codec.encode(other.contents.program) != codec.encode(self.contents.program):
            changed = [key for key in own if config.values[key] != own[key]]
            built, asked = (", ".join(f"{k}={v[k]}" for k in changed) for v in (own, config.values))
            raise InputError(
                f"the bundle's program is for hardware with {built}, not {asked}: leave out "
                "--config and --param, or compile the model with them"
            )
        return other

    @property
    def design(self) -> Design:
        return self.engine.design(self.config, self.program)

    def files(self) -> dict[str, bytes]:
        board = _board(self.engine)
        return {
            **self.contents.files(),
            **hardware_files(self.design),
            **firmware.model_files(board, self.contents, self.program),
            **python_files(board.driver.__module__),
        }

    @classmethod
    def _again(cls, stored: Contents, engine: Engine[Any], config: Config) -> Bundle:
        if reasons := engine.refusals(stored.graph, config):
            raise InputError(f"the bundle's model cannot run on this hardware: {reasons[0]}")
        return cls.compile(
            stored.model, stored.graph, stored.samples, engine, config, stored.mean, stored.std
        )


def _board(engine: Engine[Any]) -> Board[Any]:
    board: Board[Any] = import_module(f"goldgate.engines.{engine.name}.board").BOARD
    return board


def _check_ports(contents: Contents) -> None:
    """The compiler does not look at them, so they are tried here."""
    graph = contents.graph
    for port, codes in zip(graph.inputs, contents.samples, strict=True):
        blank = golden.encode(port, graph.format, np.zeros((1, *port.shape), np.float32))
        if (blank.shape[1:], blank.dtype) != (codes.shape[1:], codes.dtype) or not len(codes):
            raise ValueError(f"the known samples do not suit the input {port.name!r}")
        np.dtype(port.dtype)
    for port in graph.outputs:
        golden.decode(port, contents.answers[port.tensor.name])
