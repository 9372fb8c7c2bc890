"""Viewer layouts for GTKWave and Surfer, and the AXI log, beside an FST."""

from __future__ import annotations

import math
import os
import re
import shutil
import struct
import subprocess
import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from .waves import Waves, carries_results

GTKWAVE_FILE, SURFER_FILE, AXI_LOG_FILE = "waves.gtkw", "waves.sucl", "axi.log"

_VALUES = ("expected", "actual")
_VERDICT = ("cycle", "failure", *_VALUES)
_CONSTANT = ("id", "size", "burst", "prot", "lock", "cache", "qos", "region")
# GTKWave's trace flags.
_HEX, _DECIMAL, _SIGNED_DECIMAL, _BINARY, _ENUM = 0x22, 0x24, 0x420, 0x28, 0x100000000
_ZOOM_CYCLES = 2.85  # cycles between two marks of its time axis
_CYCLES_OF_ROOM = 50  # after the marker: enough for a window as wide as a 4K screen
_LONGEST_TITLE = 26  # GTKWave puts the values to the right of its longest name or title
_FST_HEADER = struct.Struct(">BQQQ")  # the block's type and length, and the first and last time
_OPEN, _END = 0x800200, 0x1000200
_SURFER_DIGITS = str.maketrans("0123456789abcdef", "abcdefghijklmnop")  # of a row's number


def describe(
    waves: Waves,
    cycle: int | None = None,
    lane: Sequence[int] | None = None,
    failing: Sequence[str] = (),
) -> None:
    """Write both layouts, with a marker at `cycle`, and the log.

    `lane` is the first byte and the size of the wrong value in the beat that leaves at `cycle`.
    The signals in `failing` come first.
    """
    groups = _groups(waves, failing)
    signed = {*waves.numbers(), *(name for name in groups["verdict"] if name.endswith(_VALUES))}
    time = None if cycle is None else waves.ticks(cycle * waves.period_ps)
    beside = _lane(waves, cycle, *lane) if lane and cycle else []
    directory = waves.path.parent
    if time is not None:
        _extend(waves.path, time + _CYCLES_OF_ROOM * waves.ticks(waves.period_ps))
    (directory / GTKWAVE_FILE).write_text(_gtkwave(waves, groups, signed, time, beside))
    (directory / SURFER_FILE).write_text(_surfer(waves, groups, signed, time))
    (directory / AXI_LOG_FILE).write_text(waves.axi_log())


def open_viewer(fst: Path) -> str | None:
    """Start Surfer or GTKWave if there is one and a screen for it, and give its name."""
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
        return None
    for command in (["surfer", fst.name, "-c", SURFER_FILE], ["gtkwave", fst.name, GTKWAVE_FILE]):
        if shutil.which(command[0]):
            quiet = subprocess.DEVNULL
            subprocess.Popen(
                command, cwd=fst.parent, stdout=quiet, stderr=quiet, start_new_session=True
            )
            return command[0]
    return None


def _extend(fst: Path, end: int) -> None:
    """Make the time axis reach `end`.

    A failed test ends its simulation, and GTKWave opens at time 0 if its window would pass the end.
    """
    with fst.open("r+b") as file:
        block, length, start, recorded_end = _FST_HEADER.unpack(file.read(_FST_HEADER.size))
        if block == 0 and recorded_end < end:  # another first block wraps a compressed file
            file.seek(0)
            file.write(_FST_HEADER.pack(block, length, start, end))


