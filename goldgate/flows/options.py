"""The options of every verb that takes a model."""

from __future__ import annotations

from collections.abc import Mapping

from goldgate import data
from goldgate.engines import registry
from goldgate.engines.engine import Platform, Value
from goldgate.errors import InputError
from goldgate.golden.graph import Format
from goldgate.models import parse_format
from goldgate.runs.loading import DataOptions
from goldgate.runs.option_rules import check_values
from goldgate.runs.sizing import AUTO
from goldgate.targets.boards import board_named
from goldgate.targets.devices import device_named


class Options(DataOptions, total=False):
    """Each is the command's option of that name."""

    format: str | None
    min_snr: float | None
    engine: str | None
    config: str | None
    params: Mapping[str, Value] | None
    device: str | None
    board: str | None
    target_ms: float | None


def check_options(inputs: data.Source | None, options: Options, **verbs_own: object) -> None:
    """Refuses what is wrong whatever the model is, also in the verb's own options."""
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    check_values({**options, **verbs_own})
    if inputs is None and options.get("labels") is not None:
        raise InputError("labels need samples: give --inputs too")
    format_of(options)
    platform = platform_of(options)
    if engine := options.get("engine"):
        registry.hardware(engine, platform)
    if options.get("target_ms") is not None and options.get("config") not in (None, AUTO):
        raise InputError("--target-ms chooses the hardware: leave --config out, or give auto")


def is_auto(options: Options) -> bool:
    """Whether goldgate is to choose the hardware's size."""
    return options.get("config") == AUTO or options.get("target_ms") is not None


def format_of(options: Options) -> Format | None:
    """The format that the options name, if they do."""
    return parse_format(name) if (name := options.get("format")) else None


def platform_of(options: Options) -> Platform:
    """The board that the options name, or else the device."""
    device = device_named(options.get("device"))
    if (name := options.get("board")) is None:
        return device
    board = board_named(name)
    if options.get("device") is not None and device != board.device:
        raise InputError(
            f"the {board.name} has the {board.device.name}, not the {device.name}: "
            "leave out --device"
        )
    return board
