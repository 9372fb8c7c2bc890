"""Collects and names a float graph's layers, and moves data that is needed in another order."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import count, permutations
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goldgate.errors import UnsupportedError
from goldgate.golden.graph import INT16, INT16X8, Layer, Port, Tensor, with_inner_layers
from goldgate.golden.ops.movement import Reshape, Transpose

from .axis_groups import AxisGroups
from .float_graph import Constant, FloatGraph
from .quantization.encoding import Encoding
from .refusal import Refusal, checked_axis, finite, require
from .views import (
    Index,
    Layout,
    TensorView,
    factors,
    in_layout,
    in_order,
    shape_in,
    without_repeats,
)

Operand = TensorView | NDArray[Any]  # computed, or a constant

WHOLE_TYPES = ("bool", "int32", "int64")  # of masks and indices
LARGEST_FILE = 1 << 30  # bytes
LARGEST_TENSOR = 1 << 24  # values in one sample of one tensor
MOST_WEIGHTS = 1 << 26
MOST_MACS = 1 << 35  # for one sample


def check_size(shape: Sequence[int], most: float = LARGEST_TENSOR) -> None:
    """Refuses a shape that is empty, or has more than `most` values."""
    require(min(shape, default=1) > 0, f"a tensor of shape {tuple(shape)} is empty")
    require(
        prod(shape) <= most,
        f"a tensor of shape {tuple(shape)} is past the limit of {most:,} values; "
        "use a smaller input",
    )


def check_model_size(weights: int, macs: int = 0) -> None:
    """Refuses a model that is past the limits on weights or on work."""
    reasons = [
        f"it has {found:,} {what}, past the limit of {most:,}; use a smaller model or input"
        for found, most, what in ((weights, MOST_WEIGHTS, "weights"), (macs, MOST_MACS, "MACs"))
        if found > most
    ]
    if reasons:
        raise UnsupportedError(reasons)


def broadcast_shape(*operands: Operand) -> tuple[int, ...]:
    """The shape to which the operands broadcast, as in NumPy."""
    shapes = [operand.shape for operand in operands]
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        raise Refusal(f"shapes {' and '.join(map(str, shapes))} do not broadcast") from None


def reshaped(operand: Operand, shape: Sequence[int]) -> Operand:
    """A view or a constant under another shape."""
    return operand.reshaped(shape) if isinstance(operand, TensorView) else operand.reshape(shape)


def _unique(name: str, taken: set[str]) -> str:
    candidates = (f"{name}.{number}" if number else name for number in count())
    found = next(candidate for candidate in candidates if candidate not in taken)
    taken.add(found)
    return found


class GraphBuilder:
    """A float graph while it is imported. Its methods work on views with a batch of one."""

    def __init__(self, *, whole_lstms: bool = False) -> None:
        self.whole_lstms = whole_lstms  # an LSTM is one layer, and not a loop
        self.inputs: list[Port] = []
        self.outputs: list[Port] = []
        self.layers: list[Layer] = []
        self.scales: dict[str, Encoding] = {}
        self.origins: dict[str, TensorView] = {}
        self.notes: list[str] = []
        self.reasons: list[str] = []
        self.approximate: set[str] = set()
        self.name = ""
        self._names: set[str] = set()
        self._arranged: dict[object, Tensor] = {}

    @classmethod
    def continuing(cls, model: FloatGraph) -> GraphBuilder:
        """A builder for further layers of a graph, whose names are then new to it."""
        builder = cls()
        builder._names = {
            t.name for layer in with_inner_layers(model.layers) for t in layer.tensors
        }
        return builder

    @contextmanager
    def operator(self, name: str, kind: str) -> Iterator[None]:
        """Layers made inside take this name. A refusal is noted, and the import goes on."""
        self.name = name
        try:
            with np.errstate(all="ignore"):  # what is not finite is refused where it is used
                yield
        except Refusal as refusal:
            self.reasons.append(f"{name} ({kind}): {refusal}")

    def tensor(self, shape: Sequence[int], suffix: str = "", most: int = LARGEST_TENSOR) -> Tensor:
        """A new tensor, named after the operator that is being imported."""
        height, width, channels = sizes = [int(size) for size in shape]
        check_size(sizes, most)
        return Tensor(_unique(self.name + suffix, self._names), (height, width, channels), 1.0)

    def add(
        self,
        layer_type: type[Layer],
        inputs: Sequence[Tensor],
        shape: Sequence[int],
        suffix: str = "",
        **fields: Any,
    ) -> Tensor:
        """Appends a layer, and gives its output."""
        output = self.tensor(shape, suffix)
        self.layers.append(
            layer_type(name=output.name, inputs=tuple(inputs), output=output, **fields)
        )
        return output

    def constant(
        self, values: NDArray[Any], scale: Encoding | None = None, most: int = LARGEST_TENSOR
    ) -> Constant:
        """A constant of height x width x channels. `scale` is the file's, if it has one."""
        blank = self.tensor(values.shape, ".constant", most)
        if scale:
            self.scales[blank.name] = scale
        return Constant(blank.name, blank.shape, 1.0, values=finite(values, "constant"))

    def unknown(self, shape: Sequence[int]) -> TensorView:
        """Stands for the result of a refused operator, so that later ones are still judged."""
        check_size(shape)
        return TensorView.of(self.tensor((1, 1, prod(shape))), shape)

    def _moved(
        self, layer_type: type[Layer], source: Tensor, shape: Sequence[int], **fields: Any
    ) -> Tensor:
        output = self.add(layer_type, [source], shape, f".{layer_type.__name__.lower()}", **fields)
        if source.name in self.scales:
            self.scales[output.name] = self.scales[source.name]
        return output

    def _reshaped(self, tensor: Tensor, shape: Sequence[int]) -> Tensor:
        return tensor if tensor.shape == tuple(shape) else self._moved(Reshape, tensor, shape)

    def _transposed(self, tensor: Tensor, axes: Sequence[int]) -> Tensor:
        shape = [tensor.shape[axis] for axis in axes]
        return self._moved(Transpose, tensor, shape, axes=tuple(axes))

    def _reordered(self, tensor: Tensor, index: Index) -> Tensor:
        if in_order(index):
            return tensor
        wanted = factors(index)
        assert wanted is not None, "views are kept to those that transposes can make"
        own = TensorView.of(tensor).index[0]
        for axes in permutations(range(3)):
            if factors(own.transpose(axes)) == wanted:
                return self._transposed(tensor, axes)
        present = sorted(wanted, key=lambda factor: -factor[1])
        if len(wanted) == 3:  # one transpose does it, and may leave the channels in place
            sized = self._reshaped(tensor, [size for size, _ in present])
            return self._transposed(sized, [present.index(factor) for factor in wanted])
        for place, factor in enumerate(wanted):
            if (found := present.index(factor)) != place:
                blocks = present[:place], present[place:found], present[found:]
                shape = [prod(size for size, _ in block) for block in blocks]
                tensor = self._transposed(self._reshaped(tensor, shape), (0, 2, 1))
                present = blocks[0] + blocks[2] + blocks[1]
        return tensor

    def arranged(self, view: TensorView) -> Tensor:
        """A tensor that holds a three-dimensional view's values in that view's shape and order."""
        key = view.tensor, view.shape, factors(view.index)
        if key not in self._arranged:
            moved = self._reordered(view.tensor, view.index)
            self._arranged[key] = self._reshaped(moved, view.shape)
        return self._arranged[key]

    def image(self, view: TensorView) -> Tensor:
        """The tensor that holds an NHWC view."""
        single = len(view.shape) == 4 and view.shape[0] == 1
        require(single, f"its input of shape {view.shape} is not one image for each sample")
        return self.arranged(view.reshaped(view.shape[1:]))

    def flattened(self, view: TensorView) -> TensorView:
        """The same values, held in the source's own order."""
        return TensorView.of(self._reordered(view.tensor, view.index), view.shape)

    def reindexed(self, view: TensorView, change: Callable[[Index], Index]) -> TensorView:
        """`change` reshapes and transposes. Data moves only if no view can stand for that."""
        if factors(change(view.index)) is None:
            view = self.flattened(view)
        return TensorView(view.tensor, change(view.index))

    def transpose(self, view: TensorView, axes: Sequence[int]) -> TensorView:
        """The view with its axes in another order."""
        ordering = sorted(axes) == list(range(len(view.shape)))
        require(ordering, f"{list(axes)} is no order of the axes of shape {view.shape}")
        return self.reindexed(view, lambda index: index.transpose(axes))

    def layout(
        self,
        views: Sequence[TensorView],
        involved: Collection[int] = (),
        *,
        spatial: Collection[int] = (),
        channels: int | None = None,
    ) -> Layout:
        """The layout that moves least data and has a place for every axis named or in use."""
        axes = {axis for view in views for axis, size in enumerate(view.shape) if size > 1}
        axes |= {*involved, *spatial, *([] if channels is None else [channels])}
        if len(axes) > 3:
            raise Refusal(f"it works on {len(axes)} axes at once, and a tensor has at most three")

        def cost(layout: Layout) -> float:
            indices = [(view.tensor, in_layout(view.index, layout)) for view in views]
            return sum(
                tensor.size * ((tensor.shape != index.shape) + 4 * (not in_order(index)))
                for tensor, index in indices
            )

        options: list[int | None] = [None] * (3 - len(axes))
        allowed = (
            layout
            for layout in permutations([*options, *sorted(axes)])
            if layout[2] not in spatial and channels in (None, layout[2])
        )
        return min(allowed, key=cost)

    def placed(self, operand: Operand, layout: Layout, scale: Encoding | None = None) -> Tensor:
        """A tensor that holds the operand in this layout. `scale` is the file's for a constant."""
        if not isinstance(operand, TensorView):
            return self.constant(in_layout(operand, layout), scale)
        return self.arranged(self.reindexed(operand, lambda index: in_layout(index, layout)))

    @staticmethod
    def views_among(operands: Sequence[Operand]) -> list[TensorView]:
        """The operands that are computed. A layer needs at least one."""
        views = [operand for operand in operands if isinstance(operand, TensorView)]
        require(views, "none of its inputs is computed from the model's inputs")
        return views

    def each(self, layer_type: type[Layer], view: TensorView, **fields: Any) -> TensorView:
        """Adds a layer that treats every value alike."""
        output = self.add(layer_type, [view.tensor], view.tensor.shape, **fields)
        return TensorView(output, view.index)

    def elementwise(
        self,
        layer_type: type[Layer],
        left: Operand,
        right: Operand,
        constant_scale: Encoding | None = None,
        **fields: Any,
    ) -> TensorView:
        """Adds a layer of two operands, which broadcast as in NumPy."""
        shape = broadcast_shape(left, right)
        rank = len(shape)
        operands = [reshaped(x, (1,) * (rank - len(x.shape)) + x.shape) for x in (left, right)]
        views = self.views_among(operands)
        check_size(shape)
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
        if groups := AxisGroups.needed(self, operands):
            left, right = map(groups.merged, operands)
            result = self.elementwise(layer_type, left, right, constant_scale, **fields)
            return groups.restored(result, shape)
        layout = self.layout(views, [axis for axis, size in enumerate(shape) if size > 1])
        inputs = [self.placed(operand, layout, constant_scale) for operand in operands]
        output = self.add(layer_type, inputs, shape_in(layout, shape), **fields)
        return TensorView.laid_out(output, layout, rank)

    def along_channels(
        self,
        layer_type: type[Layer],
        view: TensorView,
        axis: int,
        channels: int | None = None,
        **fields: Any,
    ) -> TensorView:
        """Adds a layer that works on the channels, with `axis` as them. It makes `channels`."""
        layout = self.layout([view], channels=checked_axis(axis, len(view.shape)))
        source = self.placed(view, layout)
        shape = (*source.shape[:2], channels or source.shape[2])
        output = self.add(layer_type, [source], shape, **fields)
        return TensorView.laid_out(output, layout, len(view.shape))

    def input(
        self, name: str, shape: Sequence[int], dtype: Any, channels_first: bool
    ) -> TensorView:
        """`shape` is one sample's. The view has no batch axis."""
        self.name, whole = name, dtype in WHOLE_TYPES
        check_size(shape)
        axes = [*range(len(shape))]
        if channels_first and not whole:
            axes = axes[1:] + axes[:1]
        sizes = [1, 1, 1, *(shape[axis] for axis in axes)]
        tensor = self.tensor((prod(sizes[:-2]), *sizes[-2:]))
        port = Port(name, tensor, tuple(shape), tuple(axes), "float32" if whole else dtype)
        self.inputs.append(port)
        if whole:
            self.mark_input(port, kind="integers", choices=2 if dtype == "bool" else None)
        return TensorView(tensor, TensorView.of(tensor, sizes[3:]).index.transpose(_inverse(axes)))

    def mark_input(self, port: Port, **fields: Any) -> None:
        """Sets an input's `kind` and `choices`."""
        self.inputs[self.inputs.index(port)] = replace(port, **fields)

    def within_a_step(self, tensor: Tensor, reason: str) -> None:
        """Notes that a layer of a quantized file may be one step from TFLite Micro."""
        self.approximate.add(tensor.name)
        self.notes.append(f"{self.name} is within one step of TFLite Micro, since {reason}.")

    def output(self, name: str, view: TensorView, dtype: Any) -> None:
        """`view` has no batch axis."""
        self.name = name
        if any(port.tensor is view.tensor for port in self.inputs):
            view = TensorView(self._moved(Reshape, view.tensor, view.tensor.shape), view.index)
        axes = view.stored_order()
        if not in_order(view.index.transpose(axes)):
            view, axes = self.flattened(view), sorted(axes)
        self.outputs.append(Port(name, view.tensor, view.shape, tuple(axes), dtype))

    def finish(self, **fields: Any) -> FloatGraph:
        """The graph, or one error that lists every refusal."""
        if self.reasons:
            raise UnsupportedError(self.reasons)
        weights = sum(getattr(layer, "weights", np.empty(0)).size for layer in self.layers)
        check_model_size(weights, sum(layer.macs for layer in self.layers))
        ports = tuple(self.inputs), tuple(self.outputs)
        notes = tuple(dict.fromkeys(self.notes))
        if any(scale.format == INT16 for scale in self.scales.values()):
            fields["format"] = INT16X8
        fields["approximate"] = frozenset(self.approximate)
        return FloatGraph(*ports, tuple(self.layers), self.scales, self.origins, notes, **fields)


def _inverse(axes: Sequence[int]) -> list[int]:
    return [axes.index(axis) for axis in range(len(axes))]


def _beside(view: TensorView, values: NDArray[Any]) -> NDArray[Any]:
    """`values`, which broadcast against `view`, made to broadcast against its tensor."""
    if values.size == 1:
        return values.reshape(1, 1, 1)
    spread = np.empty(view.tensor.size, values.dtype)
    spread[view.index] = values
    return without_repeats(spread.reshape(view.tensor.shape))
