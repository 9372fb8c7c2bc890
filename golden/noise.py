"""Signal to noise, and how much of an input the range of its codes cuts off."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .fixed_point import dequantize
from .graph import Floats, Integers, Port
from .ports import channels_scaled, channels_unscaled, encode, to_tensor_layout

CLEAREST_DB = 200.0  # stands for no error at all
_VALUES_AT_ONCE = 1 << 20


def decibels(signal: ArrayLike, noise: ArrayLike) -> Floats:
    """The ratio of two powers, within 200 dB either way. Noise that is NaN is the worst."""
    with np.errstate(all="ignore"):
        ratio = 10 * np.log10(np.divide(signal, noise, dtype=np.float64))
    ratio = np.where(np.equal(noise, 0), CLEAREST_DB, np.nan_to_num(ratio, nan=-CLEAREST_DB))
    return ratio.clip(-CLEAREST_DB, CLEAREST_DB)


@dataclass(frozen=True, eq=False)
class Clipping:
    """The values of one input that are over a step outside the range of its codes."""

    name: str
    clipped: int
    total: int
    snr_db: Floats  # of each sample, with what was cut off as the noise
    example: str  # the value that lost most, in the sample that lost most

    @property
    def samples(self) -> int:
        """How many have a clipped value."""
        return int(np.count_nonzero(self.snr_db < CLEAREST_DB))

    def __str__(self) -> str:
        return (
            f"{self.clipped:,} of the {self.total:,} values of '{self.name}', in {self.samples:,} "
            f"of {len(self.snr_db):,} samples, are outside its range and were clipped: "
            f"{self.example}"
        )


def _real(port: Port, samples: NDArray[Any]) -> Floats:
    if port.dtype != "float32" and samples.dtype == port.dtype:
        return dequantize(encode(port, samples), port.tensor.scale, port.tensor.zero_point)
    return channels_scaled(port, to_tensor_layout(port, samples))


def _cut_off(port: Port, samples: NDArray[Any], codes: Integers) -> tuple[Floats, Floats]:
    """What the input tensor should hold, and the part of that which its codes lack."""
    wanted = _real(port, samples).astype(np.float64)
    lost = wanted - (codes.astype(np.float64) - port.tensor.zero_point) * port.tensor.scale
    lost[np.abs(lost) <= port.tensor.scale] = 0
    return wanted, lost


def _clipping(port: Port, samples: NDArray[Any], codes: Integers) -> Clipping | None:
    count, ratios = 0, []
    step = max(_VALUES_AT_ONCE // port.tensor.size, 1)
    for start in range(0, len(codes), step):
        wanted, lost = _cut_off(port, samples[start : start + step], codes[start : start + step])
        count += int(np.count_nonzero(lost))
        ratios.append(decibels(*(np.square(x).sum(axis=(1, 2, 3)) for x in (wanted, lost))))
    if not count:
        return None
    snr_db = np.concatenate(ratios)
    worst = [int(snr_db.argmin())]
    wanted, lost = _cut_off(port, samples[worst], codes[worst])
    place = np.abs(lost).argmax()
    given, kept = (channels_unscaled(port, x).flat[place] for x in (wanted, wanted - lost))
    example = f"in sample {worst[0]}, {given:.4g} became {kept:.4g}"
    return Clipping(port.name, count, codes.size, snr_db, example)


def count_clipping(
    ports: Sequence[Port], samples: Sequence[NDArray[Any]], codes: Sequence[Integers]
) -> list[Clipping]:
    """An entry for each input whose `codes`, as the hardware takes them, cut `samples` off."""
    return [clipping for clipping in map(_clipping, ports, samples, codes) if clipping]


def spoilt_samples(clipping: Sequence[Clipping], min_snr_db: float) -> Integers:
    """The numbers of the samples that the clipping of some input takes below this floor."""
    below = [each.snr_db < min(min_snr_db, CLEAREST_DB) for each in clipping]
    return np.flatnonzero(np.any(below, axis=0))
