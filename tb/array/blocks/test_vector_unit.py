"""Requantization, tables, add, subtract and multiply, against the golden model's tensors."""

import random
from collections import deque
from dataclasses import replace
from itertools import accumulate, product, repeat
from math import prod

import cocotb
import numpy as np
import pytest

from goldgate import golden
from goldgate.engines.array.assembly.assembler import drop_unchanged_parameters
from goldgate.engines.array.geometry import ROW_DEPTH
from goldgate.engines.array.instructions import UNITS, Instruction
from goldgate.engines.array.kernel import nest_fields
from goldgate.engines.array.lowering import lower
from goldgate.engines.array.views import CHANNELS, Box, StridedView
from goldgate.engines.registers.array_isa import Opcode, VectorKind
from goldgate.golden.fixed_point import double_rescale
from goldgate.golden.ops.convolution import Conv
from goldgate.verify import pack, send, unpack, until
from tb.array.blocks.surroundings import (
    COUNT_BITS,
    LOCAL_BITS,
    SharedPort,
    geometry,
    number_format,
    words,
)
from tb.bench import count, rng
from tb.networks import Network, random_codes
from tb.ports import begin, bounded_test, codes, cut_short, drive, reset, tick, willing

HELD_CYCLES = 40


class Work:
    """The vector instructions of a graph, the sums that they take, and the memory around them."""

    def __init__(self, net, outputs):
        self.array, self._generator = geometry(), rng()
        self.memory = SharedPort(self._generator, self.array.cols)
        self.instructions, self.sums = [], deque()
        graph = net.graph(*outputs)
        inputs = random_codes(graph, 1, random.getrandbits(32), net.extremes)
        tensors, lowered = golden.trace(graph, inputs), lower(graph, self.array)
        operands = lowered.inputs | lowered.outputs
        starts = random.sample(range(0, 2**LOCAL_BITS, 4096), len(operands))
        views, self.expected = {}, self.memory.elements.copy()
        for (name, operand), start in zip(operands.items(), starts, strict=True):
            _, width, channels = operand.shape
            pixel = channels + random.choice([0, 0, 3])
            view = views[operand.buffer] = StridedView(
                start + pixel, width * pixel + pixel % 2, pixel
            )
            places = view.at(np.indices(operand.shape))
            self.expected[places] = tensors[name][0]
            if name in lowered.inputs:
                self.memory.elements[places] = tensors[name][0]

        layers = {layer.name: layer for layer in graph.layers}
        for kernel in lowered.kernels:
            layer, target = layers[kernel.layer], views[kernel.output.buffer]
            if table := kernel.finish.table:
                self.instructions.append(table.fill(layer.name))
            if isinstance(layer, Conv):
                totals = layer.accumulators(tensors[layer.inputs[0].name])[0]
                self._requantize(totals - kernel.finish.bias, kernel.finish, target)
            else:
                sources = [views[operand.buffer] for operand in kernel.inputs]
                self.instructions += kernel.emit(kernel.region, sources, target)
        drop_unchanged_parameters(self.instructions)

    def _requantize(self, sums, finish, target):
        array, (height, width, _) = self.array, sums.shape
        for box in Box.whole(sums.shape).pieces((height, width, array.cols)):
            pixels = random.choice([1, array.pixels]) if height % 2 == 0 else 1
            channels, rows = np.array(box.span(CHANNELS)), height // pixels
            loops = nest_fields("output", target.footprint(box.along(0, 0, rows)))
            loops |= {"twin": pixels > 1, "output_twin": rows * target.row_stride}
            writes = [target.footprint(box)]
            self.instructions.append(finish.vector(array, "", channels, loops, writes))
            entries = codes(self._generator, 32, (array.pixels, rows * width, array.cols))
            entries[:pixels, :, : len(channels)] = sums[..., channels].reshape(
                pixels, rows * width, -1
            )
            self.sums.extend(pack(entry, array.sum_bits) for entry in entries.swapaxes(0, 1))

    async def run(self, dut, share, port_wanted):
        """Gives the cycles of the writes. With stalls, some instructions wait for another unit."""
        vectors = [sum(prod(each.size[:2]) for each in one.writes) for one in self.instructions]
        progress, held = [0] * len(UNITS), {}
        for index, instruction in enumerate(self.instructions):
            if random.random() < share:
                unit = held[index] = random.randrange(len(UNITS))
                instruction.waits[unit] = list(held.values()).count(unit)
        await reset(dut, progress=0, sums_valid=0)
        cocotb.start_soon(send(dut, "s_", words(self.instructions), share))
        self._presents, self._port_wanted = willing(share), port_wanted
        self._presented, self._cycle, self._writes = False, 0, []
        for index, written in enumerate(accumulate(vectors)):
            if index in held:
                await self._hold(dut, UNITS[held[index]])
                progress[held[index]] += 1
                dut.progress.value = pack(progress, COUNT_BITS)
            while not await self._step(dut):
                pass
            assert len(self._writes) == written, "an instruction finishes with its last write"
        assert not self.sums
        np.testing.assert_array_equal(self.memory.elements, self.expected)
        return self._writes

    async def _hold(self, dut, unit):
        for _ in range(HELD_CYCLES):
            assert not await self._step(dut)
            assert not (dut.memory_read.value or dut.memory_write.value or dut.sums_ready.value)
            assert unit == Opcode.LOAD or not dut.awaits_load.value

    async def _step(self, dut):
        """Play the matrix unit and the memory for a cycle. Says if an instruction finished."""
        self._presented = self._presented or (bool(self.sums) and next(self._presents))
        sums = self.sums[0] if self._presented else random.getrandbits(len(dut.sums))
        await tick(dut, sums=sums, sums_valid=self._presented, port_wanted=next(self._port_wanted))
        self._cycle += 1
        if self._presented and dut.sums_ready.value:
            self.sums.popleft()
            self._presented = False
        reads, writes = dut.memory_read.value, dut.memory_write.value
        assert not (reads and writes)
        assert not dut.illegal.value
        address = int(dut.memory_address.value) if reads or writes else None
        dut.memory_read_data.value = self.memory.cycle(address if reads else None)
        if writes:
            data = unpack(dut.memory_write_data, self.array.data_bits, int(dut.memory_lanes.value))
            self.memory.elements[address : address + len(data)] = data
            self._writes.append(self._cycle)
        return bool(dut.finishes.value)


