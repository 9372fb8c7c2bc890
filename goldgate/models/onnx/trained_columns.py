"""What `goldgate train` and `goldgate forecast` note in the metadata of their ONNX models."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

PRODUCER = "goldgate"
FORECAST_KEY = "forecast"
_HEAD_BYTES = 16  # the producer's name comes first, so no other model is parsed twice

Names = tuple[str, ...]


def metadata(columns: Sequence[str], classes: Sequence[str]) -> dict[str, str]:
    """The last of the columns is the label."""
    return {"columns": json.dumps(columns), "classes": json.dumps(classes)}


def own_model(model: object) -> Any:
    """The parsed file, if goldgate wrote it. `read_model` explains a file that cannot be read."""
    if not isinstance(model, str | os.PathLike) or not Path(model).is_file():
        return None
    with suppress(OSError), Path(model).open("rb") as file:
        if PRODUCER.encode() in (head := file.read(_HEAD_BYTES)):
            import onnx
            from google.protobuf.message import DecodeError

            with suppress(DecodeError):
                return onnx.load_model_from_string(head + file.read())
    return None


def read_metadata(model: object) -> tuple[Names, Names] | None:
    """The columns and the classes of a model from `goldgate train`."""
    if (file := own_model(model)) is None:
        return None
    with suppress(KeyError, TypeError, ValueError):
        noted = {entry.key: entry.value for entry in file.metadata_props}
        columns, classes = (tuple(map(str, json.loads(noted[k]))) for k in ("columns", "classes"))
        return (columns, classes) if len(columns) > 1 else None
    return None
