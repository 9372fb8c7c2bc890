"""Estimates a placement's timing, and says how hard each connection should pull on its two cells.

The method is Lagrangian relaxation. Each register's input has a multiplier, which grows while it is
late and shrinks while it is early. The multiplier flows back through the logic, mostly along the
latest inputs, and what flows through a connection is its weight.
"""

from __future__ import annotations

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ..netlist import Cell
from .packed import CONSTANTS, DEDICATED_PIN, NONE, Floats, Indices, PackedDesign, connections

# In ns, at the slowest speed grade. They only guide the placement: nextpnr times the result.
_LUT, _INTO_CARRY, _ALONG_CARRY, _OUT_OF_CARRY = 0.24, 0.45, 0.035, 0.44
_FLIP_FLOP, _LUT_RAM, _CONTROL_SETUP = 0.53, 0.93, 0.42
_RAM, _REGISTERED_RAM, _PRODUCT, _REGISTERED_PRODUCT, _BLOCK_SETUP = 5.8, 1.0, 3.9, 0.75, 0.3
_INTO_BLOCK = 0.3  # its pins are spread over several tiles

_NEARLY_LATEST = 0.4  # ns earlier than the latest input, an input gets 1/e as much of the flow
_STEP, _LARGEST_MULTIPLIER = 0.12, 12.0
_KEPT_WEIGHT = 0.85  # of the last weights, which keeps a mended path from springing back


def wire_delay(tiles: Floats) -> Floats:
    """The usual delay of a connection over so many tiles, from routes of an 85F."""
    return 0.55 + 0.033 * tiles + 0.2 * np.sqrt(tiles)


class TimingGraph:
    """Its nodes are the nets and the inputs of registers, and every clock has the same period."""

    def __init__(self, design: PackedDesign, period_ns: float) -> None:
        self._period = period_ns
        nodes: dict[object, int] = defaultdict(lambda: len(nodes))
        links: dict[tuple[int, int], int] = defaultdict(lambda: len(links))
        launches: dict[int, float] = {}
        arcs = []
        for name, cell in design.module["cells"].items():
            inputs, outputs = connections(cell, "input"), connections(cell, "output")
            launches |= {nodes[net]: _launch(cell, pin) for pin, net in outputs.items()}
            for pin, output, delay in _arcs(cell, inputs, outputs):
                driver = design.drivers.get(inputs[pin])
                if driver is None or design.names[driver] in CONSTANTS:
                    continue
                link = NONE if DEDICATED_PIN.fullmatch(pin) else links[driver, design.number[name]]
                end = nodes[outputs[output] if output else (name, pin)]
                arcs.append((nodes[inputs[pin]], end, link, delay))
        self.links: Indices = np.array(list(links), int).reshape(-1, 2)
        self.weights: Floats = np.zeros(len(links))
        table = np.array(arcs).reshape(-1, 4)
        starts, ends = table[:, :2].T.astype(int)
        depths = _depths(starts, ends, len(nodes))[ends]
        table = table[np.argsort(depths, kind="stable")]
        self._starts, self._ends, self._link_of_arc = table[:, :3].T.astype(int, order="C")
        self._cell_delays = table[:, 3].copy()
        bounds = np.cumsum(np.bincount(depths))
        self._levels = [slice(*pair) for pair in itertools.pairwise(bounds)]
        self._launches = np.zeros(len(nodes))
        self._launches[list(launches)] = list(launches.values())
        self._is_endpoint = np.array([isinstance(node, tuple) for node in nodes])
        self._multipliers = np.zeros(len(nodes))

    def lateness(self, positions: Floats) -> Floats:
        """By how many ns each register's input misses the period. It is negative if in time."""
        arrivals, _ = self._arrivals(positions)
        return np.extract(self._is_endpoint, arrivals) - self._period

    def update_weights(self, positions: Floats) -> None:
        """One step. `weights` has an entry for each of the `links`: a driver and a load."""
        arrivals, arc_arrivals = self._arrivals(positions)
        grown = self._multipliers + _STEP * (arrivals - self._period)
        self._multipliers = grown.clip(0, _LARGEST_MULTIPLIER) * self._is_endpoint
        shares = np.exp((arc_arrivals - arrivals[self._ends]) / _NEARLY_LATEST)
        shares /= np.bincount(self._ends, shares).clip(1)[self._ends]
        through, flows = self._multipliers.copy(), np.zeros(len(shares))
        for level in reversed(self._levels):
            flows[level] = through[self._ends[level]] * shares[level]
            np.add.at(through, self._starts[level], flows[level])
        pulls = np.bincount(self._link_of_arc + 1, flows, len(self.links) + 1)[1:]
        self.weights = _KEPT_WEIGHT * self.weights + (1 - _KEPT_WEIGHT) * pulls

    def _arrivals(self, positions: Floats) -> tuple[Floats, Floats]:
        """At each node, and by each arc."""
        x, y = positions.T
        drivers, loads = self.links.T
        lengths = np.abs(x[drivers] - x[loads]) + np.abs(y[drivers] - y[loads])
        by_arc = self._cell_delays + np.append(wire_delay(lengths), 0)[self._link_of_arc]
        arrivals = self._launches.copy()
        for level in self._levels:
            by_arc[level] += arrivals[self._starts[level]]
            np.maximum.at(arrivals, self._ends[level], by_arc[level])
        return arrivals, by_arc


