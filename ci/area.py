"""The area of each engine's system and each ECP5 board's design, by Yosys, against its baseline.

Each must also fit its device. Equal inputs give Yosys equal netlists, and these take it many
minutes. So a design keeps its accepted area until an input changes. At night all are synthesized.
"""

import inspect
import json
import os
import sys
from dataclasses import asdict, fields

from goldgate.synthesis import netlist, synthesize
from goldgate.synthesis.yosys import cache_key
from goldgate.synthesis.yosys_scripts import SCRIPTS
from goldgate.targets.area import Area
from goldgate.targets.devices import DEFAULT_DEVICE, Device
from goldgate.tools.digest import digest
from goldgate.tools.sources import Design

from . import baseline, report
from .workloads import bitstreams, systems

TOLERANCE = 0.03
SEALS = baseline.FOLDER / "area_seals.json"


def seal(design: Design, device: Device, area: Area) -> str:
    """A digest of an area together with all that it came from, so that an edit to either shows."""
    counting = SCRIPTS[device.family].areas, inspect.getsource(netlist)
    return digest([json.dumps(cache_key(design, device), sort_keys=True), counting, area])


def sealed_area(name: str, design: Design, device: Device) -> Area | None:
    """The baseline's, if Yosys gave it for just these inputs."""
    figures = baseline.read("area")
    amounts = {each.name: figures.get(f"{name} {each.name}", 0) for each in fields(Area)}
    area = Area(**amounts)  # type: ignore[arg-type]
    return area if json.loads(SEALS.read_text()).get(name) == seal(design, device, area) else None


def main() -> int:
    accepts = "--accept" in sys.argv
    reuses = not accepts and os.environ.get("NIGHTLY") != "1"
    figures: dict[str, float] = {}
    misfits, unchanged, seals = [], [], json.loads(SEALS.read_text())
    designs = [*((name, design, DEFAULT_DEVICE) for name, design in systems()), *bitstreams()]
    for name, design, device in designs:
        if not report.is_wanted(name):
            continue
        if reuses and (area := sealed_area(name, design, device)):
            unchanged.append(name)
        else:
            area = synthesize(design, device=device).area
        seals[name] = seal(design, device, area)
        figures |= {f"{name} {resource}": amount for resource, amount in asdict(area).items()}
        if not device.fits(area):
            resource = device.limiting_resource(area)
            used = device.describe(resource, getattr(area, resource))
            misfits.append(f"{name} does not fit the {device.name}: it takes {used}")
    if accepts:
        SEALS.write_text(json.dumps(seals, indent=2, sort_keys=True) + "\n")
    before = baseline.accepted("area", figures)
    markdown, faults = baseline.compare(
        figures, before, lambda now, then: now > then * (1 + TOLERANCE)
    )
    if unchanged:
        markdown += f"\nNot synthesized again, as no input has changed: {', '.join(unchanged)}.\n"
    return report.conclude("area", markdown, [*misfits, *faults])


if __name__ == "__main__":
    sys.exit(main())
