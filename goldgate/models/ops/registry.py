"""What an operator's file registers, and where the rest of the compiler looks it up.

A file has the operator's float layer, a function that adds the layer to a graph and works out its
shape, and a function for each decorator here that applies. An operator that holds no real number,
such as a slice, uses its golden layer as its float layer. An operator that is built from others,
such as batch normalization, registers only its imports.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from enum import IntEnum
from functools import partial, singledispatch
from typing import Any, TypeVar

from goldgate.errors import UnsupportedError
from goldgate.golden.graph import Format, Layer, Port

from ..quantization.encoding import Dictated

Importer = TypeVar("Importer", bound=Callable[..., Any])

# By the operator's name in the file. Each takes a node, and gives a view or a list of them.
ONNX_IMPORTS: dict[str, Callable[..., Any]] = {}
TFLITE_IMPORTS: dict[str, Callable[..., Any]] = {}


def _registering(
    imports: dict[str, Callable[..., Any]], names: tuple[str, ...], arguments: dict[str, Any]
) -> Callable[[Importer], Importer]:
    def register(function: Importer) -> Importer:
        assert not imports.keys() & names, f"one of {names} has an import already"
        imports.update(dict.fromkeys(names, partial(function, **arguments)))
        return function

    return register


def onnx_import(*names: str, **arguments: Any) -> Callable[[Importer], Importer]:
    """The function imports these ONNX operators. It gets an `OnnxNode` and the `arguments`."""
    return _registering(ONNX_IMPORTS, names, arguments)


def tflite_import(*names: str, **arguments: Any) -> Callable[[Importer], Importer]:
    """The function imports these TFLite operators. It gets a `TfliteNode` and the `arguments`."""
    return _registering(TFLITE_IMPORTS, names, arguments)


@singledispatch
def float_form(layer: Layer, out: Any, *inputs: str) -> str:
    """Writes a float layer as ONNX nodes on NCHW values, to a `FloatWriter`. Names the result."""
    raise NotImplementedError(f"{type(layer).__name__} has no float form")


@singledispatch
def quantization_rule(layer: Layer, to: Any) -> Layer:
    """The golden layer for a float one. `to` is the `Lowering`, which has the scaled tensors.

    A layer that is a golden one already needs no rule: it only takes those tensors.
    """
    return replace(layer, **to.tensors_of(layer))


@singledispatch
def finest_scale(layer: Layer, steps: Sequence[float], format: Format) -> float:
    """The output scale below which a layer's rescale would have to shift far to the left.

    `steps` are the scales of its inputs.
    """
    return 0.0


@singledispatch
def dictated_encodings(layer: Layer, scaling: Any) -> Dictated:
    """The encodings that an operator's arithmetic needs. The `Scaling` picks all the others."""
    return Dictated()


@singledispatch
def tflite_export(layer: Layer, out: Any, *inputs: int) -> int:
    """Writes a golden layer to an `Exporter`, and gives the number of the tensor that it makes."""
    reason = f"TFLite has no equal of {type(layer).__name__}"
    raise UnsupportedError(
        [f"{layer.name}: {reason}; leave out --tflite, or end the model before it"]
    )


class Sharing(IntEnum):
    """How a layer's output relates to its inputs. All but the first give them one scale."""

    OWN_SCALE = 0
    AVERAGES = 1  # an output value may be between two input values
    SUBSTITUTES = 2  # each output value is an input value or a constant, as after a clip or a pad
    SELECTS = 3  # each output value is an input value, chosen alike on any rising scale


@singledispatch
def scale_sharing(layer: Layer | Port) -> Sharing:
    """Whether a float layer's inputs and output have one scale, and why they can."""
    return Sharing.OWN_SCALE


def shares_scale(layer_type: type[Layer], sharing: Sharing) -> None:
    """Registers one `scale_sharing` for every layer of a type."""
    scale_sharing.register(layer_type, lambda _: sharing)


def keeps_codes(layer: Layer) -> bool:
    """Whether the layer's inputs and output have one scale."""
    return scale_sharing(layer) > Sharing.OWN_SCALE


def commutes_with_rounding(layer: Layer) -> bool:
    """Whether rounding the layer's inputs to a scale gives the codes of rounding its output."""
    return scale_sharing(layer) >= Sharing.SUBSTITUTES


def selects(layer: Layer | Port) -> bool:
    """Whether each output value is one of the input values."""
    return scale_sharing(layer) is Sharing.SELECTS
