"""Tests that fail on purpose. `test_red_tests.py` runs them and reads what they leave."""

import cocotb
import numpy as np
from cocotb.triggers import Timer

from goldgate.runs.job import Job
from goldgate.sim.scoreboard import assert_matches
from goldgate.verify import until
from tb.bench import SIM, start
from tb.diagnosis import diagnosed, directory_of
from tb.host.sim.copy_engine import FOLDER, CopyEngine
from tb.networks import Network


@cocotb.test()
async def goes_wrong_late(dut):
    dut.crash.value, dut.d.value = 0, 1
    await start(dut, watch=False)
    await Timer(200_000, "ns")
    dut.d.value = 2
    await Timer(100, "ns")
    assert dut.q.value == 4


@cocotb.test(timeout_time=5, timeout_unit="us")
async def waits_for_ever(dut):
    for name, signal in dut._items():
        if name.startswith("s_axi_"):
            signal.value = name == "s_axi_wvalid"
    await start(dut)
    await dut.s_axi_wready.rising_edge


@cocotb.test()
async def gives_up_waiting(dut):
    for name, signal in dut._items():
        if name.startswith("s_axi_"):
            signal.value = name == "s_axi_arvalid"
    await start(dut)
    await until(dut, lambda: dut.s_axi_arready.value, 20)


def test_late(bench):
    bench("echo_register", {"STEP": 3}, tests="goes_wrong_late")


def test_hang(bench):
    bench("axi_probe", tests="waits_for_ever")


def test_until(bench):
    bench("axi_probe", tests="gives_up_waiting")


def test_wrong_value(request):
    rtl = directory_of(request.node) / "rtl"
    rtl.mkdir(parents=True, exist_ok=True)
    text = (FOLDER / "copy_soc.sv").read_text()
    (rtl / "copy_soc.sv").write_text(
        text.replace("s_axis_tdata(data)", "s_axis_tdata(data & ~64'h8000)")
    )
    net, engine = Network(), CopyEngine()
    graph = net.graph(net.reshape(net.reshape(net.input((1, 2, 8)), (2, 1, 8)), (1, 1, 16)))
    codes = [np.full((2, 1, 2, 8), -3, np.int8)]
    job = Job.compile(engine, engine.configure(), graph, SIM, rtl)
    with job.session() as bus, diagnosed(engine, job.config, graph, codes, rtl=rtl):
        assert_matches(graph, codes, engine.driver(bus, job.program).run(codes).outputs)
