"""A model that takes one frame a call, with its state as further inputs and outputs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goldgate.errors import InputError
from goldgate.golden import verify
from goldgate.golden.graph import Carried, Graph, Layer, Port, Tensor
from goldgate.golden.ports import to_sample_layout, to_tensor_layout

from .float_graph import FloatGraph
from .graph_builder import GraphBuilder
from .ops.recurrent.integer_cell import rescaled
from .quantization.encoding import Encoding
from .source_model import Samples, Source
from .views import TensorView

Feedback = Mapping[int, int]  # for each input that is a state, the output that gives its next value

_FRAMES_FOR_A_RANGE = 256


def _sizes(port: Port) -> list[int]:
    return [size for size in port.shape if size > 1]


def _number(ports: Sequence[Port], name: str, what: str) -> int:
    names = [port.name for port in ports]
    if name not in names:
        raise InputError(f"--state names {name!r}, but the {what}s are {', '.join(names)}")
    return names.index(name)


def _candidates(model: FloatGraph, state: Port) -> list[int]:
    """The outputs that have a state's shape and depend on it."""
    reached = {state.tensor}
    for layer in model.layers:
        if reached.intersection(layer.inputs):
            reached.add(layer.output)
    alike = (_sizes(port) == _sizes(state) and port.tensor in reached for port in model.outputs)
    return [number for number, suits in enumerate(alike) if suits]


def find_feedback(model: FloatGraph, entries: Sequence[str]) -> Feedback:
    """An entry is `INPUT=OUTPUT`, or `INPUT` alone.

    Inputs alone take the last outputs of their shapes, in order, as in `y, h, c = model(x, h, c)`.
    """
    feedback, unpaired = {}, []
    for entry in entries:
        name, _, output = entry.partition("=")
        number = _number(model.inputs, name, "input")
        if output:
            feedback[number] = _number(model.outputs, output, "output")
        else:
            unpaired.append(number)
    for number in sorted(unpaired, reverse=True):
        name = model.inputs[number].name
        free = [n for n in _candidates(model, model.inputs[number]) if n not in feedback.values()]
        if not free:
            raise InputError(f"input {name!r} is no state: no output of its shape depends on it")
        feedback[number] = free[-1]
    for given, made in ((model.inputs[i], model.outputs[o]) for i, o in feedback.items()):
        if _sizes(given) != _sizes(made) or given.kind != "reals":
            raise InputError(
                f"output {made.name!r} of shape {made.shape} cannot be the next value of input "
                f"{given.name!r} of shape {given.shape}; pair them with --state INPUT=OUTPUT"
            )
    if len(feedback) == len(model.inputs):
        raise InputError("every input is a state, so none is left for the frames")
    return dict(sorted(feedback.items()))


def describe(model: FloatGraph, feedback: Feedback) -> str:
    """A sentence for the report."""
    pairs = (f"{model.inputs[i].name}={model.outputs[o].name}" for i, o in feedback.items())
    return (
        "The samples are the frames of one stream. The hardware keeps the state, and it starts "
        f"at zero: --state {','.join(pairs)}."
    )


def rolled_forward(source: Source, samples: Samples, feedback: Feedback) -> list[NDArray[Any]]:
    """The samples, with each frame's states as the float model leaves them from a zero start."""
    rolled = [
        np.zeros(values.shape, np.float32) if number in feedback else values
        for number, values in enumerate(samples)
    ]
    for frame in range(len(samples[0]) - 1):
        outputs = source.run_float([values[frame : frame + 1] for values in rolled])
        for given, made in feedback.items():
            rolled[given][frame + 1] = outputs[made].reshape(rolled[given].shape[1:])
    return rolled


def with_states_in_use(source: Source, samples: Samples) -> list[NDArray[Any]]:
    """The samples and, if they have states that are always zero, the same as one stream.

    Such a state would otherwise get no range at all.
    """
    pairs = zip(source.inputs, samples, strict=True)
    unused = [port.name for port, values in pairs if port.kind == "reals" and not values.any()]
    with suppress(InputError):  # they are no states
        if unused and all(port.dtype == "float32" for port in source.inputs):
            first = [values[:_FRAMES_FOR_A_RANGE] for values in samples]
            rolled = rolled_forward(source, first, find_feedback(source.float_graph, unused))
            return [np.concatenate(parts) for parts in zip(samples, rolled, strict=True)]
    return list(samples)


def _as_input(made: Port, given: Port) -> list[Layer]:
    """The layers that bring an output to the layout and the encoding of an input."""
    builder = GraphBuilder()
    builder.name = f"{given.name} next"
    positions = to_sample_layout(made, TensorView.of(made.tensor).index)
    builder.arranged(TensorView(made.tensor, to_tensor_layout(given, positions)[0]))
    layers: list[Layer] = []
    tensor = made.tensor
    for move in builder.layers:
        output = replace(tensor, name=move.output.name, shape=move.output.shape)
        layers.append(replace(move, inputs=(tensor,), output=output))
        tensor = output
    if Encoding.of(tensor) != Encoding.of(given.tensor):
        layers.append(rescaled(tensor, replace(given.tensor, name=f"{given.name} kept")))
    return layers


def with_kept_states(graph: Graph, feedback: Feedback) -> Graph:
    """The graph with its `states` declared, so that the hardware keeps them."""
    layers, states = list(graph.layers), []
    for given, made in ((graph.inputs[i], graph.outputs[o]) for i, o in feedback.items()):
        added = _as_input(made, given)
        layers += added
        after: Tensor = added[-1].output if added else made.tensor
        states.append(Carried(given.tensor, after))
    return verify(replace(graph, layers=tuple(layers), states=tuple(states)))
