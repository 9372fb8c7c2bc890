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
from goldgate.golden.ops.movement import Reshape
from goldgate.golden.ports import to_sample_layout, to_tensor_layout
from goldgate.golden.windows import Window

from .float_graph import FloatGraph, Reals
from .graph_builder import GraphBuilder
from .ops.conv import integer_conv
from .ops.recurrent.integer_cell import rescaled
from .quantization.encoding import Encoding
from .quantization.integer_constants import as_int64
from .source_model import Samples, Source
from .views import TensorView, without_repeats

Feedback = Mapping[int, int]  # for each input that is a state, the output that gives its next value

_FRAMES_FOR_A_RANGE = 256
_UNIT_WEIGHT = 64  # a large code gives the bias beside it steps far finer than the input's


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


def possible_states(model: FloatGraph, samples: Samples) -> list[Tensor]:
    """The inputs that have samples as `rolled_forward` leaves a state's: zero, and then not."""
    return [
        port.tensor
        for port, values in zip(model.inputs, samples, strict=True)
        if model.inputs[1:] and not values[0].any() and values.any() and _candidates(model, port)
    ]


def _scaling_of(port: Port) -> Reals:
    """The offset and the gain of each element of the port's tensor, as two samples."""
    pair = port.channel_scaling or (0.0, 1.0)
    return np.stack([np.broadcast_to(x, port.tensor.shape) for x in pair], dtype=np.float64)


def _affine(source: Tensor, output: Tensor, gain: Reals, offset: Reals) -> list[Layer]:
    """Layers for `gain * x + offset`. If those vary by position, each element becomes a channel."""
    if without_repeats(np.stack([gain, offset])).shape[1:3] != (1, 1):
        flat = 1, 1, source.size
        first = replace(source, name=f"{output.name} flat input", shape=flat)
        last = replace(output, name=f"{output.name} flat", shape=flat)
        return [
            Reshape(name=first.name, inputs=(source,), output=first),
            *_affine(first, last, gain.reshape(flat), offset.reshape(flat)),
            Reshape(name=output.name, inputs=(last,), output=output),
        ]
    scales = np.abs(gain[0, 0]) / _UNIT_WEIGHT
    layer = integer_conv(
        source,
        output,
        name=output.name,
        window=Window((1, 1)),
        weights=(np.sign(gain[0, 0]) * _UNIT_WEIGHT).astype(np.int8).reshape(-1, 1, 1, 1),
        weight_scales=scales,
        bias=as_int64(offset[0, 0] / (source.scale * scales)),
    )
    return [layer]


def _as_input(made: Port, given: Port) -> list[Layer]:
    """The layers that bring an output to an input's layout, encoding and scale for each channel."""
    builder = GraphBuilder()
    builder.name = f"{given.name} next"
    positions = to_sample_layout(made, TensorView.of(made.tensor).index)
    view = TensorView(made.tensor, to_tensor_layout(given, positions)[0])
    builder.arranged(view)
    layers: list[Layer] = []
    tensor = made.tensor
    for move in builder.layers:
        output = replace(tensor, name=move.output.name, shape=move.output.shape)
        layers.append(replace(move, inputs=(tensor,), output=output))
        tensor = output
    kept = replace(given.tensor, name=f"{given.name} kept")
    (offset, gain), (wanted_offset, wanted_gain) = view.read(_scaling_of(made)), _scaling_of(given)
    if wanted_offset.any():  # the hardware starts a state at its zero point
        raise InputError(
            f"the state {given.name!r} has an offset for each channel, so it cannot start at zero; "
            "give the float model"
        )
    if offset.any() or (gain != wanted_gain).any():
        layers += _affine(tensor, kept, wanted_gain / gain, wanted_gain * offset)
    elif Encoding.of(tensor) != Encoding.of(kept):
        layers.append(rescaled(tensor, kept))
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
