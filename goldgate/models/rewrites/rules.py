"""What a rule sees of the graph, and how rules are applied until none fits."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from goldgate.golden.graph import Layer, Tensor, layers_behind

from ..float_graph import FloatGraph

Edit = dict[Layer, list[Layer]]  # each layer that goes, and those that take its place


class Links:
    """Each tensor's maker and readers."""

    def __init__(self, model: FloatGraph) -> None:
        self.model = model
        self.scales = model.scales
        self.readers = model.readers()
        self.makers = {layer.output: layer for layer in model.layers}

    def private_maker(self, tensor: Tensor) -> Layer | None:
        """The layer that makes a tensor with a single reader."""
        return self.makers.get(tensor) if len(self.readers[tensor]) == 1 else None

    def fixed(self, *tensors: Tensor) -> bool:
        return any(tensor.name in self.scales for tensor in tensors)

    def alike(self, layer: Layer) -> bool:
        """Whether a layer that only moves or clips values leaves their codes alone too."""
        scale = self.scales.get(layer.inputs[0].name)
        return scale is None or scale == self.scales.get(layer.output.name)


def without_unread(model: FloatGraph) -> FloatGraph:
    """The graph with only the layers that its outputs need."""
    results = [port.tensor for port in model.outputs]
    return replace(model, layers=tuple(layers_behind(model.layers, results)))


def rewritten(model: FloatGraph, *rules: Callable[[Layer, Links], Edit | None]) -> FloatGraph:
    """Applies the rules until none fits. One sweep makes all the edits that do not touch."""
    while True:
        model = without_unread(model)
        links, edits, touched = Links(model), Edit(), set[Tensor]()
        for layer in model.layers:
            edit = next(filter(None, (rule(layer, links) for rule in rules)), {})
            tensors = {tensor for old in edit for tensor in (*old.inputs, old.output)}
            if not tensors & touched:
                edits |= edit
                touched |= tensors
        if not edits:
            return model
        layers = (new for old in model.layers for new in edits.get(old, [old]))
        model = replace(model, layers=tuple(layers))
