"""The MLPerf Tiny models on the ULX3S 85F: simulated cycles at the clock of one routed bitstream.

Then comes the digit reader. The first run routes two board designs, which is slow. Later ones find
them in the cache.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import goldgate
from goldgate.engines.array.engine import ENGINE
from goldgate.engines.array.program import Program
from goldgate.golden.graph import Graph
from goldgate.models import quantize, read_model
from goldgate.sim.sdram import on_sdram
from goldgate.sim.session import Session
from goldgate.targets.boards import ULX3S_85F
from scripts.benchmarks import table
from scripts.benchmarks.engines import stream_ecp5
from tb.array.public import MODELS, measure

NEEDS_DATA = True
UART_BITS_FOR_A_BYTE = 10


def simulated(graphs: Sequence[Graph], mhz: float) -> Iterator[tuple[Program, int, int]]:
    """Each model's program, and the cycles of its first sample and of a later one."""
    config = ENGINE.configure(platform=ULX3S_85F)
    with Session(on_sdram(ENGINE.design(config), ULX3S_85F.sdram, mhz)) as bus:
        for graph in graphs:
            cold, later = measure(bus, config, graph)
            yield ENGINE.compile(graph, config), cold.cycles, later.cycles


def uart_ms(payload_bytes: int) -> str:
    """On the wire, without the frames' headers and the host's delays."""
    return f"{payload_bytes * UART_BITS_FOR_A_BYTE / ULX3S_85F.baud_rate * 1000:,.1f}"


def routed_array(model_file: Path, graphs: Sequence[Graph]) -> str:
    """The bitstream is the same for every model, so any one builds it."""
    with TemporaryDirectory() as folder:
        built = goldgate.build(model_file, board="ulx3s-85f", out=Path(folder, "bundle"))
    mhz, times, transfers = built.clock_mhz, [], []
    for model, (program, cold, later) in zip(MODELS, simulated(graphs, mhz), strict=True):
        milliseconds = (f"{cycles / mhz / 1000:.3f}" for cycles in (later, cold))
        error = f"{program.cycles / later - 1:+.1%}"
        times.append([model.name, *milliseconds, model.ecp5_target_ms, later, cold, error])
        stored = len(program.code) + sum(len(constant) for _, constant in program.constants)
        sample = program.input_bytes + program.output_bytes
        transfers.append([model.name, uart_ms(stored), uart_ms(sample)])
    area = ", ".join(ULX3S_85F.device.describe(*each) for each in built.area.items())
    headings = ["Model", "ms", "Cold, ms", "Target, ms", "Cycles", "Cold cycles", "Estimate"]
    return "\n\n".join(
        [
            f"The array routes at {built.routed_mhz:.1f} MHz with seed {built.seed}, and the PLL "
            f"gives {mhz:.4g} MHz. It takes {area}.",
            table(headings, times),
            table(["On the UART, ms", "The model, once", "Each sample and result"], transfers),
            "\n".join(["The critical path:", "```", *built.critical_path, "```"]),
        ]
    )


def main(data: Path) -> str:
    graphs = [quantize(read_model(model.path(data))).graph for model in MODELS]
    return f"{routed_array(MODELS[0].path(data), graphs)}\n\n{stream_ecp5.main()}"
