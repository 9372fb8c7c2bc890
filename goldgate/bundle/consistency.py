"""Whether the parts of a bundle belong together, found with no compiler."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from goldgate import golden
from goldgate.engines.firmware import Firmware, SampleLayout
from goldgate.golden.graph import Graph, Tensor
from goldgate.golden.partition import partition

from .contents import Contents


def check_graph(contents: Contents) -> None:
    """The golden model must take the known samples, and give the known answers."""
    graph = golden.verify(contents.graph)
    results = partition(graph).results
    for port, codes in zip(graph.inputs, contents.samples, strict=True):
        blank = golden.encode(port, np.zeros((1, *port.shape), np.float32))
        if (blank.shape[1:], blank.dtype) != (codes.shape[1:], codes.dtype) or not len(codes):
            raise ValueError(f"the known samples do not suit the input {port.name!r}")
        np.dtype(port.dtype)
    found = golden.run(graph, contents.samples, results)
    for tensor in results:
        if not np.array_equal(found[tensor.name], contents.answers[tensor.name]):
            raise ValueError(f"the known answers for {tensor.name!r} are not its graph's")
    found = golden.finish_on_host(graph, found)
    for port in graph.outputs:
        golden.decode(port, found[port.tensor.name])


def check_program(firmware: Firmware, graph: Graph, results: Sequence[Tensor]) -> None:
    """It must have a place for each input and result. Only a run can tell what it computes."""
    _check_records(firmware.inputs, [port.tensor for port in graph.inputs])
    _check_records(firmware.outputs, results)


def _check_records(records: SampleLayout, tensors: Sequence[Tensor]) -> None:
    for piece in records.pieces:
        if not (
            piece.tensor in range(len(tensors))
            and 0 <= piece.first <= tensors[piece.tensor].size - piece.count
            and 0 <= piece.offset <= records.size - piece.count * piece.bytes
            and records.size < 1 << 32
        ):
            raise ValueError("its program is for other inputs or outputs than its graph's")
