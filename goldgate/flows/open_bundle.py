"""From a bundle and a user's data to what `goldgate run DIR` simulates."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from goldgate import data
from goldgate.errors import InputError
from goldgate.golden.execute import carry_states
from goldgate.golden.forecast_frame import ForecastRun
from goldgate.runs.forecaster import check_forecaster_options
from goldgate.runs.loading import read_inputs
from goldgate.runs.resizing import picture_size
from goldgate.runs.target import Target, format_name
from goldgate.targets.boards import DEFAULT_BOARD, board_named
from goldgate.tools.rtl_copy import PREFIX

from .options import Options, check_options, is_auto

if TYPE_CHECKING:
    from goldgate.bundle.contents import BitstreamRecord
    from goldgate.bundle.model import Bundle


@dataclass(frozen=True, eq=False)
class Opened:
    """`given` is None if the user gave no samples, and those of the self-test then run."""

    name: str
    folder: Path
    options: Options
    target: Target
    given: data.Samples | None
    notes: list[str]
    forecast: ForecastRun | None
    bitstream: BitstreamRecord | None

    def describe(self) -> dict[str, Any]:
        clock = {"clock_mhz": self.bitstream.clock_mhz} if self.bitstream else {}
        return {"model": self.name, "bundle": self.folder, **self.target.describe(), **clock}


def open_bundle(
    folder: Path, inputs: data.Source | None, *, stock_rtl: bool = True, **options: Unpack[Options]
) -> Opened:
    """Reads the bundle and the samples. Refuses options that would need another compilation.

    `stock_rtl` says that goldgate's own RTL will run it, and not a board or the user's copy.
    """
    # Imported here, so that the run of a model file does not wait for them.
    from goldgate.bundle.model import Bundle

    check_options(inputs, options)
    if is_auto(options) or options.get("device"):
        raise InputError("a bundle's hardware is settled: leave out auto, --target-ms and --device")
    bundle = Bundle.read(folder)
    notes = list(bundle.notes)
    _refuse_changes(bundle, options)
    if stock_rtl and _has_other_hardware(folder, bundle):
        notes.append(_other_hardware(folder / "hardware"))
    if options.get("config") or options.get("params"):
        bundle = bundle.on_hardware(options.get("config"), options.get("params") or {})
    contents, limit, given = bundle.contents, options.get("limit"), None
    forecast = ForecastRun(contents.forecast) if contents.forecast else None
    if inputs is None:
        codes = [values[:limit] for values in contents.samples]
        notes.append("The samples are the bundle's self-test, and its answers are the golden ones.")
    else:
        size = picture_size(options.get("resize"), lambda: contents.graph.inputs[0].shape)
        raw = read_inputs(inputs, options | {"resize": size}, contents.trained)
        given = contents.fit(raw, options.get("mean"), options.get("std"), options.get("pixel_max"))
        if frame := contents.forecast:
            forecast = ForecastRun(frame, frame.windows_of(raw.inputs, raw.origin))
        codes = carry_states(contents.graph, contents.encode(given))
        notes += [f"Inputs: {note}." for note in given.notes]
    target = Target.on(contents.graph, codes, bundle.engine, bundle.config, bundle.stored)
    notes += target.notes
    return Opened(
        contents.model, folder, options, target, given, notes, forecast, contents.bitstream
    )


def _has_other_hardware(folder: Path, bundle: Bundle) -> bool:
    return (folder / "hardware").is_dir() and any(
        not (folder / name).exists() or (folder / name).read_bytes() != text
        for name, text in bundle.hardware_files().items()
    )


def _other_hardware(hardware: Path) -> str:
    remedy = f"give --rtl {hardware}"
    if not any(hardware.rglob(f"{PREFIX}*.sv")):  # it has the names of 0.1.0
        remedy = f"run python -m goldgate.tools.prefix_rtl {hardware} NEW, and give --rtl NEW"
    return (
        "The bundle's hardware is from another version of goldgate. To simulate its RTL and not "
        f"this version's, {remedy}."
    )


def _refuse_changes(bundle: Bundle, options: Options) -> None:
    if bundle.contents.forecast:
        check_forecaster_options(options)
    fixed = {"engine": bundle.engine.name, "format": format_name(bundle.contents.graph)}
    for name, own in fixed.items():
        if (asked := options.get(name)) and str(asked).lower() != own:
            raise InputError(
                f"the bundle's {name} is {own}, not {asked}: leave out --{name}, or compile the "
                "model with it"
            )
    own_board = bundle.config.board or DEFAULT_BOARD
    if (named := options.get("board")) and (board := board_named(named)) != own_board:
        raise InputError(
            f"the bundle is for the {own_board.name}, not the {board.name}: leave out --board, or "
            "compile the model with it"
        )
    if options.get("outputs") is not None:
        raise InputError("a bundle keeps its outputs: leave out --outputs, or compile again")
    if options.get("state"):
        raise InputError("a bundle knows its states: leave out --state, and give only the frames")
    if options.get("calibrate") is not None:
        raise InputError("a bundle keeps its scales: leave out --calibrate, or compile again")