def network():
    return Network(random.getrandbits(32), number_format(), extremes=random.random() < 0.5)


def every_operator():
    """Each operand is a fresh result. Tensors that are outputs are not fused into their readers."""
    net, size = network(), (random.choice([1, 2, 4]), random.randint(1, 4))
    x, channels = net.input((*size, 5)), random.randint(1, 3 * geometry().cols)
    first, second = net.conv(x, channels, 1, relu=True), net.lookup(net.conv(x, channels, 1))
    total = net.add(first, second)
    third = net.conv(x, channels, 1)
    difference = net.add(total, third, subtract=True)
    gated = net.multiply(difference, net.input((1, 1, channels)))
    looked_up = net.lookup(net.add(net.input((size[0], 1, channels)), gated))
    return Work(net, [first, second, total, third, difference, gated, looked_up])


async def idle(dut):
    await begin(dut, s_valid=0, progress=0, sums=0, sums_valid=0, port_wanted=0, memory_read_data=0)


@bounded_test
async def matches_the_golden_model(dut):
    await idle(dut)
    for index in range(count(4, icarus=1)):
        await every_operator().run(dut, 0.3 * (index % 2 == 0), willing(0.5))


@bounded_test
async def rounds_each_operand_of_an_add(dut):
    """Real scales leave these roundings far below the output's last bit. Here they are that bit."""
    await idle(dut)
    for subtract in (False, True):
        net = Network(random.getrandbits(32), number_format())
        output = net.add(*(net.input((2, 4, geometry().cols), 0) for _ in range(2)), subtract)
        (layer,) = net.layers
        rescales = tuple(double_rescale(ratio / 2**layer.left_shift) for ratio in (0.25, 0.5))
        net.layers = [replace(layer, input_rescales=rescales, rescale=double_rescale(1.0))]
        await Work(net, [output]).run(dut, 0, repeat(0))


@bounded_test
async def keeps_its_rates(dut):
    await idle(dut)
    for adds, port_wanted, interval in ((False, 0, 1), (False, 1, 2), (True, 1, 3)):
        net = network()
        x = net.input((4, 5, geometry().cols))
        output = net.add(x, x) if adds else net.conv(x, geometry().cols, 1)
        writes = await Work(net, [output]).run(dut, 0, repeat(port_wanted))
        assert set(np.diff(writes)) == {interval}


@bounded_test
async def reports_a_wait_for_a_load_and_what_it_cannot_run(dut):
    await idle(dut)
    last_kind = VectorKind.RESCALE if geometry().code_bits == 8 else max(VectorKind)
    for kind, rows in product(range(16), (ROW_DEPTH, ROW_DEPTH + 1)):
        await reset(dut)
        fields = {"kind": kind, "outer_last": rows - 1}
        waiting = Instruction(Opcode.VECTOR, "", fields, waits=[0, 0, 1, 0])
        await send(dut, "s_", words([waiting]))
        await until(dut, lambda: dut.awaits_load.value, 5)
        too_many = kind >= VectorKind.NORMALIZE and rows > ROW_DEPTH
        assert dut.illegal.value == (kind > last_kind or too_many)


@bounded_test
async def one_cycle_of_reset_empties_every_stage(dut):
    await idle(dut)
    net = network()
    x = net.input((1, 3, geometry().cols))
    outputs = [net.conv(x, geometry().cols, 1), net.add(x, x)]
    program = Work(net, outputs)

    async def work():
        drive(dut, sums_valid=1)
        await send(dut, "s_", words(program.instructions), 0)

    for cycles in range(1, count(70, icarus=20, nightly=70)):
        quiet = "memory_read memory_write sums_ready finishes"
        await cut_short(dut, work(), cycles, {"s_valid": 0}, quiet, 20)


@pytest.mark.parametrize(("cols", "bits", "pixels"), [(4, 8, 2), (4, 16, 1)])
def test_vector_unit(bench, cols, bits, pixels):
    bench("gg_array_vector_unit", {"COLS": cols, "DATA_W": bits, "PIXELS": pixels})
