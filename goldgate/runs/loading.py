"""Reads a user's model and samples, and fits the samples to the model's inputs."""

from __future__ import annotations

import contextlib
import hashlib
import os
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from goldgate import data
from goldgate.defaults import GOAL_SNR_DB
from goldgate.errors import InputError, UnsupportedError
from goldgate.golden.forecast_frame import FRAMED_NOTE, ForecastFrame, ForecastRun
from goldgate.golden.graph import Format
from goldgate.models import Model, Source, quantize, read_model, streaming
from goldgate.models.onnx.trained_columns import read_metadata
from goldgate.models.other_files import refuse_saved_model
from goldgate.models.pixel_range import RAW_SPAN
from goldgate.tools.digest import remembered

from .forecaster import check_forecaster_options, network_source, read_forecaster, spanning_samples
from .resizing import Resize, picture_size
from .unrecorded import BUNDLE_FILE

if TYPE_CHECKING:
    import torch

    ModelSource = str | os.PathLike[str] | torch.nn.Module

RANDOM_SAMPLES = 8
_LARGEST_REMEMBERED = 32 << 20  # bytes of a model file
_EXTERNAL_DATA = b"location"  # the key under which ONNX names a file of weights

Made = TypeVar("Made")


class DataOptions(TypedDict, total=False):
    """How to read the model and samples. Each is the command's option of that name."""

    labels: data.Source | None
    calibrate: data.Source | None
    label: str | None
    header: bool | None
    decimal: str | None
    limit: int | None
    resize: Resize
    pixel_max: int | None
    mean: ArrayLike | None
    std: ArrayLike | None
    outputs: str | Sequence[str] | None
    state: str | Sequence[str] | None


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
    specs: list[data.InputSpec]
    trained: data.TrainedColumns | None  # for a model from `goldgate train`
    feedback: streaming.Feedback = field(default_factory=dict)  # if the samples are one stream
    forecast: ForecastRun | None = None  # the source and the samples are then its network's

    def quantize(self, format: Format | None, goal_db: float = GOAL_SNR_DB) -> Model:
        """Calibrates on the samples of --calibrate, or else on the others."""
        scaling = _arrays(self.calibration) if self.calibration else self.samples
        return _once(
            self.key if self.calibration else None,  # or the next call's inputs set other scales
            [format, goal_db, scaling],
            lambda: quantize(self.source, scaling, format, goal_db),
        )

    def further_inputs(self) -> list[list[NDArray[Any]]]:
        """Samples that do not run, but which span what the hardware must take."""
        ends = [[*map(_extremes, _arrays(self.calibration))]] if self.calibration else []
        return ends + ([_arrays(self.pixel_range)] if self.pixel_range else [])


def read_inputs(
    inputs: data.Source, options: DataOptions, trained: data.TrainedColumns | None
) -> data.Samples:
    """The samples and their labels, as they are stored. A bare --resize must be settled."""
    table: dict[str, Any] = {name: options.get(name) for name in ("label", "header", "decimal")}
    labels, limit = options.get("labels"), options.get("limit")
    size = picture_size(options.get("resize"))
    samples = data.read_samples(inputs, labels, limit, trained=trained, size=size, **table)
    if not (size and samples.pictures):
        return samples
    note = f"pictures stretched to {size[0]} high and {size[1]} wide, with a bilinear filter"
    return replace(samples, notes=(*samples.notes, note))


def _with_size(model: ModelSource, options: DataOptions) -> DataOptions:
    """The options, with a height and a width for a bare --resize."""

    def input_shape() -> tuple[int, ...]:
        try:
            return read_model(model, outputs=_output_names(options)).inputs[0].shape
        except UnsupportedError:
            raise
        except InputError as error:
            remedy = "name it, as in --resize 224x224"
            raise InputError(f"the model gives --resize no size: {remedy} ({error})") from error

    return options | {"resize": picture_size(options.get("resize"), input_shape)}


def refuse_folder(model: ModelSource) -> None:
    """Raises `InputError` for a folder, or a bundle's bundle.json, in a model file's place."""
    if not isinstance(model, str | os.PathLike):
        return
    folder = Path(model).parent if Path(model).name == BUNDLE_FILE else Path(model)
    if (folder / BUNDLE_FILE).is_file():
        raise InputError(
            f"{folder} is a bundle: give the model file that it was made from, or run the bundle "
            f"with {shlex.join(['goldgate', 'run', str(folder)])}"
        )
    if Path(model).is_dir():
        refuse_saved_model(folder)
        raise InputError(f"{folder} is a folder: give an .onnx or .tflite file")


