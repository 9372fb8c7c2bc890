"""Boards: all that a bundle's top, constraints and build script need to know of one."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from .area import Area
from .devices import ECP5_45F, ECP5_85F, ZYNQ_7020, Device
from .names import find_named
from .sdram import M12L64322A, MT48LC16M16, Sdram


@dataclass(frozen=True)
class Board:
    """An FPGA with its pins and its memory."""

    name: str
    device: Device


@dataclass(frozen=True)
class ZynqBoard(Board):
    """`part` and `board_part` are Vivado's names for the packaged device and for the board."""

    part: str
    board_part: str
    engine_base: int  # where the processor finds the engine's registers
    io_standard: str
    pins: Mapping[str, tuple[str, str]]  # by port: the package pin, and its place on the board


@dataclass(frozen=True)
class Ecp5Board(Board):
    """A board that `goldgate build` makes bitstreams for. Its host is on a serial port.

    `pins` has the package pin of each port of the top. A signal that the board ties off has none.
    """

    package: str
    speed_grade: int
    oscillator_mhz: int
    baud_rate: int
    usual_port: str  # what Linux calls its serial port, if no other is plugged in
    sdram: Sdram
    loader_name: str  # for openFPGALoader's --board
    io_standard: str
    pins: Mapping[str, str]
    leds_active_low: bool


# What an ECP5 board's top adds to the engine: the SDRAM controller, the UART bridge and the rest.
ECP5_SYSTEM_AREA = Area(lut=1_600, ff=1_500, bram36=0.5)
ECP5_STREAM_MOVER_AREA = Area(lut=1_300, ff=1_100)  # and to an engine that has streams


def _bus(port: str, pins: str) -> dict[str, str]:
    """`pins` starts with that of bit 0."""
    return {f"{port}[{bit}]": pin for bit, pin in enumerate(pins.split())}


PYNQ_Z2 = ZynqBoard(
    name="Pynq-Z2",
    device=ZYNQ_7020,
    part="xc7z020clg400-1",
    board_part="tul.com.tw:pynq-z2:part0:1.0",
    engine_base=0x43C0_0000,
    io_standard="LVCMOS33",
    pins={
        "uart_tx": ("Y18", "Pmod A, pin 1"),
        "uart_rx": ("Y19", "Pmod A, pin 2"),
        "camera_pclk": ("U18", "Pmod A, pin 7"),
        "camera_vsync": ("U19", "Pmod A, pin 8"),
        "camera_href": ("W18", "Pmod A, pin 9"),
        "camera_data[0]": ("W14", "Pmod B, pin 1"),
        "camera_data[1]": ("Y14", "Pmod B, pin 2"),
        "camera_data[2]": ("T11", "Pmod B, pin 3"),
        "camera_data[3]": ("T10", "Pmod B, pin 4"),
        "camera_data[4]": ("V16", "Pmod B, pin 7"),
        "camera_data[5]": ("W16", "Pmod B, pin 8"),
        "camera_data[6]": ("V12", "Pmod B, pin 9"),
        "camera_data[7]": ("W13", "Pmod B, pin 10"),
    },
)

# Revisions 2 and 3. The pins are those of the makers' constraints (emard/ulx3s) and litex-boards.
ULX3S_85F = Ecp5Board(
    name="ULX3S 85F",
    device=ECP5_85F,
    package="CABGA381",
    speed_grade=6,
    oscillator_mhz=25,
    baud_rate=3_000_000,  # the fastest of its FT231X
    usual_port="/dev/ttyUSB0",
    sdram=MT48LC16M16,
    loader_name="ulx3s",
    io_standard="LVCMOS33",
    pins={
        "oscillator": "G2",
        "uart_tx": "L4",
        "uart_rx": "M1",
        **_bus("led", "B2 C2 C1 D2 D1 E2 E1 H3"),
        "sdram_clk": "F19",
        "sdram_cke": "F20",
        "sdram_cs_n": "P20",
        "sdram_ras_n": "R20",
        "sdram_cas_n": "T19",
        "sdram_we_n": "T20",
        **_bus("sdram_ba", "P19 N20"),
        **_bus("sdram_a", "M20 M19 L20 L19 K20 K19 K18 J20 J19 H20 N19 G20 G19"),
        **_bus("sdram_dqm", "U19 E20"),
        **_bus("sdram_dq", "J16 L18 M18 N18 P18 T18 T17 U20 E19 D20 D19 C20 E18 F18 J18 J17"),
    },
    leds_active_low=False,
)

# Revision 7.2, on the carrier whose DAPLink gives JTAG and the serial port. The pins are those of
# wuxx/Colorlight-FPGA-Projects and litex-boards. The two number the data pins differently, which
# does not matter with no byte masks. The board also ties CKE high and CS low.
COLORLIGHT_I9 = Ecp5Board(
    name="Colorlight i9",
    device=ECP5_45F,
    package="CABGA381",
    speed_grade=6,
    oscillator_mhz=25,
    baud_rate=115_200,  # what other designs use with that DAPLink, whose limit is not published
    usual_port="/dev/ttyACM0",
    sdram=M12L64322A,
    loader_name="colorlight-i9",
    io_standard="LVCMOS33",
    pins={
        "oscillator": "P3",
        "uart_tx": "J17",
        "uart_rx": "H18",
        **_bus("led", "L2"),
        "sdram_clk": "B9",
        "sdram_ras_n": "B10",
        "sdram_cas_n": "A9",
        "sdram_we_n": "A10",
        **_bus("sdram_ba", "B11 C8"),
        **_bus("sdram_a", "B13 C14 A16 A17 B16 B15 A14 A13 A12 A11 B12"),
        **_bus(
            "sdram_dq",
            "B6 A5 A6 A7 C7 B8 B5 A8 D8 D7 E8 D6 C6 D5 E7 C5 "
            "C10 D9 E11 D11 C11 D12 E9 C12 E14 C15 E13 D15 E12 B17 D14 D13",
        ),
    },
    leds_active_low=True,
)

BOARDS = {board.name: board for board in (PYNQ_Z2, ULX3S_85F, COLORLIGHT_I9)}
ECP5_BOARDS = [board for board in BOARDS.values() if isinstance(board, Ecp5Board)]
DEFAULT_BOARD = PYNQ_Z2


def board_named(name: str) -> Board:
    """In any letter case and with any punctuation, such as `ulx3s-85f`."""
    return find_named("board", BOARDS.values(), name)
