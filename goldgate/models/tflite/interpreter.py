"""TFLite Micro and LiteRT's reference kernels as the source frameworks of a `.tflite` file.

Both can crash on a file that they dislike, so they run in a process of their own.
"""

from __future__ import annotations

import atexit
import contextlib
import pickle
import subprocess
import sys
import threading
from functools import partial
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..float_graph import FloatGraph
from ..quantization.encoding import code_offset
from ..source_model import Framework, FrameworkFailure, FrameworkResults, Samples, run_in_batches
from .file import File
from .importer import batch_of

MICRO, LITERT = "TFLite Micro", "LiteRT"
_SCRIPT = Path(__file__).with_name("interpreter_process.py")
_SPARE_ARENA = 4 << 20  # bytes for TFLite Micro's own records


class _InterpreterProcess:
    """Starts with the first request, and again after a crash. It ends with Python."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        atexit.register(self._stop)

    def ask(self, request: object) -> dict[int, NDArray[Any]]:
        if self._process is None or self._process.poll() is not None:
            self._stop()
            self._process = subprocess.Popen(
                [sys.executable, "-P", _SCRIPT],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
        assert self._process.stdin and self._process.stdout
        try:
            pickle.dump(request, self._process.stdin)
            self._process.stdin.flush()
            answer: dict[int, NDArray[Any]] | str = pickle.load(self._process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            self._stop()
            raise FrameworkFailure("it crashed") from None
        except BaseException:  # after an interrupt, the next request would get this one's answer
            self._stop()
            raise
        if isinstance(answer, str):
            raise FrameworkFailure(answer)
        return answer

    def _stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with contextlib.suppress(BrokenPipeError), process:
                process.kill()


_PROCESS = _InterpreterProcess()


def _real(file: File, number: int, values: NDArray[Any]) -> NDArray[Any]:
    if not (scale := file.tensors[number].scale):
        return values
    return scale.real(values.astype(np.int32) - code_offset(values.dtype.name))


def _run(
    runtime: str, content: bytes, file: File, inner: set[int], samples: Samples
) -> FrameworkResults:
    def invoke(batch: Samples) -> dict[str, NDArray[Any]]:
        tensors = (file.tensors[number] for number in file.inputs)
        inputs = [x.reshape(t.shape).astype(t.dtype) for t, x in zip(tensors, batch, strict=True)]
        return {str(number): values for number, values in _PROCESS.ask(inputs).items()}

    arena_size = _SPARE_ARENA + 8 * sum(abs(prod(tensor.shape)) for tensor in file.tensors)
    with _PROCESS.lock:
        _PROCESS.ask((runtime, content, sorted({*inner, *file.outputs}), arena_size))
        found = run_in_batches(invoke, samples, batch_of(file))
    outputs = [found.get(str(number), np.empty(0)) for number in file.outputs]
    reals = {name: _real(file, int(name), values) for name, values in found.items()}
    return FrameworkResults(outputs, reals)


def _suits_micro(file: File, model: FloatGraph) -> bool:
    """TFLite Micro leaves space-to-batch padding undefined, and takes a free size to be 1."""
    batch = batch_of(file)
    as_stated = all(
        view.index.size * batch == prod(file.tensors[int(number)].shape)
        for number, view in model.origins.items()
    )
    # Its int16 GREATER runs, and is false for every pair of codes.
    as_stated &= not any(
        operator.kind == "GREATER" and file.tensors[operator.inputs[0]].dtype == "int16"
        for operator in file.operators
    )
    return as_stated and all(operator.kind != "SPACE_TO_BATCH_ND" for operator in file.operators)


def framework(content: bytes, file: File, model: FloatGraph) -> Framework:
    """TFLite Micro for an integer file and LiteRT for a float one, each with the other behind it.

    `model` is what the file was imported as.
    """
    made = {number for operator in file.operators for number in operator.outputs}
    inner = made.intersection(map(int, model.origins))
    # An integer LSTM is computed from its dequantized weights, and rounds at other places.
    approximated = not model.exact and any(
        "LSTM" in operator.kind and file.tensors[operator.inputs[0]].dtype != "float32"
        for operator in file.operators
    )
    runtimes = [MICRO, LITERT] if model.scales else [LITERT, MICRO]
    chosen = None
    for runtime in reversed(runtimes if _suits_micro(file, model) else [LITERT]):
        identical = runtime == MICRO and model.exact
        chosen = Framework(
            runtime,
            partial(_run, runtime, content, file, inner),
            steps=None if approximated else 0 if identical else 1,
            integer_kernels=True,
            fallback=chosen,
        )
    assert chosen
    return chosen
