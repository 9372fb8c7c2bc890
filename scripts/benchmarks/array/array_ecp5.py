"""The MLPerf Tiny models on the ULX3S 85F: simulated cycles at the clock of one routed bitstream.

The digit reader's figures follow. The first run routes both board designs, which is slow, and later
ones find them in the cache.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import goldgate
from goldgate.engines.array.engine import ENGINE
from goldgate.models import quantize, read_model
from goldgate.sim.sdram import on_sdram
from goldgate.sim.session import Session
from goldgate.targets.boards import ULX3S_85F
from scripts.benchmarks import table
from scripts.benchmarks.engines import stream_ecp5
from tb.array.public import MODELS, measure

NEEDS_DATA = True
UART_BITS_FOR_A_BYTE = 10


def uart_ms(payload_bytes: int) -> str:
    """On the wire, without the frames' headers and the host's delays."""
    return f"{payload_bytes * UART_BITS_FOR_A_BYTE / ULX3S_85F.baud_rate * 1000:,.1f}"


def main(data: Path) -> str:
    with TemporaryDirectory() as folder:
        built = goldgate.build(MODELS[0].path(data), board="ulx3s-85f", out=Path(folder, "bundle"))
    mhz, config = built.clock_mhz, ENGINE.configure(platform=ULX3S_85F)
    times, transfers = [], []
    with Session(on_sdram(ENGINE.design(config), ULX3S_85F.sdram, mhz)) as bus:
        for model in MODELS:
            graph = quantize(read_model(model.path(data))).graph
            cold, later = (batch.cycles for batch in measure(bus, config, graph))
            program = ENGINE.compile(graph, config)
            milliseconds = (f"{cycles / mhz / 1000:.3f}" for cycles in (later, cold))
            error = f"{program.cycles / later - 1:+.1%}"
            times.append([model.name, *milliseconds, model.ecp5_target_ms, later, cold, error])
            stored = len(program.code) + sum(len(constant) for _, constant in program.constants)
            sample = program.input_bytes + program.output_bytes
            transfers.append([model.name, uart_ms(stored), uart_ms(sample)])
    area = ", ".join(config.device.describe(*each) for each in built.area.items())
    headings = ["Model", "ms", "Cold, ms", "Target, ms", "Cycles", "Cold cycles", "Estimate"]
    return "\n\n".join(
        [
            f"{config['ROWS']} x {config['COLS']} routes at {built.routed_mhz:.1f} MHz with seed "
            f"{built.seed}, and the PLL gives {mhz:.4g} MHz. It takes {area}.",
            table(headings, times),
            table(["On the UART, ms", "The model, once", "Each sample and result"], transfers),
            "\n".join(["The critical path:", "```", *built.critical_path, "```"]),
            stream_ecp5.main(),
        ]
    )
