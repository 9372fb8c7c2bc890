"""The LSTM engine alone, on its three streams, with no DMA."""

from collections import Counter, deque

import cocotb
import numpy as np
from cocotbext.axi import AxiStreamBus, AxiStreamSink, AxiStreamSource

from goldgate import golden
from goldgate.engines.lstm.engine import ENGINE
from goldgate.engines.lstm.stages import words
from goldgate.engines.registers import lstm_registers as registers
from goldgate.golden.activation import sigmoid, tanh
from goldgate.sim.registers import Registers
from goldgate.verify import until
from tb.bench import SEED, stall, start, within
from tb.lstm.networks import Network

CONFIG = ENGINE.configure("small", {"WEIGHT_DEPTH": 64})
STEPS, FEATURES, OUTPUTS, SEQUENCES = 3, 5, 6, 6
GATES = {"input": sigmoid, "forget": sigmoid, "cell": tanh, "output": sigmoid}
DONE = registers.STATUS.pack(done=1)


class Streams:
    """The engine's registers and streams, all with random stalls."""

    def __init__(self, dut):
        def port(model, prefix):
            return model(AxiStreamBus.from_prefix(dut, prefix), dut.clk, dut.rst)

        self.dut, self.control = dut, Registers(dut)
        self.weights = port(AxiStreamSource, "s_axis_weights")
        self.samples = port(AxiStreamSource, "s_axis_samples")
        self.results = port(AxiStreamSink, "m_axis_results")
        stall(self.control.master, self.weights, self.samples, self.results)
        dut.movers_idle.value, dut.movers_bus_error.value, dut.movers_framing_error.value = 1, 0, 0

    async def write(self, register, **fields):
        await self.control.write(register.address, register.pack(**fields))

    async def command(self, **kind):
        await self.write(registers.CONTROL, **kind)
        await until(self.dut, lambda: self.dut.irq.value, 5000)
        return await self.control.read(registers.STATUS.address)

    async def set_up(self, graph):
        program = ENGINE.compile(graph, CONFIG)
        (image,), (job,) = program.images, program.passes
        for stage, (window, storage) in enumerate(image.stages):
            await self.control.write(registers.STAGE_WINDOW.at(stage), window)
            await self.control.write(registers.STAGE_STORAGE.at(stage), storage)
        await self.write(registers.MODEL, groups=image.groups, bytes=len(image.frame))
        self.weights.send_nowait(image.frame)
        assert await self.command(load=1) == DONE
        await self.write(registers.JOB, **job.job)
        await self.write(registers.SIZES, **job.sizes)
        await self.write(registers.SEQUENCES, value=SEQUENCES)
        await self.write(registers.STEPS, value=STEPS)
        await self.write(registers.HORIZON, value=1)

    async def run(self, codes):
        for frame in frames(codes):
            self.samples.send_nowait(frame)
        assert await self.command(run=1) == DONE
        return [bytes(self.results.recv_nowait()) for _ in range(self.results.count())]


def frames(codes):
    """A frame is one step of up to four sequences, each padded to whole words."""
    padded = np.pad(codes[:, 0], ((0, 0), (0, 0), (0, -codes.shape[3] % 4))).astype("<i2")
    sets = (padded[first : first + 4] for first in range(0, SEQUENCES, 4))
    return [each[:, step].tobytes() for each in sets for step in range(STEPS)]


def inner_values(layers, sequence):
    """By the unit's number in the model: its layer, its place there, and its values by name.

    Each value is sequences x steps.
    """
    found, first_unit = {}, 0
    for lstm in layers:
        (direction,), steps = lstm.directions, []
        state = (np.zeros((SEQUENCES, lstm.units), np.int64),) * 2
        for step in range(STEPS):
            sums = direction.gates(np.hstack([sequence[:, step], state[0]]))
            values = {}
            for (gate, function), argument in zip(GATES.items(), np.hsplit(sums, 4), strict=True):
                values |= {f"{gate} gate's argument": argument, f"{gate} gate": function(argument)}
            _, state = lstm.scan(direction, sequence[:, step : step + 1], state)
            steps.append(values | {"cell state": state[1]})
        for unit in range(lstm.units):
            by_name = {n: np.stack([s[n][:, unit] for s in steps], axis=1) for n in steps[0]}
            found[first_unit + unit] = lstm.name, unit, by_name
        first_unit += 4 * words(lstm.units)
        sequence = lstm.compute(sequence[:, None])[:, 0]
    return found


async def compare_inside(dut, expected, seen):
    """Check a pair of units as its new cell state is written, and the gates that led to it."""
    cells = dut.datapath.cells
    pair = [cells.g_unit[index].arithmetic for index in range(2)]
    gates = [dict(zip(GATES, (unit.g_gate[n] for n in range(4)), strict=True)) for unit in pair]
    history = deque(maxlen=8)  # an argument comes seven cycles before the state, and a gate two
    while True:
        await dut.clk.rising_edge
        history.append(
            [{n: (g.argument.value, g.value.value) for n, g in u.items()} for u in gates]
        )
        if cells.cell_memory.write_enable.value != 1:
            continue
        slot, pair_number = divmod(int(cells.cell_memory.write_address.value), 256)
        for index, arithmetic in enumerate(pair):
            if (number := 2 * pair_number + index) not in expected:
                continue
            layer, unit, values = expected[number]
            set_number, step = divmod(seen[slot, number], STEPS)
            seen[slot, number] += 1
            sequence, actual = 4 * set_number + slot, {}
            for gate in GATES:
                actual[f"{gate} gate's argument"] = history[-8][index][gate][0]
                actual[f"{gate} gate"] = history[-3][index][gate][1]
            for name, value in (actual | {"cell state": arithmetic.new_cell.value}).items():
                assert value.to_signed() == values[name][sequence, step], (
                    f"{layer}, sequence {sequence}, step {step}, unit {unit}: the {name} in "
                    f"gg_lstm_cell.sv is {value.to_signed()}, not {values[name][sequence, step]}"
                )


@within(40)
async def gates_and_cell_states_match_in_every_step(dut):
    engine, net, seen = Streams(dut), Network(SEED), Counter()
    await start(dut)
    net.lstm(net.lstm(net.input(STEPS, FEATURES), 6), 3)
    await engine.set_up(net.graph())
    (codes,) = net.samples(SEQUENCES)
    cocotb.start_soon(compare_inside(dut, inner_values(net.layers, codes[:, 0]), seen))
    await engine.run(codes)
    assert seen.total() == SEQUENCES * STEPS * (6 + 3)


@within(40)
async def streams_frames_and_checks_their_ends(dut):
    engine, net = Streams(dut), Network(SEED)
    cleared_by_an_error = {"s_axis_samples": "withdrawal", "m_axis_results": "withdrawal"}
    await start(dut, waived=cleared_by_an_error)
    net.linear(net.lstm(net.input(STEPS, FEATURES), 3), OUTPUTS)
    await engine.set_up(net.graph())
    codes = net.samples(SEQUENCES)
    (expected,) = golden.run(net.graph(), codes).values()
    for spoiled in (bytes(8), bytes(72)):
        engine.samples.send_nowait(spoiled)
        assert await engine.command(run=1) == DONE | registers.STATUS.pack(framing_error=1)
        engine.samples.assert_reset()
        engine.results.assert_reset()
        engine.results.clear()
        assert await engine.run(*codes) == frames(expected)


def test_lstm_engine(bench):
    bench("gg_lstm_engine", dict(CONFIG.values), internals=True)
