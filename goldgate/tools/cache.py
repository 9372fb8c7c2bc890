"""Directories and values in the user's cache, each made once and named by what went into it."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from uuid import uuid4

import platformdirs

_LAYOUT_VERSION = 1
_COMPLETE = ".complete"
_KEEP_SECONDS = 14 * 24 * 3600


def cache_root() -> Path:
    """GOLDGATE_CACHE, or else goldgate's folder in the user's cache."""
    return Path(os.environ.get("GOLDGATE_CACHE") or platformdirs.user_cache_dir("goldgate"))


def entry_path(kind: str, name: str, key: object) -> Path:
    """Where the entry for `key`, any JSON value, is stored."""
    digest = hashlib.sha256(json.dumps([_LAYOUT_VERSION, key], sort_keys=True).encode())
    return cache_root().absolute() / kind / f"{name}-{digest.hexdigest()[:20]}"


def is_complete(entry: Path) -> bool:
    """Whether the making of this entry ran to its end."""
    return (entry / _COMPLETE).exists()


def cached(entry: Path, make: Callable[[Path], object]) -> Path:
    """Give `entry`, first having `make` fill it unless an earlier call finished doing so.

    Processes that want the same entry wait for one of them to make it.
    """
    if not is_complete(entry):
        from filelock import FileLock

        entry.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{entry}.lock"):
            if not is_complete(entry):
                shutil.rmtree(entry, ignore_errors=True)
                entry.mkdir()
                make(entry)
                (entry / _COMPLETE).touch()
    os.utime(entry / _COMPLETE)
    return entry


def cached_value(key: object, make: Callable[[], object]) -> Any:
    """The JSON value that `make` gave for an equal key, in any process, or what it gives now."""
    path = entry_path("values", "value", key)
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError):
        text = json.dumps(make())
    with contextlib.suppress(OSError):  # a cache that cannot be written only costs time
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(f".{uuid4().hex}")
        unfinished.write_text(text)
        unfinished.replace(path)
    return json.loads(text)


def drop_unused(kind: str) -> None:
    """Delete the entries of one kind that nothing has used for two weeks, and values that old."""
    for value in (cache_root() / "values").glob("*"):
        with contextlib.suppress(FileNotFoundError):
            if value.stat().st_mtime < time.time() - _KEEP_SECONDS:
                value.unlink()
    for marker in (cache_root() / kind).glob(f"*/{_COMPLETE}"):
        try:
            if marker.stat().st_mtime < time.time() - _KEEP_SECONDS:
                marker.unlink()
                shutil.rmtree(marker.parent)
        except FileNotFoundError:  # another process is dropping it
            continue
