"""Finds a cell that a float graph repeats step after step, and makes one loop of it.

That serves cells that a user's own `for` calls, and a file's loops, which the importers unroll.
A dense layer whose weights recur shows where the steps are. One step is taken as the pattern,
and any tensor that the pattern would compute in the same way is then taken from the loop.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import fields, replace
from functools import cache, cached_property
from graphlib import TopologicalSorter
from hashlib import sha256
from itertools import chain

import numpy as np

from goldgate.errors import InputError
from goldgate.golden.graph import GraphError, Layer, Tensor, layers_behind
from goldgate.golden.ops.movement import Concat, Move, Reshape, Slice

from ..float_graph import UNLIMITED, Constant, FloatGraph
from ..graph_builder import GraphBuilder, Operand
from ..ops.add import FloatAdd
from ..ops.clip import FloatClip
from ..ops.conv import FloatConv
from ..ops.function import Function
from ..ops.multiply import FloatMultiply
from ..ops.recurrent.cell_builder import CellBuilder
from ..ops.recurrent.terms import Joined, Term
from ..ops.slice import take
from ..refusal import Refusal, require
from ..views import TensorView

Step = dict[Tensor, Tensor]  # for tensors of the pattern, those that take their place in one step

_FEWEST_STEPS = 3


def _key(value: object) -> Hashable:
    if isinstance(value, Constant):
        return _key(value.values)
    if isinstance(value, np.ndarray):
        return value.shape, sha256(value.astype(float).tobytes()).digest()
    return value if isinstance(value, Tensor) else repr(value)


class _Index:
    """Finds a graph's layers by what they make, and by what they do."""

    def __init__(self, model: FloatGraph) -> None:
        self.model, self.makers = model, {layer.output: layer for layer in model.layers}
        self.operation = cache(self._operation)

    @cached_property
    def _by_work(self) -> dict[Hashable, Tensor]:
        """Hashes every weight, which a graph with no repeated cell never needs."""
        layers = reversed(self.model.layers)
        return {(self.operation(x), *map(_key, x.inputs)): x.output for x in layers}

    @staticmethod
    def _operation(layer: Layer) -> Hashable:
        own = [each.name for each in fields(layer) if each.name not in ("name", "inputs", "output")]
        return layer.kind, layer.output.shape, *(_key(getattr(layer, name)) for name in own)

    def find(self, like: Layer, inputs: list[Tensor]) -> Tensor | None:
        """What a layer with the same operation makes of these inputs, if the graph has one."""
        return self._by_work.get((self.operation(like), *map(_key, inputs)))

    def cuts(self) -> Iterator[tuple[Tensor, Tensor]]:
        """Pairs of tensors that may be one state at two neighbouring steps."""
        groups = defaultdict(list)
        convs = (layer for layer in self.model.layers if isinstance(layer, FloatConv))
        dense = [layer for layer in convs if layer.output.shape[:2] == (1, 1)]
        shapes = Counter(layer.weights.shape for layer in dense)
        for layer in dense:
            if shapes[layer.weights.shape] > 1:  # or its weights need no hashing
                groups[self.operation(layer)].append(layer.source)
        waiting = [(group[-2], group[-1]) for group in groups.values() if len(group) > 1]
        while waiting:
            pair = waiting.pop(0)
            first, second = map(self.makers.get, pair)
            if isinstance(first, Concat | Reshape) and second:
                waiting[:0] = zip(first.inputs, second.inputs, strict=False)
            elif first and second and not isinstance(first, Slice):
                yield pair


