"""Small `.tflite` files, written operator by operator as a converter would."""

import numpy as np

from goldgate.models import quantize, read_model
from goldgate.models.tflite.file import File, FileOperator, FileTensor, write

UNIT_STRIDE = {"StrideH": 1, "StrideW": 1}


class Sketch:
    """With `dtype="float32"` the same calls make the float model."""

    def __init__(self, dtype="int8", seed=0):
        self.file, self.dtype, self.rng = File(), dtype, np.random.default_rng(seed)

    def tensor(self, shape, scale=(0.05, -3), dtype=None, data=None, axis=0):
        dtype = dtype or self.dtype
        scales, zero_points = (np.atleast_1d(x).tolist() for x in scale or ((), ()))
        scaling = ((), ()) if dtype == "float32" else (scales, zero_points)
        name = f"t{len(self.file.tensors)}"
        self.file.tensors.append(FileTensor(name, tuple(shape), dtype, *scaling, data, axis))
        return len(self.file.tensors) - 1

    def input(self, *shape, **options):
        self.file.inputs.append(self.tensor(shape, **options))
        return self.file.inputs[-1]

    def integers(self, values):
        return self.tensor(np.shape(values), None, "int32", np.array(values))

    def constant(self, shape, scale=(0.05, -3), axis=0):
        codes = self.rng.integers(-127, 128, shape)
        return self.tensor(
            shape, scale, data=codes if self.dtype == "int8" else codes / 300, axis=axis
        )

    def parameters(self, *shape, axis=0, per_channel=True):
        """Weights and a bias, for an input of scale 0.05."""
        scales = self.rng.uniform(1e-3, 3e-3, shape[axis] if per_channel else 1)
        zeros, bias = [0] * len(scales), self.rng.integers(-3000, 3000, shape[axis])
        weights = self.constant(shape, (scales, zeros), axis)
        if self.dtype == "float32":
            return weights, self.tensor(bias.shape, data=bias / 3000)
        return weights, self.tensor(bias.shape, (0.05 * scales, zeros), "int32", bias)

    def add(self, kind, inputs, *shapes, scale=(0.05, -3), dtype=None, **options):
        outputs = [self.tensor(shape, scale, dtype) for shape in shapes]
        self.file.operators.append(FileOperator(kind, list(inputs), outputs, options))
        self.file.outputs = outputs
        return outputs[0] if len(outputs) == 1 else outputs

    def conv(self, x, channels=4, **options):
        batch, height, width, depth = self.file.tensors[x].shape
        inputs = [x, *self.parameters(channels, 3, 3, depth)]
        return self.add(
            "CONV_2D", inputs, (batch, height, width, channels), **UNIT_STRIDE | options
        )

    def reshape(self, x, *shape, **options):
        return self.add("RESHAPE", [x, self.integers(shape)], shape, **options)

    def content(self):
        return write(self.file)


def load(folder, content):
    path = folder / "model.tflite"
    path.write_bytes(content)
    source = read_model(path)
    return quantize(source, source.random_samples(32, seed=5))
