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
from goldgate.models import Model, parse_format, quantize, read_model
from goldgate.models.onnx.trained_columns import read_metadata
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
    engine: str | None
    config: str | None
    params: Mapping[str, Value] | None


@dataclass(frozen=True, eq=False)
class Prepared:
    """`given` is None if the user gave no samples, and `samples` are then random."""

    model: Model
    target: Target
    samples: list[NDArray[Any]]
    given: data.Samples | None
    calibrated_on_noise: bool
    notes: list[str]

    def describe(self) -> dict[str, Any]:
        return {"model": self.model.source.name, **self.target.describe()}


def check_options(inputs: data.Source | None, options: Options) -> None:
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    if inputs is None and options.get("labels") is not None:
        raise InputError("labels need samples: give --inputs too")
    if (limit := options.get("limit")) is not None and limit < 1:
        raise InputError(f"the limit is {limit}: it must be at least 1")


def prepare(model: ModelSource, inputs: data.Source | None, **options: Unpack[Options]) -> Prepared:
    check_options(inputs, options)
    labels, limit, calibrate = options.get("labels"), options.get("limit"), options.get("calibrate")
    format = parse_format(name) if (name := options.get("format")) else None
    read = Columns(*noted).read_samples if (noted := read_metadata(model)) else data.read_samples
    raw = None if inputs is None else read(inputs, labels, limit)
    raw_calibration = raw if calibrate is None else read(calibrate)
    example = raw or raw_calibration
    shapes = example and [values.shape[1:] for values in example.inputs.values()]
    content = _content_key(model)
    source = _once(content, shapes, lambda: read_model(model, shapes or None))
    specs = [data.InputSpec.of(port) for port in source.inputs]
    mean, std = options.get("mean"), options.get("std")

    def fitted(samples: data.Samples | None) -> data.Samples | None:
        return samples and data.fit_samples(samples, specs, mean, std)

    given = fitted(raw)
    calibration = given if calibrate is None else fitted(raw_calibration)
    samples = _arrays(given) if given else source.random_samples(limit or RANDOM_SAMPLES)
    scaling = _arrays(calibration) if calibration else samples
    quantized = _once(
        None if calibrate is None else content,  # or the next call's inputs set other scales
        [shapes, format, scaling],
        lambda: quantize(source, scaling, format),
    )
    hardware = (options.get("engine"), options.get("config"), options.get("params"))
    bounds = [] if calibrate is None else [[_extremes(values) for values in scaling]]
    normalized = mean is not None or std is not None
    if normalized and (example is None or _arrays(example)[0].dtype == np.uint8):
        bounds.append(_arrays(data.fit_samples(_black_and_white(specs), specs, mean, std)))
    codes = quantized.encode(samples)
    real_inputs = [quantized.encode(each)[0] for each in bounds] + ([codes[0]] if given else [])
    target = Target.choose(quantized.graph, codes, *hardware, real_inputs)

    on_noise = calibration is None and source.needs_calibration(format)
    notes = [f"Inputs: {note}." for note in given.notes] if given else []
    if on_noise:
        notes.append("The scales were calibrated on random samples: give --calibrate.")
    elif calibrate is not None and not source.needs_calibration(format):
        notes.append("--calibrate was not needed for the scales: none here depends on samples.")
    notes += [*quantized.notes, *target.notes]
    return Prepared(quantized, target, samples, given, on_noise, notes)


def _content_key(model: ModelSource) -> list[str] | None:
    """Names a model file that is whole in itself, so that a further call need not import it."""
    if isinstance(model, str | os.PathLike):
        with contextlib.suppress(OSError):  # `read_model` explains it
            if (path := Path(model)).is_file() and path.stat().st_size < _LARGEST_REMEMBERED:
                content = path.read_bytes()
                if _EXTERNAL_DATA not in content:
                    return [path.name, hashlib.sha256(content).hexdigest()]
    return None


def _once(model: list[str] | None, key: object, make: Callable[[], Made]) -> Made:
    return remembered([model, key], make) if model else make()


def _extremes(values: NDArray[Any]) -> NDArray[Any]:
    return np.stack([values.min(axis=0), values.max(axis=0)])


def _black_and_white(specs: Sequence[data.InputSpec]) -> data.Samples:
    ends = {spec.name: np.stack([np.zeros(spec.shape), np.ones(spec.shape)]) for spec in specs}
    return data.Samples("the inputs", ends)


def _arrays(samples: data.Samples) -> list[NDArray[Any]]:
    return list(samples.inputs.values())
