"""Slices, splits and gathers: chosen positions along some axes."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from goldgate.golden.graph import Layer
from goldgate.golden.ops.movement import Slice, Upsample

from ..axis_groups import AxisGroups
from ..graph_builder import GraphBuilder, check_size
from ..refusal import require
from ..views import TensorView, factors, shape_in
from .registry import Sharing, float_form, onnx_import, shares_scale, tflite_export, tflite_import

if TYPE_CHECKING:
    from ..onnx.float_runner import FloatWriter
    from ..onnx.node import OnnxNode
    from ..tflite.export import Exporter
    from ..tflite.node import TfliteNode


shares_scale(Slice, Sharing.SELECTS)


def _box_of_tensor(
    builder: GraphBuilder, view: TensorView, picks: Mapping[int, Sequence[int]]
) -> TensorView | None:
    """The slice, if it is one of the view's tensor as that is stored, however many axes it has."""
    index, source = view.index, view.tensor
    for axis, positions in picks.items():
        index = index.take(positions, axis)
    begins, steps, places = [], [], []
    for along in np.unravel_index(index, source.shape):
        begins.append(int(along.min()))
        steps.append(
            int(np.gcd.reduce(np.flatnonzero(np.bincount(along.ravel())) - begins[-1])) or 1
        )
        places.append((along - begins[-1]) // steps[-1])
    shape = [int(each.max()) + 1 for each in places]
    index = np.ravel_multi_index(places, shape).astype(index.dtype)
    if math.prod(shape) != index.size or factors(index) is None:
        return None
    output = builder.add(Slice, [source], shape, begin=tuple(begins), step=tuple(steps))
    return TensorView(output, index)


def take(builder: GraphBuilder, view: TensorView, picks: Mapping[int, Sequence[int]]) -> TensorView:
    """The given positions along each given axis: a slice if they rise evenly, else an upsample."""
    changed = {}
    for axis, positions in picks.items():
        size = view.shape[axis]
        inside = all(-size <= position < size for position in positions)
        require(inside, f"it reaches outside the {size} positions of axis {axis}")
        if list(positions) != list(range(size)):
            changed[axis] = [position % size for position in positions]
    if not changed:
        return view
    shape = [len(changed.get(axis, range(size))) for axis, size in enumerate(view.shape)]
    check_size(shape)
    if groups := AxisGroups.needed(builder, [view], changed):
        picks = {groups.place(axis): kept for axis, kept in changed.items()}
        return groups.restored(take(builder, groups.merged(view), picks), shape)
    steps = {axis: set(np.diff(kept).tolist()) or {1} for axis, kept in changed.items()}
    if all(len(step) == 1 and min(step) > 0 for step in steps.values()):
        if in_place := _box_of_tensor(builder, view, changed):
            return in_place
        layout = builder.layout([view], changed)
        fields: dict[str, Any] = {
            "begin": tuple(changed[axis][0] if axis in changed else 0 for axis in layout),
            "step": tuple(min(steps[axis]) if axis in steps else 1 for axis in layout),
        }
        layer_type: type[Layer] = Slice
    elif len(changed) > 2:
        first = min(changed)
        return take(builder, take(builder, view, {first: changed.pop(first)}), changed)
    else:
        layout = builder.layout([view], spatial=changed)
        rows, columns, _ = (
            tuple(changed[axis] if axis in changed else range(size))
            for axis, size in zip(layout, shape_in(layout, shape), strict=True)
        )
        fields, layer_type = {"rows": rows, "columns": columns}, Upsample
    source = builder.placed(view, layout)
    output = builder.add(layer_type, [source], shape_in(layout, shape), **fields)
    return TensorView.laid_out(output, layout, len(shape))


def _split(
    builder: GraphBuilder, view: TensorView, axis: int, sizes: Sequence[int]
) -> list[TensorView]:
    whole = min(sizes) > 0 and sum(sizes) == view.shape[axis]
    require(whole, f"parts of sizes {sizes} do not make up an axis of {view.shape[axis]}")
    parts = zip(sizes, np.cumsum(sizes).tolist(), strict=True)
    return [take(builder, view, {axis: range(end - size, end)}) for size, end in parts]


@float_form.register(Slice)
def _float_form(layer: Slice, out: FloatWriter, x: str) -> str:
    end = np.add(layer.begin, np.multiply(layer.step, layer.output.shape))
    bounds: list[ArrayLike] = [layer.begin, end, out.AXES, layer.step]
    return out.node("Slice", x, *map(out.integers, bounds))


@onnx_import("Slice")
def _from_onnx(node: OnnxNode) -> TensorView:
    starts, ends = node.setting("starts", 1), node.setting("ends", 2)
    axes = map(node.axis, node.setting("axes", 3, range(len(starts))))
    steps = node.setting("steps", 4, [1] * len(starts))
    picks = {
        axis: range(node.source.shape[axis])[start:end:step]
        for axis, start, end, step in zip(axes, starts, ends, steps, strict=True)
    }
    return take(node.builder, node.source, picks)


@onnx_import("Split")
def _from_split(node: OnnxNode) -> list[TensorView]:
    axis = node.axis(node.attribute("axis", 0))
    node.settled("split", "num_outputs")
    sizes = [node.shape(position)[axis] for position in range(len(node.proto.output))]
    return _split(node.builder, node.source, axis, sizes)


@tflite_import("SLICE", "STRIDED_SLICE")
def _from_tflite(node: TfliteNode) -> TensorView:
    shape, slices = node.source.shape, node.slices()
    require(len(slices) <= len(shape), f"it slices {len(slices)} axes of a tensor of shape {shape}")
    samples = range(node.batch)
    node.require_whole_batch(not slices or samples[slices[0]] == samples)
    picks = {axis: range(shape[axis])[part] for axis, part in enumerate(slices)}
    return take(node.builder, node.source, picks)


@tflite_import("SPLIT", source=1, axis_input=0)
@tflite_import("SPLIT_V", source=0, axis_input=2)
def _from_tflite_split(node: TfliteNode, source: int, axis_input: int) -> list[TensorView]:
    view, (axis,) = node.view(source), node.integers(axis_input, count=1)
    axis, shapes = node.axis(axis, len(view.shape)), [tensor.shape for tensor in node.outputs]
    ranked = all(len(shape) == len(view.shape) for shape in shapes)
    require(ranked, f"it cannot make shapes {shapes} of shape {view.shape}")
    return _split(node.builder, view, axis, [shape[axis] for shape in shapes])


@tflite_import("UNPACK")
def _from_unpack(node: TfliteNode) -> list[TensorView]:
    axis = node.axis(node.option("Axis"))
    return _split(node.builder, node.source, axis, [1] * len(node.outputs))


@tflite_export.register(Slice)
def _to_tflite(layer: Slice, out: Exporter, x: int) -> int:
    end = np.add(layer.begin, np.multiply(layer.step, np.subtract(layer.output.shape, 1))) + 1
    bounds = map(out.integers, ([0, *layer.begin], [1, *end], [1, *layer.step]))
    return out.operator("STRIDED_SLICE", [x, *bounds], layer.output, BeginMask=0)
