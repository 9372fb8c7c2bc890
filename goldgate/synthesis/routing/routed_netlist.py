"""The routed netlist as a design that the simulators can run.

It has the cells as nextpnr packed, placed and rewired them, and no delays. It does not show that
the bitstream encodes them rightly.
"""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from goldgate.errors import ToolError
from goldgate.tools.sources import Design

from ..netlist import Cell
from ..yosys import NETLIST_FILE, synthesize
from .nextpnr import ROUTED_FILE, RouteSettings
from .ports import restore_ports
from .router import Route

_MODELS = Path(__file__).with_name("ecp5_cell_models.sv")
_LOW, _HIGH = "1'b0", "1'b1"
_SCOPE_SIZE = 256  # Icarus takes time with the square of the number of nets in one scope
# By output of a LUT RAM's write port, the input that it passes on.
_WRITE_PORT = {
    **{"WADO0": "D0", "WADO1": "B0", "WADO2": "C0", "WADO3": "A0"},
    **{"WDO0": "C1", "WDO1": "A1", "WDO2": "D1", "WDO3": "B1"},
}


def routed_level(design: Design, routed: Route) -> Design:
    """A design with the top and the ports of `design`, made of the cells of its route."""
    [module] = json.loads((routed.directory / ROUTED_FILE).read_text())["modules"].values()
    if routed.settings.own_placer:
        restore_ports(module, routed.directory)
    if routed.settings.out_of_context:
        synthesized = _synthesized_module(design, routed.settings)
        _restore_constant_outputs(module, synthesized)
        _restore_registered_inputs(module, synthesized)
    text = "\n".join([*_module(design.top, module), _MODELS.read_text()])
    return Design(design.top, generated={f"{design.top}.sv": text}, roots=())


def _synthesized_module(design: Design, settings: RouteSettings) -> Any:
    directory = synthesize(design, device=settings.device, long_wires=settings.long_wires).directory
    return json.loads((directory / NETLIST_FILE).read_text())["modules"][design.top]


def _restore_constant_outputs(module: dict[str, Any], synthesized: dict[str, Any]) -> None:
    """Out of context, nextpnr leaves an output open if synthesis found that it is a constant."""
    for name, port in synthesized["ports"].items():
        for index, bit in enumerate(port["bits"]):
            if isinstance(bit, str):
                module["ports"][name]["bits"][index] = _HIGH if bit == "1" else _LOW


def _restore_registered_inputs(module: dict[str, Any], synthesized: dict[str, Any]) -> None:
    """Out of context an input has no driver, so a second packing takes it off a flip-flop."""
    inputs = {
        bit: routed_bit
        for name, port in synthesized["ports"].items()
        if port["direction"] == "input"
        for bit, routed_bit in zip(port["bits"], module["ports"][name]["bits"], strict=True)
    }
    for name, cell in synthesized["cells"].items():
        if cell["type"] == "TRELLIS_FF" and (bit := cell["connections"]["DI"][0]) in inputs:
            module["cells"][name]["connections"]["M"] = [inputs[bit]]


class _RoutedCell:
    """A cell's settings, and its pins as Verilog expressions."""

    def __init__(self, cell: Cell) -> None:
        self.kind: str = cell["type"]
        self.settings = {name: value.strip() for name, value in cell["parameters"].items()}
        self.nets = {pin: _net(bits[0]) for pin, bits in cell["connections"].items() if bits}

    def number(self, name: str) -> int:
        return int(self.settings.get(name, "0").replace("x", "0"), 2)

    def pin(self, name: str, if_open: str = _HIGH) -> str:
        """nextpnr takes constants off the pins, and sets each pin's own multiplexer instead."""
        choice = self.settings.get(f"{name}MUX")
        if choice in ("0", "1"):
            return f"1'b{choice}"
        return "~" * (choice == "INV") + self.nets.get(name, if_open)

    def bus(self, names: Iterable[str]) -> str:
        """Input pins side by side, the first lowest."""
        return f"{{{', '.join(reversed([self.pin(name) for name in names]))}}}"

    def drive(self, name: str, value: str) -> list[str]:
        """The statement that puts a value on an output, if the output is used."""
        return [f"assign {self.nets[name]} = {value};"] if name in self.nets else []


