"""Pictures: one file, a folder of them, or a folder with one subfolder for each class."""

from __future__ import annotations

import warnings
from itertools import chain, islice, zip_longest
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from goldgate.errors import InputError

SUFFIXES = {".bmp", ".gif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
_FORMATS = ("BMP", "GIF", "JPEG", "PNG", "PPM", "TIFF", "WEBP")


def find_pictures(folder: Path) -> dict[str, list[Path]]:
    """The pictures of each class, sorted by name. Those that have no class are under ""."""
    classes = {
        entry.name: _pictures_among(sorted(entry.rglob("*")), entry)
        for entry in sorted(folder.iterdir())
        if entry.is_dir() and not entry.name.startswith((".", "__"))
    }
    loose = _pictures_among(sorted(folder.iterdir()), folder)
    if not any(classes.values()):
        if not loose:
            raise InputError(f"{folder} holds no pictures ({', '.join(sorted(SUFFIXES))})")
        return {"": loose}
    if loose:
        raise InputError(f"{loose[0]} is in no class: move it into one of the subfolders")
    return classes


def take_in_turn(classes: dict[str, list[Path]], limit: int | None) -> set[Path]:
    """At most `limit` pictures, shared evenly between the classes."""
    in_turn = chain.from_iterable(zip_longest(*classes.values()))
    return set(islice(filter(None, in_turn), limit))


def read_pictures(paths: list[Path]) -> NDArray[np.uint8]:
    """(N, height, width, channels), with 3 channels if any picture has colour and else 1."""
    pictures = [_read_picture(path) for path in paths]
    for path, picture in zip(paths, pictures, strict=True):
        if picture.shape[:2] != pictures[0].shape[:2]:
            raise InputError(
                f"{path} is {_size(picture)} but {paths[0]} is {_size(pictures[0])}: "
                "resize the pictures to the model's input"
            )
    shape = max(picture.shape for picture in pictures)
    return np.stack([np.broadcast_to(picture, shape) for picture in pictures])


def _pictures_among(paths: list[Path], folder: Path) -> list[Path]:
    return [
        path
        for path in paths
        if path.suffix.lower() in SUFFIXES
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]


def _size(picture: NDArray[np.uint8]) -> str:
    return f"{picture.shape[0]} high and {picture.shape[1]} wide"


def _read_picture(path: Path) -> NDArray[np.uint8]:
    from PIL import Image, ImageOps

    damaged = (OSError, ValueError, TypeError, SyntaxError, MemoryError, OverflowError)
    huge = (Image.DecompressionBombError, Image.DecompressionBombWarning)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error", Image.DecompressionBombWarning)
            opened = Image.open(path, formats=_FORMATS)
        with opened as image:
            if image.mode.startswith(("I", "F")):
                raise InputError(f"{path} has more than 8 bits a pixel: save the set as .npy")
            mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
            return np.atleast_3d(np.asarray(ImageOps.exif_transpose(image).convert(mode)))
    except (*damaged, *huge) as error:
        raise InputError(f"cannot read the picture {path}: {error}") from error
