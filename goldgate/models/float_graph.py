"""The float graph: a model's layers in the integer graph's layout, with their numbers still real.

Every importer makes one, and the quantizer turns it into the integer graph. Layers that hold no
number (concat, slice, upsample, reshape, transpose, softmax, argmax) are the golden ones already.
The `scale` of its tensors means nothing: those that the file fixes are in `FloatGraph.scales`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goldgate.golden.graph import INT8, Format, Graph, Layer, Port, Tensor
from goldgate.golden.partition import partition

from .quantization.encoding import Encoding
from .views import TensorView

Reals = NDArray[np.floating[Any]]
Limits = tuple[float, float]
UNLIMITED: Limits = (-inf, inf)


@dataclass(frozen=True, eq=False, kw_only=True)
class Constant(Tensor):
    """An input of a layer that is the same for every sample."""

    values: Reals

    @property
    def is_constant(self) -> bool:
        return True


@dataclass(frozen=True, eq=False, kw_only=True)
class Limited(Layer):
    """A layer into which a ReLU or a clip can be fused."""

    limits: Limits = UNLIMITED


@dataclass(frozen=True, eq=False)
class FloatGraph:
    """Layers in an order in which they can run, and what the model's file says about them."""

    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    layers: tuple[Layer, ...]
    scales: dict[str, Encoding] = field(default_factory=dict)  # by tensor name
    origins: dict[str, TensorView] = field(default_factory=dict)  # where each source tensor went
    notes: tuple[str, ...] = ()
    exact: bool = False  # an int8 TFLite file: every rounding in it has to stay
    approximate: frozenset[str] = frozenset()  # its tensors that may be a step from TFLite Micro's
    format: Format = INT8  # unless the user picks another
    pixel_max: tuple[int | None, ...] = ()  # for each input: see pixel_range.py

    @property
    def tensors(self) -> list[Tensor]:
        """Those that change from one sample to the next, in the order in which they are made."""
        return [*(port.tensor for port in self.inputs), *(layer.output for layer in self.layers)]

    @property
    def scores(self) -> Sequence[Tensor]:
        """The outputs or, before a final softmax or argmax, the values that decide them."""
        return partition(Graph(self.inputs, self.outputs, self.layers)).results

    def readers(self) -> dict[Tensor, list[Layer | Port]]:
        """The layers and output ports that read each tensor, once for each time that they do."""
        readers: dict[Tensor, list[Layer | Port]] = defaultdict(list)
        for layer in self.layers:
            for tensor in layer.inputs:
                readers[tensor].append(layer)
        for port in self.outputs:
            readers[port.tensor].append(port)
        return readers


def outside_inputs(steps: list[Layer]) -> list[Tensor]:
    """The tensors that these float layers read and do not make themselves."""
    made = {layer.output for layer in steps}
    read = dict.fromkeys(tensor for layer in steps for tensor in layer.inputs)
    return [tensor for tensor in read if tensor not in made and not isinstance(tensor, Constant)]
