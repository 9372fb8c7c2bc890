"""Moves flip-flops into the ECP5's multipliers and block RAMs, which Yosys does not do.

At speed grade 6, a product takes 3.9 ns without the multiplier's own registers and 0.7 ns with
them. A block RAM's data takes 5.8 ns without its output register and 1.0 ns with it.

A register moves only if all its bits share a rising clock and an enable, have no reset and start
at zero, as the registers inside those blocks do. Every net keeps its value in every cycle.
"""

from __future__ import annotations

import itertools
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from .netlist import Cell

Bit = int | str  # a net's number, or a constant such as "1"

_OPERAND_BITS, _PRODUCT_BITS, _RAM_PORT_BITS = 18, 36, 18
_PLAIN = {"CLKMUX": "CLK", "LSRMUX": "LSR", "REGSET": "RESET", "LSRMODE": "LSR"}


@dataclass(frozen=True)
class _Clocking:
    clock: Bit
    enable: Bit = "1"
    enabled_when_low: bool = False


def absorb_registers(module: dict[str, Any]) -> None:
    """Changes a flat module of Yosys's JSON. Blocks that already have registers are left alone."""
    editor = _Editor(module)
    multipliers = [
        cell
        for cell in editor.cells_of_type("MULT18X18D")
        if not any(name.startswith("REG_") for name in cell["parameters"])
    ]
    # Outputs come first: a register between two blocks saves most in the first of them.
    for ram in editor.cells_of_type("DP16KD"):
        _absorb_read_registers(editor, ram)
    product_enable = _absorb_product_registers(editor, multipliers)
    for multiplier in multipliers:
        _absorb_operand_registers(editor, multiplier)
        if product_enable is not None and _is_clocked(multiplier):
            editor.connect(multiplier, "CE0", product_enable)  # so that no other net takes the line


def _absorb_read_registers(editor: _Editor, ram: Cell) -> None:
    parameters, pins = ram["parameters"], ram["connections"]
    # With a 36-bit write port, port B reads through the data pins and registers of both.
    is_simple_dual_port = int(parameters.get("DATA_WIDTH_A", "0"), 2) == 2 * _RAM_PORT_BITS
    for port, halves in [("B", "AB")] if is_simple_dual_port else [("A", "A"), ("B", "B")]:
        outputs = [f"DO{half}{bit}" for half in halves for bit in range(_RAM_PORT_BITS)]
        clocking = editor.register_after(ram, outputs)
        if (
            clocking
            and pins[f"CLK{port}"] == [clocking.clock]
            and parameters.get(f"CLK{port}MUX") != "INV"
            and parameters.get(f"REGMODE_{port}") != "OUTREG"
            and pins.get(f"RST{port}") == ["0"]  # it would clear the output register too
        ):
            editor.remove_register_after(ram, outputs)
            editor.connect(ram, f"OCE{port}", editor.enable(clocking))
            parameters.update({f"REGMODE_{half}": "OUTREG" for half in halves})


def _absorb_product_registers(editor: _Editor, multipliers: list[Cell]) -> Bit | None:
    """Moves those that have the commonest enable, and gives that enable.

    The four multipliers of a DSP block share four enable lines, and in the chip every product
    register follows line 0: the bitstream has no field for REG_OUTPUT_CE. nextpnr does not know
    this. It would put two enables in one block, and move the second to a line that has no effect.
    """
    outputs = [f"P{bit}" for bit in range(_PRODUCT_BITS)]
    groups = defaultdict(list)
    for multiplier in multipliers:
        if clocking := editor.register_after(multiplier, outputs):
            groups[clocking].append(multiplier)
    if not groups:
        return None
    commonest = max(groups, key=lambda clocking: len(groups[clocking]))
    for multiplier in groups[commonest]:
        editor.remove_register_after(multiplier, outputs)
        _turn_on_register(editor, multiplier, "OUTPUT", "CE0", commonest)
    return editor.enable(commonest)


def _absorb_operand_registers(editor: _Editor, multiplier: Cell) -> None:
    """Both or neither, and on the product's clock, because nextpnr can time nothing else."""
    pins = multiplier["connections"]
    operands = {name: [f"{name}{bit}" for bit in range(_OPERAND_BITS)] for name in "AB"}
    clockings = {
        name: editor.register_before(multiplier, operand)
        for name, operand in operands.items()
        if any(isinstance(pins[pin][0], int) for pin in operand)
    }
    clocks = {clocking.clock if clocking else None for clocking in clockings.values()}
    clocks.update(pins["CLK0"] if _is_clocked(multiplier) else [])
    has_fixed_signs = all(pins.get(f"SIGNED{name}") in (["0"], ["1"]) for name in operands)
    if len(clocks) != 1 or (clock := clocks.pop()) is None or not clockings or not has_fixed_signs:
        return
    for (name, operand), line in zip(operands.items(), ("CE1", "CE2"), strict=True):
        editor.bypass_register_before(multiplier, operand)
        # A constant is in its register after the first edge, before which the other operand is 0.
        clocking = clockings.get(name) or _Clocking(clock)
        _turn_on_register(editor, multiplier, f"INPUT{name}", line, clocking)


def _turn_on_register(
    editor: _Editor, multiplier: Cell, register: str, line: str, clocking: _Clocking
) -> None:
    for control, pin, bit in (
        ("CLK", "CLK0", clocking.clock),
        ("CE", line, editor.enable(clocking)),
        ("RST", "RST0", "0"),
    ):
        multiplier["parameters"][f"REG_{register}_{control}"] = pin
        editor.connect(multiplier, pin, bit)


def _is_clocked(multiplier: Cell) -> bool:
    return bool(multiplier["connections"].get("CLK0"))


