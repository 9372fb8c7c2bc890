"""From each kind of layer to the kernels that compute it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial, singledispatch
from itertools import groupby, product
from typing import Any

import numpy as np

from goldgate.engines.registers.array_isa import TableMode, VectorKind
from goldgate.golden.fixed_point import Rescale, reciprocal, shift_rescale, whole_ratio
from goldgate.golden.graph import Graph, Layer, Tensor
from goldgate.golden.ops.comparison import Compare
from goldgate.golden.ops.convolution import Conv
from goldgate.golden.ops.elementwise import Add, Clip, Extremum, Lookup, Multiply, SigmoidOrTanh
from goldgate.golden.ops.gather import Gather
from goldgate.golden.ops.matmul import MatMul
from goldgate.golden.ops.movement import Concat, Pad, Reshape, Slice, Transpose, Upsample
from goldgate.golden.ops.normalization import Normalize
from goldgate.golden.ops.pooling import AveragePool, MaxPool, Mean
from goldgate.golden.ops.resampling import Resample
from goldgate.golden.ops.scan import ScanLoop
from goldgate.golden.ops.softmax import Softmax
from goldgate.golden.tables import int16_tanh_knots
from goldgate.golden.windows import Window

from .builder import KernelBuilder, concat_boxes
from .gather import GatherKernel
from .geometry import CHAIN, Geometry
from .kernel import Finish, Kernel
from .matrix.plans import INSTRUCTION_CYCLES, WindowShape, patches_pay
from .placement import staging_size
from .product import Product, head_operands
from .recurrence import lower_scan
from .resampling import ResampleKernel
from .transposes import TransposeKernel, blocks_pay, identity
from .vector.elementwise import COPY_FIELDS, SIDES, Elementwise, add_fields, multiply_fields
from .vector.fused import Fused
from .vector.rows import NO_CLAMP, RowKernel, RowPass, normalization_passes, softmax_passes
from .vector.tables import SEGMENTS, VectorTable, lookup_table
from .views import CHANNELS, COLUMNS, ROWS, Box, Operand, StridedView, triple
from .windows import Windowed


def runs(layer: Layer) -> bool:
    """Whether the array has a lowering for the layer."""
    if isinstance(layer, Lookup) and layer.knots is None and len(layer.table) > SEGMENTS:
        return False  # its table is not made of straight segments
    if isinstance(layer, Softmax):
        return layer.is_integer
    return type(layer) in _lower.registry


def lower(graph: Graph, geometry: Geometry, expose: Sequence[Tensor] = ()) -> KernelBuilder:
    """The kernels for the array's part of a graph, which also return the tensors in `expose`."""
    out = KernelBuilder(graph, geometry, expose)
    for layer in out.layers:
        _lower(layer, out)
    out.close()
    return out


@singledispatch
def _lower(layer: Layer, out: KernelBuilder) -> None:
    raise NotImplementedError(type(layer).__name__)


@_lower.register
def _conv(layer: Conv, out: KernelBuilder) -> None:
    (tensor,), window, weights = layer.inputs, layer.window, layer.weights
    source = out.operand(tensor)
    if layer.is_fully_connected and source.is_whole_buffer:
        source, window = source.reshaped((1, 1, tensor.size)), Window((1, 1))
        weights = weights.reshape(len(weights), 1, 1, -1)
    elif layer.groups == 1 and tensor.shape[COLUMNS] > 1 and patches_pay(_window_shape(layer, out)):
        source, window = _patches(layer, out), Window((1, 1))
        weights = weights.reshape(len(weights), 1, 1, -1)
    out.add(
        Windowed,
        layer,
        inputs=(source,),
        finish=Finish(layer.clamp, layer.rescale, layer.folded_bias, layer.output.zero_point),
        window=window,
        weights=weights,
        groups=layer.groups,
        pad=tensor.zero_point,
        follows=any(last.output.buffer is source.buffer for last in out.kernels[-1:]),
    )


def _window_shape(layer: Conv, out: KernelBuilder) -> WindowShape:
    width, depth = out.operand(layer.source).width, layer.weights.shape[3]
    return WindowShape(out.geometry, layer.window, layer.output.shape, width, depth)


