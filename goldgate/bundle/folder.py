"""Puts a bundle's files in a folder, and touches no file there that a bundle did not write."""

from __future__ import annotations

import contextlib
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from goldgate.errors import InputError

from .manifest import FILE, Manifest, checksum

_MOST_NAMED = 5


def write(
    folder: Path,
    description: Mapping[str, Any],
    files: Mapping[str, bytes],
    source: Path | None = None,
) -> None:
    """An earlier bundle's files are replaced or removed, but not edited ones, nor `source`."""
    manifest = Manifest(description, {name: checksum(files[name]) for name in sorted(files)})
    earlier: dict[str, str] = {}
    with contextlib.suppress(InputError):
        earlier = dict(Manifest.read(folder).files) | {FILE: checksum((folder / FILE).read_bytes())}
    wanted = {**files, FILE: manifest.as_json()}  # last, so that it vouches for whole files only
    found = {name: _state(folder, name) for name in {*wanted, *earlier}}
    if source and source.resolve() in [(folder / name).resolve() for name in found]:
        raise InputError(f"{source} would be overwritten: copy it elsewhere, or change --out")
    foreign = [
        name
        for name, content in wanted.items()
        if found[name] not in (None, checksum(content), earlier.get(name))
    ]
    if foreign:
        named = ", ".join(foreign[:_MOST_NAMED]) + ", ..." * (len(foreign) > _MOST_NAMED)
        raise InputError(
            f"{folder} holds files of your own, or edited ones, that would be overwritten "
            f"({named}): move them, or change --out"
        )
    for name in earlier.keys() - wanted.keys():
        if found[name] == earlier[name]:
            (folder / name).unlink()
    with tempfile.TemporaryDirectory(prefix=".goldgate-", dir=folder) as scratch:
        for name, content in wanted.items():
            if found[name] != checksum(content):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (Path(scratch) / "next").write_bytes(content)
                (Path(scratch) / "next").replace(folder / name)


def _state(folder: Path, name: str) -> str | None:
    """The checksum of a plain file, None if the place is free, or "" for anything else."""
    path = folder / name
    way = [folder / parent for parent in Path(name).parents[:-1]]
    if path.is_symlink() or any(step.is_symlink() or step.is_file() for step in way):
        return ""
    if not path.exists():
        return None
    return checksum(path.read_bytes()) if path.is_file() else ""