def _groups(waves: Waves, failing: Sequence[str]) -> dict[str, list[str]]:
    """The verdict, what failed, the top's channels with results first, then each block."""
    top, root = waves.top, waves.top.partition(".")[0]
    groups: dict[str, list[str]] = defaultdict(list)
    groups["verdict"] = [*map(waves.at, (*waves.clocks_and_resets, "irq"))]
    groups["verdict"] += [f"{root}.recorder.{name}" for name in _VERDICT]
    for name in failing:
        groups[name.rpartition(".")[0].removeprefix(f"{top}.")].append(name)
    for channel in sorted(waves.channels, key=lambda channel: not carries_results(channel)):
        varying = channel.only(*(field for field in channel.fields if field not in _CONSTANT))
        groups[channel.label] = [*map(waves.at, varying.signals)]
    shown = {name for names in groups.values() for name in names}
    inner = waves.states()
    inner += [name for pair in waves.handshakes() for name in pair]
    inner += waves.numbers()
    if top == root:  # a block's bench: its ports are what the test is about
        inner += [f"{top}.{name}" for name in waves.names_in(top)]
    for name in dict.fromkeys(inner):
        scope = name.rpartition(".")[0]
        is_a_copy = re.search(r"\[[1-9]", scope.removeprefix(top))
        if name.startswith(top) and name not in shown and not is_a_copy:
            groups[scope.removeprefix(f"{top}.")].append(name)
    return {
        title: [
            name for name in names if name in waves.signals and waves.signals[name].is_bit_vector
        ]
        for title, names in groups.items()
    }


def _lane(waves: Waves, cycle: int, first_byte: int, size: int) -> list[str]:
    """GTKWave's lines for those bits of the bus as a number. It counts bits from the top."""
    if not (data := waves.result_leaving(cycle)):
        return []
    width, low, high = waves.signals[data].bitwidth, 8 * first_byte, 8 * (first_byte + size) - 1
    bits = (f"({width - 1 - bit}){data}[{width - 1}:0]" for bit in range(high, low - 1, -1))
    name = f"{data.rpartition('.')[2]}_lane[{high}:{low}]"
    return [f"@{_SIGNED_DECIMAL:x}", f"#{{{name}}} {' '.join(bits)}"] if high < width else []


def _gtkwave(
    waves: Waves,
    groups: dict[str, list[str]],
    signed: set[str],
    time: int | None,
    beside_the_verdict: list[str],
) -> str:
    lines = [f'[dumpfile] "{waves.path.name}"', "[size] 1500 900", "[sst_expanded] 0"]
    lines += ["[sst_width] 1", "[signals_width] 480"]
    period = waves.ticks(waves.period_ps)
    lines.append(f"[timestart] {max((time or 0) - 9 * period, 0)}")
    zoom = -math.log2(max(period, 1) * _ZOOM_CYCLES)
    lines.append(f"*{zoom:.1f} {-1 if time is None else time}" + " -1" * 26)
    for title, names in groups.items():
        label = title if len(title) <= _LONGEST_TITLE else f"..{title[2 - _LONGEST_TITLE :]}"
        lines += [f"@{_OPEN:x}", f"-{label}"]
        for name in names:
            var = waves.signals[name]
            style = _BINARY if var.bitwidth == 1 else _DECIMAL if var.name == "cycle" else _HEX
            style = _SIGNED_DECIMAL if name in signed else style
            lines.append(f"@{_BINARY | _ENUM if var.enum_type else style:x}")
            lines.append(var.full_name + (f"[{var.bitwidth - 1}:0]" if var.bitwidth > 1 else ""))
        lines += [*beside_the_verdict * (title == "verdict"), f"@{_END:x}", f"-{label}"]
    return "\n".join(lines) + "\n"


def _surfer(waves: Waves, groups: dict[str, list[str]], signed: set[str], time: int | None) -> str:
    lines, row, period = [], 0, waves.ticks(waves.period_ps)
    for title, names in groups.items():
        lines.append(f"divider_add {re.sub(r'[^A-Za-z0-9_]', '_', title)}")
        row += 1
        for name in names:
            lines.append(f"variable_add {waves.signals[name].full_name}")
            if name in signed:
                label = f"{row:x}".translate(_SURFER_DIGITS)
                lines += [f"item_focus {label}", "item_set_format Signed", "item_unfocus"]
            row += 1
    if time is not None:
        lines += [f"cursor_set {time}", f"marker_set failure {time}"]
        lines.append(f"zoom_to {max(time - 10 * period, 0)} {time + 5 * period}")
    return "\n".join(lines) + "\n"