def _patches(layer: Conv, out: KernelBuilder) -> Operand:
    """im2col: each window's taps as one pixel's channels.

    The kernel row of each input row is copied only once. Those of one output column are stored
    end to end, so that windows share the rows in which they overlap.
    """
    source, window = out.operand(layer.source), layer.window
    _, kernel_rows, kernel_columns, depth = layer.weights.shape
    (height, width, _), run = layer.output.shape, kernel_columns * depth
    rows = (height - 1) * window.stride[ROWS] + kernel_rows
    buffer = Operand.fresh((width, rows, run), width=source.width).buffer
    view = StridedView(0, run * source.width, rows * run * source.width, source.width)
    output = Operand(buffer, (rows, width, run), view)
    copy = Windowed(
        geometry=out.geometry,
        layer=layer.name,
        inputs=(source,),
        output=output,
        region=Box.whole(output.shape),
        finish=out.copying(output),
        window=replace(window, kernel=(1, kernel_columns), stride=(1, window.stride[COLUMNS])),
        weights=np.eye(run, dtype=np.int8).reshape(run, 1, kernel_columns, depth),
        groups=1,
        pad=layer.source.zero_point,
    )
    out.kernels.append(copy)
    view = replace(view, row_stride=view.row_stride * window.stride[ROWS])
    return Operand(buffer, (height, width, kernel_rows * run), view)


def _pool(
    layer: Layer, out: KernelBuilder, window: Window, finish: Finish, **fields: Any
) -> Kernel:
    channels = layer.output.shape[CHANNELS]
    ones = np.broadcast_to(np.int8(1), (channels, *window.kernel, 1))
    return out.add(
        Windowed, layer, finish=finish, window=window, weights=ones, groups=channels, **fields
    )


def _largest(layer: MaxPool | Clip, out: KernelBuilder, window: Window) -> None:
    _pool(layer, out, window, Finish(layer.clamp), pad=layer.source.format.lowest, maximum=True)


@_lower.register
def _max_pool(layer: MaxPool, out: KernelBuilder) -> None:
    _largest(layer, out, layer.window)


@_lower.register
def _clip(layer: Clip, out: KernelBuilder) -> None:
    _largest(layer, out, Window((1, 1)))


@_lower.register
def _average_pool(layer: AveragePool, out: KernelBuilder) -> None:
    """One kernel for each box of outputs that have the same number of taps in the image."""
    counts = layer.window.taps_inside(*layer.source.shape[:2])

    def bands(axis: int) -> Iterator[tuple[int, int]]:
        start = 0
        for _, band in groupby(counts.max(axis=1 - axis).tolist()):
            size = len(list(band))
            yield start, size
            start += size

    for rows, columns in product(bands(ROWS), bands(COLUMNS)):
        finish = Finish(layer.clamp, reciprocal(max(counts[rows[0], columns[0]], 1)))
        kernel = _pool(layer, out, layer.window, finish, pad=0)
        box = kernel.region.along(ROWS, *rows).along(COLUMNS, *columns)
        if box != kernel.region:
            kernel.region = box
            del out.producers[layer.output.name]


