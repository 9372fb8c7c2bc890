"""Files that are given as models but cannot be read as one, with the lines that convert them.

Only their names and first bytes are looked at: loading most of them could run any code.
"""

from __future__ import annotations

from pathlib import Path

from goldgate.errors import InputError

_EXPORT_LINES = (
    "Build the module, load its weights, and export it:\n"
    "    model.eval()\n"
    '    torch.onnx.export(model, (example_input,), "model.onnx")'
)
_ZIP, _PICKLE, _HDF5 = b"PK\x03\x04", b"\x80", b"\x89HDF"
_SAVED_MODEL = ("saved_model.pb", "saved_model.pbtxt")


def _conversion(path: Path, kind: str, *lines: str) -> InputError:
    listed = "".join(f"\n    {line}" for line in lines)
    return InputError(f"{path} is {kind}. If you trust it, convert it in Python:{listed}")


def _to_tflite(path: Path, kind: str, *converter: str) -> InputError:
    result = str(path.with_name(f"{path.stem}.tflite") if path.name else "model.tflite")
    writing = f"open({result!r}, 'wb').write(converter.convert())"
    return _conversion(path, kind, "import tensorflow as tf", *converter, writing)


def refuse_saved_model(path: Path) -> None:
    """Raises `InputError` for a SavedModel's folder, or for the graph inside one."""
    folder = path.parent if path.name in _SAVED_MODEL else path
    if any((folder / name).is_file() for name in _SAVED_MODEL):
        reading = f"converter = tf.lite.TFLiteConverter.from_saved_model({str(folder)!r})"
        raise _to_tflite(folder, "a TensorFlow SavedModel", reading)


def refuse_other_kinds(path: Path, content: bytes) -> None:
    """Raises `InputError` for a file that is known to be neither ONNX nor TFLite."""
    suffix, quoted = path.suffix.lower(), repr(str(path))
    if content.startswith(b"version https://git-lfs"):
        raise InputError(f"{path} is only a Git LFS pointer; fetch the model with `git lfs pull`")
    if path.name.lower().endswith(".weights.h5"):
        raise _to_tflite(
            path,
            "a Keras file of weights, with no network",
            f"model.load_weights({quoted})  # after building the model",
            "converter = tf.lite.TFLiteConverter.from_keras_model(model)",
        )
    if content.startswith(_HDF5) or suffix in (".keras", ".h5", ".hdf5"):
        raise _to_tflite(
            path,
            "a Keras file",
            f"model = tf.keras.models.load_model({quoted}, compile=False)",
            "converter = tf.lite.TFLiteConverter.from_keras_model(model)",
        )
    if suffix == ".pb":
        raise _to_tflite(
            path,
            "a frozen TensorFlow graph",
            "inputs, outputs = ['input'], ['output']  # the names of its own",
            "lite = tf.compat.v1.lite",
            f"converter = lite.TFLiteConverter.from_frozen_graph({quoted}, inputs, outputs)",
        )
    if suffix == ".pt2":
        raise _conversion(
            path,
            "a program from torch.export",
            "import torch",
            f"program = torch.export.load({quoted})",
            f"torch.onnx.export(program, f={str(path.with_suffix('.onnx'))!r})",
        )
    if suffix in (".npz", ".npy", ".csv"):
        raise InputError(f"{path} holds data; the model is an .onnx or .tflite file")
    if suffix == ".tflite":
        return
    if content.startswith((_ZIP, _PICKLE)) or suffix in (".pt", ".pth", ".ckpt", ".pkl"):
        raise InputError(
            f"{path} is a pickled checkpoint, and loading one can run any code. {_EXPORT_LINES}"
        )
    if suffix == ".safetensors":
        raise InputError(f"{path} holds weights but no network. {_EXPORT_LINES}")
