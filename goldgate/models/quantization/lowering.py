"""Turns a float graph into an integer one, given its scales, by each operator's own rule."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from goldgate.errors import UnsupportedError
from goldgate.golden import run_layer, verify
from goldgate.golden.execute import Values
from goldgate.golden.fixed_point import quantize, signed_bits
from goldgate.golden.graph import INT8, INT16, Format, Graph, Layer, Port, Tensor, with_inner_layers
from goldgate.golden.verifier import overflows

from ..float_graph import Constant, FloatGraph, Reals
from ..ops.registry import quantization_rule
from .encoding import INDEX, Encoding, Scheme


@dataclass
class Lowering:
    """Makes the integer graph of a float graph whose tensors have these `encodings`.

    With `means` and the inputs' `codes` on the same samples, biases are corrected.
    """

    scheme: Scheme
    encodings: Mapping[str, Encoding]
    means: Mapping[str, Reals] = field(default_factory=dict)  # of the float graph's tensors
    codes: Values = field(default_factory=dict)
    rounded: Mapping[Layer, Reals] = field(default_factory=dict)  # weights, for a Conv's own
    notes: list[str] = field(default_factory=list)
    reasons: list[str] = field(default_factory=list)
    made: list[Layer] = field(default_factory=list)  # a rule adds here what must run before it
    shared: dict[object, Any] = field(default_factory=dict)  # between the rules of several layers
    _tensors: dict[Tensor, Tensor] = field(default_factory=dict)

    @property
    def weight_format(self) -> Format:
        return self.scheme.weight_format

    def tensor(self, real: Tensor) -> Tensor:
        """The integer tensor for a float one. A file gives no scale to a class index."""
        if real not in self._tensors:
            scale, zero_point, format = self.encodings.get(real.name, INDEX)
            data = None
            if isinstance(real, Constant):
                self.require_fit(real.name, "constant", real.values)
                data = quantize(real.values, scale, zero_point, format)
            self._tensors[real] = Tensor(real.name, real.shape, scale, zero_point, data, format)
        return self._tensors[real]

    def tensors_of(self, layer: Layer) -> dict[str, Any]:
        """The name, inputs and output of a float layer's golden one."""
        inputs = tuple(map(self.tensor, layer.inputs))
        return {"name": layer.name, "inputs": inputs, "output": self.tensor(layer.output)}

    def require_fit(self, name: str, what: str, values: Reals) -> None:
        """Qm.n has no scale to stretch, and a parameter is never clipped."""
        if (fraction := self.weight_format.fraction_bits) is not None:
            codes = (round(float(end) * 2**fraction) for end in (values.min(), values.max()))
            if (needed := signed_bits(*codes)) > self.weight_format.bits:
                self.reasons.append(
                    f"{name}: a {what} of {np.abs(values).max():.4g} does not fit "
                    f"{self.weight_format.name}; use {Format(needed, fraction).name} or int16"
                )

    def graph(self, model: FloatGraph) -> Graph:
        """Afterwards `codes` holds those of the model's scores and outputs."""
        kept = {*model.scores, *(port.tensor for port in model.outputs)}
        last_use = {tensor: layer for layer in model.layers for tensor in layer.inputs}
        for layer in model.layers:
            known = len(self.made)
            self.made.append(quantization_rule(layer, self))
            if self.codes and not self.reasons:
                for made in self.made[known:]:
                    self.codes[made.output.name] = run_layer(made, self.codes)
                for tensor in {t for t in layer.inputs if last_use[t] is layer} - kept:
                    self.codes.pop(tensor.name, None)
        inputs, outputs = (
            tuple(self._port(port, model) for port in ports)
            for ports in (model.inputs, model.outputs)
        )
        if reasons := self.reasons or overflows(self.made):
            raise UnsupportedError(reasons)
        formats = {tensor.format for x in with_inner_layers(self.made) for tensor in x.tensors}
        mixed = self.weight_format == INT8 and INT16 in formats
        return verify(Graph(inputs, outputs, tuple(self.made), mixed))

    def _port(self, port: Port, model: FloatGraph) -> Port:
        tensor = self.tensor(port.tensor)
        own = model.scales.get(tensor.name)
        if own and own.format != tensor.format:
            return replace(port, tensor=tensor, own_scale=(own.scale, own.zero_point))
        return replace(port, tensor=tensor, float32_division=bool(own and own.format != INT8))
