"""Picks each tensor's scale. Tensors that a layer passes on unchanged form a group with one."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

import numpy as np

from goldgate.golden.graph import INT8, Format, Layer, Tensor
from goldgate.golden.layers import HostLayer

from ..float_graph import Constant, FloatGraph, Scale
from ..onnx.float_runner import evaluate
from ..ops.conv import channel_affine
from ..ops.function import Formula, Function
from ..ops.registry import Sharing, finest_scale, keeps_codes, preset_scale, scale_sharing, selects
from . import rules
from .calibration import Range, Statistics, least_error_range

_HEADROOM = 2.0  # for int16, where one bit costs little and a clipped value much
_WORTH_SHARING = 0.5  # ratio of ranges, below which a joined input read elsewhere keeps its own


class Scaling:
    """`model` is the float graph with a rescaling layer wherever two groups meet."""

    def __init__(self, model: FloatGraph, format: Format, found: dict[str, Statistics]) -> None:
        self.format = format
        self.found = dict(found)
        self._leader = {tensor: tensor for tensor in model.tensors}
        self._fixed = {t: model.scales[t.name] for t in model.tensors if t.name in model.scales}
        self._readers = model.readers()
        self._makers = {layer.output: layer for layer in model.layers}
        self.copies: dict[str, str] = {}  # each new tensor, and the one that it repeats
        joined = [new for layer in model.layers for new in self._joined(layer)]
        self.model = replace(model, layers=tuple(joined))
        self._readers = self.model.readers()
        self._groups: dict[Tensor, list[Tensor]] = defaultdict(list)
        for tensor in self.model.tensors:
            self._groups[self._group(tensor)].append(tensor)
        self.trimmed: set[str] = set()  # clipped only where no reader can tell
        self._ranges = {
            leader: self._range(members)
            for leader, members in self._groups.items()
            if found and leader not in self._fixed
        }

    def _group(self, tensor: Tensor) -> Tensor:
        while self._leader[tensor] is not tensor:
            tensor = self._leader[tensor]
        return tensor

    def _only_joined(self, tensor: Tensor) -> bool:
        """Whether no layer but the one that joins it to others sees the tensor's codes."""
        maker = self._makers.get(tensor)
        sources = maker.inputs if maker and keeps_codes(maker) else ()
        alone = maker is not None and len(self._readers[tensor]) == 1
        return alone and all(isinstance(t, Constant) or self._only_joined(t) for t in sources)

    def _can_share(self, layer: Layer, source: Tensor) -> bool:
        inner, outer = (self._fixed.get(self._group(t)) for t in (source, layer.output))
        if outer and (inner or scale_sharing(layer) is Sharing.AVERAGES):
            return inner == outer
        if not _joins(layer) or self.format.fraction_bits is not None:
            return True
        if inner:
            return False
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

    def _joined(self, layer: Layer) -> list[Layer]:
        if not keeps_codes(layer):
            return [layer]
        one, zero = np.ones(1), np.zeros(1)
        added: list[Layer] = []
        inputs = list(layer.inputs)
        for place, source in enumerate(inputs):
            if isinstance(source, Constant):
                continue
            if self._can_share(layer, source):
                self._share(source, layer.output)
            elif _joins(layer):
                inputs[place] = copy = self._copy(source)
                added.append(channel_affine(copy.name, source, copy, one, zero))
                self._share(copy, layer.output)
            else:
                copy = self._copy(layer.output)
                self._share(copy, source)
                rescaler = channel_affine(copy.name, copy, layer.output, one, zero)
                return [replace(layer, output=copy), rescaler]
        return [*added, replace(layer, inputs=tuple(inputs))]

    def _needed(self, tensor: Tensor) -> Range | None:
        """The values that the tensor's readers tell apart; None if they only pass some on."""
        readers = [reader for reader in self._readers[tensor] if not selects(reader)]
        if not readers:
            return None
        known = self.found[tensor.name]
        headroom = 1.0 if self.format == INT8 else _HEADROOM
        low, high = headroom * known.low, headroom * known.high
        if len(readers) > 1 or not isinstance(readers[0], Function | Formula):
            return low, high
        points = np.linspace(low, high, 4097)
        values = np.nan_to_num(evaluate(readers[0], points), posinf=0, neginf=0)
        unseen = np.ptp(values) * 2.0 ** -(self.format.bits + 2)
        first, last = (
            max(int((np.abs(side - side[0]) > unseen).argmax()) - 1, 0)
            for side in (values, values[::-1])
        )
        if first or last:
            self.trimmed.add(tensor.name)
        return min(float(points[first]), 0), max(float(points[-1 - last]), 0)

    def _range(self, members: list[Tensor]) -> tuple[Range, list[Statistics]]:
        needed = {tensor: self._needed(tensor) for tensor in members}
        self.trimmed |= {tensor.name for tensor in members if needed[tensor] is None}
        ranges = list(filter(None, needed.values())) or [(0.0, 0.0)]
        whole = min(low for low, _ in ranges), max(high for _, high in ranges)
        # The largest scores decide the class, and the inputs are the user's own: never clip them.
        ends = {port.tensor for port in (*self.model.inputs, *self.model.outputs)}
        ends |= {t for x in self.model.layers if isinstance(x, HostLayer) for t in x.inputs}
        read = [self.found[tensor.name] for tensor in members if needed[tensor]]
        return whole, [] if ends.intersection(members) else read

    def _finest(self, layer: Layer, scales: dict[Tensor, Scale]) -> float:
        steps = [
            _constant_scale(tensor, self.format, self.model)[0]
            if isinstance(tensor, Constant)
            else scales[self._group(tensor)][0]
            for tensor in layer.inputs
        ]
        return finest_scale(layer, steps, self.format)

    def scales(self, *, searched: bool) -> dict[str, Scale]:
        """By tensor name. With `searched`, ranges are clipped where that lowers the error."""
        scales = dict(self._fixed)
        for leader in self._groups.keys() - scales.keys():
            whole, read = self._ranges.get(leader, ((0.0, 0.0), []))
            limits = least_error_range(read, whole) if searched and read else whole
            tensor = rules.tensor_for_range(self.format, "", leader.shape, *limits)
            scales[leader] = tensor.scale, tensor.zero_point
        for layer in self.model.layers:
            leader = self._group(layer.output)
            if (
                leader in self._ranges
                and (finest := self._finest(layer, scales)) > scales[leader][0]
            ):
                scales[leader] = float(np.float32(finest)), scales[leader][1]
        named = {tensor.name: scales[self._group(tensor)] for tensor in self.model.tensors}
        for layer in self.model.layers:
            for tensor in layer.inputs:
                if isinstance(tensor, Constant):
                    own = _constant_scale(tensor, self.format, self.model)
                    named[tensor.name] = named[layer.output.name] if keeps_codes(layer) else own
            preset = preset_scale(layer, named[layer.inputs[0].name][0], self.format)
            if preset and layer.output.name not in self.model.scales:
                named[layer.output.name] = preset
        return named


def _joins(layer: Layer) -> bool:
    return len(layer.inputs) > 1


def _constant_scale(constant: Constant, format: Format, model: FloatGraph) -> Scale:
    limits = float(constant.values.min()), float(constant.values.max())
    tensor = rules.tensor_for_range(format, "", constant.shape, *limits)
    return model.scales.get(constant.name, (tensor.scale, tensor.zero_point))
