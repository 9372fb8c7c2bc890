"""Training's cycles on 1 to 8 boards, its accuracy on the digits, and what bit errors cost."""

import os
from pathlib import Path

import goldgate
from scripts.benchmarks import table

STEPS = [(1, 256), (2, 256), (3, 256), (4, 256), (8, 256), (3, 250), (8, 250)]  # boards, batch
ERROR_RATES = (0, 1e-6, 1e-5, 1e-4, 1e-3)


def steps() -> str:
    rows, hashes = [], set()
    for boards, batch in STEPS:
        result = goldgate.train("digits", boards=boards, batch=batch, epochs=1)
        hashes |= {(batch, digest) for digest in result.weights_sha256}
        cycles = result.cycles
        rows.append(
            [boards, batch, cycles["step"], f"{result.speed_up:.2f}", *cycles["phases"].values()]
        )
    assert len(hashes) == len({batch for _, batch in STEPS}), "the weights depend on the boards"
    phases = ["Forward", "Backward", "Gradients", "Waiting for sums"]
    return table(["Boards", "Batch", "Cycles a step", "Speed-up", *phases], rows)


def bit_errors() -> str:
    rows, hashes = [], set()
    for rate in ERROR_RATES:
        result = goldgate.train(
            "digits",
            boards=4,
            batch=256,
            epochs=1,
            bit_error_rate=rate,
            clock_ppm=200 if rate else 0,
        )
        hashes |= set(result.weights_sha256)
        rows.append([f"{rate:g}", result.cycles["step"], result.link["retransmits"]])
    assert len(hashes) == 1, "the weights depend on the line"
    return table(["Bit error rate", "Cycles a step, 4 boards", "Retransmissions"], rows)


def accuracy() -> str:
    rows = []
    for seed in range(3):
        began = sum(os.times()[:4])
        result = goldgate.train("digits", seed=seed)
        scores = (f"{result.accuracy[name]:.2%}" for name in ("rtl", "float"))
        rows.append([seed, *scores, result.cycles["total"], round(sum(os.times()[:4]) - began)])
    return table(["Seed", "RTL", "Float", "Cycles", "CPU seconds"], rows)


def main(data: Path | None) -> str:
    return "\n\n".join([steps(), bit_errors(), accuracy()])
