"""A model as it was read, before any number is rounded."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from goldgate.golden import encode
from goldgate.golden.graph import Format, Port, Tensor
from goldgate.golden.ops.softmax import ArgMax, LogSoftmax, Softmax
from goldgate.golden.ports import (
    channels_scaled,
    channels_unscaled,
    labelled,
    to_sample_layout,
    to_tensor_layout,
)

from .cut import ModelOutline
from .float_graph import FloatGraph, Reals
from .ops.registry import keeps_codes

if TYPE_CHECKING:
    from .onnx.float_runner import FloatRunner

Samples = Sequence[NDArray[Any]]  # one array for each input, with a row for each sample


@dataclass(frozen=True)
class FrameworkResults:
    """What a framework computes. `inner` is keyed as the float graph's `origins` are."""

    outputs: list[NDArray[Any]]
    inner: Mapping[str, NDArray[Any]]


class FrameworkFailure(Exception):
    """A framework is not installed, refuses the model, or crashed on it."""


@dataclass(frozen=True)
class Framework:
    """The runtime that an imported model is compared with."""

    name: str
    run: Callable[[Samples], FrameworkResults]
    tolerance: float = 1e-3  # of a float tensor's largest value
    export: Framework | None = None  # what the model was imported through
    fallback: Framework | None = None  # takes over after a `FrameworkFailure`
    steps: int | None = 1  # by which a quantized layer may differ; None if layers cannot match
    integer_kernels: bool = False  # which are a step less exact than rounding a float result
    runs_in_any_thread: bool = False


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    float_graph: FloatGraph
    framework: Framework | None = None
    unscaled: Source | None = None  # the model as read, if calibration has scaled its channels
    outline: ModelOutline = field(default_factory=ModelOutline)
    other_form: Source | None = None  # with LSTMs as loops if they are whole here, or the reverse

    @property
    def inputs(self) -> tuple[Port, ...]:
        """Only their names, shapes and types mean anything yet."""
        return self.float_graph.inputs

    @property
    def quantized(self) -> bool:
        """Whether the file fixes scales, and with them the format."""
        return bool(self.float_graph.scales)

    @property
    def has_float(self) -> bool:
        return not self.float_graph.exact

    def needs_calibration(self, format: Format | None = None) -> bool:
        has_own_steps = (format or self.float_graph.format).fraction_bits is not None
        return not has_own_steps and _lacks_scales(self.float_graph)

    def reals(self, samples: Samples) -> list[Reals]:
        """The samples as the float graph takes them."""

        def real(port: Port, values: NDArray[Any]) -> Reals:
            if port.dtype == "float32" or values.dtype != port.dtype:
                return channels_scaled(port, to_tensor_layout(port, values))
            scale = self.float_graph.scales[port.tensor.name]
            as_stored = replace(port, tensor=replace(port.tensor, format=scale.format))
            return scale.real(encode(as_stored, values))

        return [real(*each) for each in zip(self.inputs, samples, strict=True)]

    def _runner(self, wanted: Sequence[Tensor]) -> FloatRunner:
        from .onnx.float_runner import FloatRunner

        inputs = [port.tensor for port in self.inputs]
        return FloatRunner(inputs, self.float_graph.layers, wanted, self.float_graph.scales)

    @cached_property
    def every_tensor(self) -> FloatRunner:
        """Those inside a loop have a column for each step."""
        inner = [part.output for layer in self.float_graph.layers for part in layer.inner_layers]
        return self._runner([*self.float_graph.tensors, *inner])

    @cached_property
    def _outputs_only(self) -> FloatRunner:
        return self._runner([port.tensor for port in self.float_graph.outputs])

    def run_float(self, samples: Samples) -> list[NDArray[Any]]:
        """The float graph's outputs, each in the model's own layout."""
        found = self._outputs_only.run(self.reals(samples))
        return [
            to_sample_layout(port, labelled(port, channels_unscaled(port, found[port.tensor.name])))
            for port in self.float_graph.outputs
        ]

    def random_samples(self, count: int, seed: int = 0) -> list[NDArray[Any]]:
        """Normal values for a float input, any code for a quantized one, and any valid index."""
        rng = np.random.default_rng(seed)

        def values(port: Port) -> NDArray[Any]:
            shape = count, *port.shape
            if port.kind != "reals":
                return rng.integers(port.choices or 2, size=shape).astype(np.float32)
            if port.dtype == "float32":
                return rng.standard_normal(shape, np.float32)
            return rng.integers(256 ** np.dtype(port.dtype).itemsize, size=shape).astype(port.dtype)

        return [values(port) for port in self.inputs]


def _lacks_scales(model: FloatGraph) -> bool:
    """Whether some tensor's scale is neither in the file nor that of its layer's input."""
    known = {*model.scales, *(port.tensor.name for port in model.inputs if port.kind == "indices")}
    for layer in model.layers:
        passed_on = keeps_codes(layer) and len(layer.inputs) == 1 and layer.inputs[0].name in known
        if passed_on or isinstance(layer, Softmax | LogSoftmax | ArgMax):
            known.add(layer.output.name)
    return any(tensor.name not in known for tensor in model.tensors)


def run_in_batches(
    run: Callable[[Samples], Mapping[str, NDArray[Any]]], samples: Samples, batch: int
) -> dict[str, NDArray[Any]]:
    """Each result of a model that takes `batch` samples at a time, with a flat row for each."""
    count = len(samples[0])
    parts = [
        run([values.take(range(start, start + batch), axis=0, mode="wrap") for values in samples])
        for start in range(0, count, batch)
    ]

    def joined(name: str) -> NDArray[Any]:
        rows = [part[name].reshape(batch, -1) for part in parts]
        return (np.concatenate(rows) if len(rows) > 1 else rows[0])[:count]

    return {
        name: joined(name)
        for name, values in parts[0].items()
        if values.size and values.size % batch == 0
    }
