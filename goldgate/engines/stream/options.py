"""The streaming engine's parameters, read from a configuration and checked."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from goldgate.errors import InputError
from goldgate.golden.fixed_point import quantize
from goldgate.golden.graph import Format, Pair, Tensor
from goldgate.targets.devices import DEFAULT_DEVICE

from ..engine import Config, Value, ValueRange
from .sections import Parallelism

AUTO = "auto"
IMAGE_RANGE = (0.0, 1.0)
DEFAULTS: Mapping[str, Value] = {
    "DSP": DEFAULT_DEVICE.limits.dsp,
    "PIXELS": 1,
    "PARALLELISM": AUTO,
    "INPUT_RANGE": AUTO,
    "SPARE_BITS": 0,
    "BUILT": "",
    "PICTURES": 0,
    "CAMERA": 0,
    "CAMERA_HEIGHT": 480,
    "CAMERA_WIDTH": 640,
    "CAMERA_LUMA_BYTE": 0,
    "CAMERA_INVERT": 0,
}
_RANGES = {
    "DSP": (1, 4096),
    "PIXELS": (1, 16),
    "SPARE_BITS": (0, 16),
    "PICTURES": (0, 65_536),
    "CAMERA": (0, 1),
    "CAMERA_HEIGHT": (1, 4096),
    "CAMERA_WIDTH": (1, 4096),
    "CAMERA_LUMA_BYTE": (0, 1),
    "CAMERA_INVERT": (0, 1),
}
_WIDEST = 256


@dataclass(frozen=True)
class StreamOptions:
    """The parameters that are given as text, parsed."""

    parallelism: tuple[Parallelism | None, ...]  # for the layers that have weights, in order
    input_range: ValueRange | None  # if it was declared

    @classmethod
    def of(cls, config: Config) -> StreamOptions:
        """Raises `InputError` for any parameter that is malformed or out of range."""
        for name, (lowest, highest) in _RANGES.items():
            if not lowest <= config[name] <= highest:
                raise InputError(f"{name} is {config[name]}: it must be {lowest} to {highest}")
        if config["CAMERA"] and config["PIXELS"] != 1:
            raise InputError("the camera gives one pixel a beat: set PIXELS to 1")
        entries = str(config.values["PARALLELISM"]).lower().split(",")
        return cls(tuple(map(_parallelism, entries)), _range(str(config.values["INPUT_RANGE"])))

    def input_limits(self, tensor: Tensor, format: Format) -> Pair:
        """As codes. int8 and int16 are calibrated to their range, and Qm.n assumes an image."""
        default = (-math.inf, math.inf) if format.fraction_bits is None else IMAGE_RANGE
        codes = quantize(self.input_range or default, tensor.scale, tensor.zero_point, format)
        return int(codes[0]), int(codes[1])


def with_input_range(config: Config, known: ValueRange | None) -> Config:
    """With its `input_range`: the declared one, or for Qm.n an image's, widened to `known`."""
    declared = StreamOptions.of(config).input_range
    if declared or config.format.fraction_bits is None:
        return replace(config, input_range=declared)
    black, white = IMAGE_RANGE
    if known is None or (black <= known[0] and known[1] <= white):
        return replace(config, input_range=IMAGE_RANGE)
    low, high = known
    if not config["CAMERA"] or low == high:  # a camera's black and white are the range's limits
        low, high = min(low, black), max(high, white)
    values = {**config.values, "INPUT_RANGE": f"{low}:{high}"}
    note = f"The inputs pass 0 to 1, so the hardware is built for INPUT_RANGE={low}:{high}."
    return replace(config, values=values, input_range=(low, high), notes=(note,))


def _parallelism(text: str) -> Parallelism | None:
    if text.strip() == AUTO:
        return None
    match = re.fullmatch(r"\s*([1-9]\d*)x([1-9]\d*)x([1-9]\d*)\s*", text)
    if not match or max(map(int, match.groups())) > _WIDEST:
        raise InputError(
            f"PARALLELISM has {text!r}: give windows x input maps x output maps, each 1 to "
            f"{_WIDEST}, for each layer with weights, as in 2x2x2,auto"
        )
    windows, inputs, outputs = map(int, match.groups())
    return Parallelism(windows, inputs, outputs)


def _range(text: str) -> ValueRange | None:
    if text == AUTO:
        return None
    try:
        low, high = map(float, text.split(":"))
    except ValueError:
        low = high = 0
    if not low < high:
        raise InputError(f"INPUT_RANGE is {text!r}: give the lowest and highest input, as in -1:1")
    return low, high
