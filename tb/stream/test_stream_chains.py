"""Random chains of stages through their bus ports under stalls, and at full speed."""

from dataclasses import replace

import numpy as np
import pytest
from cocotb.triggers import ClockCycles, RisingEdge

from goldgate import golden
from goldgate.engines.registers import reader_registers as registers
from goldgate.engines.stream.engine import ENGINE
from goldgate.sim.protocol_bus import ProtocolBus
from goldgate.sim.scoreboard import assert_matches
from goldgate.targets.devices import DEFAULT_DEVICE, DEVICES, ECP5_85F
from goldgate.tools.simulators import lint
from tb.bench import SEED, SIM, count, rng, settings, start, within
from tb.networks import Network, random_codes
from tb.random_graphs import seeds_of
from tb.stream.chains import FORMATS, random_chain
from tb.stream.programs import compiled, measure, reset

# Icarus builds at once, so it takes more chains than Verilator, whichever SIM is chosen.
CHAINS = [seed - seed % len(FORMATS) + n for n, seed in enumerate(seeds_of(SEED, 200))]


async def attach(dut):
    graph, parameters = random_chain(settings()["chain"])
    bus = ProtocolBus(dut)
    await start(dut)
    program = compiled(graph, DEVICES[settings()["device"]], **parameters)
    return graph, bus, await bus.drive(lambda: ENGINE.driver(bus, program))


@within(20_000)
async def matches_the_golden_model_under_stalls(dut):
    graph, bus, driver = await attach(dut)
    codes = [random_codes(graph, 3, SEED, extremes=True)[0][[0, 1, 0, 2][: count(4, icarus=3)]]]
    assert_matches(graph, codes, (await bus.drive(lambda: driver.run(codes))).outputs)
    if driver.program.classes:
        scores = golden.run(graph, codes)[graph.outputs[0].tensor.name][-1].ravel()
        read = await bus.drive(driver.read_out)
        assert (read.scores.tolist(), read.winner) == (scores.tolist(), scores.argmax())


@within(20_000)
async def recovers_from_a_frame_of_the_wrong_length(dut):
    graph, bus, driver = await attach(dut)
    program, codes = driver.program, random_codes(graph, 1, SEED)
    beats = program.input.to_beats(codes[0])[0].astype(f"<i{program.element_bytes}")
    source, sink = bus.models["s_axis_t"], bus.models["m_axis_t"]
    lengths = {"too_short": rng().integers(1, len(beats)), "too_long": len(beats) + 3}
    for good, (flag, length) in enumerate(lengths.items(), 1):
        source.send_nowait(np.resize(beats[::-1], (length, beats.shape[1])).tobytes())
        source.send_nowait(beats.tobytes())
        await sink.recv()
        result = np.frombuffer((await sink.recv()).tdata, beats.dtype)
        assert_matches(graph, codes, {program.output.tensor: program.output.from_beats(result)})
        status = await bus.registers.read(registers.STATUS.address)
        assert status == registers.STATUS.pack(result=1, **{flag: 1})
        assert await bus.registers.read(registers.FRAMES.address) == good
        await bus.registers.write(registers.STATUS.address, status)


@within(20_000)
async def runs_again_after_a_reset_with_every_stage_at_work(dut):
    graph, bus, driver = await attach(dut)
    program, codes = driver.program, random_codes(graph, 3, SEED)[0]
    for frame in program.input.to_beats(codes).astype(f"<i{program.element_bytes}"):
        bus.models["s_axis_t"].send_nowait(frame.tobytes())
    await RisingEdge(dut.m_axis_tvalid)
    await ClockCycles(dut.clk, int(rng().integers(1, 8)))
    await reset(bus)
    assert await bus.registers.read(registers.STATUS.address) == 0
    assert_matches(graph, [codes[2:]], (await bus.drive(lambda: driver.run([codes[2:]]))).outputs)


def on_both_families(xilinx, ecp5):
    return [(chain, DEFAULT_DEVICE.name) for chain in xilinx] + [
        (chain, ECP5_85F.name) for chain in ecp5
    ]


@pytest.mark.parametrize(
    ("chain", "device"),
    on_both_families(
        CHAINS[: count(3, icarus=3, nightly=40)], CHAINS[: count(1, icarus=2, nightly=20)]
    ),
)
def test_chain_under_stalls(bench, chain, device):
    graph, parameters = random_chain(chain)
    design = compiled(graph, DEVICES[device], **parameters).design
    lint(design)
    bench(design, settings={"chain": chain, "device": device})


@pytest.mark.parametrize(
    ("chain", "device"), on_both_families(*[CHAINS[40:][: count(6, icarus=6, nightly=160)]] * 2)
)
def test_chain_at_full_speed_on_icarus(chain, device):
    graph, parameters = random_chain(chain)
    program = compiled(graph, DEVICES[device], **parameters)
    latency, interval = measure(graph, program, random_codes(graph, 5, SEED), "icarus")
    assert latency == pytest.approx(program.latency, rel=0.05)
    assert interval == pytest.approx(program.interval, rel=0.05)


@pytest.mark.parametrize("pixels", [1, pytest.param(2, marks=pytest.mark.nightly)])
def test_two_by_two_by_two_is_eight_times_as_fast(pixels):
    net = Network(SEED)
    graph = net.graph(net.conv(net.input((6, 8, 4)), 4, kernel=3, padding="same"))
    codes = random_codes(graph, 5, SEED)
    slow, fast = (
        measure(graph, compiled(graph, PIXELS=pixels, PARALLELISM=parallelism), codes, "icarus")[1]
        for parallelism in ("1x1x1", "2x2x2")
    )
    assert slow == 8 * fast == 6 * 8 * 4 * 4


def test_a_pruned_filter_before_padding_is_wired_in_as_a_constant():
    net = Network(SEED)
    net.conv(net.conv(net.input((4, 4, 1)), 3, kernel=1), 2, padding="same")
    first = net.layers[0]
    weights, bias = first.weights.copy(), first.bias.copy()
    weights[1], bias[1] = 0, 1 << 20
    net.layers[0] = replace(first, weights=weights, bias=bias)
    graph = net.graph()
    program = compiled(graph, PIXELS=2)
    assert any(name.endswith("gg_stream_append.sv") for name in program.design.sources())
    measure(graph, program, random_codes(graph, 3, SEED), SIM)
