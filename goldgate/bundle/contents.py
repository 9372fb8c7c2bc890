"""A bundle's model, program and known answers, and their files. Needs numpy alone."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from goldgate import data, golden
from goldgate.golden.forecast_frame import FRAMED_NOTE, ForecastFrame
from goldgate.golden.graph import Graph, Integers, Port

from . import codec, version_1
from .manifest import FILE, Manifest, damaged

BITSTREAM_FILE = "goldgate.bit"

_DOCUMENTS = ("graph", "program", "self_test")
_PIXEL_MAX = {1: 1, 255: 255, None: None}
_RAW_STEP = 0.25  # an 8-bit input with larger steps was made for 0..255
_DESCRIPTION = {
    "model": str,
    "engine": str,
    "instruction_set": int,
    "config": str,
    "parameters": dict,
}


@dataclass(frozen=True)
class BitstreamRecord:
    """What bundle.json says of the goldgate.bit that `goldgate build` made."""

    clock_mhz: float  # of its PLL


@dataclass(frozen=True, eq=False)
class Contents:
    """`answers` are the golden model's codes for `samples`, by tensor name.

    `program` is None if it was stored for another instruction set than the engine has now.
    """

    model: str
    engine: str
    instruction_set: int
    config: str
    parameters: Mapping[str, int | str]
    mean: Sequence[float] | None
    std: Sequence[float] | None
    graph: Graph
    program: Any
    samples: Sequence[Integers]
    answers: Mapping[str, Integers]
    pixel_max: Sequence[int | None] = ()  # for each input, as in `data.InputSpec`, if it is known
    trained: data.TrainedColumns | None = None
    forecast: ForecastFrame | None = None  # the graph is then a forecaster's network
    board: str | None = None  # its name, unless it is the default board
    bitstream: BitstreamRecord | None = None

    def description(self) -> dict[str, Any]:
        """The entries of bundle.json."""
        entries = {key: getattr(self, key) for key in (*_DESCRIPTION, "mean", "std", "pixel_max")}
        entries |= {"forecast": asdict(self.forecast)} if self.forecast else {}
        entries |= {"board": self.board} if self.board else {}
        entries |= {"bitstream": asdict(self.bitstream)} if self.bitstream else {}
        return entries | {"trained_on": self.trained and asdict(self.trained)}

    def files(self) -> dict[str, bytes]:
        """The documents under data/, by path."""
        values = self.graph, self.program, (self.samples, self.answers)
        files: dict[str, bytes] = {}
        for name, value in zip(_DOCUMENTS, values, strict=True):
            files[f"data/{name}.json"], files[f"data/{name}.bin"] = codec.encode(value)
        return files

    @classmethod
    def read(cls, folder: Path, manifest: Manifest) -> Contents:
        """Classes come from the goldgate that is running, and never from the folder."""
        old = manifest.version == 1
        given = version_1.description(manifest.description) if old else manifest.description
        stored = {
            name: [manifest.content(folder, f"data/{name}.{suffix}") for suffix in ("json", "bin")]
            for name in _DOCUMENTS
        }
        path = folder / FILE
        try:
            if not all(isinstance(given[key], kind) for key, kind in _DESCRIPTION.items()):
                raise ValueError("an entry has the wrong type")
            if not re.fullmatch("[a-z]+", engine := given["engine"]):
                raise ValueError("it names no engine")
            if given["instruction_set"] != instruction_set(engine):
                del stored["program"]
            mean, std = (
                None if given[key] is None else [*map(float, given[key])] for key in ("mean", "std")
            )
            documents = {}
            for name, (text, block) in stored.items():
                path = folder / f"data/{name}.json"
                documents[name] = codec.build(
                    version_1.document(name, text, block, engine)
                    if old
                    else codec.parse(text, block)
                )
            pixel_max = [_PIXEL_MAX[value] for value in given.get("pixel_max", ())]
            trained = given.get("trained_on")
            names = trained and [tuple(map(str, trained[key])) for key in ("names", "classes")]
            frame = ForecastFrame.of(given["forecast"]) if "forecast" in given else None
            if frame and frame.shape != documents["graph"].inputs[0].shape:
                raise ValueError("the forecaster's window is not its graph's input")
            samples, answers = documents["self_test"]
            return cls(
                **{key: given[key] for key in _DESCRIPTION},
                mean=mean,
                std=std,
                graph=documents["graph"],
                program=documents.get("program"),
                samples=samples,
                answers=answers,
                pixel_max=pixel_max,
                trained=data.TrainedColumns(*names) if names else None,
                forecast=frame,
                board=str(given["board"]) if "board" in given else None,
                bitstream=_bitstream(given["bitstream"]) if "bitstream" in given else None,
            )
        except Exception as error:  # whatever the file holds, the cause is the file
            raise damaged(path, error) from None

    @property
    def outdated(self) -> str | None:
        """Why this goldgate cannot run the stored program, if it cannot."""
        if self.instruction_set == (own := instruction_set(self.engine)):
            return None
        return (
            f"program is for version {self.instruction_set} of the {self.engine} engine's "
            f"instruction set, and this goldgate has version {own}"
        )

    def fit(
        self,
        samples: data.Samples,
        mean: ArrayLike | None = None,
        std: ArrayLike | None = None,
        pixel_max: int | None = None,
    ) -> data.Samples:
        """Unless they are codes, they are scaled as the samples of `compile` were."""
        if frame := self.forecast:
            windows = frame.windows_of(samples.inputs, samples.origin)
            inputs = {self.graph.inputs[0].name: frame.inputs(windows)}
            return replace(samples, inputs=inputs, notes=(*samples.notes, FRAMED_NOTE))
        ports = self.graph.inputs
        own = self.pixel_max or [_pixel_max_of(port, self.mean or self.std) for port in ports]
        if not pixel_max and (mean is not None or std is not None):
            pixel_max = 1
        specs = [
            data.InputSpec.of(port, pixel_max or white)
            for port, white in zip(ports, own, strict=False)
            if port in self.graph.frame_inputs
        ]
        code_types = {spec.dtype for spec in specs} - {"float32"}
        if not any(values.dtype.name in code_types for values in samples.inputs.values()):
            mean, std = self.mean if mean is None else mean, self.std if std is None else std
        return data.fit_samples(samples, specs, mean, std)

    def encode(self, fitted: data.Samples) -> list[Integers]:
        """The codes of each input but the states, from samples that `fit` gave."""
        pairs = zip(self.graph.frame_inputs, fitted.inputs.values(), strict=True)
        return [golden.encode(port, values) for port, values in pairs]


def _bitstream(entries: Mapping[str, Any]) -> BitstreamRecord:
    if not 0 < (clock_mhz := float(entries["clock_mhz"])) < math.inf:
        raise ValueError("its clock is not a frequency")
    return BitstreamRecord(clock_mhz)


def _pixel_max_of(port: Port, normalized: object) -> int:
    """For a bundle that does not say, as none of version 1 does."""
    raw = port.tensor.format.bits == 8 and port.tensor.scale > _RAW_STEP
    return 255 if raw and not normalized else 1


def instruction_set(engine: str) -> int:
    """The version of the programs that an engine runs. This also declares their classes."""
    return int(import_module(f"goldgate.engines.{engine}.program").INSTRUCTION_SET)
