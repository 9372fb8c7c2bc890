"""Splits a graph into chains of stages, each of which runs as one pass over the sequences.

Every element that an input or a layer makes has a number, so a `Gather` costs nothing: it only
says which numbers a tensor holds. A layer joins the chain before it if it reads just that chain's
output and nothing else needs it in memory. Each direction of a bidirectional layer stands alone.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from goldgate.errors import UnsupportedError
from goldgate.golden.graph import Graph, Layer, Tensor, Wide
from goldgate.golden.ops.recurrent import FinalCells, Gather, Linear, Lstm, Rollout
from goldgate.golden.partition import partition

from ..registers.lstm_registers import StageKind
from .stages import Stage, excess, place

Computing = Lstm | Linear | Rollout


@dataclass(eq=False)
class Chain:
    layers: list[Computing]
    stages: list[Stage]
    reads: Wide  # steps x features, in time order
    gives: Wide  # likewise; one row if only the last step reaches its end
    direction: int = 0  # of a bidirectional layer
    reverse: bool = False

    @property
    def lstms(self) -> list[Lstm]:
        return [layer for layer in self.layers if isinstance(layer, Lstm)]

    @property
    def last_row(self) -> int:
        return 0 if self.reverse else -1


@dataclass
class Plan:
    numbers: dict[Tensor, Wide]  # each tensor's elements, steps x features
    returned: list[Tensor]
    needed: np.typing.NDArray[np.bool_]  # by number: it must lie in memory
    chains: list[Chain] = field(default_factory=list)


def stages_of(layer: Computing, direction: int = 0) -> list[Stage]:
    if isinstance(layer, Rollout):
        return [replace(stages_of(inner)[0], layer=layer.name) for inner in layer.stages]
    if isinstance(layer, Linear):
        return [Stage(layer.name, StageKind[layer.activation.upper()], layer.affine)]
    return [Stage(layer.name, StageKind.LSTM, layer.directions[direction].gates, layer.hidden_bits)]


def runs(layer: Layer) -> bool:
    return isinstance(layer, Computing | FinalCells | Gather)


def plan(graph: Graph, banks: int, weight_depth: int, expose: Sequence[Tensor] = ()) -> Plan:
    split = partition(graph, runs)
    reasons = [_foreign(layer) for layer in split.on_engine if not runs(layer)]
    if not any(isinstance(layer, Computing) for layer in graph.layers):
        reasons.insert(0, "the model has no LSTM layer: choose another --engine")
    if reasons:
        raise UnsupportedError(reasons)
    numbers, total = _number(replace(graph, layers=split.on_engine))
    wanted = [*split.results, *expose]
    given = sum(port.tensor.size for port in graph.inputs)
    returned = [t for t in dict.fromkeys(wanted) if t in numbers and numbers[t].min() >= given]

    readers = np.zeros(total, np.int64)
    computing = [layer for layer in graph.layers if isinstance(layer, Computing)]
    for tensor in (*returned, *(layer.inputs[0] for layer in computing)):
        readers[numbers[tensor]] += 1

    chains: list[Chain] = []
    for layer in computing:
        reads, gives = numbers[layer.inputs[0]], numbers[layer.output]
        chain = chains[-1] if chains else None
        if chain and _continues(chain, layer, reads, readers):
            longer = [*chain.stages, *stages_of(layer)]
            if excess([place(longer, banks)], weight_depth) is None:
                readers[reads] -= 1
                chain.layers, chain.stages, chain.gives = [*chain.layers, layer], longer, gives
                chain.reverse |= isinstance(layer, Lstm) and layer.directions[0].reverse
                continue
        reverses = [d.reverse for d in layer.directions] if isinstance(layer, Lstm) else [False]
        for index, half in enumerate(np.hsplit(gives, len(reverses))):
            chains.append(
                Chain([layer], stages_of(layer, index), reads, half, index, reverses[index])
            )
    return Plan(numbers, returned, readers > 0, chains)


def _foreign(layer: Layer) -> str:
    return f"{layer.name}: the LSTM engine has no {type(layer).__name__} layer"


def _number(graph: Graph) -> tuple[dict[Tensor, Wide], int]:
    """The graph's inputs take the first numbers, in order."""
    numbers: dict[Tensor, Wide] = {}
    total = 0
    made = [(port.tensor, None) for port in graph.inputs] + [(m.output, m) for m in graph.layers]
    for tensor, layer in made:
        if isinstance(layer, Gather):
            flat = np.concatenate([numbers[t].ravel() for t in layer.inputs])[layer.indices]
        else:
            flat, total = total + np.arange(tensor.size), total + tensor.size
        numbers[tensor] = flat.reshape(-1, tensor.shape[2])
    return numbers, total


def _continues(chain: Chain, layer: Computing, reads: Wide, readers: Wide) -> bool:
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


def _stands_alone(layer: Computing) -> bool:
    return isinstance(layer, Rollout) or (isinstance(layer, Lstm) and len(layer.directions) > 1)
