"""bundle.json: a bundle's version, its description and each file's checksum. Ships to boards."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from goldgate.errors import InputError
from goldgate.runs.unrecorded import BUNDLE_FILE, seal

FILE = BUNDLE_FILE
FORMAT_VERSION = 2
REMEDY = "copy the bundle again, or compile the model into an empty folder"

_OWN_PATH = re.compile(r"(\w[\w.]*/)*\w[\w.]*", re.ASCII)


def checksum(content: bytes) -> str:
    """SHA-256, in hexadecimal."""
    return hashlib.sha256(content).hexdigest()


@dataclass(frozen=True)
class Manifest:
    """`files` has the checksum of each file, by its path in the bundle."""

    description: Mapping[str, Any]
    files: Mapping[str, str]
    version: int = FORMAT_VERSION

    def as_json(self) -> bytes:
        """The file's content, with a checksum of its own."""
        body = {"format_version": self.version, **self.description, "files": dict(self.files)}
        return json.dumps(body | {"checksum": seal(body)}, indent=2).encode() + b"\n"

    @classmethod
    def read(cls, folder: Path) -> Manifest:
        """Raises `InputError` if the file is missing, damaged or of a later version."""
        path = folder / FILE
        if not path.is_file():
            raise InputError(
                f"{folder} has no {FILE}: give a model file, or the --out folder of "
                "goldgate compile"
            )
        try:
            body = json.loads(path.read_bytes())
            if (version := body["format_version"]) not in range(1, FORMAT_VERSION + 1):
                raise InputError(
                    f"{path} has format version {version!r}, and this goldgate reads 1 to "
                    f"{FORMAT_VERSION}: install a later goldgate, or compile the model again"
                )
            if body.pop("checksum") != seal(body):
                raise ValueError("its checksum differs")
            files = dict(body.pop("files"))
            if not all(map(_OWN_PATH.fullmatch, files)):
                raise ValueError("it lists a file outside the bundle")
        except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
            raise damaged(path, error) from None
        del body["format_version"]
        return cls(body, files, version)

    def content(self, folder: Path, name: str) -> bytes:
        """One file, if it is still as it was written."""
        path = folder / name
        if name not in self.files or not path.is_file():
            raise InputError(f"{path} is missing: {REMEDY}")
        content = path.read_bytes()
        if checksum(content) != self.files[name]:
            raise InputError(
                f"{path} is damaged, edited or from another bundle (its checksum differs): {REMEDY}"
            )
        return content


def damaged(path: Path, error: Exception) -> InputError:
    """The error for a file of a bundle that cannot be used, with its cause and the remedy."""
    cause = f"it lacks {error}" if isinstance(error, KeyError) else error
    return InputError(f"{path} is damaged ({cause}): {REMEDY}")
