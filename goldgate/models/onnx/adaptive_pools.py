"""Finds the nodes that PyTorch writes for an adaptive average pool, and makes them one.

Their pattern changes with the sizes and the exporter, so it is judged by what it computes.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import onnx

from ..ops.resizing.adaptive_pool import ADAPTIVE_POOL, adaptive_taps
from .probe import REARRANGING, Probe
from .session import OnnxSession, model_of

_ARITHMETIC = ("Where", "Add", "Mul", "Div", "ReduceSum", "ReduceMean")
_PARTS = (*REARRANGING, "Gather", "GatherND", "Slice", *_ARITHMETIC)


def _runs_from(probe: Probe, first: onnx.NodeProto) -> Iterator[list[onnx.NodeProto]]:
    """Ever longer runs of nodes that depend on the first alone, and have a single result."""
    run, made = [first], {first.output[0]}
    unread = {first.output[0]: len(probe.readers[first.output[0]])}
    for node in probe.nodes[probe.nodes.index(first) + 1 :]:
        if made.isdisjoint(node.input):
            continue
        computed = [name for name in node.input if name in probe.varying]
        if node.op_type not in _PARTS or not made.issuperset(computed) or made & {*probe.outputs}:
            return
        for name in computed:
            unread[name] -= 1
        run.append(node)
        if not any(unread.values()):
            yield run
        made.add(node.output[0])
        unread[node.output[0]] = len(probe.readers[node.output[0]])


def _is_pool(probe: Probe, run: list[onnx.NodeProto]) -> bool:
    source, result = run[0].input[0], run[-1].output[0]
    old, new = probe.values[source].shape, probe.values[result].shape
    if len(old) != len(new) or old[:-2] != new[:-2] or probe.type_of(source) != "float32":
        return False
    names = {name for node in run for name in node.input if name and name not in probe.varying}
    constants = [onnx.numpy_helper.from_array(probe.values[name], name) for name in names]
    wanted = values = np.random.default_rng(0).random(old, np.float32)
    for axis in (-2, -1):
        starts, weights = adaptive_taps(old[axis], new[axis])
        taps = np.moveaxis(wanted, axis, -1)[..., starts[:, None] + np.arange(weights.shape[1])]
        wanted = np.moveaxis((taps * weights).sum(axis=-1), -1, axis)
    session = OnnxSession(model_of(run, {source: old}, [result], constants, probe.opset))
    return np.allclose(session.run({source: values})[result], wanted, atol=1e-4)


def _first_of_a_pool(probe: Probe, node: onnx.NodeProto) -> onnx.NodeProto | None:
    """A pool gathers by a table of constant indices, maybe after a transpose."""
    gathers = node.op_type in ("Gather", "GatherND") and node.input[0] in probe.varying
    if not gathers or node.input[1] in probe.varying or probe.values[node.input[1]].ndim < 2:
        return None
    before = probe.makers.get(node.input[0])
    return before if before is not None and before.op_type == "Transpose" else node


def with_adaptive_pools(probe: Probe) -> list[onnx.NodeProto]:
    """The probe's nodes, with one in place of each pool's."""
    nodes: dict[int, onnx.NodeProto] = {id(node): node for node in probe.nodes}
    for node in probe.nodes:
        if id(node) not in nodes or (earliest := _first_of_a_pool(probe, node)) is None:
            continue
        runs = (run for first in (earliest, node) for run in _runs_from(probe, first))
        if run := next((run for run in runs if _is_pool(probe, run)), None):
            domain, kind = ADAPTIVE_POOL.split(".")
            inputs, last = run[0].input[:1], run[-1]
            nodes[id(last)] = onnx.helper.make_node(
                kind, inputs, last.output, last.name, None, domain
            )
            for part in run[:-1]:
                del nodes[id(part)]
    return list(nodes.values())
