"""Places the roundings of a QDQ model, so that each value is rounded once, as ONNX rounds it.

Every QuantizeLinear is imported as a `Requantize` layer. Most then vanish, because the layer before
can make its output at that scale. A layer that only moves or clips codes cannot change their
scale: its inputs are brought to the scale of its output, by a table where they have another.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

from goldgate.golden.graph import Layer, Tensor

from ..float_graph import Constant, FloatGraph
from ..ops.clip import FloatClip
from ..ops.quantize import Requantize
from ..ops.registry import commutes_with_rounding
from ..quantization.encoding import Encoding


def _scales_from_readers(model: FloatGraph) -> dict[str, Encoding]:
    """The file's scales, and one for each tensor that all its readers would round alike."""
    scales = dict(model.scales)
    wanted: dict[Tensor, set[Encoding | None]] = defaultdict(set)
    for port in model.outputs:
        wanted[port.tensor].add(None)

    def settle(tensor: Tensor) -> None:
        if len(wanted[tensor]) == 1 and (scale := next(iter(wanted[tensor]))):
            scales.setdefault(tensor.name, scale)

    for layer in reversed(model.layers):
        if not wanted[layer.output]:
            continue  # nothing reads it
        given = scales.get(layer.inputs[0].name)
        # A clip between two scales stays before the table that follows, and becomes part of it.
        if not (isinstance(layer, FloatClip) and given and wanted[layer.output] != {given}):
            settle(layer.output)
        passes_on = isinstance(layer, Requantize) or commutes_with_rounding(layer)
        for tensor in layer.inputs:
            wanted[tensor].add(scales.get(layer.output.name) if passes_on else None)
    for port in model.inputs:
        settle(port.tensor)
    return scales


def place_roundings(model: FloatGraph) -> FloatGraph:
    """The same function with a `Requantize` only where codes have to change."""
    scales = _scales_from_readers(model)
    settled = scales.keys() - model.scales.keys()
    given, results = ({port.tensor for port in ports} for ports in (model.inputs, model.outputs))
    same: dict[Tensor, Tensor] = {}  # the output of each layer that vanishes, and its input
    kept: list[Layer] = []

    def rounded(tensor: Tensor, scale: Encoding, reader: Layer) -> Tensor:
        if isinstance(tensor, Constant) or scales.get(tensor.name) == scale:
            return tensor
        copy = replace(tensor, name=f"{reader.name} input {len(kept)}")
        scales[copy.name] = scale
        kept.append(Requantize(name=copy.name, inputs=(tensor,), output=copy))
        return copy

    for layer in model.layers:
        inputs = tuple(same.get(tensor, tensor) for tensor in layer.inputs)
        scale = scales.get(layer.output.name)
        idle = isinstance(layer, Requantize) and scales.get(inputs[0].name) == scale
        if idle and not (inputs[0] in given and layer.output in results):
            same[layer.output] = inputs[0]
            continue
        if scale and commutes_with_rounding(layer):
            inputs = tuple(rounded(tensor, scale, layer) for tensor in inputs)
        kept.append(replace(layer, inputs=inputs))

    # A tensor that is now rounded no longer holds the source's values from before the rounding.
    origins = {
        name: replace(view, tensor=same.get(view.tensor, view.tensor))
        for name, view in model.origins.items()
        if view.tensor.name not in settled
    }
    outputs = tuple(replace(x, tensor=same.get(x.tensor, x.tensor)) for x in model.outputs)
    return replace(model, outputs=outputs, layers=tuple(kept), scales=scales, origins=origins)
