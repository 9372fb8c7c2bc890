"""Opening a user's data file, plain or gzip, with every failure as a clear error."""

from __future__ import annotations

import csv
import gzip
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import IO, cast

from goldgate.errors import InputError

_DAMAGE = (
    ValueError,
    EOFError,
    SyntaxError,
    TokenError,
    RuntimeError,  # a zip member that is encrypted, or packed in an unknown way
    csv.Error,
    gzip.BadGzipFile,
    zipfile.BadZipFile,
    zlib.error,
)


@contextmanager
def open_data(path: Path) -> Iterator[IO[bytes]]:
    try:
        with path.open("rb") as file:
            compressed = file.peek(2).startswith(b"\x1f\x8b")
            yield cast(IO[bytes], gzip.GzipFile(fileobj=file)) if compressed else file
    except _DAMAGE as error:
        raise InputError(f"{path} is damaged ({error}). Copy or save it again") from error
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from error
