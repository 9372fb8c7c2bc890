"""The synthesized netlist as a design that the simulators can run."""

from __future__ import annotations

import json
from pathlib import Path

from goldgate.errors import ToolError
from goldgate.tools.cache import cached, entry_path
from goldgate.tools.sources import Design

from .compaction import compact
from .netlist import Cell
from .yosys import NETLIST_FILE, run_script, synthesize

_WRITE = """
read_json gates.json
delete =A:blackbox =A:whitebox
read_verilog -lib +/xilinx/cells_sim.v
splitnets
opt_clean -purge
write_verilog -noattr gates.v
write_file cells.v +/xilinx/cells_sim.v
"""
_FLIP_FLOP_BANK = Path(__file__).with_name("flip_flop_bank.sv")
_BLOCK_RAM = Path(__file__).with_name("block_ram_model.sv")
# What Verilator says of generated code and of Yosys's cell models is of no use to anyone.
_QUIET = "".join(
    f"/* verilator lint_off {warning} */\n"
    for warning in ("COMBDLY", "INITIALDLY", "SPECIFYIGN", "BLKANDNBLK", "LATCH")
)


def gate_level(design: Design, compacted: bool = False) -> Design:
    """A design with the same top and ports, made of the cells that `synthesize` counted.

    `compacted` loses the nets' names, and builds far sooner if there are thousands of flip-flops.
    """
    synthesis = synthesize(design)

    def make(entry: Path) -> None:
        netlist = json.loads((synthesis.directory / NETLIST_FILE).read_text())
        for cell in netlist["modules"][design.top]["cells"].values():
            if cell["type"].startswith("RAMB"):
                _use_ram_model(cell)
        if compacted:
            compact(netlist["modules"][design.top])
        (entry / "gates.json").write_text(json.dumps(netlist))
        script = _WRITE.replace("splitnets\nopt_clean -purge\n", "") if compacted else _WRITE
        run_script(script, entry, "gates.log", f"writing the netlist of {design.top}")
        (entry / "gates.json").unlink()

    key = [synthesis.directory.name, Path(__file__).read_text()]
    key += [Path(__file__).with_name("compaction.py").read_text()] * compacted
    entry = cached(entry_path("syntheses", f"{design.top}-gates", key), make)
    texts = [path.read_text() for path in (entry / "gates.v", entry / "cells.v", _BLOCK_RAM)]
    texts += [_FLIP_FLOP_BANK.read_text()] * compacted
    return Design(design.top, generated={f"{design.top}.sv": _QUIET + "".join(texts)}, roots=())


def _use_ram_model(cell: Cell) -> None:
    """Yosys's block RAMs have timing but no behaviour."""
    given = cell["parameters"]
    if given.get("RAM_EXTENSION_A", "NONE") != "NONE":
        raise ToolError("the netlist has cascaded block RAMs, which cannot be simulated")
    halves = 2 if cell["type"] == "RAMB36E1" else 1

    def joined(prefix: str, rows: int) -> str:
        parts = (given.get(f"{prefix}_{row:02X}", "").zfill(256) for row in reversed(range(rows)))
        return "".join(parts).replace("x", "0")

    kept = ("READ_WIDTH", "WRITE_WIDTH", "WRITE_MODE", "SRVAL", "INIT")
    cell["type"] = "block_ram_model"
    cell["parameters"] = {
        **{f"{name}_{port}": given[f"{name}_{port}"] for name in kept for port in "AB"},
        "HALVES": halves,
        "DATA": joined("INIT", 64 * halves),
        "PARITY": joined("INITP", 8 * halves),
    }
    unused = ("REGCE", "RSTREG")  # of the output registers, which Yosys never turns on
    cell["connections"] = {p: b for p, b in cell["connections"].items() if not p.startswith(unused)}
