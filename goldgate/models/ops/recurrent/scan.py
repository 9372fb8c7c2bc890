"""The loop over a sequence's steps, in the float graph, and the ranges of its tensors."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from goldgate.errors import UnsupportedError
from goldgate.golden.graph import INT16, Carried, Layer, Tensor

from ...float_graph import Constant
from ...quantization.encoding import Dictated, Encoding
from ..registry import dictated_encodings, float_form

if TYPE_CHECKING:
    from ...onnx.float_runner import FloatWriter
    from ...quantization.scaling import Scaling

MOST_UNROLLED = 1024  # steps of a loop in a file, which is imported step by step
HEADROOM = 4.0  # a state may go on growing after the calibration's samples end


@dataclass(frozen=True, eq=False)
class Cell:
    """One step of a loop. The fields are those of the golden `ScanLoop`."""

    steps: int
    reverse: bool
    slices: tuple[Tensor, ...]
    states: tuple[Carried, ...]
    body: tuple[Layer, ...]

    @property
    def starts(self) -> list[Tensor]:
        """The tensors that stand for the loop's inputs in its body."""
        return [*self.slices, *(state.before for state in self.states)]


@dataclass(frozen=True, eq=False, kw_only=True)
class FloatScan(Layer):
    """One result of a cell. The layers that give its other results have the same `cell`."""

    cell: Cell
    result: Tensor

    @property
    def inner_layers(self) -> tuple[Layer, ...]:
        return self.cell.body

    @property
    def macs(self) -> int:
        return self.cell.steps * sum(layer.macs for layer in self.cell.body)


def _write_loop(cell: Cell, out: FloatWriter, inputs: list[tuple[Tensor, str]]) -> None:
    """An ONNX Scan that gives every tensor of the body, for all the steps."""
    like = next(name for tensor, name in inputs if not isinstance(tensor, Constant))
    count, steps_axis = len(cell.slices), out.AXES[1]
    every_step, new_axis = out.integers([1, 1, 1, cell.steps]), out.integers([-1])
    sequences = [
        out.node("Unsqueeze", out.node("Expand", out.batched(name, like), every_step), new_axis)
        for _, name in inputs[:count]
    ]
    firsts = [out.batched(name, like) for _, name in inputs[count:]]
    if not sequences:  # it takes the number of steps from one
        sequences = [out.constant(np.zeros((1, 1, 1, cell.steps, 1)))]

    inner = out.nested()
    names = [f"{like}.cell{len(out.nodes)}.{n}" for n in range(len(firsts) + len(sequences))]
    inner.names |= zip(
        [*(state.before for state in cell.states), *cell.slices], names, strict=False
    )
    made = [inner.layer(part) for part in cell.body]
    carried = [inner.names[state.after] for state in cell.states]
    results = [inner.node("Identity", name) for name in (*carried, *made)]
    scan = out.node(
        "Scan",
        *firsts,
        *sequences,
        body=inner.graph(names, results),
        num_scan_inputs=len(sequences),
        scan_input_axes=[steps_axis] * len(sequences),
        scan_input_directions=[int(cell.reverse)] * len(sequences),
        scan_output_axes=[steps_axis] * len(made),
        scan_output_directions=[int(cell.reverse)] * len(made),
    )
    stacks = [f"{scan}.{number}" for number in range(1, len(results))]
    out.nodes[-1].output.extend(stacks)
    for part, stack in zip(cell.body, stacks[-len(made) :], strict=True):
        out.names[part.output] = out.node("Squeeze", stack, new_axis)


@float_form.register(FloatScan)
def _float_form(layer: FloatScan, out: FloatWriter, *inputs: str) -> str:
    cell = layer.cell
    if layer.result not in out.names:
        _write_loop(cell, out, list(zip(layer.inputs, inputs, strict=True)))
    if layer.output.shape[1] == cell.steps:
        return out.node("Identity", out.names[layer.result])
    last = out.integers([0 if cell.reverse else -1])
    return out.node("Gather", out.names[layer.result], last, axis=out.AXES[1])


@dictated_encodings.register(FloatScan)
def _encodings(layer: FloatScan, scaling: Scaling) -> Dictated:
    """Errors add up from step to step, so all is int16 but what the weights multiply."""
    cell, format = layer.cell, scaling.format
    if format.fraction_bits is not None:
        reason = f"a loop cannot run in {format.name}; leave out --format"
        raise UnsupportedError([f"{layer.name}: {reason}"])

    def covering(*tensors: Tensor) -> Encoding:
        peak = max(*map(scaling.peak, tensors), 1e-6)
        return Encoding(float(np.float32(HEADROOM * peak / INT16.highest)), 0, INT16)

    inner = {part.output.name: covering(part.output) for part in cell.body}
    inputs = [covering(tensor) for tensor in layer.inputs[: len(cell.slices)]]
    for state, first in zip(cell.states, layer.inputs[len(cell.slices) :], strict=True):
        inputs.append(covering(first, state.after))
        inner[state.before.name] = inner[state.after.name] = inputs[-1]
    settled = [scaling.fixed(x) or own for x, own in zip(layer.inputs, inputs, strict=True)]
    return Dictated(inputs=dict(enumerate(settled)), inner=inner)
