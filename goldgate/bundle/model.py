"""Between a graph on an engine and its bundle, in both directions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from goldgate import golden
from goldgate.board.design import board_design
from goldgate.engines import registry
from goldgate.engines.engine import THIS_BUNDLE, Config, Deployment, Engine, Value
from goldgate.errors import InputError
from goldgate.golden.graph import Graph, Integers, Tensor
from goldgate.golden.partition import partition
from goldgate.runs.estimates import Stored
from goldgate.targets.boards import DEFAULT_BOARD, Ecp5Board, board_named
from goldgate.tools.sources import ADDED_PARAMETERS, Design

from . import firmware
from .consistency import check_graph, check_program
from .contents import Contents, instruction_set
from .hardware import ecp5_hardware_files, hardware_files
from .manifest import Manifest, damaged
from .shipping import python_files

_KNOWN_ELEMENTS = 1 << 20  # above this the self-test has fewer samples, to keep the C small


@dataclass(frozen=True, eq=False)
class Bundle:
    """`contents` is what the files under data/ hold, and `deployment` the engine's part of all."""

    contents: Contents
    engine: Engine[Any]
    config: Config
    deployment: Deployment[Any]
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
        results = partition(golden.verify(graph)).results
        deployment = engine.deploy(config, engine.compile(graph, config), results, codes)
        elements = sum(values[0].size for values in codes) + sum(t.size for t in results)
        count = min(_KNOWN_ELEMENTS // elements, firmware.KNOWN_SAMPLES)
        samples = [values[: max(count, deployment.built_in_samples, 1)] for values in codes]
        contents = Contents(
            model=name,
            engine=engine.name,
            instruction_set=instruction_set(engine.name),
            config=config.name,
            parameters=dict(deployment.parameters),
            mean=None if mean is None else np.ravel(mean).astype(float).tolist(),
            std=None if std is None else np.ravel(std).astype(float).tolist(),
            graph=graph,
            program=deployment.stored,
            samples=samples,
            answers=golden.run(graph, samples, results),
            board=config.platform.name if config.sdram else None,
        )
        return cls(contents, engine, config, deployment)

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
            board = board_named(stored.board) if stored.board else DEFAULT_BOARD.device
            [engine] = registry.engines(stored.engine, board)
            here = "" if stored.outdated else str(folder)  # its hardware is then outdated too
            values = {k: here if v == THIS_BUNDLE else v for k, v in stored.parameters.items()}
            if not stored.outdated:
                known = engine.configurations.get(stored.config, {})
                values = {k: v for k, v in ADDED_PARAMETERS.items() if k in known} | values
            format = stored.graph.hardware_format
            config = engine.configure(stored.config, values, format, None, board)
            check_graph(stored)
            if stored.outdated:
                return cls._recompiled(stored, engine, config)
            program = engine.restore(stored.graph, config, stored.program, folder)
            bundle = cls._deployed(stored, engine, config, program)
            check_program(bundle.deployment.firmware, stored.graph, bundle.results)
            if mismatch := bundle._mismatch():
                raise ValueError(f"its {mismatch}")
        except Exception as error:  # whatever the files hold, the cause is the files
            raise damaged(folder, error) from None
        return bundle

    @classmethod
    def _deployed(
        cls, stored: Contents, engine: Engine[Any], config: Config, program: Any
    ) -> Bundle:
        deployment = engine.deploy(config, program, partition(stored.graph).results, ())
        return cls(stored, engine, config, deployment)

    @classmethod
    def _recompiled(cls, stored: Contents, engine: Engine[Any], config: Config) -> Bundle:
        scaling = stored.mean, stored.std
        bundle = cls.compile(stored.model, stored.graph, stored.samples, engine, config, *scaling)
        note = (
            f"The bundle's {stored.outdated}, so its stored graph was compiled again. The outputs "
            "are the same, but the cycles may differ from those of the bundle's own hardware."
        )
        contents = replace(
            bundle.contents,
            forecast=stored.forecast,
            pixel_max=stored.pixel_max,
            trained=stored.trained,
        )
        return replace(bundle, contents=contents, notes=[note])

    def on_hardware(self, name: str | None, overrides: Mapping[str, Value]) -> Bundle:
        """The same on another configuration. Refuses one that its program does not suit."""
        values = overrides if name else {**self.config.values, **overrides}
        own = self.config
        config = self.engine.configure(name or own.name, values, own.format, None, own.platform)
        contents = self.contents if config == own else replace(self.contents, bitstream=None)
        other = self._deployed(contents, self.engine, config, self.program)
        if mismatch := other._mismatch():
            raise InputError(
                f"the bundle's {mismatch}: leave out --config and --param, or compile the model "
                "with them"
            )
        return replace(other, notes=self.notes)

    @property
    def program(self) -> Any:
        """As the engine's compiler gives it."""
        return self.deployment.program

    @property
    def stored(self) -> Stored:
        """What a simulation runs in place of a compiled program."""
        return Stored(self.program, self.deployment.estimate, self.contents.program)

    @property
    def results(self) -> Sequence[Tensor]:
        """The tensors that the program returns: the outputs, or what the host makes them from."""
        return partition(self.contents.graph).results

    @property
    def design(self) -> Design:
        """The engine's RTL, without the board's shell."""
        return self.engine.design(self.config, self.program)

    def hardware_files(self) -> dict[str, bytes]:
        """The files under hardware/, by their paths in the bundle."""
        if isinstance(board := self.config.board, Ecp5Board):
            return ecp5_hardware_files(board_design(self.engine.name, self.design, board), board)
        return hardware_files(self.design)

    def files(self) -> dict[str, bytes]:
        """Every file but bundle.json and a bitstream, by its path in the bundle."""
        model = self.engine.instruction_model
        files = {"program.txt": model.listing(self.program).encode()} if model else {}
        files |= {**self.contents.files(), **self.hardware_files(), **self.deployment.files}
        if not isinstance(self.config.board, Ecp5Board):  # which has no processor to run these
            files |= firmware.model_files(self.deployment.firmware, self.contents, self.results)
            files |= python_files(f"goldgate.engines.{self.engine.name}.driver")
        return files

    def _mismatch(self) -> str | None:
        required, values = self.deployment.required, self.config.values
        if not (changed := [key for key in required if values[key] != required[key]]):
            return None
        own, asked = (", ".join(f"{k}={v[k]}" for k in changed) for v in (required, values))
        return f"program is for hardware with {own}, not {asked}"
