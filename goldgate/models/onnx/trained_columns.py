"""The columns and classes that `goldgate train` notes in the metadata of its ONNX model."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

PRODUCER = "goldgate"
_HEAD_BYTES = 16  # the producer's name comes first, so no other model is parsed twice

Names = tuple[str, ...]


def metadata(columns: Sequence[str], classes: Sequence[str]) -> dict[str, str]:
    """The last of the columns is the label."""
    return {"columns": json.dumps(columns), "classes": json.dumps(classes)}


def read_metadata(model: object) -> tuple[Names, Names] | None:
    """The columns and the classes. `read_model` explains a file that cannot be read."""
    if not isinstance(model, str | os.PathLike) or not Path(model).is_file():
        return None
    with suppress(OSError), Path(model).open("rb") as file:
        if PRODUCER.encode() in (head := file.read(_HEAD_BYTES)):
            return _parse(head + file.read())
    return None


def _parse(content: bytes) -> tuple[Names, Names] | None:
    import onnx
    from google.protobuf.message import DecodeError

    with suppress(DecodeError, KeyError, TypeError, ValueError):
        noted = {e.key: e.value for e in onnx.load_model_from_string(content).metadata_props}
        columns, classes = (tuple(map(str, json.loads(noted[k]))) for k in ("columns", "classes"))
        return (columns, classes) if len(columns) > 1 else None
    return None
