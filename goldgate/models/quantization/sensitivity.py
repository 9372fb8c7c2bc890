"""How much of the outputs' noise each tensor's rounding causes by itself."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import prod

import numpy as np

from goldgate.golden.fixed_point import dequantize, quantize
from goldgate.golden.graph import Layer, Tensor

from ..float_graph import Reals
from ..onnx.float_runner import FloatRunner
from ..sampling import affordable, spread
from .quantizer import Attempt

_MOST_SAMPLES = 64
_FEWEST_FOR_A_MEAN = 32  # values of one channel
_WORK = 2e11  # for all the runs together; see `affordable`


class _LayerByLayer:
    """Runs the float graph, and then again from any tensors that have changed."""

    def __init__(self, attempt: Attempt, inputs: Sequence[Reals]) -> None:
        model = attempt.scaling.model
        self._runners = {x: FloatRunner(x.variables, [x], [x.output], {}) for x in model.layers}
        self._encodings = {t.name: (t.scale, t.zero_point, t.format) for t in attempt.graph.tensors}
        self._corrected = attempt.trials.refined
        self._outputs = {output.tensor.name for output in attempt.outputs}
        self._last_use = {t.name: layer for layer in model.layers for t in layer.inputs}
        self.exact = {x.tensor.name: values for x, values in zip(model.inputs, inputs, strict=True)}
        for layer in model.layers:
            self.exact[layer.output.name] = self._run(layer, self.exact)

    def _run(self, layer: Layer, changed: Mapping[str, Reals]) -> Reals:
        inputs = [changed.get(t.name, self.exact[t.name]) for t in layer.variables]
        return self._runners[layer].run(inputs)[layer.output.name]

    def _rounded(self, name: str, values: Reals) -> Reals:
        """A map's mean error is left out where the next layer's bias will make up for it."""
        scale, zero_point, format = self._encodings[name]
        rounded = dequantize(quantize(values, scale, zero_point, format), scale, zero_point)
        if self._corrected and prod(values.shape[:3]) >= _FEWEST_FOR_A_MEAN:
            rounded -= (rounded - values).mean(axis=(0, 1, 2))
        return rounded

    def outputs_with_rounded(self, group: Sequence[Tensor]) -> dict[str, Reals]:
        """The outputs if these tensors alone have the integer graph's steps."""
        names = {tensor.name for tensor in group}
        made = {layer.output.name for layer in self._runners}
        changed = {name: self._rounded(name, self.exact[name]) for name in names - made}
        for layer in self._runners:
            name = layer.output.name
            if any(tensor.name in changed for tensor in layer.inputs):
                changed[name] = self._run(layer, changed)
            if name in names:
                changed[name] = self._rounded(name, changed.get(name, self.exact[name]))
            for read in {t.name for t in layer.variables} - self._outputs:
                if self._last_use[read] is layer:
                    changed.pop(read, None)
        return {name: changed.get(name, self.exact[name]) for name in self._outputs}


def noise_of_each(attempt: Attempt, groups: Sequence[Sequence[Tensor]], fewest: int) -> Reals:
    """For each group of tensors, the outputs' ratio of noise to signal if only it is rounded.

    It is measured on as many samples as the model's size allows, and on `fewest` at least.
    """
    if not groups:
        return np.zeros(0)
    count = affordable(attempt.scaling.model, _MOST_SAMPLES, _WORK / len(groups), fewest)
    runs = _LayerByLayer(attempt, spread(attempt.trials.inputs, count))
    found = (attempt.snr_db_of(runs.outputs_with_rounded(group), runs.exact) for group in groups)
    return np.array([10 ** (-snr_db / 10) for snr_db in found])