class _Pattern:
    """The layers that lead from one state to the next. A `Refusal` means that they are no step."""

    def __init__(self, index: _Index, earlier: Tensor, later: Tensor) -> None:
        self._index, layers = index, index.model.layers
        past = set(layers_behind(layers, [earlier]))
        self._layers = [layer for layer in layers_behind(layers, [later]) if layer not in past]
        self._made = {layer.output for layer in self._layers}
        read = dict.fromkeys(t for layer in self._layers for t in layer.variables)
        require(earlier in read, "it does not recur")
        before = self._match({later: earlier})
        after = {old: new for new, old in before.items() if new in self._made}
        # States, with their updates. Whatever else the layers read is the same at every step.
        self._states = {t: after.get(t, t) for t in read if t not in self._made and before[t] != t}
        require(self._made.issuperset(self._states.values()), "a state skips a step")
        moves = {x: self._shift(x, before[x.output]) for x in self._layers if isinstance(x, Slice)}
        self._shifts = {layer: shift for layer, shift in moves.items() if shift.any()}
        require(all(abs(x).sum() == 1 for x in self._shifts.values()), "it skips steps")

    def _shift(self, layer: Slice, earlier: Tensor) -> np.ndarray[tuple[int], np.dtype[np.int_]]:
        other = self._index.makers[earlier]
        assert isinstance(other, Slice)
        return np.subtract(layer.begin, other.begin)

    def _match(self, step: Step) -> Step:
        """Completes a step backwards, from the tensors that it ends in."""
        for layer in reversed(self._layers):
            require(layer.output in step, "it is not whole")
            other = self._index.makers.get(step[layer.output])
            if isinstance(layer, Slice) and isinstance(other, Slice):
                other = replace(other, begin=layer.begin) if other.source is layer.source else other
            if other is None or self._index.operation(other) != self._index.operation(layer):
                raise Refusal("its layers differ")
            for own, found in zip(layer.inputs, other.inputs, strict=True):
                expected = own if own.is_constant else step.setdefault(own, found)
                require(_key(expected) == _key(found), "its layers are joined in another way")
        return step

    def _at(self, layer: Layer, number: int) -> Layer:
        """The layer as it is in the step that comes `number` after the pattern's own."""
        if not (isinstance(layer, Slice) and layer in self._shifts):
            return layer
        return replace(layer, begin=tuple((layer.begin + number * self._shifts[layer]).tolist()))

    def _advance(self, states: Step, number: int) -> Step:
        """As much as the graph has of the step that comes `number` after the pattern's own."""
        step = dict(states)
        for layer in self._layers:
            if all(t in step or t not in self._made | self._states.keys() for t in layer.variables):
                inputs = [step.get(tensor, tensor) for tensor in layer.inputs]
                if found := self._index.find(self._at(layer, number), inputs):
                    step[layer.output] = found
        return step

    def steps(self) -> tuple[int, list[Step]]:
        """How many come before the pattern's own, and all of them."""
        states, earlier = {state: state for state in self._states}, 0
        while True:
            ends = {update: states[state] for state, update in self._states.items()}
            try:
                matched = self._match(dict(ends))
            except Refusal:
                break
            starts = {state: matched[state] for state in self._states}
            if not ends.items() <= self._advance(starts, -earlier - 1).items():
                break
            states, earlier = starts, earlier + 1
        steps: list[Step] = []
        while len(states) == len(self._states):
            step = self._advance(states, len(steps) - earlier)
            updated = {state: step[end] for state, end in self._states.items() if end in step}
            if not updated or any(layer.output not in step for layer in self._shifts):
                break
            steps, states = [*steps, step], updated
        require(len(steps) >= _FEWEST_STEPS, "it is too short")
        if first := self._step_from_zero(steps[0], -earlier - 1):
            return earlier + 1, [first, *steps]
        return earlier, steps

    def _step_from_zero(self, second: Step, number: int) -> Step | None:
        """A first step with zero states, if the graph's own gives the same on random samples.

        Exporters fold the zeros away, so that step's layers are not the pattern's.
        """
        from ..onnx.float_runner import FloatRunner

        model = self._index.model
        zeros = {
            x: Constant(f"{x.name} zero", x.shape, 1.0, values=np.zeros(x.shape))
            for x in self._states
        }
        step: Step = dict(zeros)
        trial = [self._at(layer, number) for layer in self._layers]
        for place, layer in enumerate(trial):
            step[layer.output] = replace(layer.output, name=f"{layer.output.name} trial")
            read = tuple(step.get(tensor, tensor) for tensor in layer.inputs)
            trial[place] = replace(layer, inputs=read, output=step[layer.output])
        ends = {update: second[state] for state, update in self._states.items()}
        pairs = [(step[update], found) for update, found in ends.items()]
        inputs, rng = [port.tensor for port in model.inputs], np.random.default_rng(0)
        try:
            for layer in trial:
                layer.check()  # a slice may now be outside its sequence
            runner = FloatRunner(inputs, [*model.layers, *trial], [*chain(*pairs)], {})
            values = runner.run([rng.uniform(0, 1, (4, *tensor.shape)) for tensor in inputs])
        except (GraphError, InputError):
            return None
        same = all(np.allclose(values[a.name], values[b.name], 1e-4, 1e-6) for a, b in pairs)
        return {**zeros, **ends} if same else None

    def _sequence(self, builder: GraphBuilder, layer: Slice, numbers: range) -> TensorView:
        """What a slice takes at these steps, as steps x features."""
        shift, picks = self._shifts[layer], {}
        axis = int(np.flatnonzero(shift)[0])
        require(layer.output.shape[axis] == 1, "its slices overlap")
        for at, (begin, step) in enumerate(zip(layer.begin, layer.step, strict=True)):
            own = range(begin, begin + step * layer.output.shape[at], step)
            picks[at] = [begin + n * int(shift[at]) for n in numbers] if at == axis else list(own)
        view = take(builder, TensorView.of(layer.source, layer.source.shape), picks)
        view = builder.transpose(view, [axis, *(other for other in range(3) if other != axis)])
        return view.reshaped((len(numbers), -1))

    def _first(self, tensor: Tensor) -> Operand:
        maker = self._index.makers.get(tensor)
        given = maker.source if isinstance(maker, Reshape) else tensor
        return given.values if isinstance(given, Constant) else TensorView.of(tensor)

    def rolled(self) -> FloatGraph:
        """The graph with the loop. The layers that it replaces are left with no reader."""
        model, (earlier, steps) = self._index.model, self.steps()
        builder = GraphBuilder.continuing(model)
        builder.name = self._name()
        reverse = any(shift.sum() < 0 for shift in self._shifts.values())
        numbers = range(-earlier, len(steps) - earlier)[:: -1 if reverse else 1]
        cell = CellBuilder(builder, len(steps), reverse=reverse)
        terms = {state: cell.state(self._first(steps[0][state])) for state in self._states}
        recurring = set(terms)
        for layer in self._layers:
            if isinstance(layer, Slice) and layer in self._shifts:
                terms[layer.output] = cell.sequence(self._sequence(builder, layer, numbers))
                continue
            for tensor in (t for t in layer.variables if t not in terms):
                terms[tensor] = cell.sequence(TensorView.of(tensor, (1, -1)))
            terms[layer.output] = _term(layer, terms)
            if recurring.intersection(layer.inputs):
                recurring.add(layer.output)

        looped = {
            step[tensor]: (tensor, place)
            for place, step in enumerate(steps)
            for tensor in self._made & recurring & step.keys()
        }
        read = [t for x in model.layers if x.output not in looped for t in x.inputs]
        read = [
            t for t in dict.fromkeys([*read, *(x.tensor for x in model.outputs)]) if t in looped
        ]
        results = list(dict.fromkeys(looped[tensor][0] for tensor in read))
        updates = [terms[update] for update in self._states.values()]
        made = cell.finish(updates, *(terms[result] for result in results))[len(updates) :]
        for tensor in read:
            result, place = looped[tensor]
            every, _ = made[results.index(result)]
            begin = 0, len(steps) - 1 - place if reverse else place, 0
            one = builder.add(Slice, [every], (1, 1, tensor.size), begin=begin, step=(1, 1, 1))
            if one.shape == tensor.shape:
                builder.layers[-1] = replace(builder.layers[-1], output=tensor)
            else:
                builder.layers.append(Reshape(name=tensor.name, inputs=(one,), output=tensor))
        kept = [layer for layer in model.layers if layer.output not in looped]
        return replace(model, layers=_in_running_order([*builder.layers, *kept]))

    def _name(self) -> str:
        return next(x.name for x in self._layers if isinstance(x, FloatConv)) + ".loop"