def _module(top: str, module: dict[str, Any]) -> Iterator[str]:
    ports = module["ports"]
    cells = [_RoutedCell(cell) for cell in module["cells"].values()]
    flip_flops = [cell for cell in cells if cell.kind == "TRELLIS_FF"]
    headers = (
        f"{port['direction']} wire {_range(len(port['bits']))}{name}"
        for name, port in ports.items()
    )
    yield f"module {top} ({', '.join(headers)});"
    nets = {net for cell in cells for net in cell.nets.values()}
    nets.update(_net(bit) for port in ports.values() for bit in port["bits"])
    initial = {cell.nets["Q"]: _reset_value(cell) for cell in flip_flops}
    scopes = defaultdict(list)
    for net in sorted(nets - {_LOW, _HIGH}):
        scope, name = net.split(".")
        scopes[scope].append(
            f"logic {name} = {initial[net]};" if net in initial else f"wire {name};"
        )
    for scope, declarations in scopes.items():
        yield from _in_scope(scope, declarations)
    for name, port in ports.items():
        if port["direction"] == "inout":
            raise ToolError(f"the routed netlist cannot be simulated, because {name} is inout")
        bits = f"{{{', '.join(map(_net, reversed(port['bits'])))}}}"
        yield (
            f"assign {bits} = {name};"
            if port["direction"] == "input"
            else f"assign {name} = {bits};"
        )
    yield from _flip_flops(flip_flops)
    others = [cell for cell in cells if cell.kind != "TRELLIS_FF"]
    for start in range(0, len(others), _SCOPE_SIZE):
        members = enumerate(others[start : start + _SCOPE_SIZE])
        statements = (line for at, cell in members for line in _statements(cell, f"cell{at}"))
        yield from _in_scope(f"cells{start}", statements)
    yield "endmodule"


def _in_scope(name: str, lines: Iterable[str]) -> list[str]:
    return [f"if (1) begin : {name}", *lines, "end"]


def _net(bit: int | str) -> str:
    return bit if isinstance(bit, str) else f"nets{bit // _SCOPE_SIZE}.n{bit}"


def _range(bits: int) -> str:
    return f"[{bits - 1}:0] " if bits > 1 else ""


def _statements(cell: _RoutedCell, name: str) -> list[str]:
    match cell.kind, cell.settings.get("MODE", "LOGIC"):
        case "TRELLIS_COMB", "LOGIC" if "OFX" not in cell.nets:
            return cell.drive("F", _lut(cell, "DCBA"))
        case "TRELLIS_COMB", "CCU2":
            return _carry_stage(cell, name)
        case "TRELLIS_COMB", "DPRAM":
            return _lut_ram(cell, name)
        case "TRELLIS_COMB", "RAMW_BLOCK":  # it only keeps a place free
            return []
        case "TRELLIS_RAMW", _:
            return [s for out, pin in _WRITE_PORT.items() for s in cell.drive(out, cell.pin(pin))]
        case "MULT18X18D", _:
            return _multiplier(cell, name)
        case "DP16KD", _:
            return _block_ram(cell, name)
        case "DCCA", _ if "CE" not in cell.nets:
            return cell.drive("CLKO", cell.pin("CLKI"))
        case "TRELLIS_IO", _ if "T" not in cell.nets:
            if cell.settings["DIR"] == "INPUT":
                return cell.drive("O", cell.pin("B"))
            return cell.drive("B", cell.pin("I"))
    raise ToolError(f"the routed netlist cannot be simulated: this use of {cell.kind} has no model")


def _lut(cell: _RoutedCell, pins: str) -> str:
    """The low entries of the truth table as multiplexers, through which no unused X passes."""

    def choose(table: int, pins: str) -> str:
        if not pins:
            return _HIGH if table & 1 else _LOW
        low, high = choose(table, pins[1:]), choose(table >> 2 ** len(pins[1:]), pins[1:])
        if low == high or pins[0] not in cell.nets:  # an open input is high
            return high
        return f"({cell.nets[pins[0]]} ? {high} : {low})"

    return choose(cell.number("INITVAL"), pins)


def _carry_stage(cell: _RoutedCell, name: str) -> list[str]:
    carry, starts_chain = cell.pin("FCI", _LOW), cell.settings["CCU2_INJECT1"] == "YES"
    return [
        f"wire {name} = {_lut(cell, 'DCBA')};",
        *cell.drive("F", name if starts_chain else f"{name} ^ {carry}"),
        *cell.drive("FCO", f"{name} ? {carry} : {_LOW if starts_chain else _lut(cell, 'BA')}"),
    ]


def _flip_flops(cells: list[_RoutedCell]) -> Iterator[str]:
    """One process for all that share their controls, which simulates much sooner."""
    groups = defaultdict(list)
    for cell in cells:
        edges = f"{'negedge' if cell.settings['CLKMUX'] == 'INV' else 'posedge'} {cell.nets['CLK']}"
        reset = cell.pin("LSR", _LOW)
        if cell.settings.get("SRMODE") == "ASYNC" and "LSR" in cell.nets:
            edges += f" or {'negedge' if '~' in reset else 'posedge'} {cell.nets['LSR']}"
        groups[edges, reset, cell.pin("CE")].append(cell)
    for (edges, reset, enable), members in groups.items():
        yield f"always @({edges}) if ({reset}) begin"
        yield from (f"{cell.nets['Q']} <= {_reset_value(cell)};" for cell in members)
        yield f"end else if ({enable}) begin"
        for cell in members:  # one that is not packed with its LUT takes its data on M
            yield f"{cell.nets['Q']} <= {cell.pin('DI' if cell.number('SD') else 'M')};"
        yield "end"


