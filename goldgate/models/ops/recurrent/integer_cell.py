"""Quantizes a loop's body.

A tensor is made anew for each encoding in which it is wanted. So a state can be carried in int16
and multiplied by weights in int8, and both are rounded once, from the same operands.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Literal

import numpy as np

from goldgate.golden.fixed_point import quantize, shift_rescale, single_rescale
from goldgate.golden.graph import INT8, INT16, Carried, Layer, Tensor, layers_behind
from goldgate.golden.ops.elementwise import Add, SigmoidOrTanh
from goldgate.golden.ops.scan import ScanLoop

from ...float_graph import UNLIMITED, Constant, Limits
from ...quantization.encoding import ACTIVATED_GATE, GATE, Encoding
from ...quantization.integer_constants import clamp, tensor_for_range
from ...quantization.lowering import Lowering
from ..add import FloatAdd, integer_add
from ..clip import FloatClip
from ..conv import FloatConv, StoredWeights
from ..function import Function
from ..multiply import FloatMultiply
from ..registry import keeps_codes, quantization_rule
from .scan import HEADROOM, FloatScan

# Each is flat beyond the range of these codes.
_ARGUMENTS = {"Sigmoid": GATE._replace(scale=2 * GATE.scale), "Tanh": GATE}
_NARROW_HEADROOM = 1.1
_ALIKE_ROWS = 0.5  # of the largest row, which costs the others a bit at most


def rescaled(source: Tensor, output: Tensor, limits: Limits = UNLIMITED) -> Add:
    """The same values in another encoding, as half of their sum with themselves."""
    doubled = replace(output, scale=2 * output.scale)
    layer = integer_add(source, source, doubled, name=output.name)
    return replace(layer, output=output, clamp=clamp(output, limits))


def plain_sum(left: Tensor, right: Tensor, output: Tensor, *, subtract: bool = False) -> Add:
    """Each input is rounded to the output's scale, so an activation can share the instruction."""
    first, second = (single_rescale(tensor.scale / output.scale) for tensor in (left, right))
    return Add(
        name=output.name,
        inputs=(left, right),
        output=output,
        subtract=subtract,
        left_shift=0,
        input_rescales=(first, second),
        rescale=shift_rescale(0),
        clamp=clamp(output),
    )


def _with_one_scale(layer: FloatConv) -> FloatConv:
    """Where rows of weights are alike in size. A step then spends no cycles on their rescales."""
    peaks = np.abs(layer.weights).max(axis=(1, 2, 3))
    if np.square(peaks).mean() <= np.square(_ALIKE_ROWS * peaks.max()):
        return layer
    scale = float(np.float32(peaks.max() / INT8.highest))
    codes = np.rint(layer.weights / scale).astype(np.int8)
    return replace(layer, stored=StoredWeights(codes, np.full(len(codes), scale)))


