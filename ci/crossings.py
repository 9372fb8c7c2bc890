"""On the netlist, every path between two clocks must go through a module that is made for it.

That is straight from a register into `gg_synchronizer`, or through `gg_dual_clock_ram`.
A port `x_name` belongs to the clock `x_clk` or `x_pclk` if there is one, and otherwise to `clk`.
"""

import json
import re
import sys
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from goldgate.synthesis.yosys import elaborate
from goldgate.tools.clock_names import is_any_clock
from goldgate.tools.sources import Design

from . import report
from .lint_rtl import tops
from .workloads import systems

Cell = dict[str, Any]
_SCRIPT = "opt_clean\nwrite_json netlist.json\n"


class Domains:
    """The clock of every register and port of a flat netlist, and the clocks behind every net."""

    def __init__(self, module: dict[str, Any]) -> None:
        self.ports: dict[str, Any] = module["ports"]
        self.cells: list[Cell] = list(module["cells"].values())
        self.clocks = {
            port["bits"][0]: name for name, port in self.ports.items() if is_any_clock(name)
        }
        self.names = {
            bit: name
            for name, net in sorted(module["netnames"].items(), key=lambda n: len(n[0]))
            for bit in ([] if net["hide_name"] else net["bits"])
        }
        self.drivers = {
            bit: index for index, cell in enumerate(self.cells) for bit in _bits(cell, "output")
        }
        self.inputs = {
            bit: self.of_port(name)
            for name, port in self.ports.items()
            for bit in (port["bits"] if port["direction"] == "input" else [])
        }
        self.writers: dict[str, set[str]] = {}
        for cell in self.cells:
            if cell["type"].startswith("$memwr"):
                self.writers.setdefault(cell["parameters"]["MEMID"], set()).add(self.of_cell(cell))
        self._behind_cell = cache(self._find_behind_cell)

    def of_port(self, name: str) -> str:
        owners = [c for c in self.clocks.values() if name.startswith(re.sub("p?clk$", "", c))]
        return max(owners, key=len, default="no clock")

    def of_cell(self, cell: Cell) -> str:
        """The clock of a register or of a memory's port, or "" for logic."""
        [clock] = cell["connections"].get("CLK", ["x"])
        if isinstance(clock, str):
            return ""
        return self.clocks.get(clock) or f"the derived clock {self.names.get(clock)}"

    def behind(self, bits: Iterator[int]) -> set[str]:
        nets = set(bits)
        cells = {self.drivers[bit] for bit in nets if bit in self.drivers}
        ports = {self.inputs[bit] for bit in nets if bit in self.inputs}
        return ports.union(*map(self._behind_cell, cells))

    def is_registered(self, bit: int) -> bool:
        return bit not in self.drivers or "Q" in self.cells[self.drivers[bit]]["connections"]

    def sources(self, cell: Cell) -> set[str]:
        found = self.behind(_bits(cell, "input"))
        if cell["type"].startswith("$memrd") and not _is_in(cell, "gg_dual_clock_ram"):
            found |= self.writers.get(cell["parameters"]["MEMID"], set())
        return found

    def _find_behind_cell(self, index: int) -> set[str]:
        cell = self.cells[index]
        return {clock} if (clock := self.of_cell(cell)) else self.sources(cell)


def _bits(cell: Cell, direction: str) -> Iterator[int]:
    for pin, bits in cell["connections"].items():
        if cell["port_directions"][pin] == direction and pin != "CLK":
            yield from (bit for bit in bits if isinstance(bit, int))


def _is_in(cell: Cell, module: str) -> bool:
    return f"/{module}.sv:" in cell["attributes"].get("src", "")


def check(design: Design) -> tuple[int, list[str]]:
    """How many bits cross through synchronizers, and every other crossing."""
    with tempfile.TemporaryDirectory() as scratch:
        elaborate(design, _SCRIPT, Path(scratch), "--ignore-assertions")
        netlist = json.loads(Path(scratch, "netlist.json").read_text())
    domains = Domains(netlist["modules"][design.top])
    synchronized, faults = 0, []
    for cell in filter(domains.of_cell, domains.cells):
        clock = domains.of_cell(cell)
        if foreign := ", ".join(sorted(domains.sources(cell) - {clock})):
            name = domains.names.get(next(_bits(cell, "output"), -1), "a memory")
            where = f"{name} ({cell['attributes'].get('src', '').partition('.sv')[0]}.sv)"
            if not _is_in(cell, "gg_synchronizer"):
                faults.append(f"{where} on {clock} depends on {foreign} with no synchronizer")
            elif not all(map(domains.is_registered, _bits(cell, "input"))):
                faults.append(f"{where} takes logic of {foreign}, which can glitch: register it")
            else:
                synchronized += len(cell["connections"]["D"])
    for name, port in domains.ports.items():
        nets = (bit for bit in port["bits"] if isinstance(bit, int))
        if foreign := ", ".join(sorted(domains.behind(nets) - {domains.of_port(name)})):
            faults.append(f"the port {name} of {domains.of_port(name)} depends on {foreign}")
    return synchronized, faults


def main() -> int:
    sys.setrecursionlimit(20_000)  # one level for each cell on a path
    designs = {design.top: design for design in [*tops(), *(design for _, design in systems())]}
    # A serial board's only crossing is in here. Away from the ECP5, its PLL gives it one clock.
    designs["gg_tick_generator"] = Design("gg_tick_generator")
    rows, faults = [], []
    for top, design in designs.items():
        if report.is_wanted(top) and len(design.clocks()) > 1:
            synchronized, found = check(design)
            rows.append([top, synchronized, len(found)])
            faults += [f"{top}: {fault}" for fault in found]
    table = report.table(["Top", "Bits through synchronizers", "Other crossings"], rows)
    return report.conclude("crossings", table, faults if rows else ["no top has two clocks"])


if __name__ == "__main__":
    sys.exit(main())
