"""The streaming CNN's area and logic delay, each from a netlist that has just run digits."""

from pathlib import Path

from goldgate.engines.registers import reader_registers as registers
from goldgate.engines.stream.engine import ENGINE
from goldgate.flows.prepare import Target, prepare
from goldgate.sim.scoreboard import assert_matches
from goldgate.sim.session import Session
from goldgate.synthesis import Synthesis, gate_level, synthesize
from scripts.benchmarks import table
from scripts.benchmarks.stream import CASES, EXAMPLES

DIGITS = EXAMPLES / "mnist_500.npz"
NETLIST_IMAGES = 8
WITH_SOURCES = {"minimal, flatten, `--config reader`": ("minimal_flatten", "q23.8", "reader")}


def example(model: str, format: str, config: str) -> Target:
    path = EXAMPLES / f"mnist_{model}.onnx"
    return prepare(path, DIGITS, engine="stream", format=format, config=config).target


def checked_synthesis(target: Target) -> Synthesis:
    """The netlist runs with the weights that it starts with, then with them loaded over the bus."""
    program = ENGINE.compile(target.graph, target.config)
    codes = [target.codes[0][:NETLIST_IMAGES]]
    with Session(gate_level(program.design), stream_bytes=ENGINE.stream_bytes(program)) as bus:
        driver = ENGINE.driver(bus, program)
        assert_matches(target.graph, codes, driver.run(codes).outputs)
        bus.write(registers.WEIGHTS.address, 0)
        assert_matches(target.graph, codes, driver.run(codes).outputs)
    return synthesize(program.design)


def main(data: Path | None) -> str:
    rows = []
    for name, case in (CASES | WITH_SOURCES).items():
        found = checked_synthesis(example(*case))
        used = found.area
        rows.append([name, used.lut, used.ff, used.dsp, used.bram36, f"{found.logic_delay_ns:.2f}"])
    return table(["Network", "LUT", "FF", "DSP", "BRAM36", "Logic delay, ns"], rows)
