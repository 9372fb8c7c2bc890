"""Fitting stored samples to a model's inputs: shape, layout, 8-bit scaling, mean and deviation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from goldgate.errors import InputError
from goldgate.golden.graph import Port

from .samples import Samples

PerChannel = ArrayLike | None
_LUMA = np.array([0.299, 0.587, 0.114])


@dataclass(frozen=True)
class InputSpec:
    """One input of a model. `shape` has no batch axis."""

    name: str
    shape: tuple[int, ...]
    dtype: str = "float32"
    pixel_max: int | None = 1  # what it takes for a white pixel: 1, 255, or None if in doubt
    whole: bool = False  # it takes integers or truth values, which are never scaled
    choices: int | None = None  # if those must be from 0 to below this

    @classmethod
    def of(cls, port: Port, pixel_max: int | None) -> "InputSpec":
        """That of a graph's input."""
        return cls(port.name, port.shape, port.dtype, pixel_max, port.kind != "reals", port.choices)


def fit_samples(
    samples: Samples, inputs: Sequence[InputSpec], mean: PerChannel = None, std: PerChannel = None
) -> Samples:
    """The samples under the model's input names, in its order and shapes.

    Each array is float32, or of the model's integer type if it came already quantized. `mean` and
    `std` are one number or one for each channel, and apply after 8-bit pixels are scaled.
    """
    fitted: dict[str, NDArray[Any]] = {}
    notes = list(samples.notes)
    for spec, name in zip(inputs, _match_names(samples, inputs), strict=True):
        values, applied = samples.inputs[name], list[str]()
        if samples.pictures:
            values = _lay_out_pictures(values, spec, applied)
        values = _reshape(values, spec, samples)
        if spec.whole:
            values = _whole_numbers(values, spec, samples.origin)
        elif values.dtype.kind in "iu" and values.dtype == spec.dtype:
            applied.append(f"{spec.dtype} samples taken as already quantized")
            if mean is not None or std is not None:
                raise InputError(f"{applied[-1]} have no mean or std: drop those, or give floats")
        else:
            with np.errstate(over="ignore"):
                values = _to_float(values, spec, _holds_pixels(samples, name, spec), applied)
                values = _normalize(values, spec, mean, std, applied)
        fitted[spec.name] = values
        notes += [f"{spec.name}: {note}" if len(inputs) > 1 else note for note in applied]
    return replace(samples, inputs=fitted, pictures=False, notes=tuple(notes))


def _match_names(samples: Samples, inputs: Sequence[InputSpec]) -> list[str]:
    if len(inputs) == len(samples.inputs) == 1:
        return list(samples.inputs)
    numbered = [[f"{stem}{index}" for index in range(len(inputs))] for stem in ("x", "arr_")]
    own = [spec.name for spec in inputs]
    for names in [own, *(names for names in numbered if len(names) == len(samples.inputs))]:
        if all(name in samples.inputs for name in names):
            return names
    raise InputError(
        f"the model takes {', '.join(own)}, but there is {', '.join(samples.inputs)} in "
        f"{samples.origin}. Give an .npz with one array under each input's name, or as "
        f"{', '.join(numbered[0]) if len(inputs) > 1 else 'x'}"
    )


def squeezed(shape: tuple[int, ...]) -> tuple[int, ...]:
    """The shape without its axes of size 1."""
    return tuple(size for size in shape if size != 1)


def _lay_out_pictures(pixels: NDArray[Any], spec: InputSpec, applied: list[str]) -> NDArray[Any]:
    _, height, width, channels = pixels.shape
    wanted = squeezed(spec.shape)
    if channels == 3 and wanted in (squeezed((height, width)), (height * width,)):
        applied.append("colour pictures turned grey")
        return np.asarray(np.rint(pixels @ _LUMA), np.uint8)
    first, last = squeezed((3, height, width)), squeezed((height, width, 3))
    if channels == 1 and wanted in (first, last):
        applied.append("grey pictures copied to 3 channels")
        pixels = pixels.repeat(3, axis=3)
    return pixels.transpose(0, 3, 1, 2) if wanted == first else pixels


