"""Registers move into the ECP5's blocks when they may, and the routed netlist equals the RTL."""

import json
import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import cocotb
import pytest
from cocotb.clock import Clock
from cocotb.triggers import RisingEdge, Timer

from goldgate.synthesis import synthesize
from goldgate.synthesis.routing import RouteSettings, route, routed_level
from goldgate.synthesis.yosys import read_netlist
from goldgate.targets.devices import ECP5_25F
from goldgate.tools.sources import Design
from tb.bench import rng

DESIGN = Design("registered_blocks", roots=(Path(__file__).parent,))
CYCLES = 400


@cocotb.test()
async def records_its_outputs(dut):
    random, trace = rng(), []
    addresses = random.integers(1024, size=40).tolist()
    inputs = (dut.rst, dut.enable, dut.data, dut.write_address, dut.read_address)
    for signal in inputs:
        signal.value = 0
    dut.clk.value = 0
    await Timer(1, "ns")
    Clock(dut.clk, 10, "ns").start(start_high=False)
    for _ in range(CYCLES):
        written = int(random.choice(addresses))
        read = int(random.choice([at for at in addresses if (at - written) % 512]))
        data = int.from_bytes(random.bytes(12))
        values = (int(random.random() < 0.05), int(random.integers(16)), data, written, read)
        for signal, value in zip(inputs, values, strict=True):
            signal.value = value
        await RisingEdge(dut.clk)
        await Timer(2, "ns")
        trace.append([f"{int(output.value):040x}" for output in (dut.products, dut.words)])
    Path("trace.json").write_text(json.dumps(trace))


@pytest.fixture
def trace_of(bench):
    return lambda design: json.loads((bench(design, simulator="icarus") / "trace.json").read_text())


@pytest.fixture(scope="module")
def netlist():
    return read_netlist(synthesize(DESIGN, device=ECP5_25F).directory, DESIGN.top, ECP5_25F)


@pytest.fixture(scope="module")
def routed():
    return routed_level(DESIGN, route(DESIGN, RouteSettings(ECP5_25F, out_of_context=True)))


def test_a_multiplier_takes_the_registers_that_it_can_hold(netlist):
    taken = defaultdict(int)
    for cell in netlist.cells.values():
        if cell["type"] == "MULT18X18D":
            registers = re.findall(r"REG_(\w+)_CLK", " ".join(sorted(cell["parameters"])))
            taken[" ".join(registers)] += 1
    assert taken == {
        "INPUTA INPUTB OUTPUT": 4,  # the plain one, CONSTANT, UNSIGNED and SHARED_OPERAND
        "INPUTA INPUTB": 3,  # OWN_ENABLE, RESET and TAPPED
        "OUTPUT": 3,  # ONE_OPERAND, STARTS_HIGH and CHAINED
    }


def test_every_clocked_multiplier_has_the_same_net_on_enable_line_0(netlist):
    multipliers = [cell for cell in netlist.cells.values() if cell["type"] == "MULT18X18D"]
    assert len({cell["connections"]["CE0"][0] for cell in multipliers}) == 1


def test_a_block_ram_takes_a_register_that_is_all_that_reads_it(netlist):
    registered = {
        netlist.describe(name).removesuffix(".memory")
        for name, cell in netlist.cells.items()
        if "OUTREG" in cell["parameters"].values()
    }
    assert registered == {"g_ram[0]", "g_ram[1]", "g_ram[4]", "g_two_ports"}


def test_moved_registers_leave_the_fabric(netlist):
    names = {netlist.describe(n) for n, cell in netlist.cells.items() if "FF" in cell["type"]}
    assert not names & {"g_product[0].product", "g_product[0].a", "g_ram[0].held"}
    assert {"g_product[9].a", "g_product[1].product", "g_ram[2].held"} <= names


def test_the_routed_netlist_equals_the_rtl_in_every_cycle(trace_of, routed):
    expected = trace_of(DESIGN)
    assert len({products for products, _ in expected}) > CYCLES / 2
    assert trace_of(routed) == expected


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("if (enable_product) held_product", "held_product"),
        ("if (p == 0 ? output_enable_a : output_enable_b) held", "held"),
    ],
)
def test_a_register_that_lost_its_enable_would_show(trace_of, routed, right, wrong):
    [(name, text)] = routed.generated.items()
    assert trace_of(replace(routed, generated={name: text.replace(right, wrong)})) != trace_of(
        DESIGN
    )
