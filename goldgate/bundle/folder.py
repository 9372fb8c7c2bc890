"""Writes a bundle's files, and their list."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from goldgate.runs.output import REPORT_FILE, Folder, OutputFolder
from goldgate.runs.unrecorded import BUNDLE

from .manifest import FILE, Manifest, checksum


def staging(out: Folder, inputs: Iterable[object] = (), names: Iterable[str] = ()) -> OutputFolder:
    """Gives the folder to `write` into. Its files replace the bundle and the report in `out`."""
    return OutputFolder(out, (FILE, REPORT_FILE, *names), inputs, BUNDLE)


def write(folder: Path, description: Mapping[str, Any], files: Mapping[str, bytes]) -> None:
    """Write the files and bundle.json into a folder that `staging` gave."""
    manifest = Manifest(description, {name: checksum(files[name]) for name in sorted(files)})
    for name, content in {**files, FILE: manifest.as_json()}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
