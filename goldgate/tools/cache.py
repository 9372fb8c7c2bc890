"""Directories in the user's cache, each made once and named by what went into it."""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import time
from collections.abc import Callable
from pathlib import Path

import platformdirs

_LAYOUT_VERSION = 1
_COMPLETE = ".complete"
_KEEP_SECONDS = 14 * 24 * 3600


def cache_root() -> Path:
    return Path(os.environ.get("GOLDGATE_CACHE") or platformdirs.user_cache_dir("goldgate"))


def entry_path(kind: str, name: str, key: object) -> Path:
    """Where the entry for `key`, any JSON value, lies or will lie."""
    digest = hashlib.sha256(json.dumps([_LAYOUT_VERSION, key], sort_keys=True).encode())
    return cache_root().absolute() / kind / f"{name}-{digest.hexdigest()[:20]}"


def is_complete(entry: Path) -> bool:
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


def drop_unused(kind: str) -> None:
    """Delete the entries of one kind that nothing has used for two weeks."""
    for marker in (cache_root() / kind).glob(f"*/{_COMPLETE}"):
        try:
            if marker.stat().st_mtime < time.time() - _KEEP_SECONDS:
                marker.unlink()
                shutil.rmtree(marker.parent)
        except FileNotFoundError:  # another process is dropping it
            continue
