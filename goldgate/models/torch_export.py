"""A `torch.nn.Module` comes in through PyTorch's own ONNX export, so operators are mapped once."""

from __future__ import annotations

import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import product
from typing import Any

import numpy as np
import onnx
import torch

from goldgate.errors import InputError, UnsupportedError

from .runtime import OPSET
from .sample_shapes import Shapes, readings
from .source import Results, Samples


def _tensors(result: Any) -> list[torch.Tensor]:
    if isinstance(result, torch.Tensor):
        return [result]
    parts = result.values() if isinstance(result, Mapping) else result
    return [tensor for part in parts if part is not None for tensor in _tensors(part)]


def _first_line(error: BaseException) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[0]


class Module:
    def __init__(self, module: torch.nn.Module, shapes: Shapes | None) -> None:
        self._module, self._name = module, type(module).__name__
        if not shapes:
            raise InputError(f"{self._name} does not say what shape its input has; give inputs")
        self._input_names = list(shapes) if isinstance(shapes, Mapping) else None
        floats = (tensor for tensor in module.parameters() if tensor.is_floating_point())
        self._like = next(floats, torch.zeros(()))
        self.tolerance = 1e-3 if self._like.element_size() >= 4 else 3e-2
        self._example = self._fitting(
            list(shapes.values() if isinstance(shapes, Mapping) else shapes)
        )

    @contextmanager
    def _evaluating(self) -> Iterator[None]:
        """The user's module is left in the mode that it came in."""
        modes = {part: part.training for part in self._module.modules()}
        self._module.eval()
        try:
            with warnings.catch_warnings(action="ignore"):
                yield
        finally:
            for part, training in modes.items():
                part.training = training

    def _fitting(self, shapes: list[Sequence[int]]) -> tuple[torch.Tensor, ...]:
        """Two samples are tried first, since PyTorch takes a batch of one for a lone sample."""
        errors: list[Exception] = []
        for batch, reading in product((2, 1), product(*map(readings, shapes))):
            example = [self._like.new_zeros(batch, *shape) for shape in reading]
            try:
                with self._evaluating(), torch.no_grad():
                    first = _tensors(self._module(*example))[0]
            except Exception as error:
                errors.append(error)
            else:
                if batch == 1 or batch in first.shape[:2]:
                    return tuple(tensor[:1] for tensor in example)
        raise InputError(
            f"{self._name} does not run on samples of shape "
            f"{', '.join(str(tuple(shape)) for shape in shapes)}: {_first_line(errors[0])}"
        ) from errors[0]

    def export(self) -> onnx.ModelProto:
        """By tracing, which takes milliseconds; by `torch.export` where tracing lacks a layer."""
        options: dict[str, Any] = {"opset_version": OPSET, "input_names": self._input_names}
        with self._evaluating():
            try:
                content: Any = io.BytesIO()
                torch.onnx.export(self._module, self._example, content, dynamo=False, **options)
                return onnx.load_from_string(content.getvalue())
            except Exception as error:
                try:
                    program = torch.onnx.export(
                        self._module, self._example, verbose=False, **options
                    )
                except Exception:
                    reason = f"PyTorch cannot export {self._name}: {_first_line(error)}"
                    raise UnsupportedError([reason]) from error
        assert program is not None
        return program.model_proto

    def run(self, samples: Samples) -> Results:
        rows = []
        with self._evaluating(), torch.no_grad():
            for sample in zip(*samples, strict=True):
                inputs = (
                    torch.tensor(np.asarray(values)[None]).to(self._like) for values in sample
                )
                outputs = (tensor.cpu() for tensor in _tensors(self._module(*inputs)))
                rows.append([(t.float() if t.is_floating_point() else t).numpy() for t in outputs])
        return Results([np.stack(output) for output in zip(*rows, strict=True)], {})
