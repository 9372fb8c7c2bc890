"""Recurrent networks and transformers on the RTL, beside Arm's estimate for an Ethos-U85."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import nn

from goldgate.engines.array.engine import ENGINE
from goldgate.flows.prepare import prepare
from goldgate.sim.session import Session
from scripts.benchmarks import table
from tb.array.public import measure
from tb.sequence_networks import conv_lstm, encoder, last_step

# Each with the shape of a sample, and Vela's cycles for Keras's int8 file of the same shapes.
NETWORKS: dict[str, tuple[Callable[[], nn.Module], tuple[int, int], int]] = {
    "Two convolutions, LSTM 64; 128 x 6": (conv_lstm, (128, 6), 462_563),
    "GRU 64; 49 x 10": (lambda: last_step(nn.GRU(10, 64, batch_first=True), 12), (49, 10), 161_393),
    "Encoder, 2 layers; 49 tokens": (lambda: encoder(40, 64, 2, 128, 2), (49, 40), 209_463),
    "Keyword transformer, 12 layers; 98 tokens": (
        lambda: encoder(40, 64, 1, 256, 12),
        (98, 40),
        2_343_894,
    ),
}


def main(data: Path | None) -> str:
    config, rows = ENGINE.configure(), []
    with Session(ENGINE.design(config)) as bus:
        for name, (make, shape, vela) in NETWORKS.items():
            torch.manual_seed(0)
            samples = np.random.default_rng(0).standard_normal((16, *shape), np.float32)
            target = prepare(make(), samples).target
            cycles, limit = measure(bus, config, target.graph)[1].cycles, target.graph.macs // 256
            error = target.estimate.latency / cycles - 1
            rows.append([name, cycles, limit, vela, f"{cycles / vela:.0%}", f"{error:+.1%}"])
    return table(["Network", "Latency", "Limit", "Vela", "Share of Vela's", "Estimate"], rows)
