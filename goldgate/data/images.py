"""Pictures: one file, a folder of them, or a folder with one subfolder for each class."""

import re
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goldgate.errors import InputError

from .files import first_bytes

SUFFIX = re.compile(r"(?i)\.(bmp|gif|jpe?g|jfif|png|p[bgpn]m|tiff?|webp|avif|heic)$")
_MAGIC = re.compile(rb"(?s)\x89PNG|\xff\xd8|GIF8.a|BM.{4}\0\0|II\*\0|MM\0\*|.{8}WEBP|.{4}ftyp[ah]")
_FORMATS = ("BMP", "GIF", "JPEG", "PNG", "PPM", "TIFF", "WEBP")

Size = tuple[int, int] | None  # the height and width to which pictures are stretched


def is_picture(path: Path) -> bool:
    """Also one that cannot be read, so that it is refused and not passed over."""
    return not path.is_dir() and bool(SUFFIX.search(path.name) or _MAGIC.match(first_bytes(path)))


def find_pictures(folder: Path) -> dict[str, list[Path]]:
    """The pictures of each class, sorted by name. Those that have no class are under ""."""

    def among(paths: Iterator[Path]) -> list[Path]:
        shown = (path for path in paths if "/." not in f"/{path.relative_to(folder).as_posix()}")
        return sorted(filter(is_picture, shown))

    entries = [entry for entry in sorted(folder.glob("[!.]*")) if not entry.name.startswith("__")]
    entries = [entry for entry in entries if not any(entry.glob(".goldgate*"))]  # an --out folder
    classes = {entry.name: among(entry.rglob("*")) for entry in entries if entry.is_dir()}
    loose = among(folder.iterdir())
    if loose and any(classes.values()):
        raise InputError(f"{loose[0]} is in no class: move it into one of the subfolders")
    if not loose and not any(classes.values()):
        raise InputError(f"{folder} holds no pictures ({', '.join(_FORMATS)})")
    return {"": loose} if loose else classes


def find_masks(folder: Path, pictures: Sequence[str]) -> list[Path]:
    """For each picture, the one in `folder` with the same name, whatever its suffix."""
    found = filter(is_picture, sorted(folder.rglob("*")))
    masks = {path.relative_to(folder).with_suffix(""): path for path in found}
    for name in (name for name in pictures if Path(name).with_suffix("") not in masks):
        raise InputError(f"{folder} has no mask for {name}: give each mask its picture's name")
    return [masks[Path(name).with_suffix("")] for name in pictures]


def read_pictures(paths: list[Path], size: Size, masks: bool = False) -> tuple[Any, list[int]]:
    """Every frame as (height, width, channels), and how many frames each file has."""
    frames, counts = list[NDArray[np.uint8]](), []
    for path in paths:
        frames += (own := _read_frames(path, size, masks))
        counts.append(len(own))
        for height, width in {frame.shape[:2] for frame in own} - {frames[0].shape[:2]}:
            unlike = f"{height} high and {width} wide, unlike {paths[0]}"
            raise InputError(f"{path} is {unlike}: resize the pictures, or give --resize")
    return np.stack(np.broadcast_arrays(*frames)), counts


def _read_frames(path: Path, size: Size, masks: bool) -> list[NDArray[np.uint8]]:
    from PIL import Image, ImageOps, ImageSequence

    def pixels(frame: Any) -> Any:  # a mask holds class numbers, which must not be blended
        if masks:
            return _classes(frame.resize(size[::-1], Image.Resampling.NEAREST) if size else frame)
        if not size:
            return _pixels(frame)
        picture: Any = Image.fromarray(own if (own := _pixels(frame)).shape[2] > 1 else own[..., 0])
        return np.atleast_3d(picture.resize(size[::-1], Image.Resampling.BILINEAR))

    damaged = (OSError, ValueError, TypeError, SyntaxError, EOFError, MemoryError, OverflowError)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error", Image.DecompressionBombWarning)
            with Image.open(path, formats=_FORMATS) as image:
                if image.mode.startswith(("I", "F")):
                    raise InputError(f"{path} has more than 8 bits a pixel: save the set as .npy")
                # A camera's JPEG may hold a preview as a second frame.
                frames = [image] if image.format == "MPO" else ImageSequence.Iterator(image)
                return [pixels(ImageOps.exif_transpose(frame)) for frame in frames]
    except (*damaged, Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise InputError(f"cannot read the picture {path}: {error}") from error


def _classes(mask: Any) -> NDArray[Any]:
    """Grey levels or palette indices, in one channel. A mask in colours keeps its three."""
    if len(mask.getbands()) == 1:
        return np.atleast_3d(mask)
    colour, alpha = np.dsplit(np.asarray(mask.convert("RGBA")), [3])
    if np.ptp(alpha):
        raise ValueError("it is partly transparent. Give a mask's classes as grey levels")
    return colour[..., :1] if (colour == colour[..., :1]).all() else colour


def _pixels(image: Any) -> NDArray[np.uint8]:
    """Alpha is dropped, unless the ink is in it: then it is shown on black or white paper."""
    pixels = np.asarray(image.convert("LA" if image.mode in ("1", "L", "LA") else "RGBA"))
    colour, alpha = pixels[..., :-1], pixels[..., -1:] / np.float32(255)
    hidden = colour[np.unravel_index(alpha.argmin(), alpha.shape[:2])]
    if not np.ptp(alpha) or 2 * alpha[(colour == hidden).all(axis=2)].sum() < alpha.sum():
        return colour
    paper = 255 if hidden.mean() < 128 else 0
    return np.asarray(np.rint(colour * alpha + paper * (1 - alpha)), np.uint8)
