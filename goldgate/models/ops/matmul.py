"""Matrix products: with one constant matrix they are dense layers, and otherwise a `MatMul`."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from goldgate.golden.fixed_point import double_rescale, single_rescale
from goldgate.golden.graph import INT8, Format, Layer, Tensor
from goldgate.golden.ops.matmul import MatMul, join_heads, matrix_shape, split_heads

from ..graph_builder import GraphBuilder, Operand
from ..quantization.encoding import Dictated, Encoding
from ..quantization.integer_constants import clamp
from ..refusal import require
from ..views import TensorView, in_order
from .conv import onnx_filters, tflite_filters
from .dense import dense
from .registry import (
    dictated_encodings,
    finest_scale,
    float_form,
    onnx_import,
    quantization_rule,
    tflite_export,
    tflite_import,
)
from .slice import take

if TYPE_CHECKING:
    from ..onnx.float_runner import FloatWriter
    from ..onnx.node import OnnxNode
    from ..quantization.lowering import Lowering
    from ..quantization.scaling import Scaling
    from ..tflite.export import Exporter
    from ..tflite.node import TfliteNode


@dataclass(frozen=True, eq=False, kw_only=True)
class FloatMatMul(Layer):
    """`gain` times what the golden `MatMul` computes. An input may be a constant."""

    heads: int
    right_heads: int
    transposed: bool
    gain: float = 1.0

    @property
    def macs(self) -> int:
        return self.output.size * matrix_shape(self.inputs[0].shape, self.heads)[1]


def _rearranged(
    builder: GraphBuilder, operand: Operand, change: Callable[[NDArray[Any]], NDArray[Any]]
) -> Operand:
    return (
        builder.reindexed(operand, change) if isinstance(operand, TensorView) else change(operand)
    )


def _swapped(builder: GraphBuilder, operand: Operand) -> Operand:
    return _rearranged(builder, operand, lambda values: values.swapaxes(-1, -2))


def _stack(builder: GraphBuilder, operand: Operand, batch: tuple[int, ...]) -> Operand:
    """The operand's matrices, repeated to fill `batch`, along one first axis."""
    own, matrix = operand.shape[:-2], operand.shape[-2:]
    numbers = np.broadcast_to(np.arange(math.prod(own)).reshape(own), batch).ravel().tolist()
    if isinstance(operand, TensorView):
        return take(builder, operand.reshaped((-1, *matrix)), {0: numbers})
    return operand.reshape(-1, *matrix)[numbers]


def _height_in_place(stack: Operand) -> int | None:
    """The height of a tensor that holds these matrices with no data moved, if there is one."""
    if not isinstance(stack, TensorView):
        return None
    heights = (height for height in range(1, stack.shape[0] + 1) if stack.shape[0] % height == 0)
    return next((h for h in heights if in_order(join_heads(stack.index[None], h))), None)


def _held(builder: GraphBuilder, stack: Operand, scale: Encoding | None) -> Tensor:
    if not isinstance(stack, TensorView):
        return builder.constant(stack, scale)
    height = _height_in_place(stack) or stack.shape[0]
    return builder.arranged(TensorView(stack.tensor, join_heads(stack.index[None], height)[0]))


