"""Reads a user's model and samples, and fits the samples to the model's inputs."""

from __future__ import annotations

import contextlib
import hashlib
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from goldgate import data
from goldgate.data.columns import Columns
from goldgate.errors import InputError
from goldgate.golden.graph import Format
from goldgate.models import Model, Source, quantize, read_model
from goldgate.models.onnx.trained_columns import read_metadata
from goldgate.tools.digest import remembered

if TYPE_CHECKING:
    import torch

    ModelSource = str | os.PathLike[str] | torch.nn.Module

RANDOM_SAMPLES = 8
_LARGEST_REMEMBERED = 32 << 20  # bytes of a model file
_EXTERNAL_DATA = b"location"  # the key under which ONNX names a file of weights

Made = TypeVar("Made")


class DataOptions(TypedDict, total=False):
    """How to read the samples. Each is the command's option of that name."""

    labels: data.Source | None
    calibrate: data.Source | None
    limit: int | None
    mean: ArrayLike | None
    std: ArrayLike | None


@dataclass(frozen=True, eq=False)
class Loaded:
    """The user's model and data, read once. They can be prepared with one format after another."""

    source: Source
    key: object  # names the model as read, if what is made of it may be remembered
    given: data.Samples | None
    calibration: data.Samples | None  # those of --calibrate
    calibrated_on_inputs: bool  # whether both come from one place
    pixel_range: data.Samples | None  # a black and a white picture, after --mean and --std
    samples: list[NDArray[Any]]  # those that were given, or else random ones

    def quantize(self, format: Format | None) -> Model:
        """Calibrates on the samples of --calibrate, or else on the others."""
        scaling = _arrays(self.calibration) if self.calibration else self.samples
        return _once(
            self.key if self.calibration else None,  # or the next call's inputs set other scales
            [format, scaling],
            lambda: quantize(self.source, scaling, format),
        )

    def further_inputs(self) -> list[list[NDArray[Any]]]:
        """Samples that do not run, but which span what the hardware must take."""
        ends = [[*map(_extremes, _arrays(self.calibration))]] if self.calibration else []
        return ends + ([_arrays(self.pixel_range)] if self.pixel_range else [])


def check_data_options(inputs: data.Source | None, options: DataOptions) -> None:
    """Refuses what is wrong whatever the model is."""
    if inputs is None and options.get("labels") is not None:
        raise InputError("labels need samples: give --inputs too")
    if (limit := options.get("limit")) is not None and limit < 1:
        raise InputError(f"the limit is {limit}: it must be at least 1")


def load(model: ModelSource, inputs: data.Source | None, options: DataOptions) -> Loaded:
    """With no inputs, the samples are seeded random ones."""
    check_data_options(inputs, options)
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
    key = [content, shapes] if content else None
    samples = _arrays(given) if given else source.random_samples(limit or RANDOM_SAMPLES)
    return Loaded(source, key, given, calibration, same, pixel_range, samples)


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
