"""From a user's model, data and options to a graph, its input codes and an engine that takes it."""

from __future__ import annotations

import contextlib
import hashlib
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, TypeVar, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from goldgate import data
from goldgate.data.columns import Columns
from goldgate.engines.engine import Value
from goldgate.errors import InputError
from goldgate.golden.graph import Format
from goldgate.models import Model, Source, parse_format, quantize, read_model
from goldgate.models.onnx.trained_columns import read_metadata
from goldgate.report.verdicts import snr_floor
from goldgate.runs.target import Target
from goldgate.tools.digest import remembered

if TYPE_CHECKING:
    import torch

    ModelSource = str | os.PathLike[str] | torch.nn.Module

RANDOM_SAMPLES = 8
_LARGEST_REMEMBERED = 32 << 20  # bytes of a model file
_EXTERNAL_DATA = b"location"  # the key under which ONNX names a file of weights

Made = TypeVar("Made")


class Options(TypedDict, total=False):
    """What every verb that takes a model also takes. Each is the command's option of that name."""

    labels: data.Source | None
    calibrate: data.Source | None
    limit: int | None
    mean: ArrayLike | None
    std: ArrayLike | None
    format: str | None
    min_snr: float | None
    engine: str | None
    config: str | None
    params: Mapping[str, Value] | None


@dataclass(frozen=True, eq=False)
class Prepared:
    """`samples` are the user's, or random ones if there are none."""

    loaded: Loaded
    options: Options
    model: Model
    target: Target
    samples: list[NDArray[Any]]
    calibrated_on_noise: bool
    notes: list[str]

    @property
    def given(self) -> data.Samples | None:
        return self.loaded.given

    def describe(self) -> dict[str, Any]:
        return {"model": self.model.source.name, **self.target.describe()}


@dataclass(frozen=True, eq=False)
class Loaded:
    """The user's model and data, read once. They can be prepared with one format after another."""

    source: Source
    key: object  # names the model as read, if what is made of it may be remembered
    given: data.Samples | None
    calibration: data.Samples | None  # those of --calibrate
    calibrated_on_inputs: bool  # whether both come from one place
    pixel_range: data.Samples | None  # a black and a white picture, after --mean and --std

    def prepare(self, options: Options) -> Prepared:
        """Quantizes the model, and finds an engine for it."""
        source, given, calibration = self.source, self.given, self.calibration
        format = _format(options)
        limit = options.get("limit")
        samples = _arrays(given) if given else source.random_samples(limit or RANDOM_SAMPLES)
        scaling = _arrays(calibration) if calibration else samples
        model = _once(
            self.key if calibration else None,  # or the next call's inputs set other scales
            [format, scaling],
            lambda: quantize(source, scaling, format),
        )
        bounds = [[_extremes(values) for values in scaling]] if calibration else []
        bounds += [_arrays(self.pixel_range)] if self.pixel_range else []
        codes = model.encode(samples)
        real_inputs = [model.encode(each)[0] for each in bounds] + ([codes[0]] if given else [])
        hardware = (options.get("engine"), options.get("config"), options.get("params"))
        target = Target.choose(model.graph, codes, *hardware, real_inputs)

        on_noise = not (given or calibration) and source.needs_calibration(format)
        notes = [f"Inputs: {note}." for note in given.notes] if given else []
        if on_noise:
            notes.append("The scales were calibrated on random samples: give --calibrate.")
        elif calibration and not source.needs_calibration(format):
            notes.append("--calibrate was not needed for the scales: none here depends on samples.")
        notes += [*model.notes, *target.notes]
        return Prepared(self, options, model, target, samples, on_noise, notes)


def check_options(inputs: data.Source | None, options: Options) -> None:
    """Refuses what is wrong whatever the model is."""
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    if inputs is None and options.get("labels") is not None:
        raise InputError("labels need samples: give --inputs too")
    if (limit := options.get("limit")) is not None and limit < 1:
        raise InputError(f"the limit is {limit}: it must be at least 1")
    _format(options)
    snr_floor(options.get("min_snr"))


def prepare(model: ModelSource, inputs: data.Source | None, **options: Unpack[Options]) -> Prepared:
    """Reads the model and the data, quantizes the model, and finds an engine for it."""
    check_options(inputs, options)
    labels, limit, calibrate = options.get("labels"), options.get("limit"), options.get("calibrate")
    read = Columns(*noted).read_samples if (noted := read_metadata(model)) else data.read_samples
    raw = None if inputs is None else read(inputs, labels, limit)
    same = inputs is calibrate or (isinstance(inputs, str) and inputs == str(calibrate))
    raw_calibration = None if calibrate is None else raw if same and not limit else read(calibrate)
    example = raw or raw_calibration
    shapes = example and [values.shape[1:] for values in example.inputs.values()]
    content = _content_key(model)
    source = _once(content, shapes, lambda: read_model(model, shapes or None))
    specs = [data.InputSpec.of(port) for port in source.inputs]
    mean, std = options.get("mean"), options.get("std")

    def fitted(samples: data.Samples | None) -> data.Samples | None:
        return samples and data.fit_samples(samples, specs, mean, std)

    given, calibration = fitted(raw), fitted(raw_calibration)
    normalized = mean is not None or std is not None
    pixels = normalized and (example is None or _arrays(example)[0].dtype == np.uint8)
    pixel_range = fitted(_black_and_white(specs)) if pixels else None
    key = content and [content, shapes]
    return Loaded(source, key, given, calibration, same, pixel_range).prepare(options)


def _format(options: Options) -> Format | None:
    return parse_format(name) if (name := options.get("format")) else None


def _content_key(model: ModelSource) -> list[str] | None:
    """Names a model file that is whole in itself, so that a further call need not import it."""
    if isinstance(model, str | os.PathLike):
        with contextlib.suppress(OSError):  # `read_model` explains it
            if (path := Path(model)).is_file() and path.stat().st_size < _LARGEST_REMEMBERED:
                content = path.read_bytes()
                if _EXTERNAL_DATA not in content:
                    return [path.name, hashlib.sha256(content).hexdigest()]
    return None


def _once(model: object, key: object, make: Callable[[], Made]) -> Made:
    return remembered([model, key], make) if model else make()


def _extremes(values: NDArray[Any]) -> NDArray[Any]:
    return np.stack([values.min(axis=0), values.max(axis=0)])


def _black_and_white(specs: Sequence[data.InputSpec]) -> data.Samples:
    ends = {spec.name: np.stack([np.zeros(spec.shape), np.ones(spec.shape)]) for spec in specs}
    return data.Samples("the inputs", ends)


def _arrays(samples: data.Samples) -> list[NDArray[Any]]:
    return list(samples.inputs.values())
