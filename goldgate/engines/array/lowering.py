"""From the graph's layers to kernels, and the buffers between them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial, singledispatchmethod
from itertools import groupby, product
from typing import Any

import numpy as np

from goldgate.engines.registers.array_isa import Region, TableMode, VectorKind
from goldgate.golden.fixed_point import Rescale, reciprocal, shift_rescale, whole_ratio
from goldgate.golden.graph import INT8, INT16, Graph, Layer, Shape, Tensor, Wide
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
from goldgate.golden.partition import partition
from goldgate.golden.tables import int16_tanh_knots
from goldgate.golden.windows import Window

from .gather import GatherKernel
from .geometry import CHAIN, Geometry
from .kernel import Finish, Kernel
from .matrix.plans import INSTRUCTION_CYCLES, WindowShape, patches_pay
from .moves import MoveKernel
from .placement import staging_size
from .product import Product, head_operands
from .recurrence import can_overwrite, every_step, sharing_a_loop, with_operands
from .resampling import ResampleKernel
from .transposes import TransposeKernel, blocks_pay, identity
from .vector.elementwise import COPY_FIELDS, SIDES, Elementwise, add_fields, multiply_fields
from .vector.fused import Fused
from .vector.rows import NO_CLAMP, RowKernel, RowPass, normalization_passes, softmax_passes
from .vector.tables import SEGMENTS, VectorTable, lookup_table
from .views import CHANNELS, COLUMNS, ROWS, Box, Buffer, Operand, StridedView, triple, with_axis
from .windows import Windowed


class ArrayLowering:
    """`kernels` compute the array's part of a graph. `inputs` and `outputs` go by name."""

    def __init__(self, graph: Graph, geometry: Geometry, expose: Sequence[Tensor] = ()) -> None:
        self.geometry = geometry
        self.kernels: list[Kernel] = []
        self._formats = {1: graph.input_format} if not geometry.mixed else {1: INT8, 2: INT16}
        split = partition(graph)
        self._layers, on_host = split.on_engine, {layer.output for layer in split.on_host}
        returned = [t for t in dict.fromkeys((*split.results, *expose)) if t not in on_host]
        self._uses = Counter(tensor.name for layer in self._layers for tensor in layer.inputs)
        self._uses.update(tensor.name for tensor in returned)
        self._uses.update(state.after.name for state in graph.states)
        self.states = {x.before.name: self._at_zero(x.before) for x in graph.states}
        self.inputs = {
            port.tensor.name: self._fresh(port.tensor, Region.INPUTS)
            for port in graph.inputs
            if port.tensor.name not in self.states
        }
        self._operands = self.inputs | self.states
        self._looping = False
        self._looped: set[Layer] = set()
        self._producers: dict[str, Kernel] = {}
        self._place_inside_concats()
        for layer in self._layers:
            self._lower(layer)
        self.outputs = {tensor.name: self._returned(tensor) for tensor in returned}
        for state in graph.states:
            kept = self._fresh(state.before)
            kept.buffer.overwrites = self.states[state.before.name].buffer
            self._vector_copy(state.after.name, self._operand(state.after), kept)

    def _at_zero(self, tensor: Tensor) -> Operand:
        """A constant of real zeros, for a state to start from."""
        return self._fresh(replace(tensor, data=np.full(tensor.shape, tensor.zero_point)))

    def _fresh(self, tensor: Tensor, region: Region = Region.WORK) -> Operand:
        """A new buffer for a tensor of this shape and format, with its data if it has any."""
        width = self.geometry.width(tensor.format.bits)
        return Operand.fresh(tensor.shape, region, tensor.data, width)

    def _copying(self, output: Operand) -> Finish:
        """The finish that leaves codes as they are."""
        format = self._formats[output.width]
        return Finish((format.lowest, format.highest))

    def _operand(self, tensor: Tensor) -> Operand:
        if tensor.name not in self._operands:
            self._operands[tensor.name] = self._fresh(tensor)
        return self._operands[tensor.name]

    def _returned(self, tensor: Tensor) -> Operand:
        operand = self._operand(tensor)
        if operand.buffer.is_given:
            source, operand = operand, self._fresh(replace(tensor, data=None))
            self._move(tensor.name, source, operand)
        operand.buffer.region = Region.OUTPUTS
        return operand

    @staticmethod
    def _concat_boxes(layer: Concat) -> Iterator[tuple[Tensor, Box]]:
        start = 0
        for tensor in layer.inputs:
            yield tensor, Box(with_axis((0, 0, 0), layer.axis, start), tensor.shape)
            start += tensor.shape[layer.axis]

    def _place_inside_concats(self) -> None:
        """A tensor that only a concat reads is written straight into its place."""
        computed = {each.output.name for each in self._layers if not isinstance(each, Reshape)}
        for layer in reversed(self._layers):
            for tensor, box in self._concat_boxes(layer) if isinstance(layer, Concat) else ():
                if tensor.name in computed and self._uses[tensor.name] == 1:
                    self._operands[tensor.name] = self._operand(layer.output).part(box)

    def _add(self, kernel_type: type[Kernel], layer: Layer, **fields: Any) -> Kernel:
        """Append the one kernel that makes the layer's whole output."""
        fields.setdefault("inputs", tuple(map(self._operand, layer.inputs)))
        kernel = kernel_type(
            geometry=self.geometry,
            layer=layer.name,
            output=self._operand(layer.output),
            region=Box.whole(layer.output.shape),
            **fields,
        )
        self.kernels.append(kernel)
        self._producers[layer.output.name] = kernel
        return kernel

    def _private_producer(self, tensor: Tensor) -> Kernel | None:
        """The kernel that makes a tensor which nothing else reads."""
        return self._producers.get(tensor.name) if self._uses[tensor.name] == 1 else None

    def _move(
        self,
        name: str,
        source: Operand | None,
        output: Operand,
        box: Box | None = None,
        value: int = 0,
    ) -> None:
        """Copy all of `source` to a box of `output`, repeating along its axes of size 1."""
        box = box or Box.whole(output.shape)
        shape = source.shape if source else (1, 1, 1)
        indices = [np.arange(size) % have for size, have in zip(box.size, shape, strict=True)]
        move = MoveKernel(
            geometry=self.geometry,
            layer=name,
            inputs=(source,) if source else (),
            output=output,
            region=box,
            finish=self._copying(output),
            indices=indices,
            value=value,
        )
        self.kernels.append(move)

    def _vector_copy(self, name: str, source: Operand, output: Operand) -> None:
        """A copy that leaves the multipliers free, on a build that can make one."""
        if self.geometry.code_bits == 8:
            return self._move(name, source, output)
        copy = Elementwise(
            geometry=self.geometry,
            layer=name,
            inputs=(source,),
            output=output,
            region=Box.whole(output.shape),
            finish=self._copying(output),
            fields=COPY_FIELDS,
        )
        return self.kernels.append(copy)

    def _gather(
        self, layer: Layer, indices: Sequence[Wide] = (), axes: Shape = (0, 1, 2)
    ) -> Kernel:
        indices = indices or [np.arange(size) for size in layer.output.shape]
        finish = self._copying(self._operand(layer.output))
        return self._add(MoveKernel, layer, finish=finish, indices=indices, axes=axes)

    @singledispatchmethod
    def _lower(self, layer: Layer) -> None:
        raise NotImplementedError(type(layer).__name__)

    @classmethod
    def handles(cls, layer: Layer) -> bool:
        """Whether the array has a lowering for the layer."""
        if isinstance(layer, Lookup) and layer.knots is None and len(layer.table) > SEGMENTS:
            return False  # its table is not made of straight segments
        if isinstance(layer, Softmax):
            return layer.is_integer
        return type(layer) in vars(cls)["_lower"].dispatcher.registry

    @_lower.register
    def _conv(self, layer: Conv) -> None:
        (tensor,), window, weights = layer.inputs, layer.window, layer.weights
        source = self._operand(tensor)
        if layer.is_fully_connected and source.is_whole_buffer:
            source, window = source.reshaped((1, 1, tensor.size)), Window((1, 1))
            weights = weights.reshape(len(weights), 1, 1, -1)
        elif (
            layer.groups == 1
            and tensor.shape[COLUMNS] > 1
            and patches_pay(self._window_shape(layer))
        ):
            source, window = self._patches(layer), Window((1, 1))
            weights = weights.reshape(len(weights), 1, 1, -1)
        self._add(
            Windowed,
            layer,
            inputs=(source,),
            finish=Finish(layer.clamp, layer.rescale, layer.folded_bias, layer.output.zero_point),
            window=window,
            weights=weights,
            groups=layer.groups,
            pad=tensor.zero_point,
            follows=any(last.output.buffer is source.buffer for last in self.kernels[-1:]),
        )

    def _window_shape(self, layer: Conv) -> WindowShape:
        width, depth = self._operand(layer.source).width, layer.weights.shape[3]
        return WindowShape(self.geometry, layer.window, layer.output.shape, width, depth)

    def _patches(self, layer: Conv) -> Operand:
        """im2col: each window's taps as one pixel's channels.

        The kernel row of each input row is copied only once. Those of one output column are stored
        end to end, so that windows share the rows in which they overlap.
        """
        source, window = self._operand(layer.source), layer.window
        _, kernel_rows, kernel_columns, depth = layer.weights.shape
        (height, width, _), run = layer.output.shape, kernel_columns * depth
        rows = (height - 1) * window.stride[ROWS] + kernel_rows
        buffer = Operand.fresh((width, rows, run), width=source.width).buffer
        view = StridedView(0, run * source.width, rows * run * source.width, source.width)
        output = Operand(buffer, (rows, width, run), view)
        copy = Windowed(
            geometry=self.geometry,
            layer=layer.name,
            inputs=(source,),
            output=output,
            region=Box.whole(output.shape),
            finish=self._copying(output),
            window=replace(window, kernel=(1, kernel_columns), stride=(1, window.stride[COLUMNS])),
            weights=np.eye(run, dtype=np.int8).reshape(run, 1, kernel_columns, depth),
            groups=1,
            pad=layer.source.zero_point,
        )
        self.kernels.append(copy)
        view = replace(view, row_stride=view.row_stride * window.stride[ROWS])
        return Operand(buffer, (height, width, kernel_rows * run), view)

    def _pool(self, layer: Layer, window: Window, finish: Finish, **fields: Any) -> Kernel:
        channels = layer.output.shape[CHANNELS]
        ones = np.broadcast_to(np.int8(1), (channels, *window.kernel, 1))
        return self._add(
            Windowed, layer, finish=finish, window=window, weights=ones, groups=channels, **fields
        )

    def _largest(self, layer: MaxPool | Clip, window: Window) -> None:
        self._pool(layer, window, Finish(layer.clamp), pad=layer.source.format.lowest, maximum=True)

    @_lower.register
    def _max_pool(self, layer: MaxPool) -> None:
        self._largest(layer, layer.window)

    @_lower.register
    def _clip(self, layer: Clip) -> None:
        self._largest(layer, Window((1, 1)))

    @_lower.register
    def _average_pool(self, layer: AveragePool) -> None:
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
            kernel = self._pool(layer, layer.window, finish, pad=0)
            box = kernel.region.along(ROWS, *rows).along(COLUMNS, *columns)
            if box != kernel.region:
                kernel.region = box
                del self._producers[layer.output.name]

    @_lower.register
    def _mean(self, layer: Mean) -> None:
        finish = Finish(layer.clamp, layer.rescale, layer.folded_bias, layer.output.zero_point)
        source, output = self._operand(layer.source), self._operand(layer.output)
        height, width, channels = source.shape
        lanes = min(self.geometry.rows // source.width, self.geometry.cols)
        vectors, rest = divmod(channels, lanes)
        spills = source.buffer.size > self.geometry.activation_depth // 2
        if (
            rest
            or vectors < (2 if spills else CHAIN)
            or not (spills or height * width < 2 * INSTRUCTION_CYCLES)
            or output.shape[:CHANNELS] != (1, 1)
            or not (source.is_whole_buffer and output.is_whole_buffer)
        ):
            self._pool(layer, layer.window, finish, pad=0)
            return
        # With a pixel's vectors as columns, one strip holds every sum and reads the map in order.
        window = Window((height * width, 1))
        kernel = Windowed(
            geometry=self.geometry,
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
        self.kernels.append(kernel)

    def _elementwise(
        self, layer: Add | Multiply, fields: Mapping[str, int], rescale: Rescale
    ) -> None:
        inputs = tuple(map(self._operand, layer.inputs))
        zero_points = {
            f"{side}_zero_point": t.zero_point for side, t in zip(SIDES, layer.inputs, strict=True)
        }
        bias = int(fields["kind"] == VectorKind.SUBTRACT)
        finish = Finish(layer.clamp, rescale, bias, layer.output.zero_point)
        operator = self._add(Elementwise, layer, finish=finish, fields={**fields, **zero_points})

        # The longer of the two producers moves next to the operator, and hides its cycles.
        producers = [
            (producer.weight_count, side, producer)
            for side, tensor in enumerate(layer.inputs)
            if isinstance(producer := self._private_producer(tensor), Windowed)
            and tensor.shape == layer.output.shape
            and producer.output.width == operator.output.width
            and not producer.finish.table
        ]
        if producers and not self._looping:  # one pixel leaves nothing to hide behind
            _, side, producer = max(producers, key=lambda each: each[:2])
            self.kernels.remove(producer)
            self.kernels.remove(operator)
            fused = {"producer": producer, "operator": operator, "side": side}
            self._add(
                Fused, layer, inputs=(*producer.inputs, inputs[1 - side]), finish=finish, **fused
            )
            self.kernels[-1].layer = producer.layer

    @_lower.register
    def _add_layer(self, layer: Add) -> None:
        self._elementwise(layer, add_fields(layer), layer.rescale)

    @_lower.register
    def _multiply(self, layer: Multiply) -> None:
        self._elementwise(layer, multiply_fields(layer), layer.product_rescale)

    @_lower.register
    def _extremum(self, layer: Extremum) -> None:
        """The vector unit cannot compare, but it can clamp a difference.

        The maximum is `b + relu(a - b)`, and the minimum `b - relu(b - a)`. With the lowest code
        as its zero point, that ReLU's result always fits a tensor.
        """
        a, b, output = (replace(tensor, zero_point=0) for tensor in (*layer.inputs, layer.output))
        excess = replace(output, name=f"{output.name} excess", zero_point=output.format.lowest)
        self._uses[b.name] += 1  # it is read twice, so the first step must not overwrite it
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
        self._lower(exact_sum(inputs=ordered, output=excess, subtract=True))
        self._lower(exact_sum(inputs=(b, excess), output=output, subtract=layer.smallest))

    def _copy(self, layer: Layer, finish: Finish) -> None:
        """Each code through `finish`. The multipliers are faster, where a code is one element."""
        if self._operand(layer.source).width == self._operand(layer.output).width == 1:
            self._gather(layer).finish = finish
        else:
            self._add(Elementwise, layer, finish=finish, fields=COPY_FIELDS)

    def _table_producer(self, layer: Layer) -> Kernel | None:
        """The kernel that can look up its own results, in place of the layer."""
        producer = self._private_producer(layer.source)
        if not producer or producer.finish.table or isinstance(producer, RowKernel):
            return None
        # A fused operator reads its operand from where it then writes.
        same_width = self._operand(layer.output).width == producer.output.width
        return producer if same_width or not isinstance(producer, Fused) else None

    def _hand_over(self, layer: Layer, producer: Kernel, finish: Finish) -> None:
        producer.output, producer.finish = self._operand(layer.output), finish
        self._producers[layer.output.name] = producer

    @_lower.register
    def _compare(self, layer: Compare) -> None:
        self._lower(layer.as_difference)

    @_lower.register
    def _indexed_gather(self, layer: Gather) -> None:
        table, indices = map(self._operand, layer.inputs)
        table.buffer.is_indexed = True
        inputs = table, indices.reshaped((1, 1, layer.indices.size))
        positions = layer.positions.reshape(layer.output.shape[:CHANNELS])
        finish = self._copying(table)
        self._add(GatherKernel, layer, inputs=inputs, finish=finish, positions=positions)
        del self._producers[layer.output.name]  # loads cannot look up their results

    @_lower.register
    def _resample(self, layer: Resample) -> None:
        finish = Finish((layer.output.format.lowest, layer.output.format.highest))
        self._add(ResampleKernel, layer, finish=finish, taps=(layer.rows, layer.columns))

    @_lower.register
    def _lookup(self, layer: Lookup) -> None:
        table, source = lookup_table(layer, self.geometry), layer.source.format
        spare_bits = -source.bits % self.geometry.data_bits
        if (producer := self._table_producer(layer)) and not spare_bits:
            self._hand_over(layer, producer, replace(producer.finish, table=table))
        else:
            clamp = source.lowest << spare_bits, source.highest << spare_bits
            self._copy(layer, Finish(clamp, shift_rescale(spare_bits), table=table))

    @_lower.register
    def _sigmoid_or_tanh(self, layer: SigmoidOrTanh) -> None:
        mode, rescale = TableMode[layer.function.upper()], layer.input_rescale
        table = VectorTable.of_knots(int16_tanh_knots(), mode)
        reach, producer = layer.last_position, self._table_producer(layer)
        # A resampling kernel gives each run of outputs a rescale of its own.
        factor = None if isinstance(producer, ResampleKernel) else whole_ratio(rescale)
        if producer and factor and whole_ratio(producer.finish.rescale) == 1:
            # Nothing is rounded, so the producer can scale its own results and their limits.
            low, high = np.clip(np.multiply(producer.finish.clamp, factor), -reach, reach).tolist()
            rescale = replace(rescale, rounding=producer.finish.rescale.rounding)
            finish = replace(producer.finish, clamp=(low, high), rescale=rescale, table=table)
            self._hand_over(layer, producer, finish)
        else:
            self._copy(layer, Finish((-reach, reach), rescale, table=table))

    def _rows(self, layer: Layer, passes: Sequence[RowPass]) -> None:
        source, output = self._operand(layer.source), self._operand(layer.output)
        kernel = self._add(RowKernel, layer, finish=Finish(NO_CLAMP), passes=passes)
        if output.shape[CHANNELS] * (source.width + output.width) > staging_size(self.geometry):
            rows = kernel.region.pieces((1, 1, output.shape[CHANNELS]))
            self.kernels[-1:] = [
                replace(kernel, region=row, passes=[each])  # type: ignore[call-arg]
                for row in rows
                for each in passes
            ]

    @_lower.register
    def _softmax(self, layer: Softmax) -> None:
        self._rows(layer, softmax_passes(layer))

    @_lower.register
    def _normalize(self, layer: Normalize) -> None:
        self._rows(layer, normalization_passes(layer))

    @_lower.register
    def _matmul(self, layer: MatMul) -> None:
        counts = layer.heads, layer.right_heads, layer.heads
        for left, right, output in head_operands([*map(self._operand, layer.tensors)], counts):
            kernel = Product(
                geometry=self.geometry,
                layer=layer.name,
                inputs=(left, right),
                output=output,
                region=Box.whole(output.shape),
                finish=Finish(layer.clamp, layer.rescale, zero_point=layer.output.zero_point),
                zero_points=(layer.inputs[0].zero_point, layer.inputs[1].zero_point),
                transposed=layer.transposed,
            )
            self.kernels.append(kernel)

    def _one_step(self, scans: Sequence[ScanLoop]) -> tuple[list[Kernel], dict[Buffer, Operand]]:
        """The kernels of a step, and the sequence behind each buffer that holds a step of one."""
        scan, first = scans[0], len(self.kernels)
        body = dict.fromkeys(part for each in scans for part in each.body)
        self._uses.update(tensor.name for part in body for tensor in part.inputs)
        self._uses.update(
            x.name for x in (*(s.after for s in scan.states), *(s.result for s in scans))
        )
        self._looping = True
        for part in body:
            self._lower(part)
        self._looping = False
        pairs = zip(scan.slices, scan.inputs, strict=False)
        sequences = {self._operand(step).buffer: self._operand(whole) for step, whole in pairs}
        for each in (each for each in scans if each.keeps_every_step):
            self._vector_copy(
                scan.name, self._operand(each.result), step := self._fresh(each.result)
            )
            sequences[step.buffer] = self._operand(each.output)
        for state in scan.states:
            before, after = self._operand(state.before), self._operand(state.after)
            shared = sum(other.after is state.after for other in scan.states) > 1
            if shared or not can_overwrite(self.kernels[first:], before, after):
                self._vector_copy(scan.name, after, before)
            else:
                places = {after.buffer: before}
                self.kernels[first:] = [
                    with_operands(each, places) for each in self.kernels[first:]
                ]
                self._operands[state.after.name] = before
        kernels = self.kernels[first:]
        del self.kernels[first:]
        return kernels, sequences

    @_lower.register
    def _scan(self, layer: ScanLoop) -> None:
        if layer in self._looped:
            return
        self._looped.update(scans := sharing_a_loop(layer, self._layers))
        for state, first in zip(layer.states, layer.inputs[len(layer.slices) :], strict=True):
            self._vector_copy(layer.name, self._operand(first), self._operand(state.before))
        kernels, sequences = self._one_step(scans)
        self.kernels += every_step(layer, kernels, sequences)
        for each in (each for each in scans if not each.keeps_every_step):
            self._vector_copy(layer.name, self._operand(each.result), self._operand(each.output))

    @_lower.register
    def _concat(self, layer: Concat) -> None:
        output = self._operand(layer.output)
        for tensor, box in self._concat_boxes(layer):
            if self._operand(tensor) != output.part(box):
                self._move(layer.name, self._operand(tensor), output, box)

    @_lower.register
    def _slice(self, layer: Slice) -> None:
        ranges = zip(layer.begin, layer.step, layer.output.shape, strict=True)
        self._gather(layer, [begin + step * np.arange(size) for begin, step, size in ranges])

    @_lower.register
    def _pad(self, layer: Pad) -> None:
        output, image = self._operand(layer.output), Box(layer.before, layer.inputs[0].shape)
        rest = Box.whole(output.shape)
        for axis in range(3):
            start, stop = image.span(axis).start, image.span(axis).stop
            for border in (
                rest.along(axis, 0, start),
                rest.along(axis, stop, rest.size[axis] - stop),
            ):
                if border.elements:
                    self._move(layer.name, None, output, border, layer.value)
            rest = rest.along(axis, start, stop - start)
        self._move(layer.name, self._operand(layer.inputs[0]), output, image)

    @_lower.register
    def _upsample(self, layer: Upsample) -> None:
        channels = np.arange(layer.output.shape[CHANNELS])
        self._gather(layer, [np.array(layer.rows), np.array(layer.columns), channels])

    @_lower.register
    def _reshape(self, layer: Reshape) -> None:
        self._operands[layer.output.name] = self._operand(layer.inputs[0]).reshaped(
            layer.output.shape
        )

    @_lower.register
    def _transpose(self, layer: Transpose) -> None:
        source, axes = self._operand(layer.source), triple(layer.axes)
        if blocks_pay(source, axes, self.geometry):
            finish = self._copying(source)
            self._add(
                TransposeKernel,
                layer,
                inputs=(source, identity(self.geometry)),
                finish=finish,
                axes=axes,
            )
        else:
            self._gather(layer, axes=axes)
