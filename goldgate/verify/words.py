"""Arrays as the words of a bus or a memory, with lane 0 in the lowest bits."""

from __future__ import annotations

import os
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # a bench that only drives handshakes starts sooner without NumPy
    from numpy.typing import ArrayLike


def whole(value: Any) -> int:
    """As `int`, but a fraction is an error."""
    if isinstance(value, Real) and value % 1 != 0:
        raise ValueError(f"{value} is not a whole number: round or quantize it first")
    return int(value)


def pack(lanes: ArrayLike, bits: int) -> int:
    """One word from whole numbers, each cut to `bits` bits of two's complement."""
    import numpy as np

    values = np.array(lanes, object).flat  # NumPy's own types cannot hold every 64-bit lane
    return sum(whole(lane) % 2**bits << index * bits for index, lane in enumerate(values))


def unpack(word: Any, bits: int, lanes: int, signed: bool = True) -> list[int]:
    """The first `lanes` of a number, or of a signal, whose other lanes may be X."""
    if hasattr(word, "value"):
        text = str(word.value)[-bits * lanes :]
        if set(text) - {"0", "1"}:
            raise AssertionError(f"{word._name} has unknown bits: {text}")
        word = int(text, 2)
    half = signed << bits - 1
    return [((int(word) >> lane * bits) + half) % 2**bits - half for lane in range(lanes)]


def write_memh(path: str | os.PathLike[str], values: ArrayLike, bits: int, lanes: int = 1) -> Path:
    """Write a `$readmemh` image: the values in row-major order, `lanes` on each line.

    The last line is filled with zeros. A value that needs more than `bits` bits is an error.
    """
    import numpy as np

    flat = np.asarray(values).ravel()
    if flat.dtype.kind not in "biu":
        raise ValueError(f"an image holds whole numbers, not {flat.dtype}: quantize them first")
    low, high = int(flat.min(initial=0)), int(flat.max(initial=0))
    if low < -(2 ** (bits - 1)) or high >= 2 ** (bits - (low < 0)):
        raise ValueError(f"values from {low} to {high} do not fit {bits} bits")
    digits, numbers = -(-bits * lanes // 4), [value % 2**bits for value in flat.tolist()]
    words = (
        sum(value << lane * bits for lane, value in enumerate(numbers[start : start + lanes]))
        for start in range(0, len(numbers), lanes)
    )
    Path(path).write_text("".join(f"{word:0{digits}x}\n" for word in words))
    return Path(path)
