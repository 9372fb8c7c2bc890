"""Gathers: by constant indices, which move data, or by an input's integers, as in an embedding."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from goldgate.golden.graph import Layer, Port, Tensor, Wide, layers_behind
from goldgate.golden.ops.elementwise import Lookup
from goldgate.golden.ops.gather import Gather

from ...float_graph import Constant
from ...graph_builder import MOST_WEIGHTS, GraphBuilder, Operand, check_size
from ...quantization.encoding import CODE_FORMATS, Encoding, code_offset
from ...refusal import Refusal, checked_axis, require
from ...views import TensorView
from ..registry import Sharing, float_form, onnx_import, shares_scale, tflite_export, tflite_import
from ..slice import take

if TYPE_CHECKING:
    from ...onnx.float_runner import FloatWriter
    from ...onnx.node import OnnxNode
    from ...tflite.export import Exporter
    from ...tflite.node import TfliteNode

_MOST_ROWS = 1 << 24  # float32 samples hold every index below this

shares_scale(Gather, Sharing.AVERAGES)  # it selects, but its indices must never be rounded


def traced_indices(
    inputs: Sequence[Port], layers: Sequence[Layer], view: TensorView, rows: int
) -> tuple[Port, Wide]:
    """The input whose values a view holds, and the place of each in that input's tensor.

    The layers between may do anything that leaves an index below `rows` as it is, such as cast
    it, or wrap a negative one around. So they are judged by what they compute.
    """
    from ...onnx.float_runner import FloatRunner

    steps = layers_behind(layers, [view.tensor])
    read = {view.tensor, *(tensor for layer in steps for tensor in layer.inputs)}
    ports = [port for port in inputs if port.tensor in read]
    computed = "its indices are computed; they must be constants, or the values of one input"
    unmade = {t for t in read if not t.is_constant} - {layer.output for layer in steps}
    arithmetic = any(layer.macs or isinstance(layer, Lookup) for layer in steps)
    require(len(ports) == len(unmade) == 1 and not arithmetic, computed)
    source = ports[0].tensor
    places, bits = np.arange(source.size), np.arange(source.size.bit_length())[:, None]
    others = np.random.default_rng(0).integers(rows, size=(2, source.size))
    samples = np.vstack([places >> bits & 1, others, np.full_like(places, rows - 1)])
    found: NDArray[Any] = samples.reshape(-1, *source.shape).astype(np.float32)
    if steps:
        found = FloatRunner([source], steps, [view.tensor], {}).run([found])[view.tensor.name]
    found = view.read(found).reshape(len(samples), -1)
    positions = ((found[: len(bits)] == 1) << bits).sum(axis=0) % source.size
    require(np.array_equal(found, samples[:, positions]), computed)
    return ports[0], positions


def gather(
    builder: GraphBuilder,
    table: Operand,
    indices: TensorView,
    axis: int,
    scale: Encoding | None = None,
) -> TensorView:
    """As `numpy.take`. `scale` is the one that the file gives a constant table."""
    before, rows, after = table.shape[:axis], table.shape[axis], table.shape[axis + 1 :]
    require(rows <= _MOST_ROWS, f"its table has {rows:,} rows, past the limit of {_MOST_ROWS:,}")
    order = [axis, *(other for other in range(len(table.shape)) if other != axis)]
    if isinstance(table, TensorView):
        source: Tensor = builder.arranged(builder.transpose(table, order).reshaped((1, rows, -1)))
    else:
        check_size(table.shape)
        source = builder.constant(table.transpose(order).reshape(1, rows, -1), scale, MOST_WEIGHTS)
    port, positions = traced_indices(builder.inputs, builder.layers, indices, rows)
    builder.mark_input(port, kind="indices", choices=min(rows, port.choices or rows))
    width = next((size for size in indices.shape[::-1] if size > 1), 1)
    shape = len(positions) // width, width, source.shape[2]
    output = builder.add(Gather, [source, port.tensor], shape, positions=positions)
    view, rank = TensorView.of(output, (*indices.shape, *before, *after)), len(indices.shape)
    axes = [*range(rank, rank + axis), *range(rank), *range(rank + axis, len(view.shape))]
    return builder.transpose(view, axes)


def rearranged(builder: GraphBuilder, view: TensorView, places: Wide) -> TensorView:
    """The view's values at these flat places, taken in blocks that are as long as they can be."""
    block = 1
    for size in view.shape[::-1]:
        longer = block * size
        if places.size % longer:
            break
        firsts = places.ravel()[::longer, None]
        if (firsts % longer).any() or (
            places.reshape(-1, longer) != firsts + np.arange(longer)
        ).any():
            break
        block = longer
    kept = (places.ravel()[::block] // block).tolist()
    return take(builder, view.reshaped((-1, block)), {0: kept}).reshaped(places.shape)


@float_form.register(Gather)
def _float_form(layer: Gather, out: FloatWriter, table: str, indices: str) -> str:
    _, rows, depth = layer.table.shape
    flat = out.node("Flatten", out.node("Transpose", indices, perm=(0, 2, 3, 1)))
    picked = out.node("Gather", flat, out.integers(layer.positions), axis=1)
    picked = out.node("CastLike", picked, out.integers(0))
    table = out.node("Transpose", table, perm=(0, 2, 3, 1))
    if isinstance(layer.table, Constant):
        found = out.node("Gather", out.node("Reshape", table, out.integers([rows, depth])), picked)
    else:
        tables = out.node("Reshape", table, out.integers([-1, rows, depth]))
        picked = out.node("Unsqueeze", picked, out.integers([2]))
        found = out.node("GatherND", tables, picked, batch_dims=1)
    found = out.node("Reshape", found, out.integers([-1, *layer.output.shape]))
    return out.node("Transpose", found, perm=(0, 3, 1, 2))


def _onnx_table(node: OnnxNode) -> tuple[Operand, Encoding | None]:
    """A QDQ model gathers a constant's codes, and dequantizes only those."""
    table, dtype = node.operand(0), node.probe.type_of(node.proto.input[0])
    if isinstance(table, TensorView) or dtype not in CODE_FORMATS:
        return table, None
    readers = node.probe.readers[node.proto.output[0]]
    scales = {x.op_type == "DequantizeLinear" and node.scale_of(x) for x in readers}
    if len(scales) != 1 or not (scale := scales.pop()):
        raise Refusal("it gathers codes, so a DequantizeLinear with one scale must follow it")
    return (table - float(scale.zero_point + code_offset(dtype))) * scale.scale, scale


@onnx_import("Gather")
def _from_onnx(node: OnnxNode) -> TensorView:
    axis = node.attribute("axis", 0)
    if not node.varies(1):
        picks = {node.axis(axis): node.constant(1).ravel().tolist()}
        return take(node.builder, node.source, picks).reshaped(node.shape())
    table, scale = _onnx_table(node)
    return gather(node.builder, table, node.view(1), axis % len(table.shape), scale)


@onnx_import("GatherND", "GatherElements")
def _from_gather_nd(node: OnnxNode) -> TensorView:
    if node.varies(1):
        table, scale = _onnx_table(node)
        indices, axis = node.view(1), node.attribute("axis", 0) % len(table.shape)
        if node.kind == "GatherND":
            axis = node.attribute("batch_dims", 0)
        others = indices.shape[-1] if node.kind == "GatherND" else prod(table.shape[axis + 1 :])
        require(others == prod(table.shape[:axis]) == 1, "its indices must pick along one axis")
        return gather(node.builder, table, indices, axis, scale).reshaped(node.shape())
    node.require_one_sample()
    node.settled("axis", "batch_dims")
    numbered = np.arange(node.source.index.size, dtype=np.float32).reshape(node.source.shape)
    return rearranged(node.builder, node.source, node.run_on(numbered).astype(np.int64))


@onnx_import("OneHot")
def _from_one_hot(node: OnnxNode) -> TensorView:
    depth, (off, on) = int(node.constant(1).item()), node.constant(2).astype(np.float64)
    check_size((depth, depth))
    view = gather(node.builder, np.where(np.eye(depth), on, off), node.source, 0)
    axes = [*range(len(view.shape) - 1)]
    axes.insert(node.attribute("axis", -1) % len(view.shape), len(axes))
    return node.builder.transpose(view, axes)


@tflite_import("GATHER", source=0, indices=1)
@tflite_import("EMBEDDING_LOOKUP", source=1, indices=0)
def _from_tflite(node: TfliteNode, source: int, indices: int) -> TensorView:
    rank, axis = len(node.tensor(source).shape), 0
    if node.kind == "GATHER":
        require(not node.option("BatchDims"), "batch_dims is not supported")
        axis = node.option("Axis")
    if not node.varies(indices):
        picks = {node.axis(axis, rank): node.integers(indices)}
        return take(node.builder, node.view(source), picks).reshaped(node.output.shape)
    scale = node.output_scale
    if node.varies(source):
        table: Operand = node.view(source)
    else:
        table = node.as_codes(source, scale) if scale else node.reals(source)
    node.require_whole_batch(not node.varies(source))
    return gather(node.builder, table, node.view(indices), checked_axis(axis, rank), scale)


@tflite_import("REVERSE_V2")
def _from_tflite_reverse(node: TfliteNode) -> TensorView:
    axes = map(node.axis, node.integers(1))
    return take(node.builder, node.source, {a: range(node.source.shape[a])[::-1] for a in axes})


@tflite_import("GATHER_ND")
def _from_tflite_gather_nd(node: TfliteNode) -> TensorView:
    node.require_whole_batch(False)
    shape, indices = node.source.shape, np.moveaxis(np.atleast_1d(node.data(1)), -1, 0)
    inside = len(indices) <= len(shape) and all(
        x.dtype.kind == "i" and x.size and 0 <= x.min() <= x.max() < size
        for x, size in zip(indices, shape, strict=False)
    )
    require(inside, f"its indices reach outside shape {shape}")
    check_size((*indices.shape[1:], *shape[len(indices) :]))
    places = np.arange(prod(shape)).reshape(shape)[tuple(indices)]
    return rearranged(node.builder, node.source, np.asarray(places))


@tflite_export.register(Gather)
def _to_tflite(layer: Gather, out: Exporter, table: int, indices: int) -> int:
    _, rows, depth = layer.table.shape
    if layer.table.data is None:
        table = out.reshaped(out.with_scale(table, layer.output), (rows, depth))
    else:
        out.file.tensors[table].shape = rows, depth
    count = layer.indices.size
    found = out.operator("GATHER", [table, out.reshaped(indices, [count])], (count, depth), Axis=0)
    return out.reshaped(out.taken(found, 0, layer.positions.tolist()), (1, *layer.output.shape))
