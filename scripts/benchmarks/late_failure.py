"""How long a failure five million cycles into a batch takes to give its waves."""

import tempfile
import time
from pathlib import Path

import goldgate
from goldgate.flows.prepare import Target
from goldgate.flows.simulate import simulate
from goldgate.report.progress import Progress
from goldgate.tools.sources import RTL
from scripts.benchmarks import table
from tb.networks import Network, random_codes

CYCLES = 5_000_000
# Reads the code -128 as 0. Only the last sample holds that code.
SOUND = "? read_data[lane*DATA_W+:DATA_W] :"
PLANTED = "? (read_data[lane*DATA_W+:DATA_W] == 'h80 ? '0 : read_data[lane*DATA_W+:DATA_W]) :"


def main(data):
    net = Network(seed=1)
    graph = net.graph(net.conv(net.input((32, 32, 16)), 16))
    target = Target.choose(graph, random_codes(graph, 1), "array")
    count = CYCLES // target.engine.estimate(graph, target.config).latency + 64
    codes = random_codes(graph, count)[0].clip(-127)
    codes[-1, 20, 20] = -128
    with tempfile.TemporaryDirectory() as name, Progress() as progress:
        folder = Path(name)
        [source] = RTL.rglob("array_operand_reader.sv")
        assert SOUND in source.read_text(), f"{source} has changed: plant the bug anew"
        (folder / source.name).write_text(source.read_text().replace(SOUND, PLANTED))
        for samples in (codes[-1:], codes):  # the first builds both simulators
            began = time.perf_counter()
            report = simulate(
                Target.choose(graph, [samples], "array"), progress, rtl=folder, out=folder
            ).report
        found = time.perf_counter() - began - report["sim"]["seconds"]
        assert report["mismatch"]["sample"] == count - 1
        began = time.perf_counter()
        goldgate.debug(folder)
        again, size = time.perf_counter() - began, (folder / "waves.fst").stat().st_size
    headings = [
        "cycles before the failure",
        "s to locate, shrink and record",
        "s for `debug`",
        "FST, MB",
    ]
    return table(
        headings, [[report["sim"]["cycles"], f"{found:.1f}", f"{again:.1f}", f"{size / 1e6:.1f}"]]
    )
