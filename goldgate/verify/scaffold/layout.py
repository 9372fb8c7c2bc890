"""Sorts a block's ports into clocks, resets, interfaces with their models, and the rest."""

from __future__ import annotations

import keyword
import re
from collections.abc import Sequence
from dataclasses import dataclass

from goldgate.sim.ports import Interface, find_interfaces
from goldgate.tools import clock_names
from goldgate.tools.hdl import ModulePort
from goldgate.verify.buses import one_way

_ENABLE = re.compile(r"(\w+_)?(a?clk_?en|ce|en|enable)(_i)?")
_NAMES_IN_BENCH = {"dut", "random", "start", "stall", "send", "receive", "rng", "cocotb", "bench"}
_NAMES_IN_BENCH |= {
    "range",
    "len",
    "bytes",
    "int",
    "list",
    "frame",
    "axi_bus",
    "results",
    "expected",
}


@dataclass(frozen=True)
class PortModel:
    """An interface and what the bench puts on it.

    `drives` says that the bench begins its transfers. `model` is a class of cocotbext-axi, or is
    empty for a plain handshake. `field_bits` are the widths of the payload of its data channel.
    """

    interface: Interface
    variable: str
    drives: bool
    model: str
    clock: str
    clock_is_a_guess: bool
    reset: str | None
    field_bits: dict[str, int]
    address_bits: int


class BlockLayout:
    """`inputs` gives a starting value to each input that nothing else drives."""

    def __init__(self, ports: Sequence[ModulePort]) -> None:
        self.bits = {port.name: port.bits for port in ports}
        self._directions = {port.name: port.direction for port in ports}
        single = [port.name for port in ports if port.direction == "input" and port.bits == 1]
        self.clocks, self.resets = clock_names.find_clocks(single), clock_names.find_resets(single)
        self._variables = set(_NAMES_IN_BENCH)
        interfaces = find_interfaces(self.bits, self._directions) if self.clocks else []
        self.models = [self._model(each) for each in interfaces if self._is_one_port(each)]
        taken = {*self.clocks, *self.resets} if self.clocks else set()
        for model in self.models:
            taken.update(name for channel in model.interface.channels for name in channel.signals)
        others = [port for port in ports if port.name not in taken]
        self.outputs = [port.name for port in others if port.direction == "output"]
        self.inputs = {port.name: _idle_value(port) for port in others if port.direction == "input"}

    def _is_one_port(self, interface: Interface) -> bool:
        """False for several ports that are packed into vectors."""
        return all(self.bits[channel.valid] == 1 for channel in interface.channels)

    def _model(self, interface: Interface) -> PortModel:
        channels = {channel.name: channel for channel in interface.channels}
        first = channels.get("ar") or channels.get("aw") or interface.channels[0]
        data = channels.get("r") or channels.get("w") or first
        drives = self._directions[first.valid] == "input"
        if interface.kind in ("AXI4", "AXI-Lite"):
            family = "Axi" if interface.kind == "AXI4" else "AxiLite"
            model = f"{family}{'Master' if drives else 'Ram'}{one_way(interface)}"
        elif interface.kind == "AXI-Stream" and "data" in first.fields:
            model = "AxiStreamSource" if drives else "AxiStreamSink"
        else:
            model = ""
        clock, resets = clock_names.domain_of(interface.name, self.clocks, self.resets)
        return PortModel(
            interface,
            self._new_variable(interface.name),
            drives,
            model,
            clock or self.clocks[0],
            clock is None,
            next(iter(resets), None),
            {field: self.bits[name] for field, name in data.fields.items()},
            self.bits.get(first.fields.get("addr", ""), 0),
        )

    def _new_variable(self, port: str) -> str:
        name = python_name(port)
        while name in self._variables or keyword.iskeyword(name):
            name += "_port"
        self._variables.add(name)
        return name


def python_name(name: str) -> str:
    """A Verilog name as a plain lower-case identifier."""
    word = re.sub(r"\W", "_", name.lower(), flags=re.ASCII).strip("_")
    return word if word[:1].isalpha() else f"port_{word}".rstrip("_")


def _idle_value(port: ModulePort) -> int:
    """An enable is on, so that the block runs. So is a reset that is active low."""
    name = clock_names.snake_case(port.name)
    inactive_reset = clock_names.is_reset(name) and clock_names.is_active_low(name)
    return int(port.bits == 1 and (bool(_ENABLE.fullmatch(name)) or inactive_reset))
