"""A perceptron from a model file, as the weights from which `--start` fine-tunes."""

from __future__ import annotations

from dataclasses import dataclass, replace
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from goldgate.data.trained import TrainedColumns
from goldgate.errors import InputError
from goldgate.golden import mlp
from goldgate.golden.fixed_point import saturate
from goldgate.golden.graph import Layer, Wide

from .dataset import CLASSIFICATION, REGRESSION, Labelled, Reals

if TYPE_CHECKING:
    from .recipe import TrainingPlan

_RELU_PEAK = 3.0  # leaves a unit room to grow before it saturates
_WEIGHT_LIMIT = 2.0 ** (mlp.WEIGHT.bits - 1 - mlp.WEIGHT_FRACTION_BITS)
_SHAPE = "fully connected layers, with either ReLU or tanh after each hidden one"


@dataclass(frozen=True)
class StartModel:
    """Each layer's matrix has a row for each unit, and the bias in its last column."""

    name: str
    layers: list[Reals]
    activation: str | None  # None if no layer is hidden
    ceilings: list[float]  # of each hidden layer's ReLU
    ending: str | None  # the function after the last layer
    known: TrainedColumns | None  # for a model from `goldgate train`
    pixel_max: int  # what it takes for a white pixel

    @property
    def task(self) -> str | None:
        """If the model tells. Bare sums may be logits or quantities."""
        if self.known:
            return CLASSIFICATION if self.known.classes else REGRESSION
        return CLASSIFICATION if self.ending else None

    def fit(self, data: Labelled) -> Labelled:
        """The data with the model's own number of classes, of which it may lack the last."""
        inputs, outputs = self.layers[0].shape[1] - 1, len(self.layers[-1])
        if data.features.shape[1] != inputs:
            found = f"{data.name} has {data.features.shape[1]:,}"
            raise InputError(f"{self.name} takes {inputs:,} features, but {found}")
        count, wanted = len(data.classes) or data.labels.shape[1], outputs
        if data.classes:
            wanted = max(outputs, 2)
            if count <= wanted and data.classes == tuple(map(str, range(count))):
                return replace(data, classes=tuple(map(str, range(wanted))))
        if count != wanted:
            found = f"{data.name} has {count:,} {'classes' if data.classes else 'targets'}"
            remedy = "give a class as the number of its output, or choose with --task"
            raise InputError(f"{self.name} has {outputs:,} outputs, but {found}: {remedy}")
        return data

    def weights(self, plan: TrainingPlan) -> list[Wide]:
        """The same function of the data, from the plan's scaled features to its scaled targets."""
        layers = [layer.copy() for layer in self.layers]
        first, last = layers[0], layers[-1]
        first[:, :-1] *= self.pixel_max / 255 if plan.data.pixels else 1
        first[:, -1] += first[:, :-1] @ plan.offset
        first[:, :-1] /= plan.gain
        last[:, -1] -= plan.target_offset
        last *= plan.target_gain[:, None]
        if self.activation == "relu":
            self._fit_relus(layers, plan.inputs(plan.training))
        for number, layer in enumerate(layers, 1):
            if (largest := np.abs(layer).max()) > _WEIGHT_LIMIT * 1.001:
                raise InputError(
                    f"on these data, layer {number} of {self.name} needs a weight of "
                    f"{largest:.3g}, and the trainer holds up to {_WEIGHT_LIMIT:g}. Give the "
                    "features on the scale that it was trained on, or train without --start"
                )
        codes = (np.rint(layer * 2**mlp.WEIGHT_FRACTION_BITS).astype(np.int64) for layer in layers)
        return [saturate(layer, mlp.WEIGHT.bits) for layer in codes]

    def _fit_relus(self, layers: list[Reals], values: Reals) -> None:
        """A ReLU commutes with a positive factor, which the next layer's weights then undo."""
        for layer, following, ceiling in zip(layers, layers[1:], self.ceilings, strict=False):
            values = np.clip(values @ layer[:, :-1].T + layer[:, -1], 0, ceiling)
            peaks = np.maximum(values.max(axis=0), _RELU_PEAK)
            factors = _RELU_PEAK / peaks if ceiling == inf else mlp.RELU_CEILING / ceiling
            layer *= np.reshape(factors, (-1, 1))
            following[:, :-1] /= factors
            values = values * factors


def read_start(path: Path) -> StartModel:
    """Refuses any model but a perceptron that the trainer can hold."""
    from goldgate.golden.ops.movement import Reshape
    from goldgate.models import read_model
    from goldgate.models.ops.conv import FloatConv
    from goldgate.runs.loading import refuse_folder, trained_columns

    refuse_folder(path)
    graph = read_model(path).float_graph

    def refuse(cause: str) -> InputError:
        return InputError(f"--start takes a perceptron of {_SHAPE}. In {path.name}, {cause}")

    if len(graph.inputs) > 1 or len(graph.outputs) > 1:
        raise refuse("there are several inputs or outputs")
    port, layers = graph.inputs[0], []
    functions: list[tuple[str | None, float]] = []  # after each layer, with a ReLU's ceiling
    tensor = port.tensor
    for layer in graph.layers:
        if layer.inputs != (tensor,):
            raise refuse(f"{layer.name} does not follow the layer before it")
        tensor, function = layer.output, _function_of(layer)
        if isinstance(layer, FloatConv):
            if layer.groups > 1 or not layer.window.covers(*layer.source.shape[:2]):
                raise refuse(f"{layer.name} is a convolution")
            layers.append(np.column_stack([layer.weights.reshape(len(layer.bias), -1), layer.bias]))
            functions.append(function)
        elif function[0] and functions and not functions[-1][0]:
            functions[-1] = function
        elif not isinstance(layer, Reshape):
            raise refuse(f"{layer.name} is something else")
    if not layers:
        raise refuse("there is no such layer")
    *hidden, (ending, _) = functions
    kinds = {kind for kind, _ in hidden}
    if len(kinds) > 1 or kinds - {"relu", "tanh"}:
        raise refuse(
            f"the hidden layers end in {', '.join(kind or 'nothing' for kind, _ in hidden)}"
        )
    if ending not in (None, "sigmoid", "softmax"):
        raise refuse(f"the last layer ends in {ending}, and not in a softmax or a sigmoid")
    layers = [layer.astype(np.float64) for layer in layers]
    places = np.arange(np.prod(port.shape)).reshape(port.shape).transpose(port.axes).ravel()
    layers[0][:, places] = layers[0][:, :-1].copy()  # from the graph's layout to the user's
    known = trained_columns(path)
    white = 255 if known else (graph.pixel_max or (1,))[0] or 1
    ceilings = [ceiling for _, ceiling in hidden]
    return StartModel(path.name, layers, next(iter(kinds), None), ceilings, ending, known, white)


def _function_of(layer: Layer) -> tuple[str | None, float]:
    from goldgate.golden.ops.softmax import LogSoftmax, Softmax
    from goldgate.models.float_graph import UNLIMITED
    from goldgate.models.ops.clip import FloatClip
    from goldgate.models.ops.conv import FloatConv
    from goldgate.models.ops.function import Function

    if isinstance(layer, FloatClip | FloatConv):
        low, high = layer.limits
        return (None if layer.limits == UNLIMITED else "relu" if low == 0 else "a clip"), high
    if isinstance(layer, Softmax | LogSoftmax):
        over_all_outputs = layer.output.shape[:2] == (1, 1)
        return ("softmax" if over_all_outputs and getattr(layer, "beta", 1) == 1 else None), inf
    return (layer.operator.lower() if isinstance(layer, Function) else None), inf