class _Editor:
    """A netlist's cells, with the loads of each net and the flip-flop that drives it."""

    def __init__(self, module: dict[str, Any]) -> None:
        self._cells: dict[str, Cell] = module["cells"]
        self._loads: dict[Bit, set[tuple[int, str]]] = defaultdict(set)
        self._names = {id(cell): name for name, cell in self._cells.items()}
        self._flip_flops = {
            cell["connections"]["Q"][0]: cell for cell in self.cells_of_type("TRELLIS_FF")
        }
        self._inverses: dict[Bit, Bit] = {}
        self._ports = {bit for port in module["ports"].values() for bit in port["bits"]}
        nets = {*self._ports, *(bit for net in module["netnames"].values() for bit in net["bits"])}
        for cell in self._cells.values():
            for pin, bits in cell["connections"].items():
                nets.update(bits)
                for bit in bits if cell["port_directions"][pin] != "output" else ():
                    self._loads[bit].add((id(cell), pin))
        self._new_nets = itertools.count(
            max((n for n in nets if isinstance(n, int)), default=1) + 1
        )

    def cells_of_type(self, kind: str) -> list[Cell]:
        return [cell for cell in self._cells.values() if cell["type"] == kind]

    def register_after(self, cell: Cell, pins: list[str]) -> _Clocking | None:
        """The clocking of the one register that these outputs feed, if they feed nothing else."""
        clockings = set()
        for bit in self._used_outputs(cell, pins).values():
            loads = self._loads[bit]
            if bit in self._ports or [pin for _, pin in loads] != ["DI"]:
                return None
            clockings.add(_clocking_of(self._only_load(bit)))
        return clockings.pop() if len(clockings) == 1 else None

    def remove_register_after(self, cell: Cell, pins: list[str]) -> None:
        """The cell drives the register's nets from now on."""
        for pin, bit in self._used_outputs(cell, pins).items():
            flip_flop = self._only_load(bit)
            cell["connections"][pin] = flip_flop["connections"]["Q"]
            self._remove(flip_flop)

    def register_before(self, cell: Cell, pins: list[str]) -> _Clocking | None:
        """The clocking of the one register that drives all of these inputs but those tied low."""
        bits = {cell["connections"][pin][0] for pin in pins} - {"0"}
        if not bits <= self._flip_flops.keys():
            return None
        clockings = {_clocking_of(self._flip_flops[bit]) for bit in bits}
        return clockings.pop() if len(clockings) == 1 else None

    def bypass_register_before(self, cell: Cell, pins: list[str]) -> None:
        """The cell takes the register's inputs. A flip-flop stays only if it has another load."""
        for pin in pins:
            [bit] = cell["connections"][pin]
            if flip_flop := self._flip_flops.get(bit):
                self.connect(cell, pin, flip_flop["connections"]["DI"][0])
                if not self._loads[bit] and bit not in self._ports:
                    self._remove(flip_flop)

    def enable(self, clocking: _Clocking) -> Bit:
        """The enable as an active-high net."""
        if not clocking.enabled_when_low:
            return clocking.enable
        if clocking.enable not in self._inverses:
            self._inverses[clocking.enable] = self._add_inverter(clocking.enable)
        return self._inverses[clocking.enable]

    def connect(self, cell: Cell, pin: str, bit: Bit) -> None:
        """Puts `bit` on an input, in place of what was there."""
        for old in cell["connections"].get(pin, ()):
            self._loads[old].discard((id(cell), pin))
        cell["connections"][pin], cell["port_directions"][pin] = [bit], "input"
        self._loads[bit].add((id(cell), pin))

    def _add_inverter(self, bit: Bit) -> Bit:
        output = next(self._new_nets)
        cell = {
            "hide_name": 1,
            "type": "LUT4",
            "parameters": {"INIT": "01" * 8},
            "attributes": {},
            "port_directions": {"Z": "output"},
            "connections": {"Z": [output]},
        }
        self._names[id(cell)] = f"$absorb${output}"
        self._cells[self._names[id(cell)]] = cell
        for pin in "ABCD":
            self.connect(cell, pin, bit if pin == "A" else "0")
        return output

    def _used_outputs(self, cell: Cell, pins: list[str]) -> dict[str, Bit]:
        bits = {pin: bit for pin in pins for bit in cell["connections"].get(pin, ())}
        return {pin: bit for pin, bit in bits.items() if self._loads[bit] or bit in self._ports}

    def _only_load(self, bit: Bit) -> Cell:
        [(cell, _)] = self._loads[bit]
        return self._cells[self._names[cell]]

    def _remove(self, flip_flop: Cell) -> None:
        for pin, bits in flip_flop["connections"].items():
            for bit in bits:
                self._loads[bit].discard((id(flip_flop), pin))
        del self._flip_flops[flip_flop["connections"]["Q"][0]]
        del self._cells[self._names.pop(id(flip_flop))]


def _clocking_of(cell: Cell) -> _Clocking | None:
    """None unless the cell is a flip-flop that a block's register can replace."""
    if cell["type"] != "TRELLIS_FF" or "keep" in cell["attributes"]:
        return None
    # Yosys's JSON puts a space after a string that looks like a number, such as "1".
    parameters = {name: value.strip() for name, value in cell["parameters"].items()}
    pins, enable_mode = cell["connections"], parameters.get("CEMUX", "1")
    if pins["LSR"] != ["0"] or any(
        parameters.get(k, value) != value for k, value in _PLAIN.items()
    ):
        return None
    if enable_mode == "1":
        return _Clocking(pins["CLK"][0])
    if enable_mode in ("CE", "INV"):
        return _Clocking(pins["CLK"][0], pins["CE"][0], enable_mode == "INV")
    return None
