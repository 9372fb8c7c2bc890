"""A bundle's hardware folder: the RTL with the board's top, constraints, and any Vivado script.

Nothing from a model's file, not even a name, is written into any of them.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from pathlib import Path

import jinja2

from goldgate.targets.boards import DEFAULT_BOARD, Ecp5Board, ZynqBoard
from goldgate.tools.file_set import FileSet, is_hdl
from goldgate.tools.sources import Design

TOP = "goldgate_top"

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    undefined=jinja2.StrictUndefined,
    keep_trailing_newline=True,
    trim_blocks=True,
    lstrip_blocks=True,
)


@dataclass(frozen=True)
class VerilogPort:
    """A port as the templates declare it."""

    direction: str
    bits: int
    name: str

    @property
    def range(self) -> str:
        return f"[{self.bits - 1}:0]" if self.bits > 1 else ""

    @property
    def signal(self) -> str:
        return self.name.rsplit("_", 1)[-1]


def ports_of(design: Design, prefix: str = "") -> list[VerilogPort]:
    """Those of the top's ports that start with `prefix`."""
    found = (VerilogPort(port.direction, port.bits, port.name) for port in design.ports())
    return [port for port in found if port.name.startswith(prefix)]


def board_top(engine: Design, board: ZynqBoard = DEFAULT_BOARD) -> Design:
    """The engine in the board's shell, with a stream mover if it has streams."""
    own = {port.name: port for port in ports_of(engine)}
    streams = [port for port in own.values() if port.name[1:7] == "_axis_"]
    mover = ports_of(Design("gg_stream_mover"), "m_axi_") if streams else []
    memory = [replace(port, name=f"m0_axi_{port.signal}") for port in mover]
    memory += [port for port in own.values() if re.match(r"m\d_axi_", port.name)]
    text = _TEMPLATES.get_template("top.v.jinja").render(
        top=TOP,
        board=board,
        engine=engine,
        own=own,
        registers=ports_of(Design("gg_board_shell"), "s_axil_"),
        streams=streams,
        mover=mover,
        memory=memory,
        masters=_masters(memory),
        channels=[port.name.removesuffix("addr") for port in memory if port.signal[2:] == "addr"],
        camera=[port for port in own.values() if port.name.startswith("camera_")],
    )
    return Design(TOP, generated={**engine.generated, f"{TOP}.sv": text}, roots=engine.roots)


def hardware_files(engine: Design, board: ZynqBoard = DEFAULT_BOARD) -> dict[str, bytes]:
    """The files of the folder for a Zynq, by their paths in the bundle."""
    top = board_top(engine, board)
    texts = {f"{TOP}.v" if name == f"{TOP}.sv" else name: t for name, t in top.files().items()}
    files = FileSet.by_suffix(texts)
    ports = ports_of(top)
    values = {
        "top": TOP,
        "board": board,
        "masters": _masters(ports),
        "camera": any(port.name.startswith("camera_") for port in ports),
        "headers": [name for name in files.texts if name not in files.units],
        "images": [name for name in texts if not is_hdl(name)],
    }
    for name in ("build.tcl", "pins.xdc", "timing.xdc"):
        texts[name] = _TEMPLATES.get_template(f"{name}.jinja").render(values)
    return _in_folder(texts, files)


def ecp5_hardware_files(top: Design, board: Ecp5Board) -> dict[str, bytes]:
    """The files of the folder for an ECP5 board's whole design, by their paths in the bundle."""
    return _in_folder(top.files() | {"pins.lpf": pin_constraints(board)}, top.file_set())


def pin_constraints(board: Ecp5Board) -> str:
    """The pins and the oscillator's frequency, as an LPF file."""
    return _TEMPLATES.get_template("pins.lpf.jinja").render(board=board)


def _in_folder(texts: dict[str, str], sources: FileSet) -> dict[str, bytes]:
    listed = [*(f"+incdir+{folder}" for folder in sources.include_folders), *sources.units]
    texts = texts | {"files.f": "".join(f"{line}\n" for line in listed)}
    return {f"hardware/{name}": text.encode() for name, text in texts.items()}


def _masters(ports: list[VerilogPort]) -> list[str]:
    return sorted({port.name[:6] for port in ports if re.match(r"m\d_axi_", port.name)})
