"""Reads mutated copies of a folder's files, in a process with a cap on time and on memory.

    python -m tb.host.models.fuzz FOLDER SEED COUNT

Each copy must give a result or an `InputError`. One that does not stays in FOLDER/faults.
"""

import json
import resource
import shutil
import signal
import sys
import traceback
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import onnx

from goldgate.apps.train.dataset import read_labelled
from goldgate.data import InputSpec, fit_samples, read_samples
from goldgate.data.series import read_series
from goldgate.errors import InputError
from goldgate.models import quantize, read_model
from goldgate.models.tflite import file as tflite_file

CPU_SECONDS = 20  # for each copy; the timer's signal ends the process even inside a library
MEMORY = 4 << 30
INTEGERS = [0, 1, 2, 3, 5, -1, -2, 127, 128, 255, 1000, 65536, 2**31 - 1, -(2**31)]
REALS = [0.0, -1.0, 1e-38, 1e-9, 1e9, 3e38, np.inf, -np.inf, np.nan]


def with_bytes_changed(content, rng):
    content = bytearray(content)
    for _ in range(rng.integers(1, 4)):
        at = rng.integers(len(content) + 1)
        way = rng.choice(["byte", "word", "drop", "repeat", "cut"], p=[0.6, 0.2, 0.08, 0.08, 0.04])
        if way == "byte":
            content[at : at + 1] = bytes([rng.choice([rng.integers(256), *INTEGERS[:10]]) % 256])
        elif way == "word":
            content[at & ~3 : (at & ~3) + 4] = np.int32(rng.choice(INTEGERS)).tobytes()
        elif way == "repeat":
            content[at:at] = content[at : at + rng.integers(1, 40)]
        else:
            del content[at : None if way == "cut" else at + rng.integers(1, 9)]
    return bytes(content)


def _changed(values, rng):
    values = np.array(values)
    if values.size:
        with np.errstate(all="ignore"):
            extreme = rng.choice(REALS if values.dtype.kind == "f" else INTEGERS)
            values.flat[rng.integers(values.size)] = extreme.astype(values.dtype)
    return values


def with_an_onnx_number_changed(content, rng):
    """Most changed bytes only break the encoding, and never reach an operator."""
    model = onnx.load_from_string(content)
    graph = model.graph
    places = [
        a for node in graph.node for a in node.attribute if a.type in (a.FLOAT, a.INT, a.INTS)
    ]
    places += [*graph.initializer, *graph.input[0].type.tensor_type.shape.dim]
    place = places[rng.integers(len(places))]
    if isinstance(place, onnx.TensorProto):
        values = _changed(onnx.numpy_helper.to_array(place), rng)
        place.CopyFrom(onnx.numpy_helper.from_array(values, place.name))
    elif isinstance(place, onnx.AttributeProto):
        value = _changed(onnx.helper.get_attribute_value(place), rng).tolist()
        place.CopyFrom(onnx.helper.make_attribute(place.name, value))
    else:
        place.dim_value = rng.choice(INTEGERS[:11])
    return model.SerializeToString()


def with_a_tflite_number_changed(content, rng):
    file = tflite_file.read(content, "")
    operator = file.operators[rng.integers(len(file.operators))]
    tensor = file.tensors[rng.choice([*operator.inputs, *operator.outputs])]
    field = rng.choice(["shape", "scales", "zero_points", "data", "option", "inputs"])
    if field == "option" and (names := [n for n, v in operator.options.items() if type(v) is int]):
        operator.options[str(rng.choice(names))] = int(rng.choice(INTEGERS[:8]))
    elif field == "inputs":
        operator.inputs[rng.integers(len(operator.inputs))] = rng.integers(-1, len(file.tensors))
    elif getattr(tensor, field, None) is not None:
        setattr(tensor, field, _changed(getattr(tensor, field), rng))
    return tflite_file.write(file)


def use_model(path):
    source = read_model(path)
    quantize(source, source.random_samples(8)).run_golden(source.random_samples(1))


def use_data(path):
    samples = read_samples(path)
    fit_samples(samples, [InputSpec(name, x.shape[1:]) for name, x in samples.inputs.items()])


NUMBERS = {".onnx": with_an_onnx_number_changed, ".tflite": with_a_tflite_number_changed}
TABLE_READERS = {"series": read_series, "classes": read_labelled}


def reader_of(original):
    if original.suffix in NUMBERS:
        return use_model
    return TABLE_READERS.get(original.stem.partition("_")[0], use_data)


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))


def cap_time():
    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)


def main(folder, seed, count):
    cap_memory()
    warnings.simplefilter("error", RuntimeWarning)
    originals, outcomes = sorted(folder.glob("*.*")), Counter()
    shutil.rmtree(folder / "faults", ignore_errors=True)
    (folder / "faults").mkdir()
    for number in range(count):
        rng, original = np.random.default_rng([seed, number]), originals[number % len(originals)]
        mutate = NUMBERS.get(original.suffix) if rng.random() < 0.6 else None
        copy = folder / "faults" / f"{number}-{original.name}"
        copy.write_bytes((mutate or with_bytes_changed)(original.read_bytes(), rng))
        cap_time()
        try:
            reader_of(original)(copy)
            outcomes["result"] += 1
        except InputError:
            outcomes["refusal"] += 1
        except Exception:
            print(copy, traceback.format_exc(-2), file=sys.stderr)
            continue
        copy.unlink()
    print(json.dumps(outcomes))


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
