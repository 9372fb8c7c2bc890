"""cocotbext-axi's bus for a port as real designs have it, where `from_prefix` would refuse it."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

from cocotb.types import LogicArray
from cocotbext import axi

from goldgate.sim.ports import Interface, group
from goldgate.sim.top import SetupError, top_of

_WIDTHS = {"len": 8, "size": 3, "burst": 2, "lock": 1, "cache": 4, "prot": 3, "qos": 4, "region": 4}
_INCREMENTING = 1


def axi_bus(dut: Any, port: str) -> Any:
    """The bus of an AXI4, AXI-Lite or AXI-Stream port, by the name that `start` logs for it.

        memory = AxiRam(axi_bus(dut, "m_axi"), dut.clk, dut.rst, size=2**16)

    The port may lack IDs, size and burst, have AXI3's widths, or have names such as `awvalid_i`.
    If it only reads or only writes, its bus is for models like `AxiRamRead` or `AxiMasterWrite`.
    """
    top = top_of(dut)
    interfaces = [each for each in group(top.channels()) if each.kind != "valid/ready"]
    interface = next((each for each in interfaces if each.name.lower() == port.lower()), None)
    if interface is None:
        known = ", ".join(each.name for each in interfaces) or "none"
        raise SetupError(f"{top.name} has no AXI port {port}: it has {known}")
    signals = {}
    for channel in interface.channels:
        names = {**channel.fields, "valid": channel.valid, "ready": channel.ready}
        for field, name in names.items():
            if name:
                signal = top.signals[name]
                fits = len(signal) == _WIDTHS.get(field, len(signal))
                signals[channel.name + field] = signal if fits else _Resized(signal, _WIDTHS[field])
    if interface.kind == "AXI4":
        signals = _defaults(signals) | signals
    entity = SimpleNamespace(_name=f"{top.name}.{port}", _log=dut._log, **signals)
    return getattr(axi, _bus_class(interface)).from_entity(entity)


def one_way(interface: Interface) -> str:
    """The word in cocotbext-axi's names for a port that only reads or only writes, if any."""
    names = {channel.name for channel in interface.channels}
    return "" if "t" in names or {"ar", "aw"} <= names else "Read" if "ar" in names else "Write"


def _bus_class(interface: Interface) -> str:
    """The name of cocotbext-axi's class for the port's signals."""
    family = {"AXI4": "Axi", "AXI-Lite": "AxiLite", "AXI-Stream": "AxiStream"}[interface.kind]
    return f"{family}{one_way(interface)}Bus"


def _defaults(signals: dict[str, Any]) -> dict[str, Any]:
    """What the specification gives the signals that a port may leave out."""
    found: dict[str, _Absent] = {}
    for address, data, response in (("aw", "wdata", "b"), ("ar", "rdata", "r")):
        if data in signals:
            id_bits = max(len(signals.get(f"{channel}id", ())) for channel in (address, response))
            size = (len(signals[data]) // 8).bit_length() - 1
            found |= {f"{channel}id": _Absent(id_bits) for channel in (address, response)}
            found[f"{address}size"] = _Absent(_WIDTHS["size"], size)
            found[f"{address}burst"] = _Absent(_WIDTHS["burst"], _INCREMENTING)
    return found | {"wlast": _Absent(1), "rlast": _Absent(1)}


class _Absent:
    """Stands in for a signal: it reads as a constant, and ignores what is written."""

    def __init__(self, bits: int, constant: int = 0) -> None:
        self._bits, self._constant = bits, LogicArray.from_unsigned(constant, max(bits, 1))

    def __len__(self) -> int:
        return self._bits

    @property
    def value(self) -> Any:
        return self._constant

    @value.setter
    def value(self, value: Any) -> None:
        pass

    def setimmediatevalue(self, value: Any) -> None:
        self.value = value


class _Resized:
    """A signal that gives the width which AXI4 has for it."""

    def __init__(self, signal: Any, bits: int) -> None:
        self._signal, self._bits = signal, bits

    def __len__(self) -> int:
        return self._bits

    @property
    def value(self) -> Any:
        return self._signal.value

    @value.setter
    def value(self, value: Any) -> None:
        self._signal.value = value

    def setimmediatevalue(self, value: Any) -> None:
        self.value = value
