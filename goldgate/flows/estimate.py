"""`goldgate estimate`."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Any, Unpack

from goldgate import data
from goldgate.defaults import GOAL_SNR_DB
from goldgate.engines.engine import Config
from goldgate.errors import InputError
from goldgate.report.result import Result
from goldgate.runs.output import REPORT_FILE, SWEEP_FILES, SWEEP_PLOT_FILE, Folder, output_folder
from goldgate.runs.target import Target

from .options import Options, check_options
from .prepare import prepare

if TYPE_CHECKING:
    from goldgate.runs.loading import ModelSource


def estimate(
    model: ModelSource,
    inputs: data.Source | None = None,
    *,
    sweep: bool = False,
    out: Folder | None = None,
    **options: Unpack[Options],
) -> Result:
    """Cycles for each layer, and whether the hardware fits, with no simulator.

        goldgate.estimate("kws.tflite", params={"ROWS": 8}).cycles["latency"]

    A `torch.nn.Module` needs `inputs` for their shape. `sweep` adds the engine's other sizes.
    """
    check_options(inputs, options, out=out)
    if inputs is None:
        options.setdefault("limit", 1)
    names = SWEEP_FILES if sweep else (REPORT_FILE,)
    with output_folder(out, names, [model, inputs, *options.values()]) as folder:
        sampled = inputs is not None or options.get("calibrate") is not None
        prepared = prepare(model, inputs, may_widen=sampled, **options)
        target = prepared.target
        found = target.estimate
        report = {
            **prepared.describe(),
            "cycles": {"latency": found.latency, "interval": found.interval or found.latency},
            "latency_ms": target.config.device.milliseconds(found.latency),
            "clock_mhz": target.config.device.clock_mhz,
            "clock_source": target.config.device.clock_source,
            "layers": target.layer_rows(found.layers),
            **target.fit(),
            "notes": [*map(str, filter(None, [prepared.model.widening])), *target.notes],
        }
        noisy = prepared.calibrated_on_noise and prepared.model.misses(GOAL_SNR_DB)
        if noisy and not options.get("format"):
            report["notes"].append("With samples, some layers may be widened: give --calibrate.")
        if sweep:
            report["sweep"] = [_row(target, each) for each in target.engine.sweep(target.config)]
        result = Result.of("estimate", report, folder)
        if sweep and folder:
            from goldgate.report.sweep import write_sizes

            write_sizes(result.report, folder / SWEEP_PLOT_FILE)
        return result


def _row(target: Target, config: Config) -> dict[str, Any]:
    row = {"name": config.name, "parameters": dict(config.values), "fits": False}
    try:
        if reasons := target.engine.refusals(target.graph, config):
            return row | {"verdict": reasons[0]}
        found = target.engine.estimate(target.graph, config)
    except InputError as error:
        return row | {"verdict": str(error)}
    area, device = config.system_area(found.area), config.device
    fits = device.fits(area)
    verdict = "yes" if fits else f"no: {device.cells.names[device.limiting_resource(area)]}"
    row |= {"latency": found.latency, "latency_ms": device.milliseconds(found.latency)}
    return row | {**asdict(area), "fits": fits, "verdict": verdict}
