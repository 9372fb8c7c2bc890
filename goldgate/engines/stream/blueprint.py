"""What was decided for one network's hardware, kept so that other weights can be fitted to it."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np

from goldgate.errors import InputError
from goldgate.golden.schema import BY_TYPE, stored
from goldgate.golden.windows import Window
from goldgate.targets.devices import DEFAULT_DEVICE

from ..engine import Value
from .blocks import Block
from .program import INSTRUCTION_SET
from .pruning import Kept
from .sections import Parallelism
from .widths import Widths

FILE = "stages.json"
FORMAT_VERSION = 1

Images = tuple[tuple[int, ...], ...]
"""The rows that each table holds before any are loaded."""


@stored(
    "stream.stages",
    "parameters format outline signature kept input_bits widths parallelism images device",
)
@dataclass(frozen=True)
class Blueprint:
    """`outline` names the layers' kinds and shapes. `signature` is what the hardware reports."""

    parameters: Mapping[str, Value]
    format: str
    outline: str
    signature: int
    kept: Kept
    input_bits: int
    widths: tuple[Widths, ...]
    parallelism: tuple[Parallelism, ...]
    images: Images
    device: str = DEFAULT_DEVICE.name  # that it was planned for

    def as_json(self) -> str:
        """The content of stages.json."""
        images = [" ".join(f"{row:x}" for row in rows) for rows in self.images]
        body = {"instruction_set": INSTRUCTION_SET, **stored_values(self), "images": images}
        checksum = crc32(json.dumps(body, default=stored_values).encode())
        header = {"format_version": FORMAT_VERSION, "checksum": checksum}
        return json.dumps(header | body, default=stored_values) + "\n"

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
            if (version := body.get("instruction_set", 1)) != INSTRUCTION_SET:
                raise InputError(
                    f"BUILT: {path} is for version {version} of the stages, and this goldgate "
                    f"makes version {INSTRUCTION_SET}: leave out BUILT, and build again"
                )
            return cls._of(body)
        except OSError as error:
            raise InputError(f"BUILT: cannot read {path} ({error.strerror}): {remedy}") from None
        except (ValueError, KeyError, TypeError, AttributeError):
            raise InputError(f"BUILT: {path} is damaged, or is no {FILE}: {remedy}") from None

    @classmethod
    def _of(cls, body: dict[str, Any]) -> Blueprint:
        def of_numbers(kind: type, fields: dict[str, Any]) -> Any:
            """These become parameters in HDL, so none may be text."""
            if not all(isinstance(value, int | None) for value in fields.values()):
                raise ValueError
            return BY_TYPE[kind].make(fields)

        return cls(
            parameters=dict(body["parameters"]),
            format=str(body["format"]),
            outline=str(body["outline"]),
            signature=int(body["signature"]),
            kept={int(index): (own, wired) for index, (own, wired) in body["kept"].items()},
            input_bits=int(body["input_bits"]),
            widths=tuple(of_numbers(Widths, each) for each in body["widths"]),
            parallelism=tuple(of_numbers(Parallelism, each) for each in body["parallelism"]),
            images=tuple(tuple(int(row, 16) for row in rows.split()) for rows in body["images"]),
            device=str(body.get("device", cls.device)),
        )


def stored_values(instance: object) -> dict[str, Any]:
    """A dataclass's fields, under the names that a file gives them."""
    return BY_TYPE[type(instance)].values(instance)


def outline(blocks: Sequence[Block]) -> str:
    """Equal for networks that differ only in their numbers.

    stages.json stores it, so the text that is hashed must never change, labels included.
    """

    def window(shape: Window) -> object:
        return "Window", shape.kernel, shape.stride, shape.dilation, shape.padding

    def described(block: Block) -> object:
        pools = [("Pool", window(pool.window), pool.size) for pool in block.pools]
        table = () if block.activation is None else block.activation.shape
        shapes = block.source, window(block.window), pools, block.shape
        return block.kind, *shapes, block.rounding, block.uniform, *table

    def text(value: object) -> str:
        if isinstance(value, list | tuple):
            return f"[{len(value)}" + "".join(map(text, value))
        return f"{value.item() if isinstance(value, np.generic) else value!r},"

    return hashlib.sha256(text([*map(described, blocks)]).encode()).hexdigest()[:32]
