"""Picks each tensor's encoding. Tensors that a layer passes on unchanged form a group with one."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from operator import attrgetter

import numpy as np

from goldgate.golden.graph import INT8, Format, Layer, Port, Tensor
from goldgate.golden.ops.gather import Gather
from goldgate.golden.ops.movement import Move
from goldgate.golden.ops.softmax import ArgMax, LogSoftmax, Softmax

from ..float_graph import UNLIMITED, Constant, FloatGraph
from ..onnx.float_runner import evaluate
from ..ops.add import FloatAdd
from ..ops.conv import FloatConv, channel_affine
from ..ops.function import Formula, Function
from ..ops.lstm import FloatLstm
from ..ops.mean import FloatMean
from ..ops.multiply import FloatMultiply
from ..ops.registry import (
    Sharing,
    dictated_encodings,
    finest_scale,
    keeps_codes,
    scale_sharing,
    selects,
)
from .calibration import Range, Statistics, least_error_range
from .centring import bounded_output, centred_input
from .encoding import INDEX, Encoding, Scheme
from .integer_constants import tensor_for_range

_WORTH_SHARING = 0.5  # ratio of ranges, below which a joined input read elsewhere keeps its own
_MOST_SPANS = 2  # of a table's calibrated output, that its values count for


class Scaling:
    """`model` is the float graph with a rescaling layer wherever two encodings meet."""

    def __init__(self, model: FloatGraph, scheme: Scheme, found: dict[str, Statistics]) -> None:
        self.model, self.scheme, self.format = model, scheme, scheme.format
        self.found = dict(found)
        self.trimmed: set[str] = set()  # clipped only where no reader can tell
        self._leader = {tensor: tensor for tensor in model.tensors}
        self._fixed = _from_the_file(model, scheme)  # by the leader of a group, or a constant
        self._indices = {port.tensor for port in model.inputs if port.kind == "indices"}
        self._fixed |= dict.fromkeys(self._indices, INDEX)
        self._dictated: set[Tensor] = set()  # by the layer that makes it
        self._inner: dict[str, Encoding] = {}
        self._readers = model.readers()
        self._makers = {layer.output: layer for layer in model.layers}
        self.copies: dict[str, str] = {}  # each new tensor, and the one that it repeats
        joined = [new for layer in model.layers for new in self._joined(layer)]
        self.model = replace(model, layers=tuple(joined))
        self._readers = self.model.readers()
        self._groups: dict[Tensor, list[Tensor]] = defaultdict(list)
        for tensor in self.model.tensors:
            self._groups[self._group(tensor)].append(tensor)
        self._formats = {
            leader: max(map(scheme.format_of, members), key=attrgetter("bits"))
            for leader, members in self._groups.items()
        }
        # The largest scores decide the class, and the inputs are the user's own: never clip them.
        # Nor an embedding, whose other rows the samples say nothing about.
        self._unclipped = {
            *(port.tensor for port in (*model.inputs, *model.outputs)),
            *model.scores,
            *(layer.output for layer in model.layers if isinstance(layer, Gather)),
        }
        self._ranges = {
            leader: self._range(members, self._formats[leader])
            for leader, members in self._groups.items()
            if found and leader not in self._fixed
        }

    def _group(self, tensor: Tensor) -> Tensor:
        while self._leader[tensor] is not tensor:
            tensor = self._leader[tensor]
        return tensor

    @property
    def calibrated_groups(self) -> list[list[Tensor]]:
        """The groups whose encoding is neither the file's nor dictated by an operator."""
        return [self._groups[leader] for leader in self._ranges]

    def fixed(self, tensor: Tensor) -> Encoding | None:
        """The encoding that the file or an earlier layer has settled for a tensor, if any."""
        return self._fixed.get(tensor if isinstance(tensor, Constant) else self._group(tensor))

    def peak(self, tensor: Tensor) -> float:
        """The largest size that a tensor's values had in calibration."""
        if isinstance(tensor, Constant):
            return float(np.abs(tensor.values).max())
        return max(-self.found[tensor.name].low, self.found[tensor.name].high)

    def _only_joined(self, tensor: Tensor) -> bool:
        """Whether no layer but its one reader sees the tensor's codes."""
        maker = self._makers.get(tensor)
        sources = maker.inputs if maker and keeps_codes(maker) else ()
        alone = maker is not None and len(self._readers[tensor]) == 1
        return alone and all(isinstance(t, Constant) or self._only_joined(t) for t in sources)

    def _can_share(self, layer: Layer, source: Tensor) -> bool:
        inner, outer = map(self.fixed, (source, layer.output))
        if outer and (inner or scale_sharing(layer) is Sharing.AVERAGES):
            return inner == outer
        if not _joins(layer) or self.format.fraction_bits is not None:
            return True
        if inner:  # an int8 log-softmax has its scale only once its input has
            return self.format != INT8 and all(self.fixed(t) == inner for t in layer.inputs)
        part, whole = (self.found[t.name] for t in (source, layer.output))
        narrower, wider = sorted(known.high - known.low for known in (part, whole))
        alike = narrower >= _WORTH_SHARING * wider
        return self._only_joined(source) or (alike and not outer)

    def _share(self, first: Tensor, second: Tensor) -> None:
        first, second = sorted(map(self._group, (first, second)), key=self._fixed.__contains__)
        self._leader[first] = second

    def _copy(self, tensor: Tensor) -> Tensor:
        copy = replace(tensor, name=f"{tensor.name} rescaled {len(self.copies)}")
        self._leader[copy], self.copies[copy.name] = copy, tensor.name
        if self.found:
            self.found[copy.name] = self.found[tensor.name]
        return copy

    def _can_take(self, source: Tensor, encoding: Encoding, saturates: bool) -> bool:
        """Whether no other reader loses by it if the tensor's whole group takes this encoding."""
        if self.fixed(source):
            return self.fixed(source) == encoding
        members = (t for t in self._leader if self._group(t) is self._group(source))
        fits = not saturates and all(self.peak(tensor) <= encoding.reach for tensor in members)
        return fits or self._only_joined(source)

    def _as_dictated(self, layer: Layer) -> list[Layer]:
        dictated, inputs = dictated_encodings(layer, self), list(layer.inputs)
        self._inner |= dictated.inner
        added: list[Layer] = []
        for place, encoding in dictated.inputs.items():
            source = inputs[place]
            if isinstance(source, Constant):
                self._fixed[source] = encoding
                continue
            if not self._can_take(source, encoding, dictated.saturates):
                inputs[place] = self._copy(source)
                added.append(_rescaler(inputs[place].name, source, inputs[place]))
            self._fixed[self._group(inputs[place])] = encoding
            if dictated.saturates:
                self.trimmed.add(inputs[place].name)
        if dictated.output and not self.fixed(layer.output):
            self._fixed[layer.output] = dictated.output
            self._dictated.add(layer.output)
        return [*added, replace(layer, inputs=tuple(inputs))] if added else [layer]

    def _joined(self, layer: Layer) -> list[Layer]:
        if not keeps_codes(layer):
            return self._as_dictated(layer)
        added: list[Layer] = []
        inputs = list(layer.inputs)
        for place, source in enumerate(inputs):
            if isinstance(source, Constant) or source in self._indices:
                continue
            if self._can_share(layer, source):
                self._share(source, layer.output)
            elif _joins(layer):
                inputs[place] = copy = self._copy(source)
                added.append(_rescaler(copy.name, source, copy))
                self._share(copy, layer.output)
            else:
                copy = self._copy(layer.output)
                self._share(copy, source)
                return [replace(layer, output=copy), _rescaler(copy.name, copy, layer.output)]
        return [*added, replace(layer, inputs=tuple(inputs))]

    def _needed(self, tensor: Tensor, format: Format) -> Range | None:
        """The values that the tensor's readers tell apart; None if they only pass some on."""
        readers = [reader for reader in self._readers[tensor] if not selects(reader)]
        if not readers:
            return None
        known, headroom = self.found[tensor.name], self.scheme.headroom_of(tensor, format)
        low, high = headroom * known.low, headroom * known.high
        if len(readers) > 1 or not isinstance(readers[0], Function | Formula):
            return low, high
        points = np.linspace(low, high, 4097)
        values = np.nan_to_num(evaluate(readers[0], points), posinf=0, neginf=0)
        # Near a pole, as of 1 / x at zero, the function goes far beyond what its output holds.
        result = self.found[readers[0].output.name]
        span = min(float(np.ptp(values)), _MOST_SPANS * headroom * (result.high - result.low))
        unseen = span * 2.0 ** -(format.bits + 2)
        first, last = (
            max(int((np.abs(side - side[0]) > unseen).argmax()) - 1, 0)
            for side in (values, values[::-1])
        )
        if first or last:
            self.trimmed.add(tensor.name)
        return min(float(points[first]), 0), max(float(points[-1 - last]), 0)

    def _range(self, members: list[Tensor], format: Format) -> tuple[Range, list[Statistics]]:
        needed = {tensor: self._needed(tensor, format) for tensor in members}
        self.trimmed |= {tensor.name for tensor in members if needed[tensor] is None}
        ranges = list(filter(None, needed.values())) or [(0.0, 0.0)]
        whole = min(low for low, _ in ranges), max(high for _, high in ranges)
        read = [self.found[tensor.name] for tensor in members if needed[tensor]]
        roomy = format != INT8 or any(tensor.name in self.scheme.roomy for tensor in members)
        return whole, [] if roomy or self._unclipped.intersection(members) else read

    def _finest(self, layer: Layer, scales: dict[Tensor, Encoding]) -> float:
        steps = [
            self._of_constant(tensor, layer).scale
            if isinstance(tensor, Constant)
            else scales[self._group(tensor)].scale
            for tensor in layer.inputs
        ]
        return finest_scale(layer, steps, scales[self._group(layer.output)].format)

    def _of_constant(self, constant: Constant, reader: Layer) -> Encoding:
        limits = float(constant.values.min()), float(constant.values.max())
        format = self._formats[self._group(reader.output)]
        own = Encoding.of(tensor_for_range(format, "", constant.shape, *limits))
        return self.fixed(constant) or self.model.scales.get(constant.name, own)

    def _has_one_origin(self, tensor: Tensor) -> bool:
        """Whether calibration decides the tensor's group, and all its values come from it."""
        leader = self._group(tensor)
        makers = [self._makers.get(t) for t in self._groups[leader] if t is not tensor]
        moved = all(isinstance(x, Move) and len(x.inputs) == 1 for x in makers)
        return self.scheme.centred and leader in self._ranges and moved

    def _needs_no_zero(self, tensor: Tensor) -> bool:
        """Whether nothing in its group pads with zero or clips at it, so zero needs no code."""
        return all(
            isinstance(reader, Port | Move | FloatLstm | Softmax | LogSoftmax | ArgMax)
            or (isinstance(reader, FloatConv) and not any(reader.window.padding))
            for member in self._groups[self._group(tensor)]
            for reader in self._readers[member]
        )

    def _may_have_zero_point(self, leader: Tensor) -> bool:
        """Whether a widened group is made and read only by operators that allow for one."""
        members = self._groups[leader]
        users = [*filter(None, map(self._makers.get, members))]
        users += [x for tensor in members for x in self._readers[tensor] if isinstance(x, Layer)]
        known = FloatConv | FloatAdd | FloatMultiply | FloatMean | Function | Formula
        return self.format == INT8 and all(isinstance(x, known) or keeps_codes(x) for x in users)

    def _after(self, layer: Layer, scales: dict[Tensor, Encoding]) -> Encoding:
        """The encoding of a layer's output, now that those of its inputs are final."""
        leader = self._group(layer.output)
        own = scales[leader]
        if isinstance(layer, FloatConv) and self._has_one_origin(layer.output):
            source = scales[self._group(layer.source)]
            wanted = max(map(abs, self._ranges[leader][0]))
            free = layer.limits == UNLIMITED and self._needs_no_zero(layer.output)
            return bounded_output(layer, source, wanted, self.scheme, may_centre=free)
        adjustable = leader in self._ranges or layer.output in self._dictated
        if adjustable and (finest := self._finest(layer, scales)) > own.scale:
            return own._replace(scale=float(np.float32(finest)))
        return own

    def encodings(self, *, searched: bool) -> dict[str, Encoding]:
        """By tensor name. With `searched`, ranges are clipped where that lowers the error."""
        scales = dict(self._fixed)
        for leader in self._groups.keys() - scales.keys():
            whole, read = self._ranges.get(leader, ((0.0, 0.0), []))
            limits = least_error_range(read, whole) if searched and read else whole
            format, asymmetric = self._formats[leader], self._may_have_zero_point(leader)
            tensor = tensor_for_range(format, "", leader.shape, *limits, asymmetric=asymmetric)
            scales[leader] = Encoding.of(tensor)
        for tensor in (port.tensor for port in self.model.inputs):
            if self._has_one_origin(tensor) and self._needs_no_zero(tensor):
                scales[self._group(tensor)] = centred_input(self.found[tensor.name], self.scheme)
        for layer in self.model.layers:
            scales[self._group(layer.output)] = self._after(layer, scales)
        named = {tensor.name: scales[self._group(tensor)] for tensor in self.model.tensors}
        for layer in self.model.layers:
            for tensor in layer.inputs:
                if isinstance(tensor, Constant):
                    own = self._of_constant(tensor, layer)
                    named[tensor.name] = named[layer.output.name] if keeps_codes(layer) else own
        return named | self._inner


def _joins(layer: Layer) -> bool:
    return len(layer.inputs) > 1


def _from_the_file(model: FloatGraph, scheme: Scheme) -> dict[Tensor, Encoding]:
    """With wider weights than the file's 8 bits, only the inputs keep their range."""
    if scheme.weight_format == INT8:
        return {t: model.scales[t.name] for t in model.tensors if t.name in model.scales}

    def finer(own: Encoding) -> Encoding:
        factor = 2 ** (scheme.format.bits - own.format.bits)
        return Encoding(own.scale / factor, own.zero_point * factor, scheme.format)

    inputs = [port.tensor for port in model.inputs]
    return {t: finer(model.scales[t.name]) for t in inputs if t.name in model.scales}


def _rescaler(name: str, source: Tensor, output: Tensor) -> Layer:
    return channel_affine(name, source, output, np.ones(1), np.zeros(1))
