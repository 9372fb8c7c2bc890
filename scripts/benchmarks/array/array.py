"""The array's cycles on the MLPerf Tiny models, beside its peers' published ones and the limit."""

from pathlib import Path

from goldgate.engines.array.engine import ENGINE
from goldgate.models import quantize, read_model
from goldgate.sim.session import Session
from scripts.benchmarks import table
from tb.array.public import MODELS, measure

NEEDS_DATA = True


def main(data: Path) -> str:
    graphs = [quantize(read_model(model.path(data))).graph for model in MODELS]
    peers = [[model.name, model.zynq or "none", *model.ethos] for model in MODELS]
    pages = [table(["Model", "fpgaConvNet", "Ethos-U55, measured", "Ethos-U55, Vela"], peers)]
    for name in ("default", "large"):
        config, rows = ENGINE.configure(name), []
        multipliers = config["ROWS"] * config["COLS"] * config["PIXELS"]
        with Session(ENGINE.design(config)) as bus:
            for model, graph in zip(MODELS, graphs, strict=True):
                cold, later = (batch.cycles for batch in measure(bus, config, graph))
                error = ENGINE.estimate(graph, config).latency / later - 1
                peer, limit = model.ethos_u85[name], graph.macs // multipliers
                figures = later, cold, model.targets[name], limit, peer, f"{peer / later:.2f}"
                rows.append([model.name, *figures, f"{error:+.1%}"])
        headings = ["Latency", "Cold", "Target", "Limit", "Ethos-U85", "Times as fast", "Estimate"]
        pages.append(table([f"`{name}`", *headings], rows))
    return "\n\n".join(pages)
