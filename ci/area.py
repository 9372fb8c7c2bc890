"""The area of each engine's system, by Yosys, against its baseline."""

import sys
from dataclasses import asdict

from goldgate.synthesis import synthesize

from . import baseline, report
from .workloads import systems

TOLERANCE = 0.03


def main() -> int:
    figures = {
        f"{name} {resource}": amount
        for name, design in systems()
        if report.is_wanted(name)
        for resource, amount in asdict(synthesize(design).area).items()
    }
    return baseline.check("area", figures, lambda now, then: now > then * (1 + TOLERANCE))


if __name__ == "__main__":
    sys.exit(main())
