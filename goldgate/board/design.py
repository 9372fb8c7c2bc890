"""The top of an ECP5 board's bitstream: an engine, `gg_serial_board`, and the board's pins."""

from __future__ import annotations

import re
import zlib
from collections import Counter
from pathlib import Path

import jinja2

from goldgate.targets.boards import Ecp5Board
from goldgate.targets.pll import Pll, pll_for
from goldgate.tools.sources import Design

TOP = "goldgate_board"

_TEMPLATE = Path(__file__).with_name("top.sv.jinja")
_SDRAM_OUTPUTS = ("clk", "ras_n", "cas_n", "we_n", "ba", "a", "dqm")


def name_id(name: str) -> int:
    """What the identity registers hold for a board or an engine of this name."""
    return zlib.crc32(name.encode())


def board_pll(board: Ecp5Board, clock_mhz: float | None = None) -> Pll:
    """How `board_design` sets the PLL. The clock defaults to that of the board's device."""
    return pll_for(board.oscillator_mhz, clock_mhz or board.device.clock_mhz)


def board_design(
    engine_name: str, engine: Design, board: Ecp5Board, clock_mhz: float | None = None
) -> Design:
    """The whole FPGA, with the ports that `board.pins` names. It works at slower clocks too.

    An engine with streams gets a stream mover. Nothing here depends on the model.
    """
    pll = board_pll(board, clock_mhz)
    bits = {port.name: port.bits for port in engine.ports()}
    has_streams = "s_axis_tdata" in bits
    readers = ["m_axi"] if has_streams else _prefixes(bits, "_araddr")
    (writer,) = ["m_axi"] if has_streams else _prefixes(bits, "_awaddr")
    parameters = board.sdram.controller_parameters(pll.mhz) | {
        "BOARD_ID": name_id(board.name),
        "ENGINE_ID": name_id(engine_name),
        "OSCILLATOR_HZ": board.oscillator_mhz * 1_000_000,
        "BAUD": board.baud_rate,
        "REFRESH_HZ": board.sdram.refresh_hz,
        "FEEDBACK_DIVIDER": pll.feedback_divider,
        "OUTPUT_DIVIDER": pll.output_divider,
        "READERS": len(readers),
    }
    template = jinja2.Template(
        _TEMPLATE.read_text(),
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    text = template.render(
        top=TOP,
        board=board,
        pins=Counter(re.sub(r"\[\d+\]", "", port) for port in board.pins),
        sdram_outputs=[f"sdram_{name}" for name in _SDRAM_OUTPUTS],
        parameters=Design(TOP, parameters).literals(),
        engine=engine,
        bits=bits,
        has_streams=has_streams,
        readers=readers,
        writer=writer,
    )
    return Design(TOP, generated={**engine.generated, f"{TOP}.sv": text}, roots=engine.roots)


def _prefixes(ports: dict[str, int], suffix: str) -> list[str]:
    """Those of the AXI4 masters that have this signal."""
    return [name.removesuffix(suffix) for name in ports if re.fullmatch(rf"m\d_axi{suffix}", name)]
