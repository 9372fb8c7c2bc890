"""A script that runs TFLite models for `interpreter.py`, so that a runtime's crash ends only it.

Requests and answers are pickled on the standard streams. A tuple loads a model, and a list of
inputs runs it. An answer is the wanted tensors by number, or a string that says what failed.
"""

from __future__ import annotations

import os
import pickle
import signal
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Invoke = Callable[[Sequence[NDArray[Any]]], dict[int, NDArray[Any]]]

_LONGEST_REQUEST = 600  # seconds, after which a runtime counts as hung


def _micro(content: bytes, wanted: Sequence[int], arena_size: int) -> Invoke:
    from tflite_micro import runtime

    interpreter = runtime.Interpreter.from_bytes(
        content,
        arena_size=arena_size,
        intrepreter_config=runtime.InterpreterConfig.kPreserveAllTensors,  # so spelt there
    )

    def invoke(inputs: Sequence[NDArray[Any]]) -> dict[int, NDArray[Any]]:
        interpreter.reset()  # an LSTM would start from the last sample's state
        for place, values in enumerate(inputs):
            interpreter.set_input(values, place)
        interpreter.invoke()
        return {number: interpreter.GetTensor(number, 0)["tensor_data"] for number in wanted}

    return invoke


def _with_float_weights(content: bytes) -> bytes:
    """Given int8 weights for float values, LiteRT would round the values to 8 bits as it goes."""
    import flatbuffers
    from ai_edge_litert import schema_py_generated as schema

    model, types = schema.ModelT.InitFromPackedBuf(content), schema.TensorType
    graph = model.subgraphs[0]
    narrow = {
        tensor
        for operator in graph.operators
        if graph.tensors[operator.inputs[0]].type == types.FLOAT32
        for tensor in (graph.tensors[number] for number in operator.inputs if number >= 0)
        if tensor.type == types.INT8 and model.buffers[tensor.buffer].data is not None
    }
    if not narrow:
        return content
    for tensor in narrow:
        codes = model.buffers[tensor.buffer].data.view(np.int8).reshape(tensor.shape)
        axis = tensor.quantization.quantizedDimension
        weights = (codes.swapaxes(axis, -1) * tensor.quantization.scale).swapaxes(axis, -1)
        tensor.type, tensor.quantization, tensor.buffer = types.FLOAT32, None, len(model.buffers)
        model.buffers.append(schema.BufferT())
        model.buffers[-1].data = np.frombuffer(weights.astype(np.float32).tobytes(), np.uint8)
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def _litert(content: bytes, wanted: Sequence[int], arena_size: int) -> Invoke:
    from ai_edge_litert import interpreter as litert

    interpreter = litert.Interpreter(
        model_content=_with_float_weights(content),
        experimental_op_resolver_type=litert.OpResolverType.BUILTIN_REF,
        experimental_preserve_all_tensors=True,
    )
    interpreter.allocate_tensors()
    numbers = [details["index"] for details in interpreter.get_input_details()]

    def invoke(inputs: Sequence[NDArray[Any]]) -> dict[int, NDArray[Any]]:
        interpreter.reset_all_variables()
        for number, values in zip(numbers, inputs, strict=True):
            interpreter.set_tensor(number, values)
        interpreter.invoke()
        return {number: interpreter.get_tensor(number) for number in wanted}

    return invoke


def serve() -> None:
    """Answers requests until the other side closes the pipe."""
    loaders = {"TFLite Micro": _micro, "LiteRT": _litert}
    requests, answers = os.fdopen(0, "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # the runtimes print
    invoke: Invoke
    while requests.peek(1):
        request = pickle.load(requests)
        signal.alarm(_LONGEST_REQUEST)
        answer: dict[int, NDArray[Any]] | str = {}
        try:
            if isinstance(request, tuple):
                invoke = loaders[request[0]](*request[1:])
            else:
                answer = invoke(request)
        except Exception as error:  # whatever a runtime raises, it cannot run this model
            answer = str(error).strip().partition("\n")[0] or type(error).__name__
        signal.alarm(0)
        pickle.dump(answer, answers)
        answers.flush()


if __name__ == "__main__":
    serve()
