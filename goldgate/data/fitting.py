"""Fitting stored samples to a model's inputs: shape, layout, 8-bit scaling, mean and deviation."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from goldgate.errors import InputError
from goldgate.golden.graph import Port

from .samples import Samples

_LUMA = np.array([0.299, 0.587, 0.114])
_RAW_PIXEL_RANGE = 64  # a quantized input that reaches this far was made for 0..255, not 0..1


@dataclass(frozen=True)
class InputSpec:
    """One input of a model. `shape` has no batch axis."""

    name: str
    shape: tuple[int, ...]
    dtype: str = "float32"
    step: float | None = None  # the real value of one code, for an integer input

    @classmethod
    def of(cls, port: Port) -> InputSpec:
        step = None if port.dtype == "float32" else port.tensor.scale
        return cls(port.name, port.shape, port.dtype, step)


def fit_samples(
    samples: Samples,
    inputs: Sequence[InputSpec],
    mean: ArrayLike | None = None,
    std: ArrayLike | None = None,
) -> Samples:
    """The samples under the model's input names, in its order and shapes.

    Each array is float32, or of the model's integer type if it came already quantized. `mean` and
    `std` are one number or one for each channel, and apply after 8-bit pixels are scaled.
    """
    fitted: dict[str, NDArray[Any]] = {}
    notes = list(samples.notes)
    for spec, values in zip(inputs, _match_names(samples, inputs), strict=True):
        applied: list[str] = []
        if samples.pictures:
            values = _lay_out_pictures(values, spec, applied)
        values = _reshape(values, spec, samples)
        fitted[spec.name] = _scale(values, spec, mean, std, applied)
        notes += [f"{spec.name}: {note}" if len(inputs) > 1 else note for note in applied]
    return replace(samples, inputs=fitted, pictures=False, notes=tuple(notes))


def _match_names(samples: Samples, inputs: Sequence[InputSpec]) -> list[NDArray[Any]]:
    if len(inputs) == len(samples.inputs) == 1:
        return list(samples.inputs.values())
    numbered = [[f"{stem}{index}" for index in range(len(inputs))] for stem in ("x", "arr_")]
    own = [spec.name for spec in inputs]
    for names in [own, *(names for names in numbered if len(names) == len(samples.inputs))]:
        if all(name in samples.inputs for name in names):
            return [samples.inputs[name] for name in names]
    raise InputError(
        f"the model takes {', '.join(own)}, but there is {', '.join(samples.inputs)} in "
        f"{samples.origin}. Give an .npz with one array under each input's name, or as "
        f"{', '.join(numbered[0]) if len(inputs) > 1 else 'x'}"
    )


def _squeezed(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(size for size in shape if size != 1)


def _lay_out_pictures(pixels: NDArray[Any], spec: InputSpec, applied: list[str]) -> NDArray[Any]:
    _, height, width, channels = pixels.shape
    wanted = _squeezed(spec.shape)
    if channels == 3 and wanted in (_squeezed((height, width)), (height * width,)):
        applied.append("colour pictures turned grey")
        return np.asarray(np.rint(pixels @ _LUMA), np.uint8)
    first, last = _squeezed((3, height, width)), _squeezed((height, width, 3))
    if channels == 1 and wanted in (first, last):
        applied.append("grey pictures copied to 3 channels")
        pixels = pixels.repeat(3, axis=3)
    return pixels.transpose(0, 3, 1, 2) if wanted == first else pixels


def _reshape(values: NDArray[Any], spec: InputSpec, samples: Samples) -> NDArray[Any]:
    """Only axes of size 1 may come and go, or one side be flat: neither reorders values."""
    shape = values.shape[1:]
    given, wanted = _squeezed(shape), _squeezed(spec.shape)
    if given == wanted or (prod(given) == prod(wanted) and 1 in (len(given), len(wanted))):
        return values.reshape(len(values), *spec.shape)
    if samples.pictures:
        remedy = "Resize the pictures"
    elif _squeezed(values.shape) == wanted:
        remedy = "For a single sample, add a first axis: x[None]"
    elif sorted(given) == sorted(wanted):
        remedy = "Transpose the samples to the model's own layout"
    elif given == (prod(wanted) + 1,):
        remedy = "If one column holds the labels, name it 'label' in a header row"
    else:
        remedy = "Give one sample of that shape in each row"
    raise InputError(
        f"the model's input '{spec.name}' has shape {spec.shape}, "
        f"but the samples in {samples.origin} have shape {shape}. {remedy}"
    )


def _holds_pixels(values: NDArray[Any], spec: InputSpec) -> bool:
    """uint8, or whole numbers up to 255 for an input with rows and columns, as a CSV has them."""
    if values.dtype == np.uint8:
        return True
    wide = values.dtype.kind in "iu" and values.dtype.itemsize > 1
    return bool(wide and len(spec.shape) == 3 and values.min() >= 0 and 1 < values.max() <= 255)


def _scale(
    values: NDArray[Any],
    spec: InputSpec,
    mean: ArrayLike | None,
    std: ArrayLike | None,
    applied: list[str],
) -> NDArray[Any]:
    normalized = mean is not None or std is not None
    if values.dtype.kind in "iu" and values.dtype == spec.dtype:
        if normalized:
            raise InputError(
                f"the samples are {spec.dtype}, the model's own type, and so already quantized: "
                "drop the mean and std, or give floats"
            )
        applied.append(f"{spec.dtype} samples taken as already quantized")
        return values
    with np.errstate(over="ignore"):
        real = values.astype(np.float32, copy=normalized)  # pixels are integers, and so copied
        if not _holds_pixels(values, spec):
            if not normalized:
                applied.append(f"values used as they are, from {real.min():g} to {real.max():g}")
        elif (
            not normalized
            and spec.dtype.endswith("8")
            and 255 * (spec.step or 0) > _RAW_PIXEL_RANGE
        ):
            applied.append("8-bit pixels kept at 0..255, which is the model's input range")
        else:
            real /= 255
            applied.append("8-bit pixels scaled to 0..1")
        if mean is not None:
            real -= _per_channel(mean, "mean", spec)
            applied.append(f"mean {_listed(mean)} subtracted")
        if std is not None:
            divisor = _per_channel(std, "std", spec)
            if (divisor <= 0).any():
                raise InputError(f"the std is {_listed(std)}: it must be above 0")
            real /= divisor
            applied.append(f"divided by std {_listed(std)}")
    if real.size and not np.isfinite([real.min(), real.max()]).all():
        raise InputError(f"the samples for '{spec.name}' exceed float32: scale them down")
    return real


def _listed(values: ArrayLike) -> str:
    return ", ".join(f"{value:g}" for value in np.asarray(values, np.float64).ravel())


def _per_channel(given: ArrayLike, what: str, spec: InputSpec) -> NDArray[np.float32]:
    values = np.asarray(given, np.float32).ravel()
    if not np.isfinite(values).all():
        raise InputError(f"the {what} is {_listed(values)}: it must be finite")
    if values.size == 1:
        return values
    first, last = values.size == spec.shape[0], values.size == spec.shape[-1]
    if first != last or (first and len(spec.shape) == 1):
        return values if last else values.reshape(-1, *[1] * (len(spec.shape) - 1))
    raise InputError(
        f"the {what} has {values.size} values, which single out neither the first nor the last "
        f"axis of the input's shape {spec.shape}: give one value, or one for each channel"
    )
