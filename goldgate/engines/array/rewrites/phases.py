"""Lets a pool over few channels use every lane. No output code changes.

A vector holds the codes of neighbouring pixels, and a pool with a stride wants those of every
second or third. So the convolution before it writes each row in phases: first the pixels at the
pool's first tap, then those at its next. The pool then has a stride of 1, and can pack pixels.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from dataclasses import replace

from goldgate.golden.graph import Graph, Layer, Tensor
from goldgate.golden.ops.convolution import Conv
from goldgate.golden.ops.movement import Concat
from goldgate.golden.ops.pooling import MaxPool, Pool

from ..geometry import Geometry
from ..matrix.plans import WindowShape, least_cost, patches_pay
from ..views import CHANNELS, COLUMNS, ROWS, with_axis

WORTH_WHILE = 0.97  # of the cost without phases


def _in_phases(conv: Conv, pool: Pool) -> list[Layer]:
    taps, width = pool.window.stride[COLUMNS], pool.output.shape[COLUMNS]
    (top, bottom, left, right), (down, across) = conv.window.padding, conv.window.stride

    def tensor(suffix: str, columns: int) -> Tensor:
        shape = with_axis(conv.output.shape, COLUMNS, columns)
        return replace(conv.output, name=f"{conv.output.name} {suffix}", shape=shape)

    phases = [
        replace(
            conv,
            output=tensor(f"phase {tap}", width),
            window=replace(
                conv.window,
                stride=(down, across * taps),
                padding=(top, bottom, left - tap * across, right),
            ),
        )
        for tap in range(taps)
    ]
    parts, joined = tuple(each.output for each in phases), tensor("in phases", taps * width)
    window = replace(
        pool.window,
        stride=(pool.window.stride[ROWS], 1),
        dilation=(pool.window.dilation[ROWS], width),
    )
    return [
        *phases,
        Concat(name=conv.name, inputs=parts, output=joined, axis=COLUMNS),
        replace(pool, inputs=(joined,), window=window),
    ]


def _shape(layer: Conv | Pool, geometry: Geometry) -> WindowShape:
    is_pool, width = isinstance(layer, Pool), geometry.width(layer.source.format.bits)
    depth = 0 if is_pool else layer.source.shape[CHANNELS]
    shape = WindowShape(geometry, layer.window, layer.output.shape, width, depth)
    return shape._replace(uniform=is_pool, maximum=isinstance(layer, MaxPool))


def _faster_layers(conv: Conv, pool: Pool, geometry: Geometry) -> list[Layer] | None:
    window, width = pool.window, geometry.width(conv.output.format.bits)
    elements = sum(t.size * geometry.width(t.format.bits) for t in (conv.source, conv.output))
    if (
        conv.groups > 1
        or conv.output.shape[CHANNELS] * width % geometry.diagonal == 0
        or elements > geometry.activation_depth // 2  # each phase would load them again
        or not 1 < window.stride[COLUMNS] == window.kernel[COLUMNS] == window.span[COLUMNS]
        or any(window.padding)
    ):
        return None
    layers = _in_phases(conv, pool)
    before, after = (
        [_shape(layer, geometry) for layer in each if isinstance(layer, Conv | Pool)]
        for each in ([conv, pool], layers)
    )
    if patches_pay(before[0]) or patches_pay(after[0]):
        return None
    pays = sum(map(least_cost, after)) < WORTH_WHILE * sum(map(least_cost, before))
    return layers if pays else None


def pool_in_phases(graph: Graph, geometry: Geometry, whole: Collection[Tensor] = ()) -> Graph:
    """The same function, with phases where they pay. The tensors in `whole` are still computed."""
    kept = [*whole, *(port.tensor for port in graph.outputs)]
    uses = Counter([*kept, *(tensor for layer in graph.layers for tensor in layer.inputs)])
    layers: list[Layer] = []
    for layer in graph.layers:
        conv = layers[-1] if layers and uses[layers[-1].output] == 1 else None
        is_pair = type(conv) is Conv and isinstance(layer, Pool) and layer.source is conv.output
        if is_pair and (faster := _faster_layers(conv, layer, geometry)):  # type: ignore[arg-type]
            layers[-1:] = faster
        else:
            layers.append(layer)
    return replace(graph, layers=tuple(layers))
