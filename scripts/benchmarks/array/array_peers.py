"""Other networks' cycles on the RTL, beside Arm's estimate for an Ethos-U85 with 256 MACs."""

import hashlib
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Mapping
from importlib.metadata import version
from pathlib import Path
from statistics import geometric_mean

from goldgate.engines.array.engine import ENGINE
from goldgate.golden.graph import Graph, Layer
from goldgate.golden.ops.convolution import Conv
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


def kind_of(layer: Layer, graph: Graph) -> str:
    if not isinstance(layer, Conv):
        return "Pools, adds and products"
    if layer.is_fully_connected:
        return "Linear layers"
    if layer is graph.layers[0]:
        return "First convolution"
    return "Depthwise layers" if layer.groups > 1 else "Other convolutions"


def compared(bus: Session, networks: Mapping[str, Callable[[], Graph]]) -> str:
    config, rows, shares, limits = ENGINE.configure(), [], [], []
    excess = defaultdict[str, float](float)  # the mean share of the cycles, by kind of layer
    for name, make in networks.items():
        graph = make()
        batch, vela = measure(bus, config, graph)[1], vela_cycles(graph)
        cycles = batch.cycles
        for layer in graph.layers:
            above = batch.layers.get(layer.name, {"cycles": 0})["cycles"] - layer.macs / 256
            excess[kind_of(layer, graph)] += above / cycles / len(networks)
        error, limit = ENGINE.estimate(graph, config).latency / cycles - 1, graph.macs // 256
        shares.append(cycles / vela)
        limits.append(limit / vela)
        percentages = f"{shares[-1]:.0%}", f"{limits[-1]:.0%}", f"{error:+.1%}"
        rows.append([name, cycles, limit, vela, *percentages])
    means = (f"{geometric_mean(each):.1%}" for each in (shares, limits))
    rows.append(["Geometric mean", "", "", "", *means, ""])
    headings = ["Latency", "Limit", "Vela", "Share of Vela's", "The limit's share", "Estimate"]
    kinds = table(
        ["Above the limit", "Share"], [[k, f"{v:.1%}"] for k, v in sorted(excess.items())]
    )
    return "\n\n".join([table(["Network", *headings], rows), kinds])


def main(data: Path | None) -> str:
    with Session(ENGINE.design(ENGINE.configure())) as bus:
        return "\n\n".join(compared(bus, networks) for networks in (ZOO, HELD_OUT))
