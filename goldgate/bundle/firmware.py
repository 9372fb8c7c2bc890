"""A bundle's firmware folder: one program, the drivers that it needs, and its data."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from goldgate.engines.firmware import Array, DmaBuffer, Fields, Firmware, SampleLayout
from goldgate.golden.forecast_frame import ForecastFrame
from goldgate.golden.graph import Integers, Port, Tensor

from .c_source import Struct, define
from .contents import Contents

FIRMWARE = Path(str(files("goldgate") / "firmware")).resolve()
KNOWN_SAMPLES = 4  # BATCH in model.h

_FIXED = ("Makefile", "zynq/link.ld", "zynq/start.S", "zynq/platform.c")


def sources(program: str) -> dict[str, bytes]:
    """A program and all that it includes, each header with the source of its name."""
    found: dict[str, bytes] = {}

    def visit(name: str) -> None:
        if f"firmware/{name}" in found or not (FIRMWARE / name).exists():
            return
        found[f"firmware/{name}"] = content = (FIRMWARE / name).read_bytes()
        for stem in re.findall(r'^#include "(\w+)\.h"', content.decode(), re.MULTILINE):
            for candidate in (f"include/{stem}.h", f"drivers/{stem}.h", f"drivers/{stem}.c"):
                visit(candidate)

    for name in (*_FIXED, f"programs/{program}.c"):
        visit(name)
    return found


def model_files(
    firmware: Firmware, contents: Contents, outputs: Sequence[Tensor]
) -> Mapping[str, bytes]:
    """The sources, and data.c with the program and the self-test."""
    frames = contents.graph.frame_inputs
    inputs = [_described(port.tensor) | _scaling(port) for port in frames]
    scalings = {port.tensor.name: _scaling(port) for port in contents.graph.outputs}
    results = [_described(tensor) | scalings.get(tensor.name, {}) for tensor in outputs]
    given = dict(zip(contents.graph.inputs, contents.samples, strict=True))
    samples = [given[port][:KNOWN_SAMPLES] for port in frames]
    answers = [contents.answers[tensor.name][:KNOWN_SAMPLES] for tensor in outputs]
    model = {
        "name": contents.model,
        "inputs": _side(inputs, firmware.inputs, samples),
        "outputs": _side(results, firmware.outputs, answers),
        "known_samples": len(samples[0]),
        "answer": Array.zeros("int32_t", sum(codes.size for codes in answers)),
    }
    fields = {"model": Struct("model_t", model), **firmware.fields}
    text = define(f"{firmware.driver}.h", f"{firmware.driver}_program", fields)
    if contents.forecast:
        frame = define("forecast.h", "forecast_frame", _forecast_fields(contents.forecast))
        return sources("series_forecaster") | {"firmware/data.c": f"{text}\n{frame}".encode()}
    return sources(firmware.main) | {"firmware/data.c": text.encode()}


def _forecast_fields(frame: ForecastFrame) -> Fields:
    (window, columns), predicted = frame.shape, len(frame.drifts)
    numbers = ("units", "centres", "level_gains", "drifts")
    return {
        "names": ", ".join(frame.columns),
        "window": window,
        "columns": columns,
        "predicted": predicted,
        "horizon": frame.horizon,
        **{key: Array("double", np.array(getattr(frame, key))) for key in numbers},
        "row": Array.zeros("double", columns),
        "history": Array.zeros("double", window * columns),
        "trial": Array.zeros("double", window * columns),
        "forecasts": Array.zeros("double", frame.horizon),
        "codes": Array.zeros("int32_t", window * columns),
        "results": Array.zeros("int32_t", predicted),
    }


def _described(tensor: Tensor) -> dict[str, Any]:
    own = {key: getattr(tensor, key) for key in ("name", "scale", "zero_point")}
    return own | {"count": tensor.size, "channels": tensor.shape[2]}


def _scaling(port: Port) -> dict[str, Any]:
    if port.channel_scaling is None:
        return {}
    offsets, gains = (Array("float", values.ravel()) for values in port.channel_scaling)
    return {"offsets": offsets, "gains": gains, "gain_count": port.channel_scaling[1].size}


def _side(
    tensors: list[dict[str, Any]], records: SampleLayout, known: Sequence[Integers]
) -> Fields:
    firsts = np.cumsum([0, *(tensor["count"] for tensor in tensors)]).tolist()
    described = [tensor | {"first": at} for tensor, at in zip(tensors, firsts, strict=False)]
    pieces = [
        {"first": firsts[piece.tensor] + piece.first}
        | {key: getattr(piece, key) for key in ("count", "offset", "bytes", "shift")}
        for piece in records.pieces
    ]
    rows = np.hstack([codes.reshape(len(codes), -1) for codes in known])
    return {
        "tensors": Array("tensor_t", described),
        "tensor_count": len(tensors),
        "codes": firsts[-1],
        "pieces": Array("piece_t", pieces),
        "piece_count": len(pieces),
        "record_bytes": records.size,
        "constants": Array("uint8_t", records.constants or b""),
        "records": DmaBuffer(f"BATCH * {records.size}"),
        "known": Array("int32_t", rows.ravel()),
    }
