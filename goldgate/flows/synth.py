"""`goldgate synth`."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from goldgate import data
from goldgate.engines import registry
from goldgate.engines.engine import Hardware
from goldgate.golden.graph import INT8
from goldgate.models import parse_format
from goldgate.report.progress import Progress
from goldgate.report.result import Result
from goldgate.runs.job import from_copy
from goldgate.runs.output import Folder, output_folder
from goldgate.runs.target import describe_hardware
from goldgate.synthesis import synthesize

from .prepare import Options, prepare

if TYPE_CHECKING:
    from .prepare import ModelSource


def synth(
    model: ModelSource | None = None,
    inputs: data.Source | None = None,
    *,
    rtl: Folder | None = None,
    out: Folder | None = None,
    **options: Unpack[Options],
) -> Result:
    """Area and unrouted logic delay on a Zynq-7020. Hardware made for one model needs it.

    goldgate.synth(engine="array", params={"ROWS": 8}).fits
    """
    hardware: Hardware[Any]
    if model is None:
        hardware, program = registry.hardware(options.get("engine")), None
        format = parse_format(name) if (name := options.get("format")) else INT8
        config = hardware.configure(options.get("config"), options.get("params"), format)
    else:
        target = prepare(model, inputs, **options).target
        hardware, config = target.engine, target.config
        program = target.engine.compile(target.graph, config)
    design = from_copy(hardware.design(config, program), None if rtl is None else Path(rtl))
    with output_folder(out) as folder, Progress() as progress:
        found = synthesize(design, lambda: progress.announce(f"Synthesizing {design.top}"))
        report = {
            **describe_hardware(hardware, config),
            "top": design.top,
            **asdict(found.area),
            "fits": found.area.fits,
            "limiting_resource": found.area.limiting_resource,
            "logic_delay_ns": found.logic_delay_ns,
            "meets_timing": found.meets_timing,
            "worst_path": found.worst_path,
            "fan_outs": found.fan_outs,
            "blocks": [{"name": name, **asdict(area)} for name, area in found.blocks.items()],
        }
        return Result.of("synth", report, folder)
