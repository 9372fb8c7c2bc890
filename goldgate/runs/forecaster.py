"""A model from `goldgate forecast`: its network runs on the engine, and its frame on the host."""

from __future__ import annotations

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goldgate.engines import registry
from goldgate.errors import InputError
from goldgate.golden.forecast_frame import ForecastFrame
from goldgate.models import Source
from goldgate.models.model_files import from_onnx
from goldgate.models.onnx.trained_columns import FORECAST_KEY, own_model
from goldgate.models.quantization.encoding import RECURRENT
from goldgate.targets.boards import DEFAULT_BOARD, board_named

_SPANNING_SAMPLES = 256
_MARGIN = 1.25  # as no samples are the worst case for every sum


def read_forecaster(model: object) -> tuple[Any, ForecastFrame] | None:
    """The network and the frame. None for any other model, or one whose frame has been changed."""
    if (file := own_model(model)) is None:
        return None
    from goldgate.models.onnx.forecaster import unframed

    with suppress(KeyError, TypeError, ValueError, OverflowError):
        noted = {entry.key: entry.value for entry in file.metadata_props}
        frame = ForecastFrame.of(json.loads(noted[FORECAST_KEY]))
        if network := unframed(file, frame):
            return network, frame
    return None


def network_source(network: Any, name: str) -> Source:
    """In the form that the LSTM engine runs."""
    return replace(from_onnx(network, name, None, ()), other_form=None)


def check_forecaster_options(options: Mapping[str, Any]) -> None:
    """Refuses those that make no sense for a forecaster."""
    for name in ("mean", "std", "outputs", "state"):
        if options.get(name) is not None:
            raise InputError(f"a forecaster takes whole windows in their own units: drop --{name}")
    board = options.get("board") and board_named(options["board"])
    if board and "lstm" not in registry.names(board):
        raise InputError(
            f"a forecaster runs on the LSTM engine, which the {board.name} does not take: "
            f"simulate it with no board, or compile it for a {DEFAULT_BOARD.name}"
        )
    if (engine := options.get("engine")) not in (None, "lstm"):
        raise InputError(f"a forecaster runs on the LSTM engine: leave out --engine {engine}")


def spanning_samples(frame: ForecastFrame) -> NDArray[np.float32]:
    """With the quantizer's headroom they span the network's range, whatever the user's samples."""
    signs = np.random.default_rng(0).choice([-1, 1], (_SPANNING_SAMPLES, *frame.shape))
    return np.asarray(signs * _MARGIN / RECURRENT.headroom, np.float32)
