"""The area of each engine's system and each ECP5 board's design, by Yosys, against its baseline.

Each must also fit its device.
"""

import sys
from dataclasses import asdict

from goldgate.synthesis import synthesize
from goldgate.targets.devices import DEFAULT_DEVICE

from . import baseline, report
from .workloads import bitstreams, systems

TOLERANCE = 0.03


def main() -> int:
    figures: dict[str, float] = {}
    misfits = []
    designs = [*((name, design, DEFAULT_DEVICE) for name, design in systems()), *bitstreams()]
    for name, design, device in designs:
        if report.is_wanted(name):
            area = synthesize(design, device=device).area
            figures |= {f"{name} {resource}": amount for resource, amount in asdict(area).items()}
            if not device.fits(area):
                resource = device.limiting_resource(area)
                used = device.describe(resource, getattr(area, resource))
                misfits.append(f"{name} does not fit the {device.name}: it takes {used}")
    before = baseline.accepted("area", figures)
    markdown, faults = baseline.compare(
        figures, before, lambda now, then: now > then * (1 + TOLERANCE)
    )
    return report.conclude("area", markdown, [*misfits, *faults])


if __name__ == "__main__":
    sys.exit(main())
