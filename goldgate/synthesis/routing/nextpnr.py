"""One run of nextpnr: its settings, its command line and its files."""

from __future__ import annotations

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from goldgate.errors import ToolError
from goldgate.targets.devices import Device
from goldgate.tools.nextpnr import nextpnr_command

from ..yosys import NETLIST_FILE
from .log import LogReader

PINS_FILE = "pins.lpf"
ROUTED_FILE = "routed.json"
CONFIGURATION_FILE = "routed.config"
REPORT_FILE = "report.json"
LOG_FILE = "nextpnr.log"

_FLAGS = f"--timing-allow-fail --json {NETLIST_FILE} --write {ROUTED_FILE}"
_REPORT_FLAGS = f"--report {REPORT_FILE} --detailed-timing-report"


@dataclass(frozen=True)
class RouteSettings:
    """With no `lpf`, which is the text of the constraints, nextpnr chooses the pins.

    `target_mhz` is for each clock whose frequency does not follow from the constraints. Out of
    context, ports get no pins and clocks no global nets: that suits simulation, and not timing.
    `own_placer` uses goldgate's placer and not nextpnr's, and needs every pin in `lpf`.
    """

    device: Device
    package: str = "CABGA381"
    speed_grade: int = 6
    lpf: str = ""
    target_mhz: float = 100
    seed: int = 1
    out_of_context: bool = False
    long_wires: bool = False  # as `synthesize` takes it
    own_placer: bool = False


def device_size(device: Device) -> str:
    """The number in an ECP5's name, such as "85"."""
    return re.sub(r".* (\d+)F", r"\1", device.name)


def common_arguments(settings: RouteSettings) -> list[str]:
    """Those of every run."""
    arguments = [f"--{device_size(settings.device)}k", "--package", settings.package]
    arguments += ["--speed", str(settings.speed_grade), "--freq", f"{settings.target_mhz:g}"]
    arguments += ["--lpf", PINS_FILE] if settings.lpf else []
    return [*arguments, *["--out-of-context"] * settings.out_of_context, *_FLAGS.split()]


def routing_arguments(settings: RouteSettings) -> list[str]:
    """Those of a run that ends with a route."""
    configuration = [] if settings.out_of_context else ["--textcfg", CONFIGURATION_FILE]
    return [*common_arguments(settings), *configuration, *_REPORT_FLAGS.split()]


def run_nextpnr(arguments: list[str], directory: Path, reader: LogReader) -> None:
    """Gives `reader` each line of the log, and ends nextpnr if that raises."""
    log_path = directory / LOG_FILE
    with (
        log_path.open("w", buffering=1, encoding="utf-8") as log,
        subprocess.Popen(
            [*nextpnr_command("nextpnr-ecp5"), *arguments],
            cwd=directory,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        ) as process,
    ):
        try:
            for line in process.stdout or ():
                log.write(line)
                reader.read(line)
        except BaseException:  # Ctrl-C too: the router must not run on alone for an hour
            process.kill()
            process.wait()
            raise
    if process.returncode:
        raise ToolError(f"{reader.failure(process.returncode)}\nIts log is {log_path}")
