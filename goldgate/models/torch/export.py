"""A `torch.nn.Module` comes in through PyTorch's own ONNX export, so operators are mapped once."""

from __future__ import annotations

import io
import logging
import os
import sys
import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from dataclasses import fields, is_dataclass
from itertools import islice, product
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch

from goldgate.errors import InputError, UnsupportedError

from ..graph_builder import check_model_size
from ..onnx.session import OPSET
from ..sample_shapes import Shapes, readings
from ..source_model import FrameworkResults, Samples
from .tracing import traceable

_MOST_TYPE_TRIALS = 81
_CAPTURED_OPSET = 22  # the first that infers the right sizes after a ceil_mode pool


def _tensors(result: Any) -> list[torch.Tensor]:
    """Those in a module's result, however they are packed. Anything else in it is left out."""
    if isinstance(result, torch.Tensor):
        return [result]
    if is_dataclass(result) and not isinstance(result, Mapping):
        result = [getattr(result, field.name) for field in fields(result)]
    parts = result.values() if isinstance(result, Mapping) else result
    is_packed = isinstance(result, Mapping | list | tuple)
    return [tensor for part in parts for tensor in _tensors(part)] if is_packed else []


def _unpacked(module: torch.nn.Module, inputs: object, result: Any) -> Any:
    """A forward hook that leaves a result in a form which both exporters take."""
    return result if isinstance(result, torch.Tensor) else tuple(_tensors(result))


def _first_line(error: BaseException) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[0]


@contextmanager
def _silenced() -> Iterator[None]:
    """A failed trace prints its whole graph from C++, and the next way may still succeed."""
    level, kept = logging.root.manager.disable, os.dup(1)
    sys.stdout.flush()
    logging.disable(logging.WARNING)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 1)
        yield
    finally:
        os.dup2(kept, 1)
        os.close(kept)
        logging.disable(level)


class TorchModel:
    """A user's module with example inputs that suit it. It is left as it came."""

    def __init__(
        self, module: torch.nn.Module, shapes: Shapes | None, masks: Collection[int], name: str
    ) -> None:
        self._module, self._name = module, name
        if not shapes:
            raise InputError(f"{self._name} does not say what shape its input has; give inputs")
        sized = (x for x in module.parameters() if not torch.nn.parameter.is_lazy(x))
        check_model_size(sum(weights.numel() for weights in sized))
        numbered = [f"input_{n}" for n in range(len(shapes))] if len(shapes) > 1 else ["input"]
        self._input_names = list(shapes) if isinstance(shapes, Mapping) else numbered
        stored = (t for t in (*module.parameters(), *module.buffers()) if t.is_floating_point())
        if any(tensor.dtype != torch.float32 or not tensor.is_cpu for tensor in stored):
            self._module = deepcopy(module).float().cpu()
        self._example = self._fitting(
            list(shapes.values() if isinstance(shapes, Mapping) else shapes), masks
        )

    @contextmanager
    def _evaluating(self) -> Iterator[None]:
        """The user's module is left in the mode that it came in."""
        modes = {part: part.training for part in self._module.modules()}
        for part in modes:  # a module from torch.export has an `eval` that only raises an error
            part.training = False
        try:
            with warnings.catch_warnings(action="ignore"):
                yield
        finally:
            for part, training in modes.items():
                part.training = training

    def _fitting(
        self, shapes: list[Sequence[int]], masks: Collection[int]
    ) -> tuple[torch.Tensor, ...]:
        """Two samples are tried first, since PyTorch takes a batch of one for a lone sample.

        An input holds floats unless the module runs only on integers or truth values there.
        """
        errors: list[Exception] = []
        usual = torch.float32, torch.int64, torch.bool
        options = [usual[::-1] if place in masks else usual for place in range(len(shapes))]
        tried = islice(product(*map(enumerate, options)), _MOST_TYPE_TRIALS)
        ranked = sorted(tried, key=lambda choice: sum(rank for rank, _ in choice))
        types = [tuple(dtype for _, dtype in choice) for choice in ranked]
        types.append((torch.int64,) * len(shapes))
        every_reading = [*product(*map(readings, shapes))]
        for dtypes, batch, reading in product(dict.fromkeys(types), (2, 1), every_reading):
            pairs = zip(reading, dtypes, strict=True)
            example = [torch.zeros(batch, *shape, dtype=dtype) for shape, dtype in pairs]
            try:
                with self._evaluating(), torch.no_grad():
                    results = _tensors(self._module(*example))
            except Exception as error:
                errors.append(error)
            else:
                if not results:
                    raise InputError(f"{self._name} returns no tensor; return its scores as one")
                if batch == 1 or batch in results[0].shape[:2]:
                    return tuple(tensor[:1] for tensor in example)
        raise InputError(
            f"{self._name} does not run on samples of shape "
            f"{', '.join(str(tuple(shape)) for shape in shapes)}: {_first_line(errors[0])}"
        ) from errors[0]

    def _traced(self) -> onnx.ModelProto:
        content: Any = io.BytesIO()
        with traceable(self._module):
            torch.onnx.export(
                self._module,
                self._example,
                content,
                dynamo=False,
                opset_version=OPSET,
                input_names=self._input_names,
            )
        return onnx.load_from_string(content.getvalue())

    def _captured(self) -> onnx.ModelProto:
        program = torch.onnx.export(
            self._module,
            self._example,
            verbose=False,
            input_names=self._input_names,
            opset_version=_CAPTURED_OPSET,
        )
        assert program is not None
        return program.model_proto

    def export(self) -> onnx.ModelProto:
        """By tracing, which takes milliseconds; by `torch.export`, in seconds, where that fails."""
        errors: list[Exception] = []
        with self._evaluating(), _silenced(), ExitStack() as hooks:
            if not isinstance(self._module, torch.jit.ScriptModule):  # which takes no hooks
                hooks.enter_context(self._module.register_forward_hook(_unpacked))
            for way in (self._traced, self._captured):
                try:
                    return way()
                except Exception as error:
                    errors.append(error)
        reason = (
            f"PyTorch cannot export {self._name}: {_first_line(errors[0]).rstrip('.')}; write that "
            "step in another way, or name a submodule before it in `outputs`"
        )
        raise UnsupportedError([reason]) from errors[-1]

    def run(self, samples: Samples) -> FrameworkResults:
        """The module's own outputs, one sample at a time."""
        rows = []
        with self._evaluating(), torch.no_grad():
            for sample in zip(*samples, strict=True):
                pairs = zip(sample, self._example, strict=True)
                inputs = (torch.tensor(values[None]).to(like.dtype) for values, like in pairs)
                rows.append([tensor.numpy() for tensor in _tensors(self._module(*inputs))])
        return FrameworkResults([np.stack(output) for output in zip(*rows, strict=True)], {})
