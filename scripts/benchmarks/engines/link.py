"""The link's latency, its share of the line rate under bit errors, and a million-frame soak."""

import json
import tempfile
from pathlib import Path
from typing import Any

from goldgate.sim.harness import HDL
from goldgate.tools.launch import launch
from goldgate.tools.simulators import build
from goldgate.tools.sources import RTL, Design
from scripts.benchmarks import table

ROOTS = (RTL, Path(__file__).parents[3] / "tb", HDL)


def measure(name: str, top: str, **parameters: int) -> Any:
    built = build(Design(top, parameters, roots=ROOTS))
    with tempfile.TemporaryDirectory() as scratch, Path(scratch, "log").open("wb") as log:
        only = {"COCOTB_TEST_FILTER": rf"\.{name}$"}
        launch(built, "tb.link.measurements", Path(scratch), log=log, variables=only).wait()
        figures = Path(scratch, f"{name}.json")
        assert figures.exists(), Path(log.name).read_text()
        return json.loads(figures.read_text())


def main(data: Path | None) -> str:
    cycles = measure("latency", "all_reduce_bench", BOARDS=2)
    shares = [
        (f"{rate:g}", f"{share:.1%}") for rate, share in measure("payload", "link_pair_bench")
    ]
    soak = measure("soak", "link_pair_bench")
    headings = ["Messages", "Beats", "Damaged frames", "Retransmissions", "Wrong beats"]
    return "\n\n".join(
        [
            f"Summing 13 parameters on two boards: at most {cycles} cycles, {cycles / 100} us.",
            table(["Bit error rate", "Payload, of the line rate"], shares),
            table(headings, [list(soak.values())]),
        ]
    )