class _IntegerCell:
    """The golden layers and states of one cell, as far as its results have called for them."""

    def __init__(self, layer: FloatScan, to: Lowering) -> None:
        self._cell, self._outer = layer.cell, to
        self._encodings: dict[str, Encoding] = {}
        self._to = Lowering(to.scheme, self._encodings)
        self._to.notes, self._to.reasons = to.notes, to.reasons
        self._makers = {part.output: part for part in layer.cell.body}
        self._given = dict(zip(layer.cell.starts, layer.inputs, strict=True))
        self._narrow = to.tensor(layer.output).format == INT8
        self._versions: dict[tuple[Tensor, Encoding], Tensor] = {}
        self._firsts: dict[Tensor, Tensor] = {}  # by the state's golden tensor
        self._waiting: list[tuple[Tensor, Tensor]] = []  # golden states, with their float updates
        self._states: list[Carried] = []
        for part in layer.cell.body:  # first, because each step waits for them
            if isinstance(part, FloatConv) and part.source in self._given:
                self._version(part.source, self._multiplied(part.source))
        self._update_states()

    def _update_states(self) -> None:
        while self._waiting:
            before, update = self._waiting.pop(0)
            self._states.append(Carried(before, self._golden(update, Encoding.of(before))))

    def _own(self, tensor: Tensor) -> Encoding:
        maker = self._makers.get(tensor)
        if isinstance(tensor, Constant):
            ends = float(tensor.values.min()), float(tensor.values.max())
            return Encoding.of(tensor_for_range(INT16, "", tensor.shape, *ends))
        if tensor in self._cell.slices:
            return Encoding.of(self._outer.tensor(self._given[tensor]))
        if isinstance(maker, Function) and maker.operator in _ARGUMENTS:
            return ACTIVATED_GATE
        if maker and keeps_codes(maker) and not isinstance(maker, FloatClip):
            return self._own(maker.source)
        return self._outer.encodings[tensor.name]

    def _multiplied(self, tensor: Tensor) -> Encoding:
        """The encoding in which weights read a tensor."""
        if not self._narrow:
            return self._own(tensor)
        peak = self._outer.encodings[tensor.name].reach / HEADROOM
        return Encoding(float(np.float32(_NARROW_HEADROOM * peak / INT8.highest)), 0, INT8)

    def _golden(self, tensor: Tensor, encoding: Encoding | None = None) -> Tensor:
        return self._to.tensor(self._version(tensor, encoding))

    def _version(self, tensor: Tensor, encoding: Encoding | None = None) -> Tensor:
        """A float tensor whose golden one has this encoding, and is made by now."""
        encoding = encoding or self._own(tensor)
        if (tensor, encoding) not in self._versions:
            version = replace(tensor, name=f"{tensor.name} {len(self._encodings)}")
            self._encodings[version.name] = encoding
            self._versions[tensor, encoding] = version
            if not tensor.is_constant:
                self._make(tensor, version, encoding)
        return self._versions[tensor, encoding]

    def _make(self, tensor: Tensor, version: Tensor, encoding: Encoding) -> None:
        maker, output = self._makers.get(tensor), self._to.tensor(version)
        if update := next((x.after for x in self._cell.states if x.before is tensor), None):
            self._firsts[output] = self._first(self._given[tensor], output)
            self._waiting.append((output, update))
        elif isinstance(maker, FloatClip):
            self._to.made.append(rescaled(self._golden(maker.source), output, maker.limits))
        elif isinstance(maker, FloatAdd) and encoding in _ARGUMENTS.values():
            left, right = map(self._golden, maker.inputs)
            self._to.made.append(plain_sum(left, right, output, subtract=maker.subtract))
        elif encoding != self._own(tensor) and not isinstance(maker, FloatAdd | FloatMultiply):
            self._to.made.append(rescaled(self._golden(tensor), output))
        elif isinstance(maker, Function) and maker.operator in _ARGUMENTS:
            self._to.made.append(self._squashed(maker, output))
        elif maker:
            wanted = self._multiplied if isinstance(maker, FloatConv) else self._own
            inputs = tuple(self._version(each, wanted(each)) for each in maker.inputs)
            copy = replace(maker, name=version.name, inputs=inputs, output=version)
            if isinstance(copy, FloatConv) and self._narrow:
                copy = _with_one_scale(copy)
            self._to.made.append(quantization_rule(copy, self._to))

    def _squashed(self, layer: Function, output: Tensor) -> Layer:
        is_gate = isinstance(self._makers.get(layer.source), FloatAdd)
        is_gate &= all(state.after is not layer.source for state in self._cell.states)
        source = self._golden(layer.source, _ARGUMENTS[layer.operator] if is_gate else None)
        if source.format != INT16 or source.zero_point:
            source = self._golden(layer.source, _ARGUMENTS[layer.operator])
        function: Literal["sigmoid", "tanh"] = "tanh" if layer.operator == "Tanh" else "sigmoid"
        return SigmoidOrTanh(name=output.name, inputs=(source,), output=output, function=function)

    def _first(self, outer: Tensor, state: Tensor) -> Tensor:
        """A state's first value, in the state's encoding."""
        first = replace(state, name=f"{state.name} first")
        if isinstance(outer, Constant):
            return replace(first, data=quantize(outer.values, *Encoding.of(state)))
        if Encoding.of(source := self._outer.tensor(outer)) == Encoding.of(state):
            return source
        self._outer.made.append(rescaled(source, first))
        return first

    def scan(self, layer: FloatScan) -> ScanLoop:
        """The golden layer for one of the cell's results."""
        cell, output = self._cell, self._outer.tensor(layer.output)
        result = self._golden(layer.result, Encoding.of(output))
        self._update_states()
        body = layers_behind(self._to.made, [result, *(state.after for state in self._states)])
        sequences = [self._outer.tensor(self._given[each]) for each in cell.slices]
        return ScanLoop(
            name=layer.name,
            inputs=(*sequences, *(self._firsts[state.before] for state in self._states)),
            output=output,
            steps=cell.steps,
            reverse=cell.reverse,
            slices=tuple(map(self._golden, cell.slices)),
            states=tuple(self._states),
            body=tuple(body),
            result=result,
        )


@quantization_rule.register(FloatScan)
def _quantized(layer: FloatScan, to: Lowering) -> Layer:
    if layer.cell not in to.shared:
        to.shared[layer.cell] = _IntegerCell(layer, to)
    integer_cell: _IntegerCell = to.shared[layer.cell]
    return integer_cell.scan(layer)
