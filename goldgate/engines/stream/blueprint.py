"""What was decided for one network's hardware, kept so that other weights can be fitted to it."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any
from zlib import crc32

from goldgate.errors import InputError

from ..engine import Value
from .pruning import Kept
from .sections import Parallelism
from .widths import Widths

FILE = "stages.json"
FORMAT_VERSION = 1

Images = tuple[tuple[int, ...], ...]
"""The rows that each table holds before any are loaded."""


@dataclass(frozen=True)
class Blueprint:
    """`outline` names the layers' kinds and shapes."""

    parameters: Mapping[str, Value]
    format: str
    outline: str
    signature: int
    kept: Kept
    input_bits: int
    widths: tuple[Widths, ...]
    parallelism: tuple[Parallelism, ...]
    images: Images

    def as_json(self) -> str:
        images = [" ".join(f"{row:x}" for row in rows) for rows in self.images]
        body = {**vars(self), "images": images}
        checksum = crc32(json.dumps(body, default=asdict).encode())
        header = {"format_version": FORMAT_VERSION, "checksum": checksum}
        return json.dumps(header | body, default=asdict) + "\n"

    @classmethod
    def read(cls, path: Path) -> Blueprint:
        """From the file, or from the folder in which `goldgate compile` left it."""
        path = path / FILE if path.is_dir() else path
        remedy = "give the --out folder of goldgate compile --engine stream"
        try:
            body = json.loads(path.read_bytes())
            if (version := body.pop("format_version")) != FORMAT_VERSION:
                raise InputError(f"BUILT: {path} has format {version}, not {FORMAT_VERSION}")
            if body.pop("checksum") != crc32(json.dumps(body).encode()):
                raise ValueError
            return cls._of(body)
        except OSError as error:
            raise InputError(f"BUILT: cannot read {path} ({error.strerror}): {remedy}") from None
        except (ValueError, KeyError, TypeError, AttributeError):
            raise InputError(f"BUILT: {path} is damaged, or is no {FILE}: {remedy}") from None

    @classmethod
    def _of(cls, body: dict[str, Any]) -> Blueprint:
        def numbers(fields: dict[str, Any]) -> dict[str, Any]:
            """These become parameters in HDL, so none may be text."""
            if not all(isinstance(value, int | None) for value in fields.values()):
                raise ValueError
            return fields

        return cls(
            parameters=dict(body["parameters"]),
            format=str(body["format"]),
            outline=str(body["outline"]),
            signature=int(body["signature"]),
            kept={int(index): (own, wired) for index, (own, wired) in body["kept"].items()},
            input_bits=int(body["input_bits"]),
            widths=tuple(Widths(**numbers(each)) for each in body["widths"]),
            parallelism=tuple(Parallelism(**numbers(each)) for each in body["parallelism"]),
            images=tuple(tuple(int(row, 16) for row in rows.split()) for rows in body["images"]),
        )
