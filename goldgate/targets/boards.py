"""Boards: all that a bundle's top, constraints and build script need to know of one."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from .devices import ZYNQ_7020, Device


@dataclass(frozen=True)
class Board:
    """`part` and `board_part` are Vivado's names for the packaged device and for the board."""

    name: str
    device: Device
    part: str
    board_part: str
    engine_base: int  # where the processor finds the engine's registers
    io_standard: str
    pins: Mapping[str, tuple[str, str]]  # by port: the package pin, and its place on the board


PYNQ_Z2 = Board(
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

DEFAULT_BOARD = PYNQ_Z2
