"""1,000 random PyTorch networks, each compared with PyTorch, TFLite Micro and the RTL."""

import warnings
from collections import Counter
from pathlib import Path

from goldgate.engines.array.engine import ENGINE
from goldgate.sim.session import Session
from scripts.benchmarks import table
from tb.host.models.chain import check_network

NETWORKS = 1000


def main(data: Path | None) -> str:
    warnings.simplefilter("ignore")
    config, kinds = ENGINE.configure(), Counter[str]()
    with Session(ENGINE.design(config)) as bus:
        for seed in range(NETWORKS):
            try:
                graph = check_network(seed, bus, config).graph
            except Exception as error:
                error.add_note(f"in the network of seed {seed}")
                raise
            kinds.update(type(layer).__name__ for layer in graph.layers)
    verdict = f"All {NETWORKS:,} networks agree, with {kinds.total():,} layers between them."
    return f"{verdict}\n\n{table(['Layer', 'Count'], kinds.most_common())}"
