"""LiteRT as the source framework of a float `.tflite` file, where it is installed."""

from __future__ import annotations

import warnings
from importlib.util import find_spec
from typing import Any

import numpy as np

from goldgate.errors import InputError

from ..source_model import Framework, Results, Samples, run_in_batches
from .file import File
from .importer import batch_of

_WEIGHTED = ("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED", "BATCH_MATMUL")


def framework(content: bytes, file: File) -> Framework | None:
    if find_spec("ai_edge_litert") is None:
        return None
    for operator in file.operators:  # LiteRT would crash
        if -1 in operator.inputs[: 2 if operator.kind in _WEIGHTED else None]:
            raise InputError(f"a {operator.kind} of this model lacks an input; convert it again")
    inner = {i for operator in file.operators for i in operator.outputs}
    inner = {i for i in inner if file.tensors[i].dtype == "float32"}

    def run(samples: Samples) -> Results:
        from ai_edge_litert import interpreter as litert

        def invoke(batch: Samples) -> dict[str, Any]:
            for index, values in zip(file.inputs, batch, strict=True):
                interpreter.set_tensor(index, values.reshape(file.tensors[index].shape))
            interpreter.invoke()
            return {str(index): interpreter.get_tensor(index) for index in inner | {*file.outputs}}

        try:
            with warnings.catch_warnings(action="ignore"):
                interpreter = litert.Interpreter(
                    model_content=content,
                    experimental_op_resolver_type=litert.OpResolverType.BUILTIN_REF,
                    experimental_preserve_all_tensors=True,
                )
            interpreter.allocate_tensors()
            found = run_in_batches(invoke, samples, batch_of(file))
        except (ValueError, RuntimeError) as error:
            raise InputError(f"LiteRT cannot run this model: {error}") from error
        outputs = [found.get(str(index), np.empty(0)) for index in file.outputs]
        return Results(outputs, {str(i): found[str(i)] for i in inner if str(i) in found})

    # With int8 weights and float values, LiteRT rounds the values to 8 bits as it goes.
    weights = (i for op in file.operators if op.kind in _WEIGHTED for i in op.inputs[1:2])
    hybrid = any(file.tensors[index].dtype == "int8" for index in weights)
    return Framework("LiteRT", run, 0.15 if hybrid else 1e-3)