def _reshape(values: NDArray[Any], spec: InputSpec, samples: Samples) -> NDArray[Any]:
    """Only axes of size 1 may come and go, or one side be flat: neither reorders values."""
    shape = values.shape[1:]
    given, wanted = squeezed(shape), squeezed(spec.shape)
    if given == wanted or (prod(given) == prod(wanted) and 1 in (len(given), len(wanted))):
        return values.reshape(len(values), *spec.shape)
    if samples.pictures:
        remedy = "Resize the pictures, or give --resize"
    elif squeezed(values.shape) == wanted:
        remedy = "For a single sample, add a first axis: x[None]"
    elif sorted(given) == sorted(wanted):
        remedy = "Transpose the samples to the model's own layout"
    elif given == (prod(wanted) + 1,):
        remedy = "If one column holds the labels, name it with --label"
    else:
        remedy = "Give one sample of that shape in each row"
    takes = f"the model's input '{spec.name}' has shape {spec.shape}"
    raise InputError(f"{takes}, but the samples in {samples.origin} have shape {shape}. {remedy}")


def _whole_numbers(values: NDArray[Any], spec: InputSpec, origin: str) -> NDArray[np.float32]:
    reals = values.astype(np.float64)
    wrong = reals != np.rint(reals)
    if spec.choices:
        wrong |= (reals < 0) | (reals >= spec.choices)
    if wrong.any():
        sample = int(np.argwhere(wrong)[0, 0])
        limits = f" from 0 to {spec.choices - 1:,}" if spec.choices else ""
        raise InputError(
            f"the model's input '{spec.name}' takes whole numbers{limits}, but sample {sample} in "
            f"{origin} has {reals[wrong][0]:.10g}. Give the values that the model was trained on"
        )
    return reals.astype(np.float32)


def _holds_pixels(samples: Samples, name: str, spec: InputSpec) -> bool:
    """uint8, or whole numbers up to 255 for an input with rows and columns, as a CSV has them."""
    values = samples.inputs[name]
    wide = values.dtype.kind in "iu" and values.dtype.itemsize > 1
    if not (wide and len(spec.shape) == 3 and values.min() >= 0 and values.max() <= 255):
        return bool(values.dtype == np.uint8)
    # A limit may not change what a sample is, so the whole source decides.
    return _holds_pixels(samples.unlimited(), name, spec) if samples.unlimited else values.max() > 1


def _to_float(values: NDArray[Any], spec: InputSpec, pixels: bool, applied: list[str]) -> Any:
    if not pixels:
        applied.append(f"values used as they are, from {values.min():g} to {values.max():g}")
        return values.astype(np.float32, copy=False)
    if not spec.pixel_max:
        doubt = f"the weights on '{spec.name}' are so small that they may divide pixels by 255"
        raise InputError(f"{doubt}. Give --pixel-max 255 if they do, or else --pixel-max 1")
    applied.append(f"8-bit pixels {'scaled to 0..1' if spec.pixel_max == 1 else 'kept at 0..255'}")
    return np.divide(values, 255 // spec.pixel_max, dtype=np.float32)


def _normalize(real: Any, spec: InputSpec, mean: Any, std: Any, applied: list[str]) -> Any:
    for what, given, operation in (("mean", mean, np.subtract), ("std", std, np.divide)):
        if given is None:
            continue
        values = np.asarray(given, np.float32).ravel()
        shown = f"{what} {', '.join(f'{value:g}' for value in values)}"
        if not np.isfinite(values).all() or (what == "std" and (values <= 0).any()):
            raise InputError(f"the {shown} must be finite, and a std above 0")
        first, last = values.size == spec.shape[0], values.size == spec.shape[-1]
        if values.size != 1 and first == last and not (first and len(spec.shape) == 1):
            raise InputError(
                f"the {what} has {values.size} values, which single out neither the first nor the "
                f"last axis of the shape {spec.shape}: give one value, or one for each channel"
            )
        real = operation(real, values if last else values.reshape(-1, *[1] * (len(spec.shape) - 1)))
        applied.append(f"{shown} subtracted" if what == "mean" else f"divided by {shown}")
    if not np.isfinite([real.min(), real.max()]).all():
        raise InputError(f"the samples for '{spec.name}' exceed float32: scale them down")
    return real
