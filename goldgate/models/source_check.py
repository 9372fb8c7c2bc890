"""The first of a run's three verdicts: the imported float graph against its source framework."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goldgate.errors import InputError
from goldgate.golden import layers
from goldgate.golden.graph import Port, Tensor
from goldgate.golden.ports import to_tensor_layout

from .source_model import Framework, Results, Samples, Source

_ROUNDING = 1e-6  # of the largest value anywhere, which a cancellation can leave behind
_DRIFT = 0.15  # rounding ties differ between runtimes, and deep quantized networks amplify them


@dataclass(frozen=True)
class Agreement:
    framework: str
    samples: int
    values: int  # compared
    largest_error: float  # as a share of its tensor's largest value

    def __str__(self) -> str:
        return (
            f"The float graph matches {self.framework} on {self.values:,} values from "
            f"{self.samples} samples, to {self.largest_error:.1e} of each tensor's range."
        )


class _Comparison:
    def __init__(self, source: Source, samples: Samples) -> None:
        self.model = source.float_graph
        self.found = source.every_tensor.run(source.reals(samples))
        self.count = len(samples[0])
        self.makers = {layer.output: layer for layer in self.model.layers}
        peaks = (float(np.abs(np.nan_to_num(v, posinf=0)).max()) for v in self.found.values())
        self.floor = _ROUNDING * max(peaks)
        self.values, self.largest_error = 0, 0.0

    def _output(self, port: Port, values: NDArray[Any]) -> NDArray[Any]:
        if values.size != self.count * port.tensor.size:
            raise InputError(f"output {port.name!r} does not have the shape that the model states")
        values = to_tensor_layout(port, values)
        if port.dtype not in ("int8", "uint8"):
            return values
        scale, zero_point = self.model.scales[port.tensor.name]
        return (values.astype(np.float32) - zero_point - 128 * (port.dtype == "uint8")) * scale

    def _pairs(self, results: Results) -> dict[Tensor, NDArray[Any]]:
        """The framework's values for each tensor that it has too, in our layout."""
        pairs = {}
        for name, view in self.model.origins.items():
            values = results.inner.get(name)
            if values is not None and values.size == self.count * view.tensor.size:
                spread = np.empty((self.count, view.tensor.size), values.dtype)
                spread[:, view.index.ravel()] = values.reshape(self.count, -1)
                pairs[view.tensor] = spread
        for port, values in zip(self.model.outputs, results.outputs, strict=True):
            pairs[port.tensor] = self._output(port, values)
        return {
            tensor: pairs[tensor].reshape(self.count, *tensor.shape)
            for tensor in self.model.tensors
            if tensor in pairs
        }

    def first_difference(self, results: Results, tolerance: float) -> str | None:
        for tensor, wanted in self._pairs(results).items():
            maker, found = self.makers.get(tensor), self.found[tensor.name]
            if isinstance(maker, layers.ArgMax):  # near a tie, either class is right
                scores = self.found[maker.inputs[0].name]
                found, wanted = (np.take_along_axis(scores, at, -1) for at in (found, wanted))
            peak = float(np.abs(wanted[np.isfinite(wanted)]).max(initial=0))
            same = (found == wanted) | (np.isnan(found) & np.isnan(wanted))
            with np.errstate(invalid="ignore"):
                errors = np.where(same, 0, np.abs(found - wanted.astype(np.float32)))
            if self.model.scales:
                step = self.model.scales.get(tensor.name, (0.0, 0))[0]
                noise, signal = (np.square(x, dtype=float).mean() ** 0.5 for x in (errors, wanted))
                close = noise <= _DRIFT * signal + step + self.floor
            else:
                close = errors.max() <= tolerance * peak + self.floor
            if not close:
                name = maker.name if maker else tensor.name
                return f"{name}, by {errors.max():.3g} where values reach {peak:.3g}"
            self.values += wanted.size
            self.largest_error = max(self.largest_error, float(errors.max()) / (peak or 1))
        return None


def check(source: Source, framework: Framework, samples: Samples) -> Agreement:
    """Raises `InputError`, naming the first layer that differs."""
    comparison = _Comparison(source, samples)
    difference = comparison.first_difference(framework.run(samples), framework.tolerance)
    if difference is None:
        return Agreement(
            framework.name, len(samples[0]), comparison.values, comparison.largest_error
        )
    if framework.export:
        export = framework.export
        inner = comparison.first_difference(export.run(samples), export.tolerance)
        if inner is None:
            raise InputError(
                f"{source.name} and its own ONNX export differ at {difference}; the usual causes "
                "are a branch that depends on the data, random numbers, or state kept between calls"
            )
        difference = inner
    raise InputError(
        f"the imported graph differs from {framework.name} first at {difference}; goldgate does "
        "not compute this layer as the model means it, so replace the layer or report the model"
    )
