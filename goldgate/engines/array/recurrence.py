"""A loop over steps: its body is lowered once, and those kernels repeat with moved operands."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from goldgate.golden.graph import Layer
from goldgate.golden.ops.scan import ScanLoop

from .kernel import Kernel
from .vector.elementwise import Elementwise
from .views import Buffer, Operand

LONGEST_SEQUENCE = 4096  # the compiler follows each one


def sharing_a_loop(scan: ScanLoop, layers: Sequence[Layer]) -> list[ScanLoop]:
    """The scans that give results of the same cell, which one loop then computes."""
    scans = (layer for layer in layers if isinstance(layer, ScanLoop))
    return [
        x for x in scans if (x.states, x.inputs, x.order) == (scan.states, scan.inputs, scan.order)
    ]


def with_operands(kernel: Kernel, places: Mapping[Buffer, Operand]) -> Kernel:
    """The kernel with each of these buffers replaced by what starts at an operand's first code."""

    def moved(operand: Operand) -> Operand:
        if (place := places.get(operand.buffer)) is None:
            return operand
        return replace(operand, buffer=place.buffer, view=operand.view.moved(place.view.origin))

    return replace(kernel, inputs=tuple(map(moved, kernel.inputs)), output=moved(kernel.output))


def can_overwrite(kernels: Sequence[Kernel], before: Operand, after: Operand) -> bool:
    """Whether a step can write a state's next value where it finds the present one."""
    first = next(at for at, kernel in enumerate(kernels) if kernel.output.buffer is after.buffer)
    writer, *later = kernels[first:]
    if any(each.buffer is before.buffer for kernel in later for each in kernel.inputs):
        return False
    read = [each for each in writer.inputs if each.buffer is before.buffer]
    return not read or (isinstance(writer, Elementwise) and set(read) == {before})


def every_step(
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
            moved = with_operands(kernel, places)
            moved.layer, moved.turn = scan.name, turn
            yield moved
