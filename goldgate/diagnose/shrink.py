"""Cuts a failing graph down to one layer, and that layer to the smallest that still fails."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

from goldgate import golden
from goldgate.engines.bus import HardwareError
from goldgate.errors import InputError
from goldgate.golden.graph import INT8, Graph, Integers, Layer, Port, Shape, Tensor
from goldgate.golden.ops.convolution import Conv
from goldgate.golden.ops.elementwise import Add, Clip, Extremum, Lookup, Multiply
from goldgate.golden.ops.pooling import AveragePool, MaxPool
from goldgate.golden.ops.recurrent import Lstm
from goldgate.golden.windows import Padding
from goldgate.runs.job import Job
from goldgate.runs.target import clamped, value_range
from goldgate.runs.worker import run_driver
from goldgate.sim.scoreboard import Difference, first_difference
from goldgate.sim.session import Session

_MOST_ATTEMPTS, _MOST_BUILDS = 60, 4
_BY_ELEMENT = (Add, Multiply, Extremum, Clip, Lookup)
_Windowed = Conv | MaxPool | AveragePool


@dataclass(frozen=True, eq=False)
class LayerCase:
    """One layer, and one sample of each of its inputs that is no constant."""

    layer: Layer
    inputs: Sequence[Integers]

    @property
    def graph(self) -> Graph:
        sources = tuple(_port(tensor) for tensor in self.layer.variables)
        return Graph(sources, (_port(self.layer.output),), (self.layer,))

    def __str__(self) -> str:
        def size(shape: Sequence[int]) -> str:
            return "x".join(map(str, shape))

        layer = self.layer
        kernel = f" {size(layer.window.kernel)}" if isinstance(layer, _Windowed) else ""
        sources = " and ".join(size(tensor.shape) for tensor in layer.inputs)
        return f"{type(layer).__name__}{kernel} from {sources} to {size(layer.output.shape)}"


def shrink(
    case: LayerCase, fails: Callable[[LayerCase], bool], wrong: Sequence[int] | None = None
) -> LayerCase | None:
    """Cut one dimension at a time while `fails` holds. None if `case` itself does not fail.

    The first cut tried is to the output element `wrong`, and every later one is by half.
    """
    if not fails(case):
        return None
    if wrong and (alone := _only(case, wrong)) is not case and fails(alone):
        case = alone
    candidates = _halves(case)
    for _ in range(_MOST_ATTEMPTS):
        smaller = next(candidates, None)
        if smaller is None:
            break
        if fails(smaller):
            case, candidates = smaller, _halves(smaller)
    return case


def smallest_on_rtl(
    job: Job, inputs: Sequence[Integers], difference: Difference
) -> LayerCase | None:
    """Hardware made for one model needs a build for each case, so only a few of those are tried."""
    layer = next((x for x in job.graph.layers if x.name == difference.layer), None)
    if layer is None:
        return None
    sample = [codes[difference.sample][None] for codes in inputs]
    values = golden.run(job.graph, sample, layer.variables)
    builds_left = iter(range(_MOST_BUILDS))

    def differs(trial: Job, session: Session, codes: Sequence[Integers]) -> bool:
        session.reset()
        batch = run_driver(job.engine.driver(session, trial.program), codes)
        return first_difference(trial.graph, codes, batch.outputs) is not None

    with job.session() as session:

        def fails(case: LayerCase) -> bool:
            graph = case.graph
            with contextlib.suppress(InputError, HardwareError):
                known = value_range(graph, case.inputs[:1])
                format = INT8 if job.graph.mixed else graph.input_format
                config = job.engine.configure(
                    job.config.name, job.config.values, format, known, job.config.platform
                )
                codes, _ = clamped(graph, config, case.inputs)
                if job.engine.refusals(graph, config):
                    return False
                trial = Job.compile(job.engine, config, graph, job.simulator, job.rtl)
                if trial.design == job.design:
                    return differs(trial, session, codes)
                if next(builds_left, None) is not None:
                    with trial.session() as own:
                        return differs(trial, own, codes)
            return False

        case = LayerCase(layer, [values[t.name] for t in layer.variables])
        return shrink(case, fails, difference.index)


def ending_at(graph: Graph, last: Layer) -> Graph:
    """The layers that `last` depends on, and itself, with its output as the graph's.

    A state whose next value they do not make becomes an ordinary input.
    """
    kept = graph.layers_behind([last.output])
    part = replace(graph, outputs=(_port(last.output),), layers=tuple(kept))
    return replace(part, states=tuple(s for s in graph.states if s.after in part.tensors))


def _port(tensor: Tensor) -> Port:
    return Port(tensor.name, tensor, tensor.shape, (0, 1, 2), cast(Any, tensor.format.dtype.name))


def _only(case: LayerCase, index: Sequence[int]) -> LayerCase:
    for axis, at in enumerate(index):
        if case.layer.output.shape[axis] > 1:
            case = _cut(case, axis, slice(at, at + 1)) or case
    return case


def _halves(case: LayerCase) -> Iterator[LayerCase]:
    layer, sizes = case.layer, list(case.layer.output.shape)
    if isinstance(layer, Conv) and layer.groups == 1:
        sizes.append(layer.weights.shape[3])
    for axis, size in enumerate(sizes):
        for kept in (slice(0, size // 2), slice(size // 2, size)) * (size > 1):
            if smaller := _cut(case, axis, kept):
                yield smaller


def _cut(case: LayerCase, axis: int, kept: slice) -> LayerCase | None:
    """Axes 0 to 2 are the output's, and 3 is a convolution's input channels."""
    layer = case.layer
    if not case.inputs:
        return None
    if isinstance(layer, Conv) and axis == 3:
        return _keep_inputs(case, layer, kept)
    if isinstance(layer, _Windowed):
        return _crop(case, layer, axis, kept) if axis < 2 else _keep_outputs(case, layer, kept)
    if isinstance(layer, Lstm) and axis == 1:
        return _slice(case, axis, kept, layer.inputs[:1])
    alike = all(t.shape == layer.output.shape and t.data is None for t in layer.inputs)
    if isinstance(layer, _BY_ELEMENT) and alike:
        return _slice(case, axis, kept, layer.inputs)
    return None


def _slice(case: LayerCase, axis: int, kept: slice, sources: Sequence[Tensor]) -> LayerCase:
    """The same part of the output and of each of `sources`."""
    layer, where = case.layer, (*[slice(None)] * (axis + 1), kept)

    def part(tensor: Tensor) -> Tensor:
        shape = list(tensor.shape)
        shape[axis] = kept.stop - kept.start
        return replace(tensor, shape=cast(Shape, tuple(shape)))

    parts = {tensor.name: part(tensor) for tensor in sources}
    codes = zip(layer.variables, case.inputs, strict=True)
    inputs = tuple(parts.get(tensor.name, tensor) for tensor in layer.inputs)
    return LayerCase(
        replace(layer, inputs=inputs, output=part(layer.output)),
        [values[where].copy() if tensor.name in parts else values for tensor, values in codes],
    )


def _crop(case: LayerCase, layer: _Windowed, axis: int, kept: slice) -> LayerCase | None:
    window, size = layer.window, layer.inputs[0].shape[axis]
    first = kept.start * window.stride[axis] - window.padding[2 * axis]
    end = first + (kept.stop - kept.start - 1) * window.stride[axis] + window.span[axis]
    if end <= 0 or first >= size:
        return None
    padding = list(window.padding)
    padding[2 * axis : 2 * axis + 2] = max(-first, 0), max(end - size, 0)
    codes = case.inputs[0].take(range(max(first, 0), min(end, size)), axis + 1)
    cropped = replace(layer, window=replace(window, padding=cast(Padding, tuple(padding))))
    return _resized(case, cropped, codes, layer.output.shape[2])


def _keep_outputs(case: LayerCase, layer: _Windowed, kept: slice) -> LayerCase | None:
    codes, count = case.inputs[0], kept.stop - kept.start
    if not isinstance(layer, Conv):
        return _resized(case, layer, codes[..., kept], count)
    if layer.groups not in (1, len(layer.weights)):
        return None
    if layer.groups > 1:
        depth = layer.weights.shape[3]
        codes = codes[..., kept.start * depth : kept.stop * depth]
    rescale = layer.rescale
    fewer = replace(
        layer,
        groups=min(layer.groups, count),
        weights=layer.weights[kept],
        bias=layer.bias[kept],
        weight_scales=layer.weight_scales[kept],
        rescale=replace(rescale, multiplier=rescale.multiplier[kept], shift=rescale.shift[kept]),
    )
    return _resized(case, fewer, codes, count)


def _keep_inputs(case: LayerCase, layer: Conv, kept: slice) -> LayerCase:
    fewer = replace(layer, weights=layer.weights[..., kept])
    return _resized(case, fewer, case.inputs[0][..., kept], len(layer.weights))


def _resized(case: LayerCase, layer: _Windowed, codes: Integers, channels: int) -> LayerCase:
    source = replace(layer.inputs[0], shape=cast(Shape, codes.shape[1:]))
    output = replace(layer.output, shape=(*layer.window.positions(*source.shape[:2]), channels))
    return LayerCase(replace(layer, inputs=(source,), output=output), [codes.copy()])
