"""Splits a graph into chains of stages, each of which runs as one pass over the sequences.

Every element that an input or a stage makes has a number, so a layer that moves values costs
nothing: it only says which numbers a tensor holds. A layer joins the chain before it if it reads
just that chain's output and nothing else needs that in memory. Each direction of a bidirectional
layer is a chain of its own.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from goldgate.golden.graph import Graph, Layer, Tensor, Wide
from goldgate.golden.ops.movement import Move
from goldgate.golden.ops.recurrent import FinalCellState, Lstm
from goldgate.golden.partition import Partition, partition

from .lowering import Lowered, lower
from .rollout import Rollout
from .stages import Stage, excess, place


@dataclass(eq=False)
class StageChain:
    """Stages that feed each other on chip. `reads` and `gives` hold the numbers of elements."""

    layers: list[Layer]
    stages: list[Stage]
    reads: Wide  # steps x features, in time order
    gives: Wide  # likewise; one row if only the last step reaches its end
    direction: int = 0  # of a bidirectional layer
    reverse: bool = False

    @property
    def lstms(self) -> list[Lstm]:
        return [layer for layer in self.layers if isinstance(layer, Lstm)]

    @property
    def rollout(self) -> Rollout | None:
        return self.layers[0] if isinstance(self.layers[0], Rollout) else None

    @property
    def last_row(self) -> int:
        """The step that it computes last."""
        return 0 if self.reverse else -1


@dataclass
class ChainedGraph:
    """A graph as the engine's compiler takes it."""

    split: Partition
    numbers: dict[Tensor, Wide]  # each tensor's elements, steps x features
    returned: list[Tensor]
    needed: NDArray[np.bool_]  # by number: it must be stored in memory
    chains: list[StageChain]


def chained(
    graph: Graph, banks: int, weight_depth: int, expose: Sequence[Tensor] = ()
) -> ChainedGraph:
    """The longest chains that the engine can hold. Raises `UnsupportedError`."""
    split = partition(graph)
    computing = lower(split)
    numbers, total = _number(graph, split, computing)
    given = sum(port.tensor.size for port in graph.inputs)
    wanted = dict.fromkeys((*split.results, *expose))
    returned = [t for t in wanted if t in numbers and numbers[t].min() >= given]

    readers = np.zeros(total, np.int64)
    for tensor in (*returned, *(each.layer.inputs[0] for each in computing)):
        readers[numbers[tensor]] += 1

    chains: list[StageChain] = []
    for each in computing:
        layer, gives = each.layer, numbers[each.output]
        reads = numbers[layer.inputs[0]].reshape(-1, each.features)
        reverses = [d.reverse for d in layer.directions] if isinstance(layer, Lstm) else [False]
        if chains and _continues(chain := chains[-1], layer, reads, readers):
            longer = [*chain.stages, *each.passes[0]]
            if excess([place(longer, banks)], weight_depth) is None:
                readers[reads] -= 1
                chain.layers, chain.stages, chain.gives = [*chain.layers, layer], longer, gives
                chain.reverse |= reverses[0]
                continue
        for index, half in enumerate(np.hsplit(gives, len(reverses))):
            stages = each.passes[index]
            chains.append(StageChain([layer], stages, reads, half, index, reverses[index]))
    return ChainedGraph(split, numbers, returned, readers > 0, chains)


def _number(
    graph: Graph, split: Partition, computing: list[Lowered]
) -> tuple[dict[Tensor, Wide], int]:
    """The numbers of each tensor's elements, and their count. The inputs take the first."""
    made = [port.tensor for port in graph.inputs] + [each.output for each in computing]
    made += [layer.output for layer in split.on_engine if isinstance(layer, FinalCellState)]
    numbers: dict[Tensor, Wide] = {}
    total = 0
    for tensor in made:
        numbers[tensor] = total + np.arange(tensor.size).reshape(1, *tensor.shape)
        total += tensor.size
    for layer in split.on_engine:
        if isinstance(layer, Move):
            numbers[layer.output] = layer.compute(*(numbers[t] for t in layer.inputs))
    return {tensor: each.reshape(-1, tensor.shape[2]) for tensor, each in numbers.items()}, total


def _continues(chain: StageChain, layer: Layer, reads: Wide, readers: Wide) -> bool:
    before = chain.layers[-1]
    if any(_stands_alone(each) for each in (before, layer)):
        return False
    if isinstance(layer, Lstm):
        same_way = not chain.lstms or layer.directions[0].reverse == chain.reverse
        if not same_way or len(reads) != len(chain.reads):
            return False
    if not np.array_equal(reads, chain.gives) and not (
        isinstance(before, Lstm) and np.array_equal(reads, chain.gives[[chain.last_row]])
    ):
        return False
    others = readers[chain.gives] - np.isin(chain.gives, reads)
    if isinstance(before, Lstm):
        others[chain.last_row] = 0  # the stored state gives those
    return not others.any()


def _stands_alone(layer: Layer) -> bool:
    return isinstance(layer, Rollout) or (isinstance(layer, Lstm) and len(layer.directions) > 1)
