"""Opening a user's data file, plain or gzip, with every failure as a clear error."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import IO, cast
from zipfile import BadZipFile, ZipFile, is_zipfile

from goldgate.errors import InputError

_BAD_PACKING = (gzip.BadGzipFile, BadZipFile, zlib.error, RuntimeError)  # the last: encrypted


@contextmanager
def open_data(path: Path) -> Iterator[IO[bytes]]:
    """A pipe is refused, because a file is opened more than once."""
    try:
        if path.is_fifo() or path.is_char_device():
            raise InputError(f"{path} is a pipe or a device: save the data in a file")
        with path.open("rb") as file:
            compressed = file.peek(2).startswith(b"\x1f\x8b")
            yield cast(IO[bytes], gzip.GzipFile(fileobj=file)) if compressed else file
    except (*_BAD_PACKING, ValueError, EOFError, SyntaxError, TokenError) as error:
        raise InputError(f"{path} is damaged ({error}). Copy or save it again") from error
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from error


def first_bytes(path: Path) -> bytes:
    """Enough of a file to tell its format."""
    with open_data(path) as file:
        return file.read(16)


def is_workbook(path: Path) -> bool:
    """An .xlsx file is a zip archive, as an .npz file is."""
    with open_data(path) as file:
        zipped = file.read(2) == b"PK" and is_zipfile(file)
        return zipped and "xl/workbook.xml" in ZipFile(file).namelist()
