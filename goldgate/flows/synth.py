"""`goldgate synth`."""

from __future__ import annotations

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack, cast

from goldgate import data
from goldgate.board.design import board_design
from goldgate.engines import registry
from goldgate.engines.engine import Hardware, device_of
from goldgate.errors import InputError
from goldgate.golden.graph import INT8
from goldgate.report.progress import Progress
from goldgate.report.result import Result
from goldgate.runs.loading import DataOptions
from goldgate.runs.option_rules import flag, without_none
from goldgate.runs.output import Folder, output_folder
from goldgate.runs.target import describe_hardware
from goldgate.synthesis import synthesize
from goldgate.targets.boards import Ecp5Board
from goldgate.tools.file_lists import Defines, PathNames, find_sources, is_source
from goldgate.tools.rtl_copy import describe_copy, from_copy
from goldgate.tools.sources import Design
from goldgate.tools.user_design import check_parameters, read_design

from .options import Options, check_options, format_of, is_auto, platform_of
from .prepare import prepare

if TYPE_CHECKING:
    from goldgate.runs.loading import ModelSource


def synth(
    model: ModelSource | PathNames | None = None,
    inputs: data.Source | None = None,
    *,
    top: str | None = None,
    includes: PathNames = (),
    defines: Defines = None,
    images: PathNames = (),
    rtl: Folder | None = None,
    out: Folder | None = None,
    **options: Unpack[Options],
) -> Result:
    """Area and unrouted logic delay on the target device. Hardware made for one model needs it.

        goldgate.synth(engine="array", params={"ROWS": 8}).fits

    With `top`, it is of your own Verilog: files, globs, folders or .f lists in place of a model.

        goldgate.synth(["core.v", "lib"], top="core", params={"DEPTH": 16}).lut
    """
    check_options(inputs, options, rtl=rtl, out=out)
    device = device_of(platform_of(options))
    given = list(model) if isinstance(model, list | tuple) else [] if model is None else [model]
    if top:
        unrelated = {"inputs": inputs, "rtl": rtl, **options, "params": None, "device": None}
        if option := _first_given(unrelated):
            raise InputError(f"{option} does not go with --top, which takes your own Verilog")
        sources = find_sources(cast(PathNames, given), includes, defines, images)
        design = check_parameters(read_design(top, sources, options.get("params")))
        subject = {"parameters": design.parameters, "sources": design.file_set().paths()}
    elif len(given) > 1 or any(map(is_source, given)) or includes or defines or images:
        raise InputError("to synthesize your own Verilog, name its top module with --top")
    else:
        copy = None if rtl is None else Path(rtl)
        design, subject = _engine_design(next(iter(given), None), inputs, copy, options)
    with output_folder(out) as folder, Progress() as progress:
        announce = partial(progress.announce, f"Synthesizing {design.top}")
        found = synthesize(design, announce, device)
        report = {
            **subject,
            "top": design.top,
            "device": found.device.name,
            **asdict(found.area),
            "fits": found.fits,
            "limiting_resource": found.device.limiting_resource(found.area),
            "logic_delay_ns": found.logic_delay_ns,
            "meets_timing": found.meets_timing,
            "worst_path": found.worst_path,
            "fan_outs": found.fan_outs,
            "blocks": [{"name": name, **asdict(area)} for name, area in found.blocks.items()],
            "notes": found.warnings,
        }
        return Result.of("synth", report, folder)


def _first_given(options: dict[str, Any]) -> str | None:
    return next(map(flag, without_none(options)), None)


def _engine_design(
    model: Any, inputs: data.Source | None, rtl: Path | None, options: Options
) -> tuple[Design, dict[str, Any]]:
    """The design, and what the report says of it."""
    hardware: Hardware[Any]
    platform = platform_of(options)
    if model is None:
        if is_auto(options):
            raise InputError("--config auto and --target-ms choose hardware for a model: give one")
        of_data = {name: options.get(name) for name in DataOptions.__annotations__}
        if option := _first_given({"inputs": inputs, **of_data}):
            raise InputError(f"there is no model: give one, or leave out {option}")
        hardware, program = registry.hardware(options.get("engine"), platform), None
        format = format_of(options) or INT8
        config = hardware.configure(
            options.get("config"), options.get("params"), format, None, platform
        )
    else:
        target = prepare(model, inputs, **options).target
        hardware, config = target.engine, target.config
        program = target.engine.compile(target.graph, config)
    design = hardware.design(config, program)
    if isinstance(platform, Ecp5Board):
        design = board_design(hardware.name, design, platform)
    return from_copy(design, rtl), describe_hardware(hardware, config) | describe_copy(design, rtl)
