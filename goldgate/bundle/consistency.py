"""Whether the parts of a bundle belong together, found with no compiler."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from goldgate import golden
from goldgate.engines.board import Board, Records
from goldgate.golden.graph import Graph, Layer, Tensor
from goldgate.golden.layers import AveragePool, Conv, MaxPool, Rescale
from goldgate.sim.scoreboard import rtl_results

from .contents import Contents

# Far beyond any engine's. They keep a wrong number from costing the golden model all the memory.
_MOST_BITS = 128
_MOST_ELEMENTS = 1 << 28


def check_graph(contents: Contents) -> None:
    """The golden model must take the known samples, and give the known answers."""
    graph, results = contents.graph, rtl_results(contents.graph)
    _check_sizes(graph)
    for port, codes in zip(graph.inputs, contents.samples, strict=True):
        blank = golden.encode(port, graph.format, np.zeros((1, *port.shape), np.float32))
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


def check_program(board: Board[Any], contents: Contents, program: Any) -> None:
    """It must have a place for the graph's ends. Only a run can tell what it computes."""
    inputs, outputs = [port.tensor for port in contents.graph.inputs], rtl_results(contents.graph)
    _check_records(board.inputs(program), inputs)
    _check_records(board.outputs(program, outputs), outputs)
    board.c_fields(program)  # packs each value into its register


def _check_sizes(graph: Graph) -> None:
    if not 0 < graph.format.bits <= _MOST_BITS:
        raise ValueError(f"its format has {graph.format.bits} bits")
    for port in (*graph.inputs, *graph.outputs):
        if not 0 < prod(port.shape) == port.tensor.size <= _MOST_ELEMENTS:
            raise ValueError(f"the shapes of {port.name!r} disagree")
    for layer in graph.layers:
        if not _is_possible(layer):
            raise ValueError(f"layer {layer.name!r} has an impossible shape or shift")


def _is_possible(layer: Layer) -> bool:
    if isinstance(layer, Conv | MaxPool | AveragePool) and (
        layer.window.positions(*layer.inputs[0].shape[:2]) != layer.output.shape[:2]
    ):
        return False
    parts = (*vars(layer).values(), *getattr(layer, "input_rescales", ()))
    shifts = [part.shift for part in parts if isinstance(part, Rescale)]
    shifts.append(np.array(getattr(layer, "left_shift", 0)))
    sound = all(((shift >= -_MOST_BITS) & (shift <= _MOST_BITS)).all() for shift in shifts)
    return sound and 0 < layer.output.size <= _MOST_ELEMENTS and layer.macs >= 0


def _check_records(records: Records, tensors: Sequence[Tensor]) -> None:
    for piece in records.pieces:
        if not (
            piece.tensor in range(len(tensors))
            and 0 <= piece.first <= tensors[piece.tensor].size - piece.count
            and 0 <= piece.offset <= records.size - piece.count * piece.bytes
            and records.size < 1 << 32
        ):
            raise ValueError("its program is for other inputs or outputs than its graph's")
