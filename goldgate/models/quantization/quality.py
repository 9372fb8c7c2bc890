"""The second of a run's three verdicts: the integer graph against float, layer by layer."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from goldgate import golden
from goldgate.errors import UnsupportedError
from goldgate.golden import layers
from goldgate.golden.fixed_point import dequantize
from goldgate.golden.graph import INT8, INT16, Format

from ..model import Model, quantize
from ..sampling import affordable, spread
from ..source_model import Samples

_CLEAREST = 200.0  # dB, which stands for no error at all
_RECOVERED = 40.0  # dB
_WORTH_TELLING = 6.0  # dB


@dataclass(frozen=True)
class LayerQuality:
    """An input has a row too, under its own name."""

    name: str
    snr_db: float  # of its output, with the noise of all earlier layers
    saturated: float  # the share of its float values that lie outside its codes' range
    added_noise: float  # its noise-to-signal ratio less the largest among its inputs
    peak: float  # its largest float magnitude


@dataclass(frozen=True)
class Quality:
    samples: int
    layers: list[LayerQuality]
    output_snr_db: float
    worst: LayerQuality  # the layer that adds most noise
    remedy: Format | None = None  # a format that was tried and makes that layer clearer
    remedy_snr_db: float | None = None

    @property
    def advice(self) -> str:
        worst = self.worst
        text = f"{worst.name} loses most: {worst.snr_db:.1f} dB, {worst.saturated:.2%} saturated."
        if self.remedy:
            text += f" With --format {self.remedy.name} it has {self.remedy_snr_db:.1f} dB."
        if worst.saturated > 0.01 and (not self.remedy or self.remedy.fraction_bits is None):
            text += " Its values leave its range: calibrate on samples like these inputs."
        return text


def _measure(model: Model, samples: Samples) -> Quality:
    source, graph = model.source, model.graph
    tensors = {port.name: port.tensor for port in graph.inputs}
    tensors |= {x.name: x.output for x in graph.layers if not isinstance(x, layers.ArgMax)}
    real = {tensor.name for tensor in source.float_graph.tensors}
    tensors = {name: tensor for name, tensor in tensors.items() if tensor.name in real}
    sums = {tensor.name: np.zeros(3) for tensor in tensors.values()}
    peaks = dict.fromkeys(sums, 0.0)
    done = 0
    for part in source.every_tensor.parts(source.reals(samples)):
        count = len(next(iter(part.values())))
        codes = golden.trace(graph, model.encode([x[done : done + count] for x in samples]))
        done += count
        for tensor in tensors.values():
            scaling, wanted = (tensor.scale, tensor.zero_point), part[tensor.name]
            wide = codes[tensor.name].dtype != graph.format.dtype  # an LSTM's cell state
            span = Format(32) if wide else graph.format
            low, high = dequantize(np.array([span.lowest, span.highest]), *scaling)
            peaks[tensor.name] = max(peaks[tensor.name], float(np.abs(wanted).max()))
            if tensor.name in model.trimmed:
                wanted = wanted.clip(low, high)
            outside = (wanted < low - tensor.scale) | (wanted > high + tensor.scale)
            errors = dequantize(codes[tensor.name], *scaling) - wanted
            powers = (np.square(x, dtype=np.float64).sum() for x in (errors, wanted))
            sums[tensor.name] += (*powers, np.count_nonzero(outside))

    ratios = {name: noise / signal if signal else 0.0 for name, (noise, signal, _) in sums.items()}
    inherited = {}
    for layer in graph.layers:
        inherited[layer.name] = max(ratios.get(tensor.name, 0.0) for tensor in layer.inputs)
        ratios.setdefault(layer.output.name, inherited[layer.name])
    rows = [
        LayerQuality(
            name,
            _decibels(ratios[tensor.name]),
            float(sums[tensor.name][2]) / (done * tensor.size),
            float(ratios[tensor.name] - inherited.get(name, 0.0)),
            peaks[tensor.name],
        )
        for name, tensor in tensors.items()
    ]
    output = _decibels(ratios[graph.outputs[0].tensor.name])
    return Quality(done, rows, output, max(rows, key=lambda row: row.added_noise))


def _decibels(ratio: float) -> float:
    return min(-10 * math.log10(ratio), _CLEAREST) if ratio > 0 else _CLEAREST


def _wider_formats(format: Format, quality: Quality) -> Iterator[Format]:
    if format == INT8:
        yield INT16
        return
    integer_bits = math.ceil(math.log2(max(row.peak for row in quality.layers) + 1))
    if format.fraction_bits is None:
        yield Format(32, min(31 - integer_bits, 20))
        return
    integer_bits = max(integer_bits, 1)
    for fraction_bits in (format.fraction_bits, format.fraction_bits + 4, format.fraction_bits + 8):
        bits = max(1 + integer_bits + fraction_bits, format.bits)
        if bits <= 32 and (wider := Format(bits, fraction_bits)) != format:
            yield wider
    yield INT16


def assess(model: Model, samples: Samples) -> Quality | None:
    """None for a model that came quantized, which has no float original to be compared with."""
    if model.source.quantized:
        return None

    samples = spread(samples, affordable(model.source.float_graph, 256, 1e10, 2))
    quality = best = _measure(model, samples)
    for format in _wider_formats(model.graph.format, quality):
        if (best.remedy_snr_db or quality.worst.snr_db) >= _RECOVERED + 20 * (not best.remedy):
            break
        try:
            rows = _measure(quantize(model.source, samples, format), samples).layers
        except UnsupportedError:
            continue
        snr = next(row.snr_db for row in rows if row.name == quality.worst.name)
        if snr >= (best.remedy_snr_db or quality.worst.snr_db) + _WORTH_TELLING:
            best = replace(quality, remedy=format, remedy_snr_db=snr)
    return best