def trained_columns(model: ModelSource) -> data.TrainedColumns | None:
    """What a model from `goldgate train` remembers of its data."""
    return data.TrainedColumns(*noted) if (noted := read_metadata(model)) else None


def load(model: ModelSource, inputs: data.Source | None, options: DataOptions) -> Loaded:
    """With no inputs, the samples are seeded random ones."""
    refuse_folder(model)
    if forecaster := read_forecaster(model):
        return _load_forecaster(Path(str(model)).name, *forecaster, inputs, options)
    options = _with_size(model, options)
    limit, calibrate = options.get("limit"), options.get("calibrate")
    trained = trained_columns(model)
    raw = None if inputs is None else read_inputs(inputs, options, trained)
    same = inputs is calibrate or (isinstance(inputs, str) and inputs == str(calibrate))
    raw_calibration = raw if same else None
    if calibrate is not None and (limit or not same):
        raw_calibration = _read_calibration(calibrate, options, trained)
    if raw and raw_calibration and not trained:  # whose columns are taken by name
        _check_column_order(raw, raw_calibration)
    example = raw or raw_calibration
    source, key = _import(model, example, _output_names(options))
    whites = _pixel_maxima(source, raw_calibration or raw, trained, options)
    specs = [data.InputSpec.of(*pair) for pair in zip(source.inputs, whites, strict=True)]
    mean, std = options.get("mean"), options.get("std")

    def fitted(samples: data.Samples | None) -> data.Samples | None:
        return samples and data.fit_samples(samples, specs, mean, std)

    def as_stream(samples: data.Samples | None) -> data.Samples | None:
        return samples and _as_stream(source, samples, specs, feedback, options)

    feedback = _feedback(source, example, options)
    given, calibration = map(as_stream if feedback else fitted, (raw, raw_calibration))
    normalized = mean is not None or std is not None
    pixels = normalized and (example is None or _arrays(example)[0].dtype == np.uint8)
    pixel_range = fitted(_black_and_white(specs)) if pixels else None
    samples = _arrays(given) if given else source.random_samples(limit or RANDOM_SAMPLES)
    if feedback and not given:
        samples = streaming.rolled_forward(source, samples, feedback)
    return Loaded(
        source, key, given, calibration, same, pixel_range, samples, specs, trained, feedback
    )


def _import(
    model: ModelSource, example: data.Samples | None, outputs: list[str]
) -> tuple[Source, object]:
    """The model for samples like `example`, and its `Loaded.key`."""
    arrays = _arrays(example) if example else []
    shapes = [values.shape[1:] for values in arrays] or None
    masks = [number for number, values in enumerate(arrays) if values.dtype == bool]
    content = _content_key(model, outputs)
    source = _once(content, shapes, lambda: read_model(model, shapes, masks=masks, outputs=outputs))
    return source, content and [content, shapes]


def _load_forecaster(
    name: str, network: Any, frame: ForecastFrame, inputs: data.Source | None, options: DataOptions
) -> Loaded:
    check_forecaster_options(options)
    source, spanning = network_source(network, name), spanning_samples(frame)
    port = source.inputs[0].name
    calibration, given, windows = data.Samples(name, {port: spanning}), None, None
    samples = [spanning[: options.get("limit") or RANDOM_SAMPLES]]
    if inputs is not None:
        raw = read_inputs(inputs, options, None)
        windows = frame.windows_of(raw.inputs, raw.origin)
        samples = [frame.inputs(windows)]
        given = replace(raw, inputs={port: samples[0]}, notes=(*raw.notes, FRAMED_NOTE))
    run = ForecastRun(frame, windows)
    return Loaded(source, None, given, calibration, True, None, samples, [], None, forecast=run)


def _feedback(
    source: Source, example: data.Samples | None, options: DataOptions
) -> streaming.Feedback:
    """The states that --state names or, without it, the inputs for which there are no samples."""
    if state := options.get("state"):
        entries = state.split(",") if isinstance(state, str) else state
        return streaming.find_feedback(source.float_graph, entries)
    names = [port.name for port in source.inputs]
    if example and len(example.inputs) < len(names) and {*names}.isdisjoint(example.unread):
        by_name = example.inputs.keys() <= {*names}
        given = example.inputs if by_name else names[: len(example.inputs)]
        # If they are no states, fitting the samples says what is missing.
        with contextlib.suppress(InputError):
            return streaming.find_feedback(source.float_graph, [x for x in names if x not in given])
    return {}


