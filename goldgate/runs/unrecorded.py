"""Knows goldgate's files by their content, in a folder with no record of them. Ships to boards.

Release 0.1.0 kept no record, and a copy of a folder may have lost it. A file that cannot be shown
to be goldgate's counts as the user's.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

RESULTS, BUNDLE, TRAINING = "results", "bundle", "training"
BUNDLE_FILE = "bundle.json"


class Owner(NamedTuple):
    """The group of a file that goldgate wrote, and the checksums that it may have."""

    group: str
    checksums: list[str]


_HEAD_BYTES = 512
_COPY_SECONDS = 2  # a copy of a folder gives its files new times, in any order
_CHECKPOINT = rb"PK.{28}header\.npy"
_REPORTS = {
    "report.json": rb'\{\s*"command": "(\w+)",\s*"format_version": 1,',
    "report.html": rb"<!doctype html>.*<title>goldgate (\w+)",
}
_SIMULATIONS = ("run", "forecast", "train", "debug")
# By name: the group, how the file begins, and the commands of which a report must be there.
_FILES: dict[str, tuple[str, bytes, tuple[str, ...]]] = {
    "outputs.npy": (RESULTS, rb"\x93NUMPY", ("run", "forecast")),
    "outputs.npz": (RESULTS, rb"PK.{28}arr_0\.npy", ("run",)),
    "forecast.csv": (RESULTS, rb"position,steps_ahead,truth,", ()),
    "forecast.png": (RESULTS, rb".PNG.*Matplotlib", ()),
    "sweep.png": (RESULTS, rb".PNG.*Matplotlib", ("sweep", "estimate")),
    "replay.json": (RESULTS, rb'\{"version": [12], "kind": "', ()),
    "smallest.tflite": (RESULTS, rb".{4}TFL3", _SIMULATIONS),
    "smallest.npz": (RESULTS, rb"PK.{28}arr_0\.npy", _SIMULATIONS),
    "blamed_program.txt": (RESULTS, rb"# A line has: the instruction's index", _SIMULATIONS),
    "waves.fst": (RESULTS, rb"", _SIMULATIONS),
    "waves.gtkw": (RESULTS, rb'\[dumpfile\] "waves.fst"\n\[size\] 1500 900', ()),
    "waves.sucl": (RESULTS, rb"divider_add verdict", ()),
    "axi.log": (RESULTS, rb" *\d+ ns  cycle |\Z", _SIMULATIONS),
    "simulator.log": (RESULTS, rb"", ("debug",)),
    "model.onnx": (TRAINING, rb"\x08\x08\x12\x08goldgate", ()),
    "held_out.npz": (TRAINING, rb"PK.{28}x\.npy", ()),
}
_ONLY_BESIDE = {
    "forecast.png": "forecast.csv",
    "model.onnx": "checkpoint.npz",
    "held_out.npz": "model.onnx",
}


def recognize(
    folder: Path, recorded: Mapping[str, Owner] | None, checksum: Callable[[Path], str]
) -> dict[str, Owner]:
    """The `recorded` files, and those that their content shows to be goldgate's."""
    # A checkpoint that the user put there is taken too, since it is only ever set aside.
    names = ["checkpoint.npz", *["checkpoint.old.npz"] * (recorded is None)]
    groups = {name: TRAINING for name in names if _match(folder / name, _CHECKPOINT)}
    if recorded is None:
        groups |= _reported_files(folder, groups)
    found = {name: Owner(group, [checksum(folder / name)]) for name, group in groups.items()}
    return {**(recorded or {}), **_bundle(folder, checksum), **found}


def seal(body: Mapping[str, Any]) -> str:
    """The checksum that a bundle.json has of its other entries."""
    return hashlib.sha256(json.dumps(body, sort_keys=True).encode()).hexdigest()


def _reported_files(folder: Path, known: Mapping[str, str]) -> dict[str, str]:
    reports = {
        name: m[1] for name, start in _REPORTS.items() if (m := _match(folder / name, start))
    }
    commands = {command.decode() for command in reports.values()}
    # The reports were written last, so a newer file has been changed since.
    times = [(folder / name).stat().st_mtime for name in reports]
    latest = max(times, default=0) + _COPY_SECONDS
    groups = dict.fromkeys(reports, RESULTS)
    for name, (group, start, writers) in _FILES.items():
        if writers and commands.isdisjoint(writers):
            continue
        accompanied = name not in _ONLY_BESIDE or _ONLY_BESIDE[name] in {*known, *groups}
        if (
            accompanied
            and _match(folder / name, start)
            and (folder / name).stat().st_mtime <= latest
        ):
            groups[name] = group
    return groups


def _bundle(folder: Path, checksum: Callable[[Path], str]) -> dict[str, Owner]:
    """A bundle lists its own files, under a checksum of the list."""
    path = folder / BUNDLE_FILE
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        if _match(path, rb'\{\s*"format_version"'):
            body = json.loads(path.read_bytes())
            if body.pop("checksum") == seal(body):
                files = body["files"] | {path.name: checksum(path)}
                return {name: Owner(BUNDLE, [each]) for name, each in files.items()}
    return {}


def _match(path: Path, start: bytes) -> re.Match[bytes] | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return re.match(start, file.read(_HEAD_BYTES), re.DOTALL | re.IGNORECASE)
