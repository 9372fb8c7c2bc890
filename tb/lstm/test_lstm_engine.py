"""The LSTM engine alone, on its three streams, with no DMA."""

import cocotb
import numpy as np
from cocotbext.axi import AxiStreamBus, AxiStreamSink, AxiStreamSource

from goldgate import golden
from goldgate.engines.lstm.engine import ENGINE
from goldgate.engines.registers import lstm_registers as registers
from goldgate.sim.registers import Registers
from goldgate.verify import until
from tb.bench import SEED, stall, start
from tb.lstm.networks import Network

CONFIG = ENGINE.configure("small", {"WEIGHT_DEPTH": 64})
STEPS, FEATURES, OUTPUTS, SEQUENCES = 3, 5, 6, 6


@cocotb.test(timeout_time=5, timeout_unit="ms")
async def streams_frames_and_checks_their_ends(dut):
    def port(model, prefix):
        return model(AxiStreamBus.from_prefix(dut, prefix), dut.clk, dut.rst)

    control = Registers(dut)
    weights, samples = (port(AxiStreamSource, f"s_axis_{name}") for name in ("weights", "samples"))
    results = port(AxiStreamSink, "m_axis_results")
    stall(control.master, weights, samples, results)
    dut.movers_idle.value, dut.movers_bus_error.value, dut.movers_framing_error.value = 1, 0, 0
    cleared_by_an_error = {"s_axis_samples": "withdrawal", "m_axis_results": "withdrawal"}
    await start(dut, waived=cleared_by_an_error)

    async def write(register, **fields):
        await control.write(register.address, register.pack(**fields))

    async def command(**kind):
        await write(registers.CONTROL, **kind)
        await until(dut, lambda: dut.irq.value, 5000)
        return await control.read(registers.STATUS.address)

    net, done = Network(SEED), registers.STATUS.pack(done=1)
    net.linear(net.lstm(net.input(STEPS, FEATURES), 3), OUTPUTS)
    program = ENGINE.compile(net.graph(), CONFIG)
    (image,), (job,) = program.images, program.passes
    for stage, (window, storage) in enumerate(image.stages):
        await control.write(registers.STAGE_WINDOW.at(stage), window)
        await control.write(registers.STAGE_STORAGE.at(stage), storage)
    await write(registers.MODEL, groups=image.groups, bytes=len(image.frame))
    weights.send_nowait(image.frame)
    assert await command(load=1) == done
    await write(registers.JOB, **job.job)
    await write(registers.SIZES, **job.sizes)
    await write(registers.SEQUENCES, value=SEQUENCES)
    await write(registers.STEPS, value=STEPS)
    await write(registers.HORIZON, value=1)

    def frames(codes):
        """A frame is one step of up to four sequences, each padded to whole words."""
        padded = np.pad(codes[:, 0], ((0, 0), (0, 0), (0, -codes.shape[3] % 4))).astype("<i2")
        sets = (padded[first : first + 4] for first in range(0, SEQUENCES, 4))
        return [each[:, step].tobytes() for each in sets for step in range(STEPS)]

    codes = net.samples(SEQUENCES)
    (expected,) = golden.run(net.graph(), codes).values()
    for spoiled in (bytes(8), bytes(72)):
        samples.send_nowait(spoiled)
        assert await command(run=1) == done | registers.STATUS.pack(framing_error=1)
        samples.assert_reset()
        results.assert_reset()
        results.clear()
        for frame in frames(*codes):
            samples.send_nowait(frame)
        assert await command(run=1) == done
        assert [bytes(results.recv_nowait()) for _ in range(results.count())] == frames(expected)


def test_lstm_engine(bench):
    bench("gg_lstm_engine", dict(CONFIG.values))