def _launch(cell: Cell, pin: str) -> float:
    """From the clock to this output."""
    values = cell["parameters"]
    if cell["type"] == "TRELLIS_COMB":
        return _LUT_RAM if values.get("MODE") == "DPRAM" else 0
    if cell["type"] == "DP16KD":
        return _REGISTERED_RAM if values.get(f"REGMODE_{pin[2]}") == "OUTREG" else _RAM
    if cell["type"] == "MULT18X18D":
        return _REGISTERED_PRODUCT if "REG_OUTPUT_CLK" in values else _PRODUCT
    return _FLIP_FLOP


def _arcs(
    cell: Cell, inputs: dict[str, int], outputs: dict[str, int]
) -> Iterator[tuple[str, str | None, float]]:
    """An input, the output that follows from it or None for a register, and the delay."""
    kind, values = cell["type"], cell["parameters"]
    for pin in inputs:
        if kind == "TRELLIS_COMB" and re.fullmatch(r"[A-D]|FCI", pin):
            delays = (_OUT_OF_CARRY, _ALONG_CARRY) if pin == "FCI" else (_LUT, _INTO_CARRY)
            for output, delay in zip(("F", "FCO"), delays, strict=True):
                if output in outputs:
                    yield pin, output, delay
        elif DEDICATED_PIN.fullmatch(pin) and pin != "DI":
            continue
        elif kind == "MULT18X18D" and pin[0] in "AB" and f"REG_INPUT{pin[0]}_CLK" not in values:
            if "REG_OUTPUT_CLK" in values:
                yield pin, None, _INTO_BLOCK + _PRODUCT
            else:
                yield from ((pin, output, _INTO_BLOCK + _PRODUCT) for output in outputs)
        elif kind in ("DP16KD", "MULT18X18D"):
            yield pin, None, _INTO_BLOCK + _BLOCK_SETUP
        elif kind in ("TRELLIS_COMB", "TRELLIS_FF", "TRELLIS_RAMW") or kind.endswith("IOLOGIC"):
            yield pin, None, _CONTROL_SETUP if pin in ("LSR", "WRE") else 0


def _depths(starts: Indices, ends: Indices, nodes: int) -> Indices:
    """The most arcs on a path to each node. The nodes of a combinational loop keep 0."""
    depths, left = np.zeros(nodes, int), np.arange(len(starts))
    for depth in itertools.count(1):
        is_ready = np.bincount(ends[left], minlength=nodes)[starts[left]] == 0
        if not is_ready.any():
            break
        depths[ends[left[is_ready]]], left = depth, left[~is_ready]
    return depths
