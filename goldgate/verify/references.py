"""What a neural block must compute: a model's integer parameters, inputs and expected tensors."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, fields, is_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from numpy.typing import NDArray

from goldgate import golden
from goldgate.errors import InputError
from goldgate.golden.graph import Layer, Tensor
from goldgate.golden.ops.convolution import Conv

from .words import write_memh

if TYPE_CHECKING:
    from goldgate import data
    from goldgate.runs.loading import DataOptions, ModelSource

_FORMAT_VERSION = 1
_INDEX = "reference.json"
_ARRAYS = "reference.npz"


@dataclass(frozen=True, eq=False)
class ReferenceTensor:
    """`codes` is (samples, height, width, channels). A code `q` is `scale * (q - zero_point)`."""

    name: str
    codes: NDArray[Any]
    scale: float
    zero_point: int
    bits: int


@dataclass(frozen=True, eq=False)
class ReferenceLayer:
    """One integer layer. Each of its `parameters` is an attribute too, as in `layer.weights`."""

    name: str
    kind: str
    inputs: list[ReferenceTensor]
    output: ReferenceTensor
    parameters: dict[str, Any]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self.parameters:
            raise AttributeError(f"a {self.kind} has no {name}: it has {list(self.parameters)}")
        return self.parameters[name]


@dataclass(frozen=True, eq=False)
class Reference:
    """A quantized model and every tensor of it. `reference[name]` or `[number]` gives a layer."""

    inputs: list[ReferenceTensor]
    outputs: list[ReferenceTensor]
    layers: list[ReferenceLayer]

    def __getitem__(self, key: int | str) -> ReferenceLayer:
        if isinstance(key, int):
            return self.layers[key]
        named = {layer.name: layer for layer in self.layers}
        if key not in named:
            raise KeyError(f"no layer is named {key!r}: there are {', '.join(named)}")
        return named[key]

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write what `load` reads, and a `$readmemh` image of each array, a value on each line.

        The images are `input0.hex`, `output0.hex`, `layer0_weights.hex`, `layer0_output.hex` and
        so on. They are numbered, as a model's own names need not suit a file.
        """
        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        arrays: dict[str, NDArray[Any]] = {}

        def stored(array: NDArray[Any]) -> dict[str, str]:
            arrays[name := f"array{len(arrays)}"] = array
            return {"array": name}

        index = {"format_version": _FORMAT_VERSION, **asdict(self)}
        (folder / _INDEX).write_text(json.dumps(index, default=stored, indent=1))
        np.savez(folder / _ARRAYS, allow_pickle=False, **arrays)
        for name, values, bits in self._images():
            write_memh(folder / f"{name}.hex", values, bits)
        return folder

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> Reference:
        """Read what `save` wrote. This needs no PyTorch, so a cocotb test starts quickly."""

        def made(node: dict[str, Any]) -> Any:
            if node.keys() == {"array"}:
                return arrays[node["array"]]
            for kind in (ReferenceTensor, ReferenceLayer):
                if node.keys() == {field.name for field in fields(kind)}:
                    return kind(**node)
            return node

        try:
            with np.load(Path(folder, _ARRAYS)) as arrays:
                index = json.loads(Path(folder, _INDEX).read_bytes(), object_hook=made)
            if index["format_version"] == _FORMAT_VERSION:
                return cls(index["inputs"], index["outputs"], index["layers"])
        except (OSError, ValueError, KeyError) as error:
            raise InputError(f"{folder} holds no reference ({error}): save one there") from None
        raise InputError(f"the reference in {folder} is from a later goldgate: save it again")

    def _images(self) -> Iterator[tuple[str, NDArray[Any], int]]:
        for side, tensors in (("input", self.inputs), ("output", self.outputs)):
            yield from ((f"{side}{n}", x.codes, x.bits) for n, x in enumerate(tensors))
        for number, layer in enumerate(self.layers):
            yield f"layer{number}_output", layer.output.codes, layer.output.bits
            for name, values in layer.parameters.items():
                if isinstance(values, np.ndarray) and values.dtype.kind == "i":
                    yield f"layer{number}_{name}", values, 8 * values.itemsize


def reference(
    model: ModelSource,
    inputs: data.Source | None = None,
    *,
    format: str | None = None,
    **options: Unpack[DataOptions],
) -> Reference:
    """Quantize a model or a single layer as `goldgate.run` does, and run the golden model on it.

        layer = reference(torch.nn.Linear(16, 8), samples)[0]
        layer.weights, layer.bias, layer.inputs[0].codes, layer.sums, layer.output.codes

    No engine is involved, so any layer that goldgate imports will do. `options` are those of `run`
    for reading samples, such as `calibrate` and `limit`.
    """
    from goldgate.models import parse_format
    from goldgate.runs.loading import DataOptions, load

    if unknown := options.keys() - DataOptions.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    loaded = load(model, inputs, options)
    quantized = loaded.quantize(parse_format(format) if format else None)
    graph = quantized.graph
    values = golden.trace(graph, quantized.encode(loaded.samples))

    def tensor_of(tensor: Tensor) -> ReferenceTensor:
        codes = (
            values[tensor.name] if tensor.data is None else tensor.data.reshape(1, *tensor.shape)
        )
        scaling = float(tensor.scale), int(tensor.zero_point)
        return ReferenceTensor(tensor.name, codes, *scaling, tensor.format.bits)

    return Reference(
        inputs=[tensor_of(port.tensor) for port in graph.inputs],
        outputs=[tensor_of(port.tensor) for port in graph.outputs],
        layers=[
            ReferenceLayer(
                name=layer.name,
                kind=layer.kind,
                inputs=[*map(tensor_of, layer.inputs)],
                output=tensor_of(layer.output),
                parameters=_parameters(layer, values),
            )
            for layer in graph.layers
        ],
    )


def _flat_fields(part: Any) -> dict[str, Any]:
    """With the fields of a window, a rescale or any other part in place of that part."""
    found: dict[str, Any] = {}
    for field in fields(part):
        value = getattr(part, field.name)
        if field.name in ("name", "inputs", "output") or value is None:
            continue
        if is_dataclass(value):
            found |= _flat_fields(value)
        elif isinstance(value, tuple) and value and is_dataclass(value[0]):
            word = field.name.partition("_")[0].removesuffix("s")  # input0, direction1
            for number, each in enumerate(value):
                found |= {f"{word}{number}_{key}": v for key, v in _flat_fields(each).items()}
        else:
            found[field.name] = value
    return found


def _parameters(layer: Layer, values: Mapping[str, NDArray[Any]]) -> dict[str, Any]:
    """The layer's own fields, and for a convolution what its hardware needs besides."""
    found = _flat_fields(layer)
    if isinstance(layer, Conv):
        narrow = layer.source.format.bits == 8 and np.abs(layer.folded_bias).max() < 2**31
        words = np.int32 if narrow else np.int64
        found["weight_scales"] = np.array(layer.weight_scales)
        found["bias"] = layer.bias.astype(words)
        found["folded_bias"] = layer.folded_bias.astype(words)
        found["sums"] = layer.accumulators(values[layer.source.name]).astype(words)
    for name in found:
        if name.endswith(("multiplier", "shift")) and isinstance(found[name], np.ndarray):
            found[name] = found[name].astype(np.int32)
    return found