def _as_stream(
    source: Source,
    samples: data.Samples,
    specs: Sequence[data.InputSpec],
    feedback: streaming.Feedback,
    options: DataOptions,
) -> data.Samples:
    """The frames, each with the states that the float model has by then."""
    frames = [spec for at, spec in enumerate(specs) if at not in feedback]
    wanted = specs if len(samples.inputs) == len(specs) else frames
    samples = data.fit_samples(samples, wanted, options.get("mean"), options.get("std"))
    arrays = [samples.inputs.get(x.name, np.zeros((len(samples), *x.shape))) for x in specs]
    if starts := [
        specs[at].name for at in feedback if arrays[at].dtype.kind == "f" and arrays[at].any()
    ]:
        raise InputError(
            f"the state {starts[0]!r} starts at zero and then stays in the hardware; give zeros or "
            "no samples for it, or leave out --state"
        )
    rolled = streaming.rolled_forward(source, arrays, feedback)
    return replace(samples, inputs={spec.name: x for spec, x in zip(specs, rolled, strict=True)})


def _read_calibration(
    calibrate: data.Source, options: DataOptions, trained: data.TrainedColumns | None
) -> data.Samples:
    """All of them. Their table may lack the inputs' column of labels."""
    options = options | {"labels": None, "limit": None}
    if options.get("label"):
        with contextlib.suppress(InputError):
            return read_inputs(calibrate, options, trained)
    return read_inputs(calibrate, options | {"label": None}, trained)


def _check_column_order(inputs: data.Samples, calibration: data.Samples) -> None:
    """The model has no names for its columns, so nothing tells which of two orders is its own."""
    for ours, theirs in zip(inputs.columns, calibration.columns, strict=False):
        if ours != theirs and ours in calibration.columns and theirs in inputs.columns:
            raise InputError(
                f"{inputs.origin} has the column '{ours}' where {calibration.origin} has "
                f"'{theirs}': put the columns of both in the order that the model takes"
            )


def _pixel_maxima(
    source: Source, calibration: data.Samples | None, trained: object, options: DataOptions
) -> Sequence[int | None]:
    """What each input takes for a white pixel, by the best evidence that there is."""
    normalized = options.get("mean") is not None or options.get("std") is not None
    if settled := options.get("pixel_max") or (1 if normalized else 255 if trained else None):
        return [settled] * len(source.inputs)
    own = source.float_graph.pixel_max
    if calibration and len(own) == 1 and (values := _arrays(calibration)[0]).dtype.kind == "f":
        return [255 if values.max() > RAW_SPAN else own[0] or 1]
    return own


def _output_names(options: DataOptions) -> list[str]:
    names = options.get("outputs")
    if names is None:
        return []
    listed = [name.strip() for name in names.split(",")] if isinstance(names, str) else [*names]
    if not (listed and all(isinstance(name, str) and name for name in listed)):
        raise InputError(f"--outputs is {names!r}: give one or more names, with commas between")
    return listed


def _content_key(model: ModelSource, outputs: list[str]) -> list[str] | None:
    """Names a model file that is whole in itself, so that a further call need not import it."""
    if isinstance(model, str | os.PathLike):
        with contextlib.suppress(OSError):  # `read_model` explains it
            if (path := Path(model)).is_file() and path.stat().st_size < _LARGEST_REMEMBERED:
                content = path.read_bytes()
                if _EXTERNAL_DATA not in content:
                    return [path.name, hashlib.sha256(content).hexdigest(), *outputs]
    return None


def _once(model: object, key: object, make: Callable[[], Made]) -> Made:
    return remembered([model, key], make) if model else make()


def _extremes(values: NDArray[Any]) -> NDArray[Any]:
    return np.stack([values.min(axis=0), values.max(axis=0)])


def _black_and_white(specs: Sequence[data.InputSpec]) -> data.Samples:
    def pair(spec: data.InputSpec) -> NDArray[Any]:
        return np.stack([np.zeros(spec.shape), np.full(spec.shape, float(spec.pixel_max or 1))])

    return data.Samples("the inputs", {spec.name: pair(spec) for spec in specs})


def _arrays(samples: data.Samples) -> list[NDArray[Any]]:
    return list(samples.inputs.values())
