"""What a flat netlist, in Yosys's JSON, says about area and fan-out."""

from __future__ import annotations

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from goldgate.errors import ToolError
from goldgate.targets.area import Area

Cell = dict[str, Any]

_CLOCK_PINS = {"CLK", "WCLK", "CLKARDCLK", "CLKBWRCLK", "WCK", "CLK0", "CLKA", "CLKB"}
_MEMORIES = ("RAM", "DP16KD", "TRELLIS_DPR")
_BLOCK_DEPTH = 2
COPY_SUFFIX = "$copy"  # in the name of a flip-flop that duplicates another


class Netlist:
    """`registers` are the names that flip-flops had in the RTL: synthesis keeps them on nets."""

    def __init__(
        self, module: dict[str, Any], registers: set[str], areas: Mapping[str, Area]
    ) -> None:
        self._areas = areas
        self.cells: dict[str, Cell] = module["cells"]
        self._drivers = {bit: name for name, c in self.cells.items() for bit in _bits(c, "output")}
        self._net_names: dict[int, str] = {}
        self._anchors: dict[str, str] = {}
        for name, net in module["netnames"].items():
            for bit in () if net["hide_name"] else net["bits"]:
                self._net_names.setdefault(bit, name)
                if name in registers and bit in self._drivers:
                    self._net_names[bit] = self._anchors[self._drivers[bit]] = name
        for name, cell in self.cells.items():
            if cell["type"].startswith(_MEMORIES) and not cell["hide_name"]:
                self._anchors[name] = re.sub(r"(\.\d+)+(\.genblk.*)?$", "", name)
        self._owners = self._spread(self._anchors)

    def area(self, names: Iterable[str] | None = None) -> Area:
        """The area of the named cells, or of all."""
        kinds = Counter(self.cells[name]["type"] for name in names or self.cells)
        return sum((self._area_of(kind) * count for kind, count in kinds.items()), Area())

    def blocks(self) -> dict[str, Area]:
        """Area by instance. Logic counts towards the nearest register or memory that it feeds."""
        members = defaultdict(list)
        for name in self.cells:
            scopes = re.sub(r"\[\d+\]", "", self._owners.get(name, "")).split(".")[:-1]
            instances = [scope for scope in scopes if not scope.startswith(("g_", "genblk"))]
            members[".".join(instances[:_BLOCK_DEPTH]) or "(top)"].append(name)
        return {block: self.area(names) for block, names in sorted(members.items())}

    def describe(self, cell: str) -> str:
        """The register or memory that a cell is, or "" for logic."""
        return self._anchors.get(cell.partition(COPY_SUFFIX)[0], "")

    def owner(self, cell: str) -> str:
        """The register or memory that a cell is, or else the nearest one that it feeds."""
        return self._owners.get(cell, "")

    def fan_outs(self, count: int) -> list[dict[str, Any]]:
        """The nets that reach most pins, clocks aside."""
        loads = Counter(bit for cell in self.cells.values() for bit in _bits(cell, "input"))
        found = []
        for bit, pins in loads.most_common(count):
            driver = self._drivers.get(bit)
            kind = self.cells[driver]["type"] if driver else "port"
            net = self._net_names.get(bit) or f"logic before {self._owners.get(driver or '')}"
            found.append({"net": net, "loads": pins, "driver": kind})
        return found

    def _area_of(self, kind: str) -> Area:
        for pattern, area in self._areas.items():
            if re.fullmatch(pattern, kind):
                return area
        raise ToolError(
            f"Yosys left a {kind} cell, whose area is unknown: synthesize a module without it"
        )

    def _spread(self, anchors: dict[str, str]) -> dict[str, str]:
        owners = dict(anchors)
        queue = deque(anchors)
        while queue:
            name = queue.popleft()
            for bit in _bits(self.cells[name], "input"):
                driver = self._drivers.get(bit)
                if driver and driver not in owners:
                    owners[driver] = owners[name]
                    queue.append(driver)
        return owners


def _bits(cell: Cell, direction: str) -> Iterator[int]:
    for pin, bits in cell["connections"].items():
        is_clock = pin in _CLOCK_PINS or (pin == "C" and cell["type"].startswith("FD"))
        if cell["port_directions"][pin] == direction and not is_clock:
            yield from (bit for bit in bits if isinstance(bit, int))