def matmul(
    builder: GraphBuilder, left: Operand, right: Operand, constant_scale: Encoding | None = None
) -> TensorView:
    """`left @ right`, for operands of two axes or more. The others broadcast as in NumPy."""
    rank = max(len(left.shape), len(right.shape))
    lefts, rights = ((1,) * (rank - len(x.shape)) + x.shape[:-2] for x in (left, right))
    fits = min(len(left.shape), len(right.shape)) > 1 and left.shape[-1] == right.shape[-2]
    fits &= all(1 in pair or pair[0] == pair[1] for pair in zip(lefts, rights, strict=True))
    require(fits, f"shapes {left.shape} and {right.shape} cannot be multiplied")
    builder.views_among([left, right])
    batch, rows, columns = tuple(map(max, lefts, rights)), left.shape[-2], right.shape[-1]
    own = max((axis + 1 for axis, size in enumerate(rights) if size > 1), default=0)
    left, right = _stack(builder, left, batch), _stack(builder, right, batch[:own] + rights[own:])
    heads, right_heads = left.shape[0], right.shape[0]
    transposed = not _height_in_place(right) and bool(_height_in_place(_swapped(builder, right)))
    inputs = [
        _held(builder, stack, constant_scale)
        for stack in (left, _swapped(builder, right) if transposed else right)
    ]
    # Scores stay a head apart for their softmax. Weighted values take the layout of the values.
    height = heads if transposed else inputs[1].shape[0]
    fields = {"heads": heads, "right_heads": right_heads, "transposed": transposed}
    output = builder.add(
        FloatMatMul, inputs, (height, rows, columns * heads // height), "", **fields
    )
    index = split_heads(TensorView.of(output).index, heads)
    return TensorView(output, index.reshape(*batch, rows, columns))


@float_form.register(FloatMatMul)
def _float_form(layer: FloatMatMul, out: FloatWriter, *inputs: str) -> str:
    def matrices(name: str, tensor: Tensor, heads: int) -> str:
        """Samples x right heads x the heads that share one x columns x rows."""
        height, rows, _ = tensor.shape
        apart = out.node("Reshape", name, out.integers([0, heads // height, -1, height, rows]))
        stacked = out.node("Transpose", apart, perm=(0, 3, 1, 2, 4))
        shape = [0, layer.right_heads, heads // layer.right_heads, -1, rows]
        return out.node("Reshape", stacked, out.integers(shape))

    left, right = map(matrices, inputs, layer.inputs, (layer.heads, layer.right_heads))
    if layer.transposed:
        right = out.node("Transpose", right, perm=(0, 1, 2, 4, 3))
    height, rows, _ = layer.output.shape
    product = out.node("Mul", out.node("MatMul", right, left), out.constant(layer.gain))
    joined = out.node("Reshape", product, out.integers([0, height, -1, rows]))
    return out.node("Transpose", joined, perm=(0, 2, 1, 3))


@dictated_encodings.register(FloatMatMul)
def _encodings(layer: FloatMatMul, scaling: Scaling) -> Dictated:
    """The right input takes the place of weights, so it is symmetric and has their format."""
    right, format = layer.inputs[1], scaling.scheme.weight_format
    settled = scaling.fixed(right)
    if format != INT8 or (settled and settled.format == INT8):
        return Dictated()
    scale = float(np.float32(max(scaling.peak(right), 1e-6) / INT8.highest))
    return Dictated(inputs={1: Encoding(scale, 0, INT8)})


def _product_step(left: Tensor, right: Tensor) -> float:
    """TFLite Micro multiplies the two scales in float32."""
    return float(np.float32(left.scale * right.scale))


@quantization_rule.register(FloatMatMul)
def _quantized(layer: FloatMatMul, to: Lowering) -> Layer:
    left, right, output = map(to.tensor, (*layer.inputs, layer.output))
    step = float(np.float32(layer.gain * _product_step(left, right)))  # which a file can hold
    rescale = double_rescale if left.format == INT8 else single_rescale
    return MatMul(
        **to.tensors_of(layer),
        heads=layer.heads,
        right_heads=layer.right_heads,
        transposed=layer.transposed,
        rescale=rescale(step / output.scale),
        clamp=clamp(output),
    )


@finest_scale.register(FloatMatMul)
def _finest_scale(layer: FloatMatMul, steps: Sequence[float], format: Format) -> float:
    return layer.gain * steps[0] * steps[1]


def _is_one_matrix(shape: Sequence[int]) -> bool:
    return math.prod(shape[:-2]) == 1


def _as_matrix(values: NDArray[Any]) -> NDArray[Any]:
    return values.reshape(values.shape[-2:])


@onnx_import("MatMul")
def _from_matmul(node: OnnxNode) -> TensorView:
    builder, (left, right) = node.builder, node.operands
    if isinstance(left, TensorView) and not node.varies(1) and _is_one_matrix(right.shape):
        filters = onnx_filters(node, 1, lambda values: np.atleast_2d(_as_matrix(values).T))
        return dense(builder, left, filters).reshaped(node.shape())
    if len(right.shape) == 1:
        right = _rearranged(builder, right, lambda values: values[:, None])
    if not node.varies(0) and _is_one_matrix(left.shape):  # W @ x is the transpose of x.T @ W.T
        filters = onnx_filters(node, 0, lambda values: np.atleast_2d(_as_matrix(values)))
        (rows,) = builder.views_among([_swapped(builder, right)])
        (product,) = builder.views_among([_swapped(builder, dense(builder, rows, filters))])
        return product.reshaped(node.shape())
    return matmul(builder, _rearranged(builder, left, np.atleast_2d), right).reshaped(node.shape())


def _einsum_labels(equation: str, ranks: Sequence[int]) -> tuple[list[str], str]:
    """The letters of each operand's axes and of the result's. Digits stand for an ellipsis."""
    given, arrow, result = equation.replace(" ", "").partition("->")
    terms = given.split(",")
    counts = [rank - len(term.replace("...", "")) for term, rank in zip(terms, ranks, strict=True)]
    digits = "0123456789"[: max(counts)]
    if not arrow:
        result = "..." + "".join(sorted(c for c in given if c.isalpha() and given.count(c) == 1))
    labels = [
        t.replace("...", digits[len(digits) - n :]) for t, n in zip(terms, counts, strict=True)
    ]
    return labels, result.replace("...", digits)


@onnx_import("Einsum")
def _from_einsum(node: OnnxNode) -> TensorView:
    builder, operands, equation = node.builder, node.operands, node.attribute("equation")
    labels, result = _einsum_labels(equation, [len(operand.shape) for operand in operands])
    plain = len(labels) <= 2 and all(len(set(each)) == len(each) for each in labels)
    paired = all(c in result or "".join(labels).count(c) == 2 for each in labels for c in each)
    require(
        plain and paired,
        f"{equation!r} is no transpose and no product of two tensors; write it as several steps",
    )
    if len(labels) == 1:
        return builder.transpose(node.source, [labels[0].index(c) for c in result])
    sides = [0, 1] if node.varies(0) else [1, 0]
    first, second = (labels[side] for side in sides)
    batch = [c for c in first if c in second and c in result]
    summed = [c for c in first if c not in result]
    rows, columns = [c for c in first if c not in second], [c for c in second if c not in first]
    sizes: dict[str, int] = {}
    for each, operand in zip(labels, operands, strict=True):
        sizes |= {c: max(n, sizes.get(c, 1)) for c, n in zip(each, operand.shape, strict=True)}

    def matrices(side: int, *groups: list[str]) -> Callable[[NDArray[Any]], NDArray[Any]]:
        order = [labels[side].index(c) for group in (batch, *groups) for c in group]
        shape = [operands[side].shape[axis] for axis in order[: len(batch)]]
        shape += [math.prod(sizes[c] for c in groups[0]), -1]
        return lambda values: values.transpose(order).reshape(shape)

    left = builder.reindexed(node.view(sides[0]), matrices(sides[0], rows, summed))
    if batch or node.varies(sides[1]):
        right = _rearranged(builder, operands[sides[1]], matrices(sides[1], summed, columns))
        product = matmul(builder, left, right)
    else:
        filters = onnx_filters(node, sides[1], matrices(sides[1], columns, summed))
        product = dense(builder, left, filters)
    made = [*batch, *rows, *columns]
    return builder.transpose(product.reshaped([sizes[c] for c in made]), [*map(made.index, result)])


@tflite_import("BATCH_MATMUL")
def _from_batch_matmul(node: TfliteNode) -> TensorView:
    builder, shapes = node.builder, [node.tensor(position).shape for position in (0, 1)]
    require(min(map(len, shapes)) > 1, f"shapes {shapes} cannot be multiplied")
    left, right = (node.view(i) if node.varies(i) else node.reals(i) for i in (0, 1))
    left = _swapped(builder, left) if node.option("AdjX") else left
    if isinstance(left, TensorView) and not node.varies(1) and _is_one_matrix(shapes[1]):
        filters = tflite_filters(node, -2 if node.option("AdjY") else -1, dense=True)
        matrix = filters.weights.reshape(len(filters.weights), -1)
        return dense(builder, left, filters.with_weights(matrix))
    scale = next((node.scale(i) for i in (0, 1) if not node.varies(i)), None)
    return matmul(builder, left, _swapped(builder, right) if node.option("AdjY") else right, scale)


@tflite_export.register(MatMul)
def _to_tflite(layer: MatMul, out: Exporter, *inputs: int) -> int:
    def swapped(x: int, shape: Sequence[int]) -> int:
        """`x` in this shape, and then with its two middle axes swapped."""
        return out.transposed(out.reshaped(x, shape), (1, 0, 2))

    def stacked(x: int, tensor: Tensor, heads: int) -> int:
        height, (rows, columns) = tensor.shape[0], matrix_shape(tensor.shape, heads)
        apart = swapped(x, (height, rows, heads // height, columns))
        return out.reshaped(
            apart, (1, layer.right_heads, heads // layer.right_heads, rows, columns)
        )

    ratio = np.ldexp(layer.rescale.multiplier, layer.rescale.shift - 31).item()
    step = float(np.float32(ratio * layer.output.scale))
    if step != _product_step(*layer.inputs):  # the operator has no gain, so the scales carry it
        sides = zip(inputs, layer.inputs, (step, 1.0), strict=True)
        inputs = tuple(out.with_scale(x, replace(own, scale=scale)) for x, own, scale in sides)
    stacks = list(map(stacked, inputs, layer.inputs, (layer.heads, layer.right_heads)))
    height, (rows, columns) = layer.output.shape[0], matrix_shape(layer.output.shape, layer.heads)
    product = out.operator("BATCH_MATMUL", stacks, layer.output, AdjY=layer.transposed)
    out.file.tensors[product].shape = (*out.shape(stacks[0])[:-1], columns)
    joined = swapped(product, (height, layer.heads // height, rows, columns))
    return out.reshaped(joined, (1, *layer.output.shape))
