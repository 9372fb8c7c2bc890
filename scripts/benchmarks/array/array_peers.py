"""Other networks' cycles on the RTL, beside Arm's estimate for an Ethos-U85 with 256 MACs."""

import hashlib
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from importlib.metadata import version
from pathlib import Path
from statistics import geometric_mean

from goldgate.engines.array.engine import ENGINE
from goldgate.golden.graph import Graph
from goldgate.models.tflite.export import export_tflite
from goldgate.sim.session import Session
from goldgate.tools.cache import cached_value
from scripts.benchmarks import table
from tb.array.public import measure
from tb.array.zoo import HELD_OUT, ZOO

VELA = "--accelerator-config ethos-u85-256 --config Arm/vela.ini --memory-mode Sram_Only"
VELA += " --system-config Ethos_U85_SYS_DRAM_Mid --verbose-cycle-estimate"


def vela_cycles(graph: Graph) -> int:
    model = export_tflite(graph)

    def estimate() -> int:
        with tempfile.TemporaryDirectory() as scratch:
            Path(scratch, "model.tflite").write_bytes(model)
            command = [sys.executable, "-m", "ethosu.vela", "model.tflite", *VELA.split()]
            printed = subprocess.check_output(command, cwd=scratch, text=True)
        return int(re.findall(r"Total cycles\s+(\d+)", printed)[0])

    key = [version("ethos-u-vela"), VELA, hashlib.sha256(model).hexdigest()]
    return int(cached_value(key, estimate))


def compared(bus: Session, networks: Mapping[str, Callable[[], Graph]]) -> str:
    config, rows, shares, limits = ENGINE.configure(), [], [], []
    for name, make in networks.items():
        graph = make()
        cycles, vela = measure(bus, config, graph)[1].cycles, vela_cycles(graph)
        error, limit = ENGINE.estimate(graph, config).latency / cycles - 1, graph.macs // 256
        shares.append(cycles / vela)
        limits.append(limit / vela)
        percentages = f"{shares[-1]:.0%}", f"{limits[-1]:.0%}", f"{error:+.1%}"
        rows.append([name, cycles, limit, vela, *percentages])
    means = (f"{geometric_mean(each):.1%}" for each in (shares, limits))
    rows.append(["Geometric mean", "", "", "", *means, ""])
    headings = ["Latency", "Limit", "Vela", "Share of Vela's", "The limit's share", "Estimate"]
    return table(["Network", *headings], rows)


def main(data: Path | None) -> str:
    with Session(ENGINE.design(ENGINE.configure())) as bus:
        return "\n\n".join(compared(bus, networks) for networks in (ZOO, HELD_OUT))
