"""A scale of its own for each channel that one scale for the whole tensor would round away.

That happens to columns in unlike units at an input or an output, and to branches of unlike size
that are joined. Each channel gets an offset and a gain where it is made: by the host at an input,
or in a layer's weights. They are undone where it is read: in weights, or by the host at an output.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from goldgate.golden.graph import Floats, Layer, Port, Tensor, Wide

from ..float_graph import UNLIMITED, FloatGraph, Reals
from ..ops.conv import FloatConv, channel_affine
from ..ops.function import Formula
from ..ops.lstm import FloatLstm, with_affine_sequence
from ..rewrites.affine import is_dense, with_affine_input
from ..source_model import Samples, Source
from .calibration import Range, Statistics, extents
from .regions import RELU, ChannelRegion, is_per_channel, regions_at_joins

_HEADROOM = 1.5  # one channel's samples say less about its range than a whole tensor's do
_LESS_NOISE = 16  # by this factor in power after the layer that reads the channels, or no scaling
_SMALL_OUTPUT = 8  # times smaller than the largest output value: it would lose three bits
_SMALL_SLICE = 16  # times smaller than the tensor that it is cut from; scaling it takes a layer
_NARROW_OUTPUT = 64  # times narrower than the output's range: it would keep four codes
_WORTH_A_LAYER = 4  # a smaller gain is left out where it would take a layer of its own
_FEWEST_TO_CENTRE = 8
_NEGLIGIBLE = 0.25  # of the typical channel's effect: below it, finer steps only risk clipping

Numbers = Mapping[Tensor, Wide]  # see ChannelRegion.channel_numbers


def calibrate(
    source: Source, samples: Samples, uncentred: Collection[Tensor] = ()
) -> tuple[Source, dict[str, Statistics]]:
    """The same function with its channels scaled where that helps, and each tensor's range.

    The `uncentred` tensors get no offset, so their zero point still stands for zero.
    """
    found = extents(source, samples)
    if source.float_graph.scales:
        return source, found
    model, ranges = _scale_channels(source.float_graph, found, source.reals(samples), uncentred)
    if model is source.float_graph:
        return source, found
    source = replace(source, float_graph=model, unscaled=source)
    found = extents(source, samples)
    for name, (low, high) in ranges.items():
        known = found[name]
        known.low = min(known.low, low) if known.low else 0.0  # nothing is spent below a ReLU
        known.high = max(known.high, high)
    return source, found


def _scale_channels(
    model: FloatGraph,
    found: Mapping[str, Statistics],
    inputs: Sequence[Reals],
    uncentred: Collection[Tensor],
) -> tuple[FloatGraph, dict[str, Range]]:
    """With the range, headroom included, to which each scaled source was brought."""
    given = {port.tensor: values for port, values in zip(model.inputs, inputs, strict=True)}
    settled: set[Tensor] = set()
    ranges: dict[str, Range] = {}
    while True:
        regions = list(regions_at_joins(model))
        shown = {t for x in regions if any(isinstance(s, Port) for s in x.sinks) for t in x.sources}
        for region in regions:
            if region.tensors & settled:
                continue
            settled |= region.tensors
            may_centre = len(inputs[0]) >= _FEWEST_TO_CENTRE and region.tensors.isdisjoint(
                uncentred
            )
            rewrite = _choose(region, found, may_centre, shown)
            if rewrite := rewrite or _choose_by_element(region, given, may_centre, shown):
                model = rewrite.of(model)
                free = [t for t, maker in region.sources.items() if takes_a_gain_per_channel(maker)]
                ranges |= {tensor.name: rewrite.range for tensor in free}
                break
        else:
            return model, ranges


def takes_a_gain_per_channel(maker: Layer | Port) -> bool:
    """Whether its weights, or the host, can multiply each channel by a gain of its own."""
    if isinstance(maker, FloatConv):
        return maker.limits in (UNLIMITED, RELU)
    return isinstance(maker, Port)


def _undoes_in_weights(sink: Layer | Port, region: ChannelRegion) -> bool:
    return isinstance(sink, FloatConv | FloatLstm) and region.tensors.isdisjoint(sink.inputs[1:])


def _can_undo(sink: Layer | Port, region: ChannelRegion, numbers: Numbers) -> bool:
    if isinstance(sink, Port):
        return sink.dtype == "float32"
    if isinstance(sink, FloatLstm) and not _undoes_in_weights(sink, region):
        return False  # a state has the scale of the cell
    inside = region.tensors.intersection(sink.inputs)
    return is_dense(sink) or all(is_per_channel(numbers[tensor]) for tensor in inside)


def _reaches(maker: Layer | Port, known: Statistics, centred: bool) -> tuple[Reals, Reals]:
    """The offset of each channel of a source, and how far its values may go from that."""
    low, high = known.channel_low, known.channel_high
    shifts = isinstance(maker, Port) or (isinstance(maker, FloatConv) and maker.limits != RELU)
    offset = (low + high) / 2 * (centred and shifts and takes_a_gain_per_channel(maker))
    reach = np.maximum(high - offset, offset - low)
    if not takes_a_gain_per_channel(maker):
        return offset, np.full_like(reach, reach.max())
    if isinstance(maker, FloatConv):
        # A filter that these samples leave small can answer others as strongly as the largest does.
        norms = np.sqrt(np.square(maker.weights, dtype=np.float64).sum(axis=(1, 2, 3)))
        if strongest := norms[reach.argmax()]:
            reach = np.maximum(reach, _NEGLIGIBLE * reach.max() * norms / strongest)
    return offset, reach


def _sensitivity(sink: Layer, numbers: Wide, reach: Reals, each_filter: bool) -> Reals:
    """The power at a layer's output for a unit of noise in each channel.

    With `each_filter`, a filter's noise counts against its own signal and not the layer's.
    """
    if isinstance(sink, FloatLstm):
        power = np.square(np.concatenate(sink.input_weights), dtype=np.float64)[None]
        numbers = numbers[0, :1]
    elif isinstance(sink, FloatConv) and is_dense(sink):
        power = np.square(sink.weights, dtype=np.float64).reshape(1, len(sink.weights), -1)
        numbers = numbers.reshape(1, -1)
    else:
        assert isinstance(sink, FloatConv)
        power = np.square(sink.weights, dtype=np.float64).sum(axis=(1, 2))
        power = power.reshape(sink.groups, -1, power.shape[1])
        numbers = numbers[0, 0].reshape(sink.groups, -1)
    if each_filter:
        signal = power @ np.square(reach[numbers])[:, :, None]
        power = power / np.where(signal > 0, signal, np.inf)
    summed = np.bincount(numbers.ravel(), power.sum(axis=1).ravel(), len(reach))
    return np.sqrt(summed)


def _choose(
    region: ChannelRegion, found: Mapping[str, Statistics], may_centre: bool, shown: set[Tensor]
) -> Rewrite | None:
    """The channels' offsets and gains, if some reader is much the better for them.

    `shown` has the tensors that reach an output unmixed.
    """
    makers = list(region.sources.values())
    if any(isinstance(x, Port) and (x.dtype, x.kind) != ("float32", "reals") for x in makers):
        return None
    if len(makers) == 1 and not takes_a_gain_per_channel(makers[0]):
        return None
    numbers = region.channel_numbers()
    if numbers is None or not all(_can_undo(sink, region, numbers) for sink in region.sinks):
        return None
    known = [found[source.name] for source in region.sources]
    whole = max(each.high for each in known) - min(each.low for each in known)
    padded = any(isinstance(x, FloatConv) and any(x.window.padding) for x in region.sinks)

    def reaches(centred: bool) -> list[Reals]:
        each = [_reaches(maker, seen, centred) for maker, seen in zip(makers, known, strict=True)]
        return [np.concatenate(parts) for parts in zip(*each, strict=True)]

    offset, reach = reaches(may_centre and region.carries_offsets and not padded)
    _, size = reaches(centred=False)
    added = region.added_channels(numbers)
    offset[added[1]], reach[added[1]] = 0, size[added[1]]  # a sum has its first term's offset
    enough = _reach_for_readers(region, numbers, _Channels(reach, size, whole), shown)
    if enough is None:
        return None
    reach = np.maximum(equalized(reach, added, np.maximum), equalized(enough, added, np.minimum))
    rewrite = _levelled(region, numbers, found, offset, reach)
    return rewrite if np.array_equal(*rewrite.gain[added]) else None


class _Channels(NamedTuple):
    """The extent of each channel of a region."""

    reach: Reals  # from its offset
    size: Reals  # from zero
    whole: float  # the range of all of them together


def _reach_for_readers(
    region: ChannelRegion, numbers: Numbers, channels: _Channels, shown: set[Tensor]
) -> Reals | None:
    """For each channel, a reach that no reader would want any finer. None if none gains much."""
    reach, size, whole = channels
    enough, worth_while = np.full_like(reach, whole / 2), False
    for sink in region.sinks:
        if isinstance(sink, Port):
            own = np.unique(numbers[sink.tensor])
            own = own[reach[own] > 1e-6 * size[own]]  # constants have nothing to resolve
            enough[own] = 0
            worth_while |= bool((size[own] * _SMALL_OUTPUT < size.max()).any())
            worth_while |= bool((2 * reach[own] * _NARROW_OUTPUT < whole).any())
        elif _undoes_in_weights(sink, region):
            weight = _sensitivity(sink, numbers[sink.inputs[0]], reach, sink.output in shown)
            count = len(reach) if region.by_element else sink.inputs[0].shape[2]
            typical = np.linalg.norm(weight * reach) / math.sqrt(count)
            if 1e-20 < typical < 1e20:
                enough = np.minimum(enough, _NEGLIGIBLE * typical / (weight + 1e-30))
                spans = (whole, 2 * _HEADROOM * np.maximum(reach, enough))
                before, after = (np.square(weight * span).sum() for span in spans)
                worth_while |= bool(before >= _LESS_NOISE * after)
        else:  # it takes each tensor at one scale, but a slice may be far smaller than the whole
            for own in (np.unique(numbers[t]) for t in region.tensors.intersection(sink.inputs)):
                enough[own] = np.minimum(enough[own], size[own].max() or whole / 2)
                worth_while |= bool(0 < size[own].max() * _SMALL_SLICE < size.max())
    return enough if worth_while else None


def equalized(values: Reals, pairs: Wide, pick: np.ufunc) -> Reals:
    """Gives all channels that `pairs` link the one value of theirs that `pick` prefers."""
    while (values[pairs[0]] != values[pairs[1]]).any():
        pick.at(values, pairs, values[pairs[::-1]])
    return values


def _choose_by_element(
    region: ChannelRegion, given: Mapping[Tensor, Reals], may_centre: bool, shown: set[Tensor]
) -> Rewrite | None:
    """For an input that only dense layers read, whose units may change along any of its axes."""
    tensor, *others = region.tensors
    dense = all(isinstance(sink, Layer) and is_dense(sink) for sink in region.sinks)
    if others or not dense or tensor not in given or tensor.shape[:2] == (1, 1):
        return None
    seen = Statistics()
    seen.observe(tensor.name, given[tensor].reshape(-1, 1, 1, tensor.size))
    return _choose(replace(region, by_element=True), {tensor.name: seen}, may_centre, shown)


def _levelled(
    region: ChannelRegion,
    numbers: Numbers,
    found: Mapping[str, Statistics],
    offset: Reals,
    reach: Reals,
) -> Rewrite:
    """Brings every channel into one range.

    A source that takes only one gain needs a layer for it, so the largest such sets the range.
    """
    rigid = {
        source: numbers[source][0, 0]
        for source, maker in region.sources.items()
        if not takes_a_gain_per_channel(maker)
    }
    low, high = -_HEADROOM, _HEADROOM
    if rigid:
        largest = max((found[source.name] for source in rigid), key=lambda x: x.high - x.low)
        if largest.high - largest.low > 1e-20:
            low, high = largest.low, largest.high
    centred = offset != 0
    gain = np.where(centred, (high - low) / 2, max(high, -low)) / (_HEADROOM * reach)
    offset = offset - centred * (high + low) / 2 / gain
    for channels in rigid.values():
        shared = _HEADROOM * gain[channels].max()
        gain[channels] = shared if shared >= _WORTH_A_LAYER else 1
    offset, gain = (part.astype(np.float32).astype(np.float64) for part in (offset, gain))
    return Rewrite(region, numbers, offset, gain, (low, high))


@dataclass(frozen=True, eq=False)
class Rewrite:
    """Makes each tensor of a region hold `(x - offset) * gain` in place of `x`."""

    region: ChannelRegion
    numbers: Numbers
    offset: Reals
    gain: Reals
    range: Range = (0.0, 0.0)  # to which the channels were brought

    def of(self, model: FloatGraph) -> FloatGraph:
        inputs = [self._port(x) if x.tensor in self.region.sources else x for x in model.inputs]
        outputs = [self._port(x) if x in self.region.sinks else x for x in model.outputs]
        ports = [x.name for x in (*model.inputs, *model.outputs) if x.tensor in self.region.tensors]
        names = ", ".join(ports or [source.name for source in self.region.sources])
        note = f"Each channel of {names} has its own scale, as their ranges differ widely."
        changed = self.region.tensors
        return replace(
            model,
            inputs=tuple(inputs),
            outputs=tuple(outputs),
            layers=tuple(new for layer in model.layers for new in self._layers(layer)),
            origins={k: view for k, view in model.origins.items() if view.tensor not in changed},
            notes=(*model.notes, note),
        )

    def _port(self, port: Port) -> Port:
        numbers = self.numbers[port.tensor]
        while numbers.ndim > 1 and (numbers == numbers[:1]).all():
            numbers = numbers[0]
        scaling: list[Floats] = [x[numbers].astype(np.float32) for x in (self.offset, self.gain)]
        if not scaling[0].any() and (scaling[1] == 1).all():
            return port
        return replace(port, channel_scaling=(scaling[0], scaling[1]))

    def _layers(self, layer: Layer) -> list[Layer]:
        before: list[Layer] = []
        if layer in self.region.sinks:
            *before, layer = self._undoing(layer)
        return before + (self._scaling(layer) if layer.output in self.region.sources else [layer])

    def _undoing(self, layer: Layer) -> list[Layer]:
        def inverse(numbers: Wide) -> tuple[Reals, Reals]:
            return 1 / self.gain[numbers], self.offset[numbers]

        if isinstance(layer, FloatLstm):
            return [with_affine_sequence(layer, *inverse(self.numbers[layer.inputs[0]][0, 0]))]
        if isinstance(layer, FloatConv):
            numbers = self.numbers[layer.inputs[0]]
            numbers = numbers if is_dense(layer) else numbers[0, 0]
            return [with_affine_input(layer, *inverse(numbers))]
        added: dict[Tensor, Layer] = {}
        for tensor in filter(self.region.tensors.__contains__, layer.inputs):
            gain, offset = inverse(self.numbers[tensor][0, 0])
            if (gain != 1).any() or offset.any():
                plain = replace(tensor, name=f"{tensor.name} unscaled for {layer.name}")
                added[tensor] = channel_affine(plain.name, tensor, plain, gain, offset)
        return [*added.values(), _reading(layer, {t: new.output for t, new in added.items()})]

    def _scaling(self, layer: Layer) -> list[Layer]:
        numbers = self.numbers[layer.output][0, 0]
        offset, gain = self.offset[numbers], self.gain[numbers]
        if isinstance(layer, FloatConv) and takes_a_gain_per_channel(layer):
            weights, bias = (layer.weights.T * gain).T, (layer.bias - offset) * gain
            return [replace(layer, weights=weights, bias=bias, stored=None)]
        if (gain == 1).all():
            return [layer]
        plain = replace(layer.output, name=f"{layer.output.name} unscaled")
        scaler = channel_affine(f"{layer.name} scaled", plain, layer.output, gain, offset)
        return [replace(layer, output=plain), scaler]


def _reading(layer: Layer, others: Mapping[Tensor, Tensor]) -> Layer:
    """The layer with some of its inputs replaced."""
    if isinstance(layer, Formula):
        layer = replace(layer, parts=tuple(_reading(part, others) for part in layer.parts))
    return replace(layer, inputs=tuple(others.get(tensor, tensor) for tensor in layer.inputs))
