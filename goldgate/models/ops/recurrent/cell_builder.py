"""From a cell's formulas to a loop. What needs no state is left outside it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import singledispatchmethod
from typing import Any

import numpy as np

from goldgate.golden.graph import Carried, Layer, Tensor
from goldgate.golden.ops.movement import Slice
from goldgate.golden.windows import Window

from ...float_graph import Reals
from ...graph_builder import GraphBuilder, Operand
from ...refusal import Refusal, finite
from ...views import TensorView
from ..add import FloatAdd
from ..conv import FloatConv
from ..multiply import FloatMultiply
from .scan import Cell, FloatScan
from .terms import Applied, Given, Multiplied, Sliced, Sum, Term


class CellBuilder:
    """Adds one loop to a graph. A term becomes a tensor of the body only if it reads a state."""

    def __init__(self, builder: GraphBuilder, steps: int, *, reverse: bool = False) -> None:
        self._outer, self._steps, self._reverse = builder, steps, reverse
        self._body: list[Layer] = []
        self._inner: set[Tensor] = set()
        self._slices: dict[Tensor, Tensor] = {}  # by their sequences
        self._firsts: dict[Tensor, Tensor] = {}  # by their states
        self._tensors: dict[Term, Tensor] = {}

    def sequence(self, view: TensorView) -> Term:
        """`view` is steps x features. If it has one step, that serves them all."""
        return Given(view.shape[1], self._outer.arranged(view.reshaped((1, *view.shape))))

    def state(self, first: Operand) -> Term:
        """A state, as a step finds it."""
        if isinstance(first, TensorView):
            outer = self._outer.arranged(first.reshaped((1, 1, -1)))
        else:
            outer = self._outer.constant(first.reshape(1, 1, -1))
        before = self._inner_tensor(outer.size, ".state")
        self._firsts[before] = outer
        return Given(outer.size, before)

    def finish(self, updates: Sequence[Term], *results: Term) -> list[tuple[Tensor, Tensor]]:
        """`updates` are what a step leaves in each state.

        For each of those and then each of `results`, it gives all the steps and the last alone.
        """
        made = [self._made_in_body(term) for term in (*updates, *results)]
        states = tuple(map(Carried, self._firsts, made))
        slices, body = tuple(self._slices.values()), tuple(self._body)
        cell = Cell(self._steps, self._reverse, slices, states, body)
        inputs = [*self._slices, *self._firsts.values()]

        def scan(result: Tensor, steps: int, suffix: str) -> Tensor:
            shape = 1, steps, result.size
            return self._outer.add(FloatScan, inputs, shape, suffix, cell=cell, result=result)

        return [(scan(each, self._steps, ""), scan(each, 1, ".last")) for each in made]

    def _inner_tensor(self, size: int, suffix: str) -> Tensor:
        tensor = self._outer.tensor((1, 1, size), suffix)
        self._inner.add(tensor)
        return tensor

    def _inside(self, tensor: Tensor) -> Tensor:
        if tensor in self._inner or tensor.is_constant:
            return tensor
        if tensor not in self._slices:
            self._slices[tensor] = self._inner_tensor(tensor.shape[2], ".step")
        return self._slices[tensor]

    def _add(self, kind: type[Layer], inputs: Sequence[Tensor], size: int, **fields: Any) -> Tensor:
        if self._inner.isdisjoint(inputs):
            shape = 1, max(tensor.shape[1] for tensor in inputs), size
            return self._outer.add(kind, inputs, shape, ".input", **fields)
        output = self._inner_tensor(size, ".cell")
        inputs = tuple(map(self._inside, inputs))
        self._body.append(kind(name=output.name, inputs=inputs, output=output, **fields))
        return output

    def _constant(self, values: Reals) -> Tensor:
        return self._outer.constant(values.reshape(1, 1, -1))

    def _made_in_body(self, term: Term) -> Tensor:
        tensor = self._tensor(term)
        if any(layer.output is tensor for layer in self._body):
            return tensor
        inputs = self._inside(tensor), self._constant(np.ones(1))
        return self._add(FloatMultiply, inputs, term.size)

    def _tensor(self, term: Term) -> Tensor:
        if term not in self._tensors:
            self._tensors[term] = self._compute(term)
        return self._tensors[term]

    @singledispatchmethod
    def _compute(self, term: Term) -> Tensor:
        raise Refusal("its cell joins values, other than to multiply them by a matrix")

    @_compute.register
    def _given(self, term: Given) -> Tensor:
        return term.tensor

    @_compute.register
    def _part(self, term: Sliced) -> Tensor:
        begin, step = (0, 0, term.positions.start), (1, 1, term.positions.step)
        return self._add(Slice, [self._tensor(term.whole)], term.size, begin=begin, step=step)

    @_compute.register
    def _product(self, term: Multiplied) -> Tensor:
        factors = self._tensor(term.left), self._tensor(term.right)
        return self._add(FloatMultiply, factors, term.size)

    @_compute.register
    def _applied(self, term: Applied) -> Tensor:
        return self._add(term.layer_type, [self._tensor(term.argument)], term.size, **term.fields)

    @_compute.register
    def _sum(self, term: Sum) -> Tensor:
        """The addends that need no state come first, and the first matrix takes the bias."""
        pairs = [(self._tensor(each), factor) for each, factor in term.addends]
        pairs.sort(key=lambda pair: pair[0] in self._inner)
        size, bias = term.size, finite(term.bias, "bias")
        signed: list[tuple[Tensor, bool]] = []  # with whether it is subtracted
        for tensor, factor in pairs:
            if factor.ndim == 2:
                weights = finite(factor, "weights")[:, None, None]
                fields = {"window": Window((1, 1)), "weights": weights, "bias": bias}
                tensor, bias = self._add(FloatConv, [tensor], size, **fields), np.zeros(size)
            elif factor.ndim or abs(factor) != 1:
                tensor = self._add(FloatMultiply, [tensor, self._constant(factor)], size)
            signed.append((tensor, bool(factor.ndim == 0 and factor == -1)))
        if bias.any() or all(negative for _, negative in signed):
            signed.insert(0, (self._constant(bias), False))
        total, _ = signed.pop([negative for _, negative in signed].index(False))
        for tensor, negative in signed:
            total = self._add(FloatAdd, [total, tensor], size, subtract=negative)
        return total
