"""A loop over steps: its body is lowered once, and those kernels repeat with moved operands."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from goldgate.golden.graph import Layer
from goldgate.golden.ops.scan import ScanLoop

from .builder import KernelBuilder
from .kernel import Kernel
from .vector.elementwise import Elementwise
from .views import Buffer, Operand

LONGEST_SEQUENCE = 4096  # the compiler follows each one

Lower = Callable[[Layer, KernelBuilder], None]


def _sharing_a_loop(scan: ScanLoop, layers: Sequence[Layer]) -> list[ScanLoop]:
    """The scans that give results of the same cell, which one loop then computes."""
    scans = (layer for layer in layers if isinstance(layer, ScanLoop))
    return [
        x for x in scans if (x.states, x.inputs, x.order) == (scan.states, scan.inputs, scan.order)
    ]


def _with_operands(kernel: Kernel, places: Mapping[Buffer, Operand]) -> Kernel:
    """The kernel with each of these buffers replaced by what starts at an operand's first code."""

    def moved(operand: Operand) -> Operand:
        if (place := places.get(operand.buffer)) is None:
            return operand
        return replace(operand, buffer=place.buffer, view=operand.view.moved(place.view.origin))

    return replace(kernel, inputs=tuple(map(moved, kernel.inputs)), output=moved(kernel.output))


def _can_overwrite(kernels: Sequence[Kernel], before: Operand, after: Operand) -> bool:
    """Whether a step can write a state's next value where it finds the present one."""
    first = next(at for at, kernel in enumerate(kernels) if kernel.output.buffer is after.buffer)
    writer, *later = kernels[first:]
    if any(each.buffer is before.buffer for kernel in later for each in kernel.inputs):
        return False
    read = [each for each in writer.inputs if each.buffer is before.buffer]
    return not read or (isinstance(writer, Elementwise) and set(read) == {before})


def _every_step(
    scan: ScanLoop, kernels: Sequence[Kernel], sequences: Mapping[Buffer, Operand]
) -> Iterator[Kernel]:
    """`sequences` has the whole of each buffer that stands for one step of it."""
    for turn, step in enumerate(scan.order):
        places = {
            buffer: replace(
                whole, view=whole.view.moved(step % whole.shape[1] * whole.view.pixel_stride)
            )
            for buffer, whole in sequences.items()
        }
        for kernel in kernels:
            moved = _with_operands(kernel, places)
            moved.layer, moved.turn = scan.name, turn
            yield moved


def _one_step(
    scans: Sequence[ScanLoop], out: KernelBuilder, lower: Lower
) -> tuple[list[Kernel], dict[Buffer, Operand]]:
    """The kernels of a step, and the sequence behind each buffer that holds a step of one."""
    scan, first = scans[0], len(out.kernels)
    body = dict.fromkeys(part for each in scans for part in each.body)
    out.uses.update(tensor.name for part in body for tensor in part.inputs)
    out.uses.update(x.name for x in (*(s.after for s in scan.states), *(s.result for s in scans)))
    out.looping = True
    for part in body:
        lower(part, out)
    out.looping = False
    pairs = zip(scan.slices, scan.inputs, strict=False)
    sequences = {out.operand(step).buffer: out.operand(whole) for step, whole in pairs}
    for each in (each for each in scans if each.keeps_every_step):
        out.vector_copy(scan.name, out.operand(each.result), step := out.fresh(each.result))
        sequences[step.buffer] = out.operand(each.output)
    for state in scan.states:
        before, after = out.operand(state.before), out.operand(state.after)
        shared = sum(other.after is state.after for other in scan.states) > 1
        if shared or not _can_overwrite(out.kernels[first:], before, after):
            out.vector_copy(scan.name, after, before)
        else:
            places = {after.buffer: before}
            out.kernels[first:] = [_with_operands(each, places) for each in out.kernels[first:]]
            out.operands[state.after.name] = before
    kernels = out.kernels[first:]
    del out.kernels[first:]
    return kernels, sequences


def lower_scan(layer: ScanLoop, out: KernelBuilder, lower: Lower) -> None:
    """Append the kernels of every step. `lower` does that for one layer of the body."""
    if layer in out.looped:
        return
    out.looped.update(scans := _sharing_a_loop(layer, out.layers))
    for state, first in zip(layer.states, layer.inputs[len(layer.slices) :], strict=True):
        out.vector_copy(layer.name, out.operand(first), out.operand(state.before))
    kernels, sequences = _one_step(scans, out, lower)
    out.kernels += _every_step(layer, kernels, sequences)
    for each in (each for each in scans if not each.keeps_every_step):
        out.vector_copy(layer.name, out.operand(each.result), out.operand(each.output))
