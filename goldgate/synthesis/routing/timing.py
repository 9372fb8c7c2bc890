"""nextpnr's timing report, in the names that the RTL gave its registers."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from ..netlist import Netlist

_MOST_ENDPOINTS = 20
_PACKED_SUFFIX = re.compile(r"\$(CCU2_COMB|DPRAM_COMB|RAMW_SLICE)\d*$")


@dataclass(frozen=True)
class RoutedClock:
    """`slowest_endpoints` has the latest arrival at each register or memory, without setup time."""

    name: str
    achieved_mhz: float
    required_mhz: float
    critical_path: list[str]
    slowest_endpoints: list[str]

    @property
    def margin(self) -> float:
        """Under 1 if the clock misses its constraint."""
        return self.achieved_mhz / self.required_mhz


def read_clocks(report: dict[str, Any], netlist: Netlist) -> list[RoutedClock]:
    """Each clock that has a path between registers, from least margin to most."""
    clocks = []
    for net, frequencies in report["fmax"].items():
        edges = (f"posedge {net}", f"negedge {net}")
        paths = [p["path"] for p in report["critical_paths"] if {p["from"], p["to"]} <= {*edges}]
        longest = max(paths or [[]], key=lambda path: sum(step["delay"] for step in path))
        clocks.append(
            RoutedClock(
                re.sub(r"^\$glbnet\$|\$TRELLIS_IO_IN$", "", net),
                frequencies["achieved"],
                frequencies["constraint"],
                _describe_path(longest, netlist),
                _slowest_endpoints(report["detailed_net_timings"], edges, netlist),
            )
        )
    return sorted(clocks, key=lambda clock: clock.margin)


def _describe_path(steps: list[dict[str, Any]], netlist: Netlist) -> list[str]:
    """A line for each cell: when the signal has passed it, and the wire that led there."""
    rows: list[tuple[float, float, str]] = []
    time = wire = 0.0
    for step in steps:
        time += step["delay"]
        if step["type"] == "routing":
            wire += step["delay"]
        elif step["type"] in ("clk-to-q", "source", "logic", "setup"):
            cell = _describe_cell(step["to"]["cell"], netlist)
            if step["type"] == "setup":
                cell += f", pin {step['to']['port']}"
            if rows and cell == rows[-1][2] and not wire:  # one line for a whole carry chain
                wire = rows.pop()[1]
            rows.append((time, wire, cell))
            wire = 0.0
    return [f"{at:5.2f} ns  {cell}" + f"  (wire {led:.2f})" * bool(led) for at, led, cell in rows]


def _describe_cell(routed_name: str, netlist: Netlist) -> str:
    name = _PACKED_SUFFIX.sub("", routed_name)
    if name not in netlist.cells:  # nextpnr adds the two ends of each carry chain
        return "CCU2C" if "CCU2" in routed_name else routed_name
    return f"{netlist.cells[name]['type']} {netlist.describe(name)}".rstrip()


def _slowest_endpoints(
    nets: list[dict[str, Any]], edges: tuple[str, str], netlist: Netlist
) -> list[str]:
    arrivals: dict[str, float] = defaultdict(float)
    for net in nets:
        for endpoint in net["endpoints"] if net["event"] in edges else ():
            if endpoint["event"] in edges:
                pin = endpoint["port"].rstrip("0123456789").replace("M", "DI")
                name = f"{_describe_cell(endpoint['cell'], netlist)}, pin {pin}"
                name = re.sub(r"\[\d+\]", "[*]", name)
                arrivals[name] = max(arrivals[name], *endpoint["delay"])
    slowest = sorted(arrivals, key=arrivals.__getitem__, reverse=True)[:_MOST_ENDPOINTS]
    return [f"{arrivals[name]:5.2f} ns  {name}" for name in slowest]
