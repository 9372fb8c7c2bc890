"""The digit reader on the ULX3S 85F: simulated cycles at the clock of its routed bitstream.

The first run routes the whole board design, which is slow. Later ones find it in the cache.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import goldgate
from goldgate.targets.boards import ULX3S_85F
from scripts.benchmarks import EXAMPLES, table

MODEL, DIGITS = EXAMPLES / "mnist_minimal_flatten.onnx", EXAMPLES / "mnist_500.npz"
SIMULATED_DIGITS = 4


def main(data: Path | None = None) -> str:
    with TemporaryDirectory() as folder:
        bundle = Path(folder, "bundle")
        built = goldgate.build(MODEL, DIGITS, engine="stream", board="ulx3s-85f", out=bundle)
        result = goldgate.run(bundle, DIGITS, limit=SIMULATED_DIGITS, sim="icarus", jobs=1)
    assert result.bit_exact
    cycles = [result.cycles[kind] for kind in ("latency", "interval")]
    row = ["Digit reader", *(f"{each / built.clock_mhz:.2f}" for each in cycles), *cycles]
    area = ", ".join(ULX3S_85F.device.describe(*each) for each in built.area.items())
    return "\n\n".join(
        [
            f"The digit reader routes at {built.routed_mhz:.1f} MHz with seed {built.seed}, and "
            f"the PLL gives {built.clock_mhz:.4g} MHz. It takes {area}.",
            table(
                ["Model", "Latency, us", "Interval, us", "Latency, cycles", "Interval, cycles"],
                [row],
            ),
            "\n".join(["The critical path:", "```", *built.critical_path, "```"]),
        ]
    )