def _term(layer: Layer, terms: dict[Tensor, Term]) -> Term:
    """What the layer computes, on tensors that are taken as plain vectors."""
    size, limits = layer.output.size, getattr(layer, "limits", UNLIMITED)
    inputs = [terms[tensor] for tensor in layer.variables]
    require(inputs, "it has a layer of constants")
    if isinstance(layer, FloatAdd | FloatMultiply):
        return _binary_term(layer, terms).clipped(limits)
    if isinstance(layer, FloatConv) and layer.groups == 1:
        require(layer.window.covers(*layer.source.shape[:2]), "it has a convolution")
        return (inputs[0].weighted(layer.weights.reshape(size, -1)) + layer.bias).clipped(limits)
    if isinstance(layer, Function):
        return inputs[0].applied(layer)
    if isinstance(layer, FloatClip):
        return inputs[0].clipped(limits)
    require(isinstance(layer, Move) and len(inputs) == len(layer.inputs), f"it has a {layer.kind}")
    whole = Joined(sum(each.size for each in inputs), inputs) if inputs[1:] else inputs[0]
    parts = np.split(np.arange(whole.size), np.cumsum([each.size for each in inputs]))
    numbered = (part.reshape(1, *t.shape) for part, t in zip(parts, layer.inputs, strict=False))
    positions = layer.compute(*numbered).ravel()
    require((np.diff(positions) == 1).all(), "it reorders values")
    return whole.part(range(positions[0], positions[-1] + 1))


def _binary_term(layer: FloatAdd | FloatMultiply, terms: dict[Tensor, Term]) -> Term:
    shape, (left, right) = layer.output.shape, layer.inputs
    require(all(tensor.shape == shape for tensor in layer.variables), "it broadcasts a tensor")
    signs = [1.0, -1.0 if isinstance(layer, FloatAdd) and layer.subtract else 1.0]
    if isinstance(left, Constant):
        left, right, signs = right, left, signs[::-1]
    term = terms[left]
    if not isinstance(right, Constant):
        other = terms[right]
        return term + other.scaled(signs[1]) if isinstance(layer, FloatAdd) else term * other
    values = np.broadcast_to(right.values, shape).ravel()
    if isinstance(layer, FloatAdd):
        return term.scaled(signs[0]) + signs[1] * values
    return term.scaled(values if np.ptp(values) else values[0])


def _in_running_order(layers: list[Layer]) -> tuple[Layer, ...]:
    makers = {layer.output: layer for layer in layers}
    earlier = {layer: [makers[t] for t in layer.inputs if t in makers] for layer in layers}
    return tuple(TopologicalSorter(earlier).static_order())


def with_one_loop(model: FloatGraph) -> FloatGraph | None:
    """The graph with its first repeated cell as a loop. None if it has no such cell."""
    index = _Index(model)
    for earlier, later in index.cuts():
        try:
            return _Pattern(index, earlier, later).rolled()
        except Refusal:
            continue
    return None
