"""What the tracer is shown in place of the few layers that it exports wrongly or not at all."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from math import prod
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn


def _sizes(tensor: Tensor) -> list[int]:
    return [int(size) for size in tensor.shape]


def _with_stated_sizes(pooled: Tensor) -> Tensor:
    """With ceil_mode, PyTorch drops a last window that the tracer's shape inference counts."""
    for axis, size in list(enumerate(_sizes(pooled)))[1:]:
        pooled = pooled.narrow(axis, 0, size)
    return pooled


def _picked(image: Tensor, resize: Callable[[Tensor], Tensor]) -> Tensor:
    """On the boundary between two pixels, ONNX Runtime may take the other one as the nearest."""
    sizes = _sizes(image)[2:]
    numbered = torch.arange(prod(sizes), dtype=torch.float32).reshape(1, 1, *sizes)
    sources = np.unravel_index(np.array(resize(numbered)[0, 0].tolist(), np.intp), sizes)
    for axis, places in enumerate(sources):
        line = np.moveaxis(places, axis, -1).reshape(-1, places.shape[axis])[0]
        image = image.index_select(2 + axis, torch.tensor(line.tolist()))
    return image


class _Substitutes(torch.overrides.TorchFunctionMode):
    def __torch_function__(
        self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        name, options = getattr(func, "__name__", ""), kwargs or {}
        if name == "interpolate" and options.get("mode", "").startswith("nearest"):
            return _picked(args[0], lambda image: func(image, **options))
        result = func(*args, **options)
        pooled = name.startswith(("avg_pool", "max_pool")) and isinstance(result, Tensor)
        return _with_stated_sizes(result) if pooled else result


@contextmanager
def traceable(module: nn.Module) -> Iterator[None]:
    """A batch norm with no gain and bias borrows some: the tracer takes its size from them."""
    kinds = nn.BatchNorm1d, nn.BatchNorm2d
    bare: list[Any] = [x for x in module.modules() if isinstance(x, kinds) and x.weight is None]
    try:
        for norm in bare:
            norm.weight = nn.Parameter(torch.ones(norm.num_features))
            norm.bias = nn.Parameter(torch.zeros(norm.num_features))
        with _Substitutes():
            yield
    finally:
        for norm in bare:
            norm.weight = norm.bias = None