@_lower.register
def _mean(layer: Mean, out: KernelBuilder) -> None:
    finish = Finish(layer.clamp, layer.rescale, layer.folded_bias, layer.output.zero_point)
    source, output = out.operand(layer.source), out.operand(layer.output)
    height, width, channels = source.shape
    lanes = min(out.geometry.rows // source.width, out.geometry.cols)
    vectors, rest = divmod(channels, lanes)
    spills = source.buffer.size > out.geometry.activation_depth // 2
    if (
        rest
        or vectors < (2 if spills else CHAIN)
        or not (spills or height * width < 2 * INSTRUCTION_CYCLES)
        or output.shape[:CHANNELS] != (1, 1)
        or not (source.is_whole_buffer and output.is_whole_buffer)
    ):
        _pool(layer, out, layer.window, finish, pad=0)
        return
    # With a pixel's vectors as columns, one strip holds every sum and reads the map in order.
    window = Window((height * width, 1))
    kernel = Windowed(
        geometry=out.geometry,
        layer=layer.name,
        inputs=(source.reshaped((height * width, vectors, lanes)),),
        output=output.reshaped((1, vectors, lanes)),
        region=Box.whole((1, vectors, lanes)),
        finish=finish,
        window=window,
        weights=np.broadcast_to(np.int8(1), (lanes, *window.kernel, 1)),
        groups=lanes,
        pad=0,
    )
    out.kernels.append(kernel)


def _elementwise(
    layer: Add | Multiply, out: KernelBuilder, fields: Mapping[str, int], rescale: Rescale
) -> None:
    inputs = tuple(map(out.operand, layer.inputs))
    zero_points = {
        f"{side}_zero_point": t.zero_point for side, t in zip(SIDES, layer.inputs, strict=True)
    }
    bias = int(fields["kind"] == VectorKind.SUBTRACT)
    finish = Finish(layer.clamp, rescale, bias, layer.output.zero_point)
    operator = out.add(Elementwise, layer, finish=finish, fields={**fields, **zero_points})

    # The longer of the two producers moves next to the operator, and hides its cycles.
    producers = [
        (producer.weight_count, side, producer)
        for side, tensor in enumerate(layer.inputs)
        if isinstance(producer := out.private_producer(tensor), Windowed)
        and tensor.shape == layer.output.shape
        and producer.output.width == operator.output.width
        and not producer.finish.table
    ]
    if producers and not out.looping:  # one pixel leaves nothing to hide behind
        _, side, producer = max(producers, key=lambda each: each[:2])
        out.kernels.remove(producer)
        out.kernels.remove(operator)
        fused = {"producer": producer, "operator": operator, "side": side}
        out.add(Fused, layer, inputs=(*producer.inputs, inputs[1 - side]), finish=finish, **fused)
        out.kernels[-1].layer = producer.layer


@_lower.register
def _add_layer(layer: Add, out: KernelBuilder) -> None:
    _elementwise(layer, out, add_fields(layer), layer.rescale)


@_lower.register
def _multiply(layer: Multiply, out: KernelBuilder) -> None:
    _elementwise(layer, out, multiply_fields(layer), layer.product_rescale)


@_lower.register
def _extremum(layer: Extremum, out: KernelBuilder) -> None:
    """The vector unit cannot compare, but it can clamp a difference.

    The maximum is `b + relu(a - b)`, and the minimum `b - relu(b - a)`. With the lowest code
    as its zero point, that ReLU's result always fits a tensor.
    """
    a, b, output = (replace(tensor, zero_point=0) for tensor in (*layer.inputs, layer.output))
    excess = replace(output, name=f"{output.name} excess", zero_point=output.format.lowest)
    out.uses[b.name] += 1  # it is read twice, so the first step must not overwrite it
    one = shift_rescale(0)
    exact_sum = partial(
        Add,
        name=layer.name,
        left_shift=0,
        input_rescales=(one, one),
        rescale=one,
        clamp=(output.format.lowest, output.format.highest),
    )
    ordered = (b, a) if layer.smallest else (a, b)
    _lower(exact_sum(inputs=ordered, output=excess, subtract=True), out)
    _lower(exact_sum(inputs=(b, excess), output=output, subtract=layer.smallest), out)


def _copy(layer: Layer, out: KernelBuilder, finish: Finish) -> None:
    """Each code through `finish`. The multipliers are faster, where a code is one element."""
    if out.operand(layer.source).width == out.operand(layer.output).width == 1:
        out.pick(layer).finish = finish
    else:
        out.add(Elementwise, layer, finish=finish, fields=COPY_FIELDS)


def _table_producer(layer: Layer, out: KernelBuilder) -> Kernel | None:
    """The kernel that can look up its own results, in place of the layer."""
    producer = out.private_producer(layer.source)
    if not producer or producer.finish.table or isinstance(producer, RowKernel):
        return None
    # A fused operator reads its operand from where it then writes.
    same_width = out.operand(layer.output).width == producer.output.width
    return producer if same_width or not isinstance(producer, Fused) else None


def _hand_over(layer: Layer, out: KernelBuilder, producer: Kernel, finish: Finish) -> None:
    producer.output, producer.finish = out.operand(layer.output), finish
    out.producers[layer.output.name] = producer


@_lower.register
def _compare(layer: Compare, out: KernelBuilder) -> None:
    _lower(layer.as_difference, out)


@_lower.register
def _indexed_gather(layer: Gather, out: KernelBuilder) -> None:
    table, indices = map(out.operand, layer.inputs)
    table.buffer.is_indexed = True
    inputs = table, indices.reshaped((1, 1, layer.indices.size))
    positions = layer.positions.reshape(layer.output.shape[:CHANNELS])
    finish = out.copying(table)
    out.add(GatherKernel, layer, inputs=inputs, finish=finish, positions=positions)
    del out.producers[layer.output.name]  # loads cannot look up their results


@_lower.register
def _resample(layer: Resample, out: KernelBuilder) -> None:
    finish = Finish((layer.output.format.lowest, layer.output.format.highest))
    out.add(ResampleKernel, layer, finish=finish, taps=(layer.rows, layer.columns))


@_lower.register
def _lookup(layer: Lookup, out: KernelBuilder) -> None:
    table, source = lookup_table(layer, out.geometry), layer.source.format
    spare_bits = -source.bits % out.geometry.data_bits
    if (producer := _table_producer(layer, out)) and not spare_bits:
        _hand_over(layer, out, producer, replace(producer.finish, table=table))
    else:
        clamp = source.lowest << spare_bits, source.highest << spare_bits
        _copy(layer, out, Finish(clamp, shift_rescale(spare_bits), table=table))


@_lower.register
def _sigmoid_or_tanh(layer: SigmoidOrTanh, out: KernelBuilder) -> None:
    mode, rescale = TableMode[layer.function.upper()], layer.input_rescale
    table = VectorTable.of_knots(int16_tanh_knots(), mode)
    reach, producer = layer.last_position, _table_producer(layer, out)
    # A resampling kernel gives each run of outputs a rescale of its own.
    factor = None if isinstance(producer, ResampleKernel) else whole_ratio(rescale)
    if producer and factor and whole_ratio(producer.finish.rescale) == 1:
        # Nothing is rounded, so the producer can scale its own results and their limits.
        low, high = np.clip(np.multiply(producer.finish.clamp, factor), -reach, reach).tolist()
        rescale = replace(rescale, rounding=producer.finish.rescale.rounding)
        finish = replace(producer.finish, clamp=(low, high), rescale=rescale, table=table)
        _hand_over(layer, out, producer, finish)
    else:
        _copy(layer, out, Finish((-reach, reach), rescale, table=table))


def _rows(layer: Layer, out: KernelBuilder, passes: Sequence[RowPass]) -> None:
    source, output = out.operand(layer.source), out.operand(layer.output)
    kernel = out.add(RowKernel, layer, finish=Finish(NO_CLAMP), passes=passes)
    if output.shape[CHANNELS] * (source.width + output.width) > staging_size(out.geometry):
        rows = kernel.region.pieces((1, 1, output.shape[CHANNELS]))
        out.kernels[-1:] = [
            replace(kernel, region=row, passes=[each])  # type: ignore[call-arg]
            for row in rows
            for each in passes
        ]


@_lower.register
def _softmax(layer: Softmax, out: KernelBuilder) -> None:
    _rows(layer, out, softmax_passes(layer))


@_lower.register
def _normalize(layer: Normalize, out: KernelBuilder) -> None:
    _rows(layer, out, normalization_passes(layer))


@_lower.register
def _matmul(layer: MatMul, out: KernelBuilder) -> None:
    counts = layer.heads, layer.right_heads, layer.heads
    for left, right, output in head_operands([*map(out.operand, layer.tensors)], counts):
        kernel = Product(
            geometry=out.geometry,
            layer=layer.name,
            inputs=(left, right),
            output=output,
            region=Box.whole(output.shape),
            finish=Finish(layer.clamp, layer.rescale, zero_point=layer.output.zero_point),
            zero_points=(layer.inputs[0].zero_point, layer.inputs[1].zero_point),
            transposed=layer.transposed,
        )
        out.kernels.append(kernel)


@_lower.register
def _scan(layer: ScanLoop, out: KernelBuilder) -> None:
    lower_scan(layer, out, _lower)


@_lower.register
def _concat(layer: Concat, out: KernelBuilder) -> None:
    output = out.operand(layer.output)
    for tensor, box in concat_boxes(layer):
        if out.operand(tensor) != output.part(box):
            out.move(layer.name, out.operand(tensor), output, box)


@_lower.register
def _slice(layer: Slice, out: KernelBuilder) -> None:
    ranges = zip(layer.begin, layer.step, layer.output.shape, strict=True)
    out.pick(layer, [begin + step * np.arange(size) for begin, step, size in ranges])


@_lower.register
def _pad(layer: Pad, out: KernelBuilder) -> None:
    output, image = out.operand(layer.output), Box(layer.before, layer.inputs[0].shape)
    rest = Box.whole(output.shape)
    for axis in range(3):
        start, stop = image.span(axis).start, image.span(axis).stop
        for border in (
            rest.along(axis, 0, start),
            rest.along(axis, stop, rest.size[axis] - stop),
        ):
            if border.elements:
                out.move(layer.name, None, output, border, layer.value)
        rest = rest.along(axis, start, stop - start)
    out.move(layer.name, out.operand(layer.inputs[0]), output, image)


@_lower.register
def _upsample(layer: Upsample, out: KernelBuilder) -> None:
    channels = np.arange(layer.output.shape[CHANNELS])
    out.pick(layer, [np.array(layer.rows), np.array(layer.columns), channels])


@_lower.register
def _reshape(layer: Reshape, out: KernelBuilder) -> None:
    if out.looping and not out.private_producer(layer.source):
        out.pick(layer)  # a state's next value must have a buffer of its own
    else:
        out.operands[layer.output.name] = out.operand(layer.source).reshaped(layer.output.shape)


@_lower.register
def _transpose(layer: Transpose, out: KernelBuilder) -> None:
    source, axes = out.operand(layer.source), triple(layer.axes)
    if blocks_pay(source, axes, out.geometry):
        finish = out.copying(source)
        out.add(
            TransposeKernel,
            layer,
            inputs=(source, identity(out.geometry)),
            finish=finish,
            axes=axes,
        )
    else:
        out.pick(layer, axes=axes)
