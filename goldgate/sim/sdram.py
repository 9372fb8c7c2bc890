"""Simulates an engine against a board's SDRAM: the controller's RTL and a model of the chip.

with Session(on_sdram(engine.design(config), board.sdram, 100)) as bus:
    batch = engine.driver(bus, program).run(inputs)
"""

from __future__ import annotations

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from goldgate.engines.mover import slot_bytes
from goldgate.targets.sdram import Sdram
from goldgate.tools.sources import Design, overrides

SDRAM_HDL = Path(__file__).with_name("sdram_hdl")
POWER_UP_CYCLES = 1000  # the harness hurries the controller through its power-up in fewer
DRAIN_CYCLES = 128  # the controller answers a write early, and the chip has it within these

# The choice of memory is a file of the design, so it reaches workers, caches and replays with it.
_SETTINGS_FILE = "board_memory.json"


def on_sdram(design: Design, sdram: Sdram, clock_mhz: float) -> Design:
    """The same design, for which a `Session` simulates this SDRAM in place of its usual memory."""
    settings = {
        "bytes": sdram.capacity_bytes,
        "refresh_cycles": int(clock_mhz * 1e6 / sdram.refresh_hz),
        "controller": sdram.controller_parameters(clock_mhz),
        "chip": model_parameters(sdram, clock_mhz) | {"POWER_UP_US": 0},
    }
    return replace(design, generated={**design.generated, _SETTINGS_FILE: json.dumps(settings)})


def model_parameters(sdram: Sdram, clock_mhz: float) -> dict[str, int]:
    """For `sdram_model`: the data sheet's figures, and the clock that it is given."""
    timing = sdram.timing
    return sdram.geometry_parameters() | {
        "PERIOD_PS": round(1e6 / clock_mhz),
        "RCD_NS": timing.activate_to_access_ns,
        "RP_NS": timing.precharge_ns,
        "RAS_NS": timing.activate_to_precharge_ns,
        "RC_NS": timing.activate_to_activate_ns,
        "RRD_NS": timing.activate_to_other_bank_ns,
        "RFC_NS": timing.refresh_ns,
        "WR_NS": timing.write_recovery_ns,
        "WR_CYCLES": timing.write_recovery_cycles,
        "MRD_CYCLES": timing.mode_register_cycles,
        "LEAST_CAS_LATENCY": timing.cas_latency,
        "OPEN_ROW_US": timing.longest_open_row_us,
        "POWER_UP_US": timing.power_up_us,
        "POWER_UP_REFRESHES": timing.power_up_refreshes,
        "REFRESH_NS": sdram.refresh_interval_ns,
    }


def capacity_bytes(design: Design) -> int | None:
    """The size of the SDRAM that `on_sdram` gave this design, if it gave one."""
    settings = _settings(design)
    return int(settings["bytes"]) if settings else None


def stream_plusargs(design: Design, stream_bytes: tuple[int, int] | None) -> list[str]:
    """What makes the harness send a stream's beats no faster than the design's SDRAM has them."""
    if not stream_bytes or not (settings := _settings(design)):
        return []
    word_bytes = settings["controller"]["DATA_W"] // 8
    return [f"+beat_cycles={-(-slot_bytes(stream_bytes[0]) // word_bytes)}"]


def with_its_memory(harness: Design) -> Design:
    """The harness, with the `memory_model` of `SDRAM_HDL` if the design in it has an SDRAM."""
    if not (settings := _settings(harness)):
        return harness
    controller = settings["controller"]
    constants = {name: controller[name] for name in ("DATA_W", "ROW_W", "BYTE_MASKS")}
    constants["REFRESH_CYCLES"] = settings["refresh_cycles"]
    lines = [f"localparam int {name} = {value:d};" for name, value in constants.items()]
    lines.append(f"`define SDRAM_CONTROLLER_PARAMETERS {overrides(controller)}")
    lines.append(f"`define SDRAM_CHIP_PARAMETERS {overrides(settings['chip'])}")
    generated = {**harness.generated, "sdram_settings.svh": "\n".join(lines) + "\n"}
    return replace(harness, generated=generated, roots=(SDRAM_HDL, *harness.roots))


def _settings(design: Design) -> Any:
    """What `on_sdram` stored in this design, or None."""
    text = design.generated.get(_SETTINGS_FILE)
    return json.loads(text) if text else None
