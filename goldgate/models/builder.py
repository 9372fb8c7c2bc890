"""The operators that all importers share, on N-dimensional views with a batch of one."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from math import inf, prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goldgate.golden import layers
from goldgate.golden.graph import Layer, Tensor
from goldgate.golden.layers import Window

from .float_graph import Constant, Limits, Reals, Scale
from .graph_builder import GraphBuilder, Refusal, check_size
from .ops.add import FloatAdd
from .ops.clip import Clip
from .ops.conv import FloatConv
from .ops.function import Function
from .ops.mean import FloatMean
from .ops.multiply import FloatMultiply
from .ops.pad import FloatPad
from .ops.pool import FloatPool
from .views import (
    Layout,
    TensorView,
    in_layout,
    in_order,
    interleaved,
    separated,
    shape_in,
    without_repeats,
)

Operand = TensorView | NDArray[Any]


def finite(values: NDArray[Any], what: str) -> Reals:
    if not np.isfinite(values).all():
        raise Refusal(f"NaN or infinity in its {what}; train the model again")
    return values if values.dtype == np.float32 else values.astype(np.float64)


def _check_window(window: Window, source: Tensor) -> None:
    if min(*window.kernel, *window.stride, *window.dilation) < 1 or min(window.padding) < 0:
        raise Refusal(
            "its kernel, stride and dilation must be positive, and its padding not negative"
        )
    height, width, channels = source.shape
    check_size((height + sum(window.padding[:2]), width + sum(window.padding[2:]), channels))


def _with_rank(operand: Operand, rank: int) -> Operand:
    shape = (1,) * (rank - len(operand.shape)) + operand.shape
    return operand.reshaped(shape) if isinstance(operand, TensorView) else operand.reshape(shape)


class Builder(GraphBuilder):
    def _image(self, view: TensorView) -> Tensor:
        if len(view.shape) != 4 or view.shape[0] != 1:
            raise Refusal(f"its input of shape {view.shape} is not one image for each sample")
        return self.arranged(view.reshaped(view.shape[1:]))

    def constant(self, values: NDArray[Any], scale: Scale | None = None) -> Constant:
        blank = self.tensor(values.shape, ".constant")
        if scale:
            self.scales[blank.name] = scale
        return Constant(blank.name, blank.shape, 1.0, values=finite(values, "constant"))

    def _operand(self, operand: Operand, layout: Layout, scale: Scale | None) -> Tensor:
        if isinstance(operand, TensorView):
            return self.placed(operand, layout)
        return self.constant(in_layout(operand, layout), scale)

    def _conv(
        self, source: Tensor, window: Window, weights: Reals, bias: Reals | None, **fields: Any
    ) -> Tensor:
        _check_window(window, source)
        filters, depth = weights.shape[0], weights.shape[3]
        if source.shape[2] % depth or filters % (source.shape[2] // depth):
            raise Refusal(
                f"weights of shape {weights.shape} do not suit {source.shape[2]} channels"
            )
        bias = np.zeros(filters) if bias is None else np.broadcast_to(bias.ravel(), filters)
        shape = (*window.positions(*source.shape[:2]), filters)
        fields |= {"weights": finite(weights, "weights"), "bias": finite(bias, "bias")}
        return self.add(FloatConv, [source], shape, window=window, **fields)

    def conv(
        self, view: TensorView, window: Window, weights: Reals, bias: Reals | None, **fields: Any
    ) -> TensorView:
        """`view` is NHWC and `weights` are OHWI."""
        count = view.shape[0]
        if count == 1 or len(view.shape) != 4 or window.stride != (1, 1):
            return TensorView.of(self._conv(self._image(view), window, weights, bias, **fields))
        # TensorFlow writes a dilated convolution as a plain one on interleaved images.
        blocks = [(rows, count // rows) for rows in range(1, count + 1) if count % rows == 0]
        block = min(blocks, key=lambda block: not in_order(interleaved(view.index, block)))
        image = self.reindexed(view, lambda index: interleaved(index, block))
        dilation = np.multiply(window.dilation, block).tolist()
        padding = np.multiply(window.padding, np.repeat(block, 2)).tolist()
        window = replace(window, dilation=tuple(dilation), padding=tuple(padding))
        result = self.conv(image, window, weights, bias, **fields)
        return TensorView(result.tensor, separated(result.index, block))

    def dense(
        self, view: TensorView, weights: Reals, bias: Reals | None, **fields: Any
    ) -> TensorView:
        """`view @ weights.T + bias`. The weights are reordered, so the data need not be."""
        filters, depth = weights.shape
        rows = view.index.reshape(-1, depth)
        shape = (*view.shape[:-1], filters)
        source = view.tensor
        if len(rows) == 1:
            kernel = weights[:, np.argsort(rows[0])].reshape(filters, *source.shape)
            output = self._conv(source, Window(source.shape[:2]), kernel, bias, **fields)
            return TensorView.of(output, shape)
        if source.shape[2] != depth or (rows[:, 0] % depth).any() or (np.diff(rows) != 1).any():
            height = view.shape[-3] if len(view.shape) > 2 else 1
            source = self.arranged(view.reshaped((height, -1, depth)))
            rows = TensorView.of(source, rows.shape).index
        output = self._conv(source, Window((1, 1)), weights[:, None, None], bias, **fields)
        index = rows[:, :1] // depth * filters + np.arange(filters, dtype=np.int32)
        return TensorView(output, index.reshape(shape))

    def pool(self, view: TensorView, window: Window, *, average: bool, **fields: Any) -> TensorView:
        """`view` is NHWC. An average leaves the padding out of its count."""
        source = self._image(view)
        _check_window(window, source)
        shape = (*window.positions(*source.shape[:2]), source.shape[2])
        check_size(shape)
        for axis in (0, 1):
            starts = np.arange(shape[axis]) * window.stride[axis] - window.padding[2 * axis]
            first = (
                starts + np.maximum(-(starts // window.dilation[axis]), 0) * window.dilation[axis]
            )
            if (first >= np.minimum(source.shape[axis], starts + window.span[axis])).any():
                raise Refusal("one of its windows lies wholly in the padding")
        output = self.add(FloatPool, [source], shape, window=window, average=average, **fields)
        return TensorView.of(output)

    def reduce(self, view: TensorView, axes: Collection[int], *, average: bool) -> TensorView:
        """The mean or the maximum over `axes`, which keep size 1."""
        shape = [1 if axis in axes else size for axis, size in enumerate(view.shape)]
        reduced = [axis for axis in sorted(axes) if view.shape[axis] > 1]
        if len(reduced) > 2:
            kept = [axis for axis in range(len(shape)) if axis not in reduced]
            table = self.transpose(view, reduced + kept).reshaped((-1, prod(shape)))
            return self.reduce(table, [0], average=average).reshaped(shape)
        layout = self.layout([view], spatial=reduced)
        source, result = self.placed(view, layout), shape_in(layout, shape)
        if average:
            output = self.add(FloatMean, [source], result)
        else:
            window = Window((source.shape[0] // result[0], source.shape[1] // result[1]))
            output = self.add(FloatPool, [source], result, window=window, average=False)
        return TensorView.laid_out(output, layout, len(shape))

    def each(self, layer_type: type[Layer], view: TensorView, **fields: Any) -> TensorView:
        """A layer that treats every value alike."""
        return TensorView(
            self.add(layer_type, [view.tensor], view.tensor.shape, **fields), view.index
        )

    def clip(self, view: TensorView, limits: Limits) -> TensorView:
        if np.isnan(limits).any():
            raise Refusal("one of its limits is NaN")
        return self.each(Clip, view, limits=(min(limits), limits[1]))

    def combine(
        self,
        layer_type: type[FloatAdd | FloatMultiply],
        left: Operand,
        right: Operand,
        constant_scale: Scale | None = None,
        **fields: Any,
    ) -> TensorView:
        shape = np.broadcast_shapes(left.shape, right.shape)
        check_size(shape)
        operands = [_with_rank(operand, len(shape)) for operand in (left, right)]
        views = [operand for operand in operands if isinstance(operand, TensorView)]
        lead = views[0]
        if lead.shape == shape and all(
            view.tensor.shape == lead.tensor.shape and np.array_equal(view.index, lead.index)
            for view in views
        ):
            inputs = [
                operand.tensor
                if isinstance(operand, TensorView)
                else self.constant(_beside(lead, operand), constant_scale)
                for operand in operands
            ]
            return TensorView(self.add(layer_type, inputs, lead.tensor.shape, **fields), lead.index)
        layout = self.layout(views, [axis for axis, size in enumerate(shape) if size > 1])
        inputs = [self._operand(operand, layout, constant_scale) for operand in operands]
        output = self.add(layer_type, inputs, shape_in(layout, shape), **fields)
        return TensorView.laid_out(output, layout, len(shape))

    def concat(self, parts: Sequence[Operand], axis: int, scale: Scale | None = None) -> TensorView:
        parts = [part for part in parts if 0 not in part.shape]
        shape = list(parts[0].shape)
        axis = range(len(shape))[axis]
        if len({(*part.shape[:axis], *part.shape[axis + 1 :]) for part in parts}) > 1:
            raise Refusal(f"shapes {[part.shape for part in parts]} cannot be joined")
        shape[axis] = sum(part.shape[axis] for part in parts)
        layout = self.layout([part for part in parts if isinstance(part, TensorView)], [axis])
        inputs = [self._operand(part, layout, scale) for part in parts]
        output = self.add(layers.Concat, inputs, shape_in(layout, shape), axis=layout.index(axis))
        return TensorView.laid_out(output, layout, len(shape))

    def take(self, view: TensorView, picks: Mapping[int, Sequence[int]]) -> TensorView:
        """The given positions along each given axis: a slice if they rise evenly."""
        changed = {
            axis: [range(view.shape[axis])[position] for position in positions]
            for axis, positions in picks.items()
            if list(positions) != list(range(view.shape[axis]))
        }
        if not changed:
            return view
        shape = [len(changed.get(axis, range(size))) for axis, size in enumerate(view.shape)]
        check_size(shape)
        steps = {axis: set(np.diff(kept).tolist()) or {1} for axis, kept in changed.items()}
        if all(len(step) == 1 and min(step) > 0 for step in steps.values()):
            layout = self.layout([view], changed)
            fields: dict[str, Any] = {
                "begin": tuple(changed[axis][0] if axis in changed else 0 for axis in layout),
                "step": tuple(min(steps[axis]) if axis in steps else 1 for axis in layout),
            }
            layer_type: type[Layer] = layers.Slice
        elif len(changed) > 2:
            first = min(changed)
            return self.take(self.take(view, {first: changed.pop(first)}), changed)
        else:
            layout = self.layout([view], spatial=changed)
            rows, columns, _ = (
                tuple(changed[axis] if axis in changed else range(size))
                for axis, size in zip(layout, shape_in(layout, shape), strict=True)
            )
            fields, layer_type = {"rows": rows, "columns": columns}, layers.Upsample
        source = self.placed(view, layout)
        output = self.add(layer_type, [source], shape_in(layout, shape), **fields)
        return TensorView.laid_out(output, layout, len(shape))

    def tile(self, view: TensorView, shape: Sequence[int]) -> TensorView:
        """The view repeated along each axis until it has `shape`."""
        check_size(shape)
        view = view.reshaped((1,) * (len(shape) - len(view.shape)) + view.shape)
        crowded = sum(size > 1 for size in shape) > 3
        sizes: list[int] = []
        picks: list[NDArray[Any]] = []
        for old, new in zip(view.shape, shape, strict=True):
            if crowded and old == 1 and picks:  # upsampling, as Keras writes it
                picks[-1] = picks[-1].repeat(new)
            else:
                sizes.append(old)
                picks.append(np.arange(new) % old)
        taken = self.take(view.reshaped(sizes), {a: x.tolist() for a, x in enumerate(picks)})
        return taken.reshaped(shape)

    def prelu(self, view: TensorView, slopes: Reals) -> TensorView:
        if len(np.unique(slopes)) == 1:
            attributes = {"alpha": float(slopes.flat[0])}
            return self.each(Function, view, operator="LeakyRelu", attributes=attributes)
        below = self.combine(FloatMultiply, self.clip(view, (-inf, 0)), slopes)
        return self.combine(FloatAdd, self.clip(view, (0, inf)), below)

    def pad(
        self, view: TensorView, pads: Sequence[Sequence[int]], value: float | str = 0.0
    ) -> TensorView:
        """`value` is a number or a mode of `numpy.pad`. Negative pads crop."""
        sides = list(enumerate(zip(view.shape, pads, strict=True)))
        crops = {axis: range(max(-a, 0), size + min(b, 0)) for axis, (size, (a, b)) in sides}
        view = self.take(view, crops)
        grown = {axis: (max(a, 0), max(b, 0)) for axis, (_, (a, b)) in sides if max(a, b) > 0}
        if not grown:
            return view
        shape = [size + sum(grown.get(axis, ())) for axis, size in enumerate(view.shape)]
        check_size(shape)
        if isinstance(value, str):
            mode: Any = value
            picks = {
                axis: np.pad(np.arange(view.shape[axis]), sizes, mode).tolist()
                for axis, sizes in grown.items()
            }
            return self.take(view, picks)
        layout = self.layout([view], grown)
        before = tuple(grown[axis][0] if axis in grown else 0 for axis in layout)
        source = self.placed(view, layout)
        output = self.add(FloatPad, [source], shape_in(layout, shape), before=before, value=value)
        return TensorView.laid_out(output, layout, len(shape))

    def depth_to_space(
        self, view: TensorView, block: int, *, channels_outermost: bool
    ) -> TensorView:
        """`view` is NHWC."""
        _, height, width, _ = view.shape
        inner = (-1, block, block) if channels_outermost else (block, block, -1)
        axes = (0, 3, 1, 4, 2) if channels_outermost else (0, 2, 1, 3, 4)
        spread = self.transpose(view.reshaped((height, width, *inner)), axes)
        return spread.reshaped((1, height * block, width * block, -1))

    def on_host(
        self, layer_type: type[layers.HostLayer], view: TensorView, axis: int, **fields: Any
    ) -> TensorView:
        """Softmax, log-softmax or argmax along `axis`, which an argmax keeps with size 1."""
        layout = self.layout([view], channels=range(len(view.shape))[axis])
        source = self.placed(view, layout)
        shape = (*source.shape[:2], 1) if layer_type is layers.ArgMax else source.shape
        output = self.add(layer_type, [source], shape, **fields)
        return TensorView.laid_out(output, layout, len(view.shape))


def _beside(view: TensorView, values: NDArray[Any]) -> NDArray[Any]:
    """`values`, which broadcast against `view`, made to broadcast against its tensor."""
    if values.size == 1:
        return values.reshape(1, 1, 1)
    spread = np.empty(view.tensor.size, values.dtype)
    spread[view.index] = values
    return without_repeats(spread.reshape(view.tensor.shape))
