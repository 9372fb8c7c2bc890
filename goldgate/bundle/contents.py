"""A bundle's model, program and known answers, and their files. Needs numpy alone."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from goldgate import data, golden
from goldgate.golden import graph, layers, recurrent
from goldgate.golden.graph import Graph, Integers

from . import codec
from .manifest import FILE, Manifest, damaged

_DOCUMENTS = ("graph", "program", "self_test")
_DESCRIPTION = {"model": str, "engine": str, "config": str, "parameters": dict, "driver": str}


@dataclass(frozen=True, eq=False)
class Contents:
    """`answers` are the golden model's codes for `samples`, by tensor name."""

    model: str
    engine: str
    config: str
    parameters: Mapping[str, int | str]
    driver: str  # a class in the engine's driver.py
    mean: Sequence[float] | None
    std: Sequence[float] | None
    graph: Graph
    program: Any
    samples: Sequence[Integers]
    answers: Mapping[str, Integers]

    def description(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in (*_DESCRIPTION, "mean", "std")}

    def files(self) -> dict[str, bytes]:
        values = self.graph, self.program, (self.samples, self.answers)
        files: dict[str, bytes] = {}
        for name, value in zip(_DOCUMENTS, values, strict=True):
            files[f"data/{name}.json"], files[f"data/{name}.bin"] = codec.encode(value)
        return files

    @classmethod
    def read(cls, folder: Path, manifest: Manifest) -> Contents:
        """Classes come from the goldgate that is running, and never from the folder."""
        given = manifest.description
        stored = [
            [manifest.content(folder, f"data/{name}.{suffix}") for suffix in ("json", "bin")]
            for name in _DOCUMENTS
        ]
        path = folder / FILE
        try:
            if not all(isinstance(given[key], kind) for key, kind in _DESCRIPTION.items()):
                raise ValueError("an entry has the wrong type")
            if not re.fullmatch("[a-z]+", given["engine"]):
                raise ValueError("it names no engine")
            program = import_module(f"goldgate.engines.{given['engine']}.program")
            mean, std = (
                None if given[key] is None else [*map(float, given[key])] for key in ("mean", "std")
            )
            values = []
            for name, (text, block) in zip(_DOCUMENTS, stored, strict=True):
                path = folder / f"data/{name}.json"
                modules = [program] if name == "program" else [graph, layers, recurrent]
                values.append(codec.decode(text, block, modules))
            own_graph, own_program, (samples, answers) = values
            return cls(
                **{key: given[key] for key in _DESCRIPTION},
                mean=mean,
                std=std,
                graph=own_graph,
                program=own_program,
                samples=samples,
                answers=answers,
            )
        except Exception as error:  # whatever the file holds, the cause is the file
            raise damaged(path, error) from None

    def fit(
        self, samples: data.Samples, mean: ArrayLike | None = None, std: ArrayLike | None = None
    ) -> data.Samples:
        """Unless they are codes, the mean and std that the model was compiled with apply."""
        specs = [data.InputSpec.of(port) for port in self.graph.inputs]
        code_types = {spec.dtype for spec in specs} - {"float32"}
        if not any(values.dtype.name in code_types for values in samples.inputs.values()):
            mean, std = self.mean if mean is None else mean, self.std if std is None else std
        return data.fit_samples(samples, specs, mean, std)

    def encode(self, fitted: data.Samples) -> list[Integers]:
        pairs = zip(self.graph.inputs, fitted.inputs.values(), strict=True)
        return [golden.encode(port, self.graph.format, values) for port, values in pairs]
