"""ResNet-18 and MobileNetV2 at 224 x 224, from PyTorch to the default array's RTL."""

import re
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from goldgate.engines.array.engine import ENGINE
from goldgate.golden.graph import Graph, Integers
from goldgate.models import quantize, read_model
from goldgate.sim.session import Session
from scripts.benchmarks import table
from scripts.benchmarks._imagenet import NETWORKS, crops, pretrained
from tb.array.cases import check

CALIBRATION_SAMPLES = 128


def _prepare(name: str) -> tuple[Graph, list[Integers], float, int]:
    """Runs in a process of its own, whose peak memory includes PyTorch's."""
    network, calibration = pretrained(name), crops(CALIBRATION_SAMPLES, 0)
    began = time.process_time()
    model = quantize(read_model(network, [calibration.shape[1:]]), [calibration])
    ENGINE.compile(model.graph, ENGINE.configure())
    seconds = time.process_time() - began
    (kibibytes,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return model.graph, model.encode([crops(1, 1)]), seconds, int(kibibytes) * 1024


def main(data: Path | None) -> str:
    config, rows = ENGINE.configure(), []
    multipliers = config["ROWS"] * config["COLS"] * config["PIXELS"]
    with Session(ENGINE.design(config)) as bus:
        for name in NETWORKS:
            with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
                graph, codes, seconds, peak = fresh.submit(_prepare, name).result()
            cycles = check(bus, config, graph, codes=codes).cycles
            busy = f"{graph.macs / multipliers / cycles:.1%}"
            rows.append(
                [f"`{name}`", f"{seconds:.0f} s", f"{peak / 1e9:.1f} GB", graph.macs, cycles, busy]
            )
    preparing = ["Import, quantize and compile, CPU", "Peak memory"]
    return table(["Model", *preparing, "MACs", "Cycles, cold", "Multipliers busy"], rows)
