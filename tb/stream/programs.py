"""Compiles a graph for the streaming engine, and runs the program."""

from cocotb.triggers import RisingEdge

from goldgate.engines.stream.engine import ENGINE
from goldgate.sim.harness import stream_bytes
from goldgate.sim.scoreboard import assert_matches
from goldgate.sim.session import Session
from goldgate.targets.devices import DEFAULT_DEVICE
from tb.bench import SIM
from tb.diagnosis import diagnosed


def compiled(graph, device=DEFAULT_DEVICE, **parameters):
    if graph.input_format.fraction_bits is not None:
        parameters.setdefault("INPUT_RANGE", "-4:4")
    return ENGINE.compile(
        graph, ENGINE.configure(None, parameters, graph.input_format, None, device)
    )


def deployed(program, codes):
    return ENGINE.deploy(program.plan.config, program, [], codes)


def built_in(folder, program, codes):
    for name, content in deployed(program, codes).files.items():
        (folder / name).write_bytes(content)
    return folder / "stages.json"


def measure(graph, program, codes, simulator=SIM):
    """Checks every output, and gives the latency and the interval that the RTL counted."""
    case = diagnosed(ENGINE, program.plan.config, graph, codes, simulator)
    with case, Session(program.design, simulator, stream_bytes=stream_bytes(program.design)) as bus:
        driver = ENGINE.driver(bus, program)
        alone = driver.run([codes[0][:1]])
        batch = driver.run(codes)
        ends = bus.stream_cycles.reshape(len(codes[0]), -1)[:, -1]
        assert_matches(graph, [codes[0][:1]], alone.outputs)
        assert_matches(graph, codes, batch.outputs)
    assert ends[-1] - ends[0] == batch.cycles - batch.first_result_cycles
    return alone.cycles, int(ends[-2] - ends[-3])


async def reset(bus):
    """For one cycle. Frames that had yet to be sent, or read, are forgotten."""
    bus.dut.rst.value = 1
    await RisingEdge(bus.dut.clk)
    bus.models["s_axis_t"].clear()
    bus.models["m_axis_t"].clear()
    bus.dut.rst.value = 0
    await RisingEdge(bus.dut.clk)
