"""Levels the channels of inner tensors, where weights can apply a gain and undo it at no cost.

A small channel then gets more of its tensor's codes. The weights that read it shrink as much, so
each region takes the part of the full gain for which both noises together are least. A depthwise
layer has a scale for each channel's weights, and loses nothing.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from goldgate.golden.graph import INT8, Layer, Tensor

from ..float_graph import Reals
from ..ops.add import FloatAdd
from ..ops.conv import FloatConv
from ..rewrites.affine import is_dense
from ..source_model import Samples, Source
from .calibration import Statistics, extents
from .channel_scaling import Numbers, Rewrite, equalized, takes_a_gain_per_channel
from .regions import ChannelRegion, inner_regions, is_per_channel

_HEADROOM = 1.25  # one channel's samples say less about its range than a whole tensor's do
_FAINTEST = 0.25  # of what its weights could make: a filter may answer other samples more strongly
_LARGEST_GAIN = 256.0
_STRENGTHS = np.linspace(0, 1, 5)  # powers of the full gain
_WORTH_WHILE = 0.8  # of the noise without gains
_PEAK_TO_RMS = 2.0  # on the low side: widening can mend the noise of tensors, but not of weights


def equalize(
    source: Source, samples: Samples, found: Mapping[str, Statistics]
) -> tuple[Source, dict[str, Statistics]] | None:
    """The same function with levelled channels, and each tensor's range. None if nothing gains."""
    model, changed = source.float_graph, 0
    for region in list(inner_regions(model)):
        # Earlier rewrites have replaced layers, but every tensor is still there.
        layers = {layer.output: layer for layer in model.layers}
        region = replace(
            region,
            sources={t: layers.get(t, maker) for t, maker in region.sources.items()},
            sinks=[layers[x.output] if isinstance(x, Layer) else x for x in region.sinks],
        )
        numbers = region.channel_numbers() if _may_gain(region) else None
        if numbers and (gain := _gains(region, numbers, found)) is not None:
            rewrite = Rewrite(region, numbers, np.zeros_like(gain), gain)
            model, changed = rewrite.of(model), changed + len(region.sources)
    if not changed:
        return None
    note = f"The channels of {changed} layer{'s' * (changed > 1)} were equalized."
    model = replace(model, notes=(*source.float_graph.notes, note))
    source = replace(source, float_graph=model, unscaled=source.unscaled or source)
    levelled = extents(source, samples)
    for name, known in levelled.items():  # which keeps any headroom that a tensor was given
        known.low, known.high = min(known.low, found[name].low), max(known.high, found[name].high)
    return source, levelled


def _may_gain(region: ChannelRegion) -> bool:
    makers = region.sources.values()
    return any(isinstance(x, FloatConv) and takes_a_gain_per_channel(x) for x in makers)


def _undoes(sink: object, numbers: Numbers) -> bool:
    return isinstance(sink, FloatConv) and (is_dense(sink) or is_per_channel(numbers[sink.source]))


def _shares(maker: object, known: Statistics) -> Reals:
    """How much of its tensor's range each channel needs."""
    shares: Reals = np.maximum(
        known.channel_high / (known.high or np.inf), known.channel_low / (known.low or np.inf)
    )
    if isinstance(maker, FloatConv):
        norms = np.sqrt(np.square(maker.weights, dtype=np.float64).sum(axis=(1, 2, 3)))
        if strongest := norms[shares.argmax()]:
            shares = np.maximum(shares, _FAINTEST * shares.max() * norms / strongest)
    return shares


def _gains(
    region: ChannelRegion, numbers: Numbers, found: Mapping[str, Statistics]
) -> Reals | None:
    """A gain for each of the region's channels, if that lowers the noise after its readers."""
    count = sum(source.shape[2] for source in region.sources)
    shares, peaks = np.full(count, 1 / _LARGEST_GAIN), np.zeros(count)
    sums = {layer.output: layer for layer in region.carriers if isinstance(layer, FloatAdd)}
    for tensor, maker in {**region.sources, **sums}.items():
        known, own = found[tensor.name], numbers[tensor]
        own = own[0, 0] if is_per_channel(own) else own.ravel()
        free = tensor in sums or (isinstance(maker, FloatConv) and takes_a_gain_per_channel(maker))
        peak = np.maximum(known.channel_high, -known.channel_low)
        np.maximum.at(shares, own, np.resize(_shares(maker, known) if free else 1.0, len(own)))
        np.maximum.at(peaks, own, np.resize(peak, len(own)))
    readers = []
    for sink in region.sinks:
        if isinstance(sink, FloatConv) and _undoes(sink, numbers):
            readers.append(sink)
            continue
        read: list[Tensor] = [*sink.inputs] if isinstance(sink, Layer) else [sink.tensor]
        for tensor in region.tensors.intersection(read):
            shares[numbers[tensor]] = 1
    shares = equalized(shares, region.added_channels(numbers), np.maximum)
    full = np.maximum(1 / (_HEADROOM * shares), 1)
    noises = [
        sum(_noise(x, numbers, found[x.source.name], peaks, full**strength) for x in readers)
        for strength in _STRENGTHS
    ]
    if not min(noises) < _WORTH_WHILE * noises[0]:
        return None
    gain: Reals = (full ** _STRENGTHS[np.argmin(noises)]).astype(np.float32).astype(np.float64)
    return gain


def _noise(
    reader: FloatConv, numbers: Numbers, known: Statistics, peaks: Reals, gain: Reals
) -> float:
    """The power at a layer's output from rounding its input and its weights, with these gains."""
    own = numbers[reader.source]
    own = own[None] if is_dense(reader) else own[0, 0].reshape(reader.groups, 1, 1, -1)
    own = np.broadcast_to(own, (len(own), *reader.weights.shape[1:])).reshape(len(own), 1, -1)
    weights = reader.weights.reshape(len(own), -1, own.shape[2]) / gain[own]
    input_step = (known.high - known.low) / 2**INT8.bits
    weight_steps = np.abs(weights).max(axis=2, keepdims=True) / INT8.highest
    inputs = np.square((peaks * gain)[own] / _PEAK_TO_RMS).sum(axis=2, keepdims=True)
    return float(np.square(weights * input_step).sum() + (np.square(weight_steps) * inputs).sum())
