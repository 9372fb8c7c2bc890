"""Writes the top module: nets, and instances of the reader and of the stages. No logic."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from .fabric import StreamFabric
from .program import MemoryTable
from .stages import PipelineStage

TOP = "gg_stream_top"
_LOAD_HEADER_BITS = 32
_AXIL_INPUTS = {"awaddr": 12, "awvalid": 1, "wdata": 32, "wstrb": 4, "wvalid": 1, "bready": 1}
_AXIL_INPUTS |= {"araddr": 12, "arvalid": 1, "rready": 1}
_AXIL_OUTPUTS = {"awready": 1, "wready": 1, "bresp": 2, "bvalid": 1, "arready": 1, "rdata": 32}
_AXIL_OUTPUTS |= {"rresp": 2, "rvalid": 1}
_CAMERA = {"camera_pclk": 1, "camera_vsync": 1, "camera_href": 1, "camera_data": 8}

Connections = Mapping[str, int | str]


def _declared(kind: str, name: str, bits: int) -> str:
    return f"{kind} [{bits - 1}:0] {name}" if bits > 1 else f"{kind} {name}"


def _instance(module: str, name: str, parameters: Connections, ports: Connections) -> str:
    def listed(values: Connections) -> str:
        return ",\n".join(f"      .{key}({value})" for key, value in values.items())

    return f"  {module} #(\n{listed(parameters)}\n  ) {name} (\n{listed(ports)}\n  );\n"


def _stream(port: str, net: str) -> dict[str, str]:
    return {f"{port}_{signal}": f"{net}_{signal}" for signal in ("data", "valid", "ready")}


@dataclass
class TopWriter:
    """Names are made here and never taken from the model, so none of its text reaches the HDL."""

    fabric: StreamFabric
    tables: list[MemoryTable] = field(default_factory=list)
    _nets: dict[str, int] = field(default_factory=dict)
    _instances: list[str] = field(default_factory=list)
    _streams: list[str] = field(default_factory=list)
    _workers: list[str] = field(default_factory=list)
    _room: str = ""  # the net from the next buffer to the latest gate

    def add_table(self, table: MemoryTable, prefix: str = "") -> dict[str, int | str]:
        """Gives the parameters that tie a module to it."""
        self.tables.append(table)
        return {f"{prefix}TABLE": len(self.tables) - 1, f"{prefix}IMAGE": f'"{table.file}"'}

    def add_constant(self, table: MemoryTable) -> str:
        """Gives the net that holds it."""
        self._nets[table.name] = table.bits
        parameters = {"WIDTH": table.bits, "ROWS": 1, "LOAD_W": "LOAD_W", **self.add_table(table)}
        parameters |= self.fabric.registered
        ports = {"clk": "clk", "load": "load", "enable": "1'b0", "row": "1'b0", "data": table.name}
        self._instances.append(
            _instance("gg_stream_table", f"{table.name}_table", parameters, ports)
        )
        return table.name

    def add_stream(self, name: str, bits: int) -> None:
        """Declares the data, valid and ready nets, which the next stage will read."""
        self._nets |= {f"{name}_data": bits, f"{name}_valid": 1, f"{name}_ready": 1}
        self._streams.append(name)

    def add_stage(self, stage: PipelineStage, prefix: str, counted: bool) -> None:
        """Instantiates it after the last stream. A `counted` one drives a work counter."""
        name = f"{prefix}_{stage.module}"
        if repeats := sum(earlier.startswith(name) for earlier in self._streams):
            name += str(repeats + 1)
        parameters: dict[str, int | str] = dict(stage.parameters)
        ports = {
            "clk": "clk",
            "rst": "rst",
            **_stream("s", self._streams[-1]),
            **_stream("m", name),
        }
        if stage.module == "gate":
            self._room = f"{name}_room"
            self._nets[self._room] = 1
        if stage.module in ("gate", "buffer"):
            ports["room"] = self._room
        if stage.table:
            parameters |= {**self.add_table(stage.table(name)), "LOAD_W": "LOAD_W"}
            ports["load"] = "load"
        if stage.port:
            port, value = stage.port
            if callable(value):
                ports[port] = self.add_constant(value(f"{name}_{port}"))
            else:
                bits = stage.parameters["DATA_W"]
                ports[port] = f"{bits}'h{value % (1 << bits):x}"
        self.add_stream(name, stage.beat_bits)
        self._workers += [name] * counted
        self._instances.append(_instance(f"gg_stream_{stage.module}", name, parameters, ports))

    def text(self, reader: Connections, limits: str) -> str:
        """`reader` has the parameters of `gg_digit_reader`."""
        element = int(reader["ELEMENT_W"])
        inputs = {"clk": 1, "rst": 1, **{f"s_axil_{n}": bits for n, bits in _AXIL_INPUTS.items()}}
        inputs |= {"s_axis_tdata": element * int(reader["IN_LANES"]), "s_axis_tlast": 1}
        inputs |= {"s_axis_tvalid": 1, "m_axis_tready": 1, **(_CAMERA if reader["CAMERA"] else {})}
        outputs = {"irq": 1, **{f"s_axil_{name}": bits for name, bits in _AXIL_OUTPUTS.items()}}
        outputs |= {"s_axis_tready": 1, "m_axis_tdata": element * int(reader["OUT_LANES"])}
        outputs |= {"m_axis_tlast": 1, "m_axis_tvalid": 1}
        ports = dict.fromkeys(_CAMERA, "'0") | {name: name for name in (*inputs, *outputs, "load")}
        ports |= _stream("pixels", self._streams[0]) | _stream("results", self._streams[-1])
        ports["limits"] = limits
        for signal in ("valid", "ready"):
            nets = ", ".join(f"{name}_{signal}" for name in reversed(self._workers))
            ports[f"work_{signal}"] = f"{{{nets}}}"
        reader = {**reader, "STAGES": len(self._workers), "LOAD_W": "LOAD_W"}
        header = [_declared("    input  wire ", name, bits) for name, bits in inputs.items()]
        header += [_declared("    output logic", name, bits) for name, bits in outputs.items()]
        load_bits = _LOAD_HEADER_BITS + max(table.bits for table in self.tables)
        return "\n".join(
            [
                "// SPDX-License-Identifier: Apache-2.0",
                "// Written by goldgate: one network's stages, and the digit reader around them.",
                "\n`default_nettype none\n",
                f"module {TOP} (\n" + ",\n".join(header) + "\n);",
                f"  localparam int LOAD_W = {load_bits};\n",
                "  logic [LOAD_W-1:0] load;",
                *(_declared("  logic", name, bits) + ";" for name, bits in self._nets.items()),
                "",
                _instance("gg_digit_reader", "reader", reader, ports),
                *self._instances,
                "endmodule",
                "\n`default_nettype wire\n",
            ]
        )