def _reset_value(flip_flop: _RoutedCell) -> str:
    return _HIGH if flip_flop.settings["REGSET"] == "SET" else _LOW


def _lut_ram(cell: _RoutedCell, name: str) -> list[str]:
    pins = {
        "clk": cell.pin("WCK"),
        "write": cell.pin("WRE"),
        "write_data": cell.pin("WD"),
        "write_address": cell.bus(["WAD3", "WAD1", "WAD2", "WAD0"]),  # as they meet A, B, C and D
        "read_address": cell.bus("ABCD"),
        "read_data": cell.nets.get("F", ""),
    }
    return [_instance("ecp5_lut_ram", name, {"CONTENTS": f"16'd{cell.number('INITVAL')}"}, pins)]


def _multiplier(cell: _RoutedCell, name: str) -> list[str]:
    registers = {"A": "INPUTA", "B": "INPUTB", "PRODUCT": "OUTPUT"}
    clocks = {key: cell.settings.get(f"REG_{at}_CLK", "NONE") for key, at in registers.items()}
    pins = {
        "clk": cell.pin(min(clocks.values()), _LOW),
        "enable_a": cell.pin(cell.settings.get("REG_INPUTA_CE", "CE0")),
        "enable_b": cell.pin(cell.settings.get("REG_INPUTB_CE", "CE0")),
        "enable_product": cell.pin("CE0"),  # the bitstream has no field for REG_OUTPUT_CE
        "signed_a": cell.pin("SIGNEDA"),
        "signed_b": cell.pin("SIGNEDB"),
        "a": cell.bus(_numbered("A", 18)),
        "b": cell.bus(_numbered("B", 18)),
        "product": f"{name}_p",
    }
    parameters = {f"REGISTER_{key}": int(clock != "NONE") for key, clock in clocks.items()}
    return [
        *_outputs(cell, f"{name}_p", _numbered("P", 36)),
        _instance("ecp5_multiplier", name, parameters, pins),
    ]


def _block_ram(cell: _RoutedCell, name: str) -> list[str]:
    parameters: dict[str, object] = {"ASYNC_RESET": int(cell.settings["RESETMODE"] == "ASYNC")}
    pins: dict[str, str] = {}
    statements = []
    for port in "AB":
        width, suffix = cell.number(f"DATA_WIDTH_{port}"), port.lower()
        halves = "AB" if width == 36 else port  # the widest word takes both ports' data pins
        inputs = [pin for half in halves for pin in _numbered(f"DI{half}", 18)]
        outputs = [pin for half in halves for pin in _numbered(f"DO{half}", 18)]
        only_writes = width == 36 and port == "A"
        statements += _outputs(cell, f"{name}_{suffix}", [] if only_writes else outputs)
        selected = (
            f"{cell.bus(_numbered(f'CS{port}', 3))} == 3'{cell.settings[f'CSDECODE_{port}'][1:]}"
        )
        parameters |= {
            f"WIDTH_{port}": width,
            f"WRITE_MODE_{port}": json.dumps(cell.settings.get(f"WRITEMODE_{port}", "NORMAL")),
            f"REGISTER_{port}": int(cell.settings[f"REGMODE_{port}"] == "OUTREG"),
        }
        pins |= {
            f"clk_{suffix}": cell.pin(f"CLK{port}"),
            f"enable_{suffix}": f"{cell.pin(f'CE{port}')} && {selected}",
            f"write_{suffix}": cell.pin(f"WE{port}"),
            f"output_enable_{suffix}": cell.pin(f"OCE{port}"),
            f"reset_{suffix}": cell.pin(f"RST{port}"),
            f"address_{suffix}": cell.bus(_numbered(f"AD{port}", 14)),
            f"write_data_{suffix}": f"36'({cell.bus(inputs)})",
            f"read_data_{suffix}": f"{name}_{suffix}",
        }
    # Each INITVAL has sixteen half words of 18 bits, 20 bits apart.
    rows = [cell.number(f"INITVAL_{row:02X}") for row in reversed(range(64))]
    packed = (sum((row >> 20 * at & 0x3FFFF) << 18 * at for at in range(16)) for row in rows)
    parameters["CONTENTS"] = "{" + ", ".join(f"288'h{row:x}" for row in packed) + "}"
    return [*statements, _instance("ecp5_block_ram", name, parameters, pins)]


def _numbered(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{bit}" for bit in range(count)]


def _outputs(cell: _RoutedCell, vector: str, pins: list[str]) -> list[str]:
    """Declares a model's output, and spreads its bits over these pins."""
    drivers = [line for at, pin in enumerate(pins) for line in cell.drive(pin, f"{vector}[{at}]")]
    return [f"wire [35:0] {vector};", *drivers]


def _instance(
    model: str, name: str, parameters: Mapping[str, object], pins: Mapping[str, str]
) -> str:
    values, ports = (", ".join(f".{k}({v})" for k, v in d.items()) for d in (parameters, pins))
    return f"{model} #({values}) {name} ({ports});"
