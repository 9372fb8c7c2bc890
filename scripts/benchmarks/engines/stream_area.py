"""The streaming CNN's area and logic delay, each from a netlist that has just run digits."""

from pathlib import Path

from goldgate.engines.stream.engine import ENGINE
from goldgate.flows.prepare import prepare
from goldgate.runs.target import Target
from goldgate.sim.harness import stream_bytes
from goldgate.sim.scoreboard import assert_matches
from goldgate.sim.session import Session
from goldgate.synthesis import Synthesis, gate_level, synthesize
from scripts.benchmarks import EXAMPLES, table
from scripts.benchmarks.engines.stream import CASES

DIGITS = EXAMPLES / "mnist_500.npz"
NETLIST_IMAGES = 2


def example(model: str, format: str, config: str) -> Target:
    path = EXAMPLES / f"mnist_{model}.onnx"
    return prepare(path, DIGITS, engine="stream", format=format, config=config).target


def checked_synthesis(target: Target) -> Synthesis:
    """On Icarus, which needs less time for so few cycles than Verilator does to build."""
    program = ENGINE.compile(target.graph, target.config)
    codes, netlist = [target.codes[0][:NETLIST_IMAGES]], gate_level(program.design, compacted=True)
    with Session(netlist, "icarus", stream_bytes=stream_bytes(program.design)) as bus:
        assert_matches(target.graph, codes, ENGINE.driver(bus, program).run(codes).outputs)
    return synthesize(program.design)


def main(data: Path | None) -> str:
    rows = []
    for name, case in CASES.items():
        found = checked_synthesis(example(*case))
        used = found.area
        rows.append([name, used.lut, used.ff, used.dsp, used.bram36, f"{found.logic_delay_ns:.2f}"])
    return table(["Network", "LUT", "FF", "DSP", "BRAM36", "Logic delay, ns"], rows)
