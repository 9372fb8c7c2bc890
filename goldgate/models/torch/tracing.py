"""What the tracer is shown in place of the few layers that it exports wrongly or not at all."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from math import prod
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch._ops import OpOverloadPacket
from torch.nn import functional
from torch.nn.functional import linear

from ..ops.resizing.adaptive_pool import adaptive_taps
from ..ops.resizing.resample import RealTaps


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


def _window_means(image: Tensor, axis: int, taps: RealTaps) -> Tensor:
    """A gather and a weighted sum, which `onnx/adaptive_pools.py` then finds."""
    places = taps.starts[:, None] + np.arange(taps.weights.shape[1])
    index: Any = (*[slice(None)] * axis, torch.tensor(places.tolist()))
    weights = taps.weights.reshape(*places.shape, *[1] * (image.ndim - 1 - axis))
    return (image[index] * torch.tensor(weights.tolist())).sum(axis + 1)


def _window_maxima(image: Tensor, axis: int, taps: RealTaps) -> Tensor:
    """Each window's taps side by side, with a short window's first one repeated, and a pool."""
    count, inside = taps.weights.shape[1], taps.weights > 0
    places = taps.starts[:, None] + np.where(inside, range(count), inside.argmax(axis=1)[:, None])
    taken = image.index_select(axis, torch.tensor(places.ravel().tolist()))
    kernel = [count if each == axis else 1 for each in range(2, image.ndim)]
    return (functional.max_pool2d if kernel[1:] else functional.max_pool1d)(taken, kernel)


def _unfolded(values: Tensor, dimension: int, size: int, step: int) -> Tensor:
    """`Tensor.unfold`, whose export has its axes in the wrong order for a negative dimension."""
    axis = dimension % values.ndim
    places = np.arange(0, _sizes(values)[axis] - int(size) + 1, int(step))[:, None] + range(size)
    index: Any = (*[slice(None)] * axis, torch.tensor(places.tolist()))
    return values[index].movedim(axis + 1, values.ndim)


def _uneven_sizes(name: str, args: Sequence[Any], options: Any) -> list[int | None] | None:
    """The output sizes of an adaptive pool, unless they divide the input's."""
    if not (match := re.fullmatch(r"adaptive_(?:avg|max)_pool([12])d", name)):
        return None
    given, count = args[1] if args[1:] else options["output_size"], int(match[1])
    new = [size and int(size) for size in ([given] * count if isinstance(given, int) else given)]
    pairs = zip(_sizes(args[0])[-count:], new, strict=True)
    return None if all(size and old % size == 0 for old, size in pairs) else new


def _on_real_values(func: Any, codes: Tensor, call: Callable[[Any, Tensor], Any]) -> Any:
    """Few functions of a quantized tensor have an export, so they run between two conversions.

    None if the result is no quantized tensor, or the function is a quantized operator.
    """
    name = getattr(func, "__name__", "")
    if name == "dequantize" or (isinstance(func, OpOverloadPacket) and name != "relu6"):
        return None
    zeros = torch.zeros(_sizes(codes))
    like = call(
        func, torch.quantize_per_tensor(zeros, codes.q_scale(), codes.q_zero_point(), codes.dtype)
    )
    if not (isinstance(like, Tensor) and like.is_quantized):
        return None
    real = call(functional.relu6 if name == "relu6" else func, codes.dequantize())
    return torch.quantize_per_tensor(real, like.q_scale(), like.q_zero_point(), like.dtype)


def _projected_lstm(
    x: Tensor, firsts: Sequence[Tensor], parameters: Sequence[Tensor], *options: Any
) -> tuple[Tensor, ...]:
    """`torch.lstm` step by step, because ONNX's LSTM has no projection. It is rolled up again."""
    biased, layers, _, _, both_ways, batch_first = options
    steps, rest, lasts = x.unbind(int(batch_first)), iter(parameters), list[tuple[Tensor, Tensor]]()
    for _ in range(layers):
        directions = []
        for order in (1, -1)[: 1 + both_ways]:
            *weights, projection = islice(rest, 5 if biased else 3)
            hidden, cell = (first[len(lasts)] for first in firsts)
            outputs = []
            for step in steps[::order]:
                gates = linear(step, *weights[0::2]) + linear(hidden, *weights[1::2])
                input_gate, forget_gate, cell_gate, output_gate = gates.chunk(4, 1)
                cell = forget_gate.sigmoid() * cell + input_gate.sigmoid() * cell_gate.tanh()
                outputs.append(hidden := linear(output_gate.sigmoid() * cell.tanh(), projection))
            directions.append(torch.stack(outputs[::order], 1))
            lasts.append((hidden, cell))
        every = torch.cat(directions, 2) if both_ways else directions[0]
        steps = every.unbind(1)
    every = every if batch_first else every.transpose(0, 1)
    return every, *map(torch.stack, zip(*lasts, strict=True))


class _Substitutes(torch.overrides.TorchFunctionMode):
    def __torch_function__(
        self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        name, options = getattr(func, "__name__", ""), kwargs or {}
        if args and isinstance(args[0], Tensor) and args[0].is_quantized:

            def call(function: Any, first: Tensor) -> Any:
                if first.is_quantized:
                    return function(first, *args[1:], **options)
                return self.__torch_function__(function, types, (first, *args[1:]), options)

            result = _on_real_values(func, args[0], call)
            return func(*args, **options) if result is None else result
        if name == "interpolate" and options.get("mode", "").startswith("nearest"):
            return _picked(args[0], lambda image: func(image, **options))
        if sizes := _uneven_sizes(name, args, options):
            image, pool = args[0], _window_means if "avg" in name else _window_maxima
            for axis, new in enumerate(sizes, start=image.ndim - len(sizes)):
                old = _sizes(image)[axis]
                image = pool(image, axis, adaptive_taps(old, new)) if new else image
            return image
        whole_sequence = func is torch.lstm and not isinstance(args[1], Tensor)
        if whole_sequence and _sizes(args[1][0]) != _sizes(args[1][1]):
            return _projected_lstm(*args)
        if func is Tensor.unfold:
            return _unfolded(*args, **options)
        if getattr(func, "__self__", None) is Tensor.mT:
            return args[0].transpose(-2, -1)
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
