"""`goldgate build`."""

from __future__ import annotations

import math
import shlex
import tempfile
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from goldgate import data, defaults
from goldgate.board.design import board_design, board_pll
from goldgate.bundle.contents import BITSTREAM_FILE, BitstreamRecord
from goldgate.bundle.hardware import pin_constraints
from goldgate.errors import InputError
from goldgate.report.progress import Progress
from goldgate.report.result import Result
from goldgate.runs.option_rules import at_least, check_values, whole_number
from goldgate.runs.output import Folder
from goldgate.runs.target import Target
from goldgate.synthesis.routing import Route, RouteSettings, route, write_bitstream
from goldgate.synthesis.routing.bitstream import SLOWEST_SHARE
from goldgate.targets.boards import ECP5_BOARDS, Ecp5Board
from goldgate.targets.names import option_value
from goldgate.tools.nextpnr import require_nextpnr
from goldgate.tools.programs import require

from .bundling import staged_bundle
from .options import Options, check_options, platform_of

if TYPE_CHECKING:
    from goldgate.runs.loading import ModelSource

_LOGIC_ESTIMATE_ERROR = 1.1  # within it, synthesis decides whether a design fits
_LUTS_WITH_LONG_WIRES = 20_000  # a smaller design is placed compactly
_SEEDS = whole_number(1, 2**31 - 1)


def build(
    model: ModelSource,
    inputs: data.Source | None = None,
    *,
    out: Folder,
    seed: int = defaults.ROUTE_SEED,
    max_mhz: float | None = None,
    **options: Unpack[Options],
) -> Result:
    """Write a bundle with a routed bitstream for an ECP5 board, with no vendor tool.

        result = goldgate.build("kws.tflite", board="ulx3s-85f", out="kws")
        print(result.clock_mhz, result.load_command)

    The clock is the fastest that the route meets, up to `max_mhz`. Another `seed` gives another
    route. Routes are cached, and the array's does not depend on the model. As with `compile`, a
    result that is not `faithful` writes only a report.
    """
    check_options(inputs, options, out=out)
    board = _board(options)
    clocks = at_least(board.device.clock_mhz * SLOWEST_SHARE, "the slowest clock of a board")
    check_values({"seed": seed, "max_mhz": max_mhz}, seed=_SEEDS, max_mhz=clocks)
    with Progress() as progress:
        progress.stage("Compiling the model")
        with staged_bundle(model, inputs, out, options, [BITSTREAM_FILE]) as staged:
            if not staged.report["faithful"]:
                return Result.of("build", staged.report, staged.folder)
            target = staged.prepared.target
            _refuse_oversized(target)
            bundle = staged.compile()
            files = bundle.files()
            staged.output.check(files)

            require("yosys")
            require_nextpnr()
            design = board_design(bundle.engine.name, bundle.design, board)
            routed = route(design, _route_settings(board, seed, target), progress)
            progress.stage("Packing the bitstream")
            files[BITSTREAM_FILE], clock_mhz = _pack(routed, board, max_mhz)

            staged.write(replace(bundle.contents, bitstream=BitstreamRecord(clock_mhz)), files)
            report = staged.report | _describe(routed, target, clock_mhz)
            report |= _next_steps(board, Path(out))
            if (wanted := options.get("target_ms")) and report["latency_ms"] > wanted:
                report["notes"].append(
                    f"At this clock a sample takes {report['latency_ms']:.3g} ms, which misses "
                    f"{wanted:g} ms. A lower --target-ms chooses faster hardware."
                )
            return Result.of("build", report, staged.folder)


def _board(options: Options) -> Ecp5Board:
    if isinstance(platform := platform_of(options), Ecp5Board):
        return platform
    names = " or ".join(map(option_value, ECP5_BOARDS))
    if options.get("board") is None:
        raise InputError(f"a bitstream is for one board: give --board {names}")
    raise InputError(
        f"no open tool routes for the {platform.name}: goldgate compile writes its bundle, with a "
        f"script for Vivado. To build here, give --board {names}"
    )


def _refuse_oversized(target: Target) -> None:
    """By the estimate, which saves minutes of synthesis."""
    device = target.config.device
    for resource, needed in target.fit()["area"].items():
        available = getattr(device.resources, resource)
        if needed > available * (_LOGIC_ESTIMATE_ERROR if resource in ("lut", "ff") else 1):
            raise InputError(
                f"this hardware needs about {device.describe(resource, needed)}, and the "
                f"{device.name} has {device.describe(resource, available)}: give --config auto for "
                "the fastest that fits, or compare sizes with goldgate estimate --sweep"
            )


def _route_settings(board: Ecp5Board, seed: int, target: Target) -> RouteSettings:
    device, pins = board.device, pin_constraints(board)
    settings = RouteSettings(device, board.package, board.speed_grade, pins, device.clock_mhz, seed)
    long_wires = target.estimate.area.lut >= _LUTS_WITH_LONG_WIRES
    return replace(settings, long_wires=long_wires, own_placer=True)


def _pack(routed: Route, board: Ecp5Board, max_mhz: float | None) -> tuple[bytes, float]:
    """The bitstream and its clock. Raises `ToolError` if the route meets no usable clock."""
    with tempfile.TemporaryDirectory(prefix="goldgate-") as folder:
        path = Path(folder, BITSTREAM_FILE)
        clock_mhz = write_bitstream(routed, path, board_pll(board), max_mhz or math.inf)
        return path.read_bytes(), clock_mhz


def _describe(routed: Route, target: Target, clock_mhz: float) -> dict[str, Any]:
    """The report's entries on the route. Its area takes the place of the estimate."""
    device, latency = target.config.device, target.estimate.latency
    return {
        "area": asdict(routed.area),
        "fits": True,
        "limiting_resource": device.limiting_resource(routed.area),
        "clock_mhz": clock_mhz,
        "routed_mhz": routed.mhz,
        "critical_path": routed.critical_path,
        "seed": routed.settings.seed,
        "route_folder": routed.directory,
        "cycles": {"latency": latency},
        "latency_ms": latency / clock_mhz / 1000,
    }


def _next_steps(board: Ecp5Board, out: Path) -> dict[str, Any]:
    """The report's entries on loading the bitstream and running the model."""
    folder = f"./{out}" if str(out).startswith("-") else str(out)  # or it would be an option
    load = ["openFPGALoader", "--board", board.loader_name, f"{folder}/{BITSTREAM_FILE}"]
    return {
        "bitstream": out / BITSTREAM_FILE,
        "load_command": shlex.join(load),
        "run_command": shlex.join(["goldgate", "run", folder, "--port", board.usual_port]),
    }
