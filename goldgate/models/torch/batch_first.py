"""Lets a module whose layers have `batch_first=False` take samples on the first axis."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from itertools import count, product
from typing import Any

import torch
from torch import Tensor, nn

from ..sample_shapes import Shapes


class BatchFirst(nn.Module):
    """Moves each input's first axis to where `model` wants its batch."""

    def __init__(self, model: nn.Module, axes: Sequence[int]) -> None:
        super().__init__()
        self.model, self.axes = model, axes

    def forward(self, *inputs: Tensor) -> Any:
        """A bare LSTM takes any further inputs as its state."""
        first, *rest = (x.transpose(0, a) for x, a in zip(inputs, self.axes, strict=True))
        if isinstance(self.model, nn.LSTM) and rest:
            return self.model(first, tuple(rest))
        return self.model(first, *rest)


def with_batch_first(module: nn.Module, shapes: Shapes | None) -> nn.Module:
    """The module itself, unless those layers only see the batch when some input has it second."""
    layers = [x for x in module.modules() if isinstance(x, nn.RNNBase | nn.MultiheadAttention)]
    if not (layers and shapes):
        return module
    sizes = list(shapes.values() if isinstance(shapes, Mapping) else shapes)
    batch = next(n for n in count(2) if all(n not in shape for shape in sizes))
    seen: list[int] = []

    def watch(layer: Any, arguments: tuple[Any, ...]) -> None:
        seen.extend(x.shape[0 if layer.batch_first else 1] for x in arguments[:1])

    like, others = next(module.parameters()), len(sizes) - 1
    # An embedding before the layers takes integers: at the first input, or at all of them.
    reals, tokens = (like.dtype,), (torch.int64,)
    types = dict.fromkeys(
        [reals + reals * others, tokens + reals * others, tokens + tokens * others]
    )
    with ExitStack() as stack, torch.no_grad():
        for part in module.modules():  # a run in training mode would change batch norms
            stack.callback(setattr, part, "training", part.training)
        module.eval()
        for layer in layers:
            stack.enter_context(layer.register_forward_pre_hook(watch))
        for dtypes, axes in product(types, product((0, 1), repeat=len(sizes))):
            seen.clear()
            pairs = zip(sizes, dtypes, strict=True)
            inputs = (like.new_zeros(batch, *shape, dtype=dtype) for shape, dtype in pairs)
            with suppress(Exception):  # the user's code, on inputs that may not suit it
                BatchFirst(module, axes)(*inputs)
                if set(seen) == {batch}:
                    return BatchFirst(module, axes) if any(axes) else module
    return module
