"""Compares the RTL's tensors with the golden model's, bit for bit."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goldgate import golden
from goldgate.golden.graph import Graph, Integers
from goldgate.golden.ops.scan import ScanLoop
from goldgate.golden.partition import partition


@dataclass(frozen=True, eq=False)
class Difference:
    """One sample's tensor, (height, width, channels), in the first layer that differs."""

    layer: str
    tensor: str
    sample: int
    expected: Integers
    actual: Integers
    backwards: bool = False  # it comes from a loop that starts at the last step

    @property
    def index(self) -> tuple[int, ...]:
        """Of the first wrong element that was computed."""
        wrong = np.argwhere(self.expected != self.actual)
        return tuple(wrong[wrong[:, 1].argmax() if self.backwards else 0].tolist())

    @property
    def pattern(self) -> str:
        return pattern(self.expected, self.actual)

    def __str__(self) -> str:
        row, column, channel = index = self.index
        height, width, _ = self.expected.shape
        place = f"row {row}, column {column}, " if height > 1 else f"step {column}, " * (width > 1)
        return (
            f"layer {self.layer}, sample {self.sample}, {place}channel {channel}: "
            f"expected {self.expected[index]}, got {self.actual[index]}; {self.pattern}"
        )


class MismatchError(AssertionError):
    def __init__(self, difference: Difference) -> None:
        super().__init__(difference)
        self.difference = difference


def first_difference(
    graph: Graph, inputs: Sequence[Integers], actual: Mapping[str, Integers]
) -> Difference | None:
    """Compare every tensor in `actual`, and give the earliest layer of the first bad sample."""
    needed = partition(graph).results
    if missing := [tensor.name for tensor in needed if tensor.name not in actual]:
        raise ValueError(f"the driver did not return {', '.join(missing)}")
    makers = {port.tensor: port.name for port in graph.inputs}
    makers |= {layer.output: layer.name for layer in graph.layers}
    backwards = {x.output for x in graph.layers if isinstance(x, ScanLoop) and x.reverse}
    compared = [tensor for tensor in makers if tensor.name in actual]
    expected = golden.run(graph, inputs, compared)
    found = []
    for tensor in compared:
        wanted = expected[tensor.name]
        got = actual[tensor.name].reshape(wanted.shape)
        for sample in np.flatnonzero((wanted != got).any(axis=(1, 2, 3)))[:1].tolist():
            values = wanted[sample], got[sample]
            found.append(
                Difference(makers[tensor], tensor.name, sample, *values, tensor in backwards)
            )
    return min(found, key=lambda difference: difference.sample, default=None)


def assert_matches(
    graph: Graph, inputs: Sequence[Integers], actual: Mapping[str, Integers]
) -> None:
    """Raise `MismatchError` at the first value that differs from the golden model's."""
    __tracebackhide__ = True
    if difference := first_difference(graph, inputs, actual):
        raise MismatchError(difference)


def pattern(expected: NDArray[Any], actual: NDArray[Any]) -> str:
    """How many elements differ, by how much, and what they have in common."""
    wrong = expected != actual
    error = (actual.astype(np.int64) - expected)[wrong]
    traits = [f"{wrong.sum():,} of {wrong.size:,} elements differ"]
    if (np.abs(error) == 1).all():
        traits.append("all by one step, as from a wrong rounding")
    elif len(error) > 1 and (error == error[0]).all():
        traits.append(f"all by {error[0]:+}")
    else:
        traits.append(f"by up to {np.abs(error).max()}")
    if len(error) > 1:
        traits += _places(wrong)
    return ", ".join(traits)


def _places(wrong: NDArray[np.bool_]) -> list[str]:
    places = []
    rows, columns, channels = where = np.nonzero(wrong)
    for name, positions, size in zip(("row", "column", "channel"), where, wrong.shape, strict=True):
        if size > 1 and (positions == positions[0]).all():
            places.append(f"all in {name} {positions[0]}")
    height, width, _ = wrong.shape
    on_border = np.isin(rows, (0, height - 1)) | np.isin(columns, (0, width - 1))
    if min(height, width) > 2 and on_border.all():
        places.append("all on the border")
    lanes = int(np.gcd.reduce(channels - channels[0]))
    if lanes > 1 and lanes.bit_count() == 1:
        places.append(f"all in lane {channels[0] % lanes} of {lanes}")
    return places
