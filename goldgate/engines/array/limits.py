"""The models that a build of the array cannot run, each with the reason and a remedy."""

from __future__ import annotations

from collections.abc import Iterator

from goldgate.golden.graph import (
    INT8,
    INT16,
    Format,
    Graph,
    Layer,
    with_inner_layers,
)
from goldgate.golden.ops.convolution import Conv
from goldgate.golden.ops.gather import Gather
from goldgate.golden.ops.matmul import MatMul
from goldgate.golden.ops.normalization import Normalize
from goldgate.golden.ops.pooling import AveragePool
from goldgate.golden.ops.scan import ScanLoop
from goldgate.golden.ops.softmax import Softmax
from goldgate.golden.partition import partition
from goldgate.golden.verifier import overflows

from .geometry import Geometry
from .lowering import runs
from .recurrence import LONGEST_SEQUENCE

MOST_WEIGHTS = 1 << 26
MOST_MACS = 1 << 35  # for one sample
LARGEST_TENSOR = 1 << 25  # elements
LARGEST_AVERAGE_BITS = 27  # of a window's sum, below which the reciprocal divides exactly


def _layer_refusals(layer: Layer, geometry: Geometry, format: Format) -> Iterator[str]:
    formats = {tensor.format for tensor in (*layer.inputs, layer.output)}
    if isinstance(layer, Gather):  # the load unit reads its indices
        formats = {layer.output.format}
    needs_wide_codes = INT16 in formats or isinstance(layer, Softmax | Normalize)
    allowed = {format, INT16, INT8 if geometry.mixed else format}
    if not runs(layer):
        yield (
            f"the array has no {layer.kind}; end the model before it, or choose another engine "
            "with --engine"
        )
    elif needs_wide_codes and geometry.code_bits == 8:
        yield (
            "int16 values, softmax and normalization need an array with MIXED=1, 8 ROWS or more "
            "and 32 COLS or fewer; use --config default"
        )
    elif isinstance(layer, MatMul) and not (geometry.matmul and layer.inputs[1].format == INT8):
        yield (
            "a product of two computed tensors needs an array with MATMUL=1, and int8 on its "
            "right; use --config default, with --format int8 or 16x8"
        )
    elif isinstance(layer, ScanLoop) and layer.steps > LONGEST_SEQUENCE:
        yield (
            f"it has {layer.steps:,} steps, and the array's limit is {LONGEST_SEQUENCE:,}; run the "
            "sequence in parts, with its state as an input and an output and --state"
        )
    elif others := formats - allowed:
        yield f"it has {others.pop().name} values, and the array runs every layer in {format.name}"
    for tensor in (*layer.inputs, layer.output):
        if tensor.size > LARGEST_TENSOR:
            yield (
                f"tensor {tensor.name} has {tensor.size:,} elements, and the array's limit is "
                f"{LARGEST_TENSOR:,}; use a smaller input"
            )
    if isinstance(layer, AveragePool):
        taps = layer.window.kernel[0] * layer.window.kernel[1]
        bits = geometry.data_bits * geometry.width(layer.source.format.bits)
        if taps > (most := 1 << (LARGEST_AVERAGE_BITS + 1 - bits)):
            yield f"it averages {taps:,} codes, and the limit is {most:,}; pool in two steps"
    rescale = getattr(layer, "rescale", None)
    if rescale is not None and rescale.shift.max() > 30:
        yield "its output scale is over 2^30 times finer than its sums'; quantize the model again"


def refusals(graph: Graph, geometry: Geometry) -> list[str]:
    """Every reason why the graph cannot run."""
    computed = partition(graph).on_engine
    found = (
        f"{layer.name}: {reason}"
        for layer in computed
        for part in with_inner_layers([layer])
        for reason in _layer_refusals(part, geometry, graph.input_format)
    )
    reasons = list(dict.fromkeys(found))
    weights = sum(layer.weights.size for layer in computed if isinstance(layer, Conv))
    for count, most, what in (
        (weights, MOST_WEIGHTS, "weights"),
        (graph.macs, MOST_MACS, "MACs"),
    ):
        if count > most:
            reasons.append(
                f"the model has {count:,} {what}, and the array's limit is {most:,}; "
                "use a smaller model or input"
            )
    return reasons or overflows(computed, geometry.sum_bits)
