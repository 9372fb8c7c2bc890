"""Other networks' cycles on the RTL, beside Arm's estimate for an Ethos-U85 with 256 MACs."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

from goldgate.engines.array.engine import ENGINE
from goldgate.golden.graph import Graph
from goldgate.models.tflite.export import export_tflite
from goldgate.sim.session import Session
from scripts.benchmarks import table
from tb.array.public import measure
from tb.array.zoo import ZOO

VELA = "--accelerator-config ethos-u85-256 --config Arm/vela.ini --memory-mode Sram_Only"
VELA += " --system-config Ethos_U85_SYS_DRAM_Mid --verbose-cycle-estimate"


def vela_cycles(graph: Graph) -> int:
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "model.tflite").write_bytes(export_tflite(graph))
        command = [sys.executable, "-m", "ethosu.vela", "model.tflite", *VELA.split()]
        printed = subprocess.check_output(command, cwd=scratch, text=True)
    return int(re.findall(r"Total cycles\s+(\d+)", printed)[0])


def main(data: Path | None) -> str:
    config, rows, shares = ENGINE.configure(), [], []
    with Session(ENGINE.design(config)) as bus:
        for name, make in ZOO.items():
            graph = make()
            cycles, vela = measure(bus, config, graph)[1].cycles, vela_cycles(graph)
            error = ENGINE.estimate(graph, config).latency / cycles - 1
            shares.append(cycles / vela)
            rows.append(
                [name, cycles, graph.macs // 256, vela, f"{shares[-1]:.0%}", f"{error:+.1%}"]
            )
    rows.append(["Geometric mean", "", "", "", f"{geometric_mean(shares):.0%}", ""])
    return table(["Network", "Latency", "Limit", "Vela", "Share of Vela's", "Estimate"], rows)
