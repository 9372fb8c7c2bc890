"""The size to which `--resize` stretches pictures."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from goldgate.errors import InputError

Resize = bool | str | tuple[int, int] | None  # True takes the size from the model

_LONGEST_SIDE = 8192
_COLOURS = 3


def picture_size(
    resize: Resize, input_shape: Callable[[], Sequence[int]] | None = None
) -> tuple[int, int] | None:
    """The height and the width, or None if pictures stay as they are.

    `input_shape` is that of the model's input, if there is a model. A bare --resize needs it.
    """
    if not resize:
        return None
    if resize is True:
        if input_shape is None:
            raise InputError("--resize needs a height and a width here, such as 28x28")
        return _size_of(tuple(input_shape()))
    text = "x".join(map(str, resize)) if isinstance(resize, tuple | list) else str(resize)
    match = re.fullmatch(r"([1-9]\d{0,4})[x,]([1-9]\d{0,4})", text.strip().lower())
    if not match or max(map(int, match.groups())) > _LONGEST_SIDE:
        raise InputError(
            f"--resize is {resize!r}: give it alone after the model, or with a height and a width "
            f"of up to {_LONGEST_SIDE}, such as 224x224"
        )
    return int(match[1]), int(match[2])


def _size_of(shape: tuple[int, ...]) -> tuple[int, int]:
    sides = [size for size in shape if size != 1]
    if len(sides) == 3 and _COLOURS in (sides[0], sides[2]):
        del sides[0 if sides[0] == _COLOURS else 2]
    if len(sides) != 2:
        raise InputError(
            f"the model's input has shape {shape}, which gives no height and width: name them, as "
            "in --resize 28x28"
        )
    return sides[0], sides[1]
