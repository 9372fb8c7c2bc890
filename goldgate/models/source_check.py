"""The first of a run's three verdicts: the imported model against its source framework.

Runtimes round ties differently, and a deep quantized network amplifies that. So each layer of a
quantized model is given the framework's own inputs, and is allowed the error of one rounding.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from goldgate import golden
from goldgate.errors import InputError
from goldgate.golden.fixed_point import quantize
from goldgate.golden.graph import Graph, Integers, Layer, Port, Tensor
from goldgate.golden.ops.convolution import Conv
from goldgate.golden.ops.elementwise import Lookup
from goldgate.golden.ops.softmax import ArgMax
from goldgate.golden.ports import channels_scaled, channels_unscaled, to_tensor_layout

from .float_graph import FloatGraph, Reals, outside_inputs
from .ops.conv import FloatConv
from .ops.registry import selects
from .quantization.encoding import CODE_FORMATS, Encoding, code_offset
from .quantization.thresholds import LARGEST_CHANGE
from .source_model import Framework, FrameworkFailure, FrameworkResults, Samples, Source

if TYPE_CHECKING:
    from .onnx.float_runner import FloatRunner

Known = Mapping[str, NDArray[Any]]  # the framework's real values, by tensor name and in its layout

_CANCELLATION = 1e-6  # of the largest value anywhere, which float sums can leave behind
_VALUES_AT_ONCE = 1 << 22


@dataclass(frozen=True, eq=False)
class Agreement:
    """How an import compares with its framework. If that cannot run it, `failure` says why."""

    framework: str
    samples: int = 0
    values: int = 0  # compared
    largest_error: float = 0.0  # as a share of its tensor's largest value
    largest_steps: int | None = None  # between the codes of the integer graph and the framework
    outputs: list[NDArray[Any]] | None = None  # the framework's, real and in the tensors' layout
    layer: str | None = None  # the first that differs
    difference: tuple[str, str] | None = None  # what differs, and what to do about it
    failure: str | None = None
    through: str | None = None  # the runtime of its export, if that gave the layers

    def __str__(self) -> str:
        if self.difference:
            return "; ".join(self.difference)
        if self.failure:
            return f"The import was not checked: {self.failure}."
        if not self.values:
            return f"Only the outputs can be compared with {self.framework}'s."
        counts = f"{self.values:,} values from {self.samples:,} sample{'s' * (self.samples != 1)}"
        name = f"{self.framework}'s export in {self.through}" if self.through else self.framework
        if self.largest_steps is None:
            closeness = f"to {self.largest_error:.1e} of each tensor's range"
            return f"The float graph matches {name} on {counts}, {closeness}."
        closeness = "within a step in each layer" if self.largest_steps else "exactly"
        return f"The integer graph matches {name} on {counts}, {closeness}."


def _in_own_types(model: FloatGraph, samples: Samples) -> list[NDArray[Any]]:
    """Real samples for an integer input are quantized, as a user of the framework would do."""
    converted = []
    for port, values in zip(model.inputs, samples, strict=True):
        if port.dtype not in ("float32", values.dtype):
            codes = quantize(values, *model.scales[port.tensor.name]).astype(np.int32)
            values = (codes + code_offset(port.dtype)).astype(port.dtype)
        converted.append(values)
    return converted


def _real_output(model: FloatGraph, port: Port, values: NDArray[Any], count: int) -> NDArray[Any]:
    if values.size != count * port.tensor.size:
        raise InputError(f"output {port.name!r} does not have the shape that the model states")
    values = to_tensor_layout(port, values)
    if port.dtype not in CODE_FORMATS:
        return channels_scaled(port, values)
    return model.scales[port.tensor.name].real(values.astype(np.int32) - code_offset(port.dtype))


def _known(model: FloatGraph, results: FrameworkResults, count: int) -> Known:
    known = {}
    for name, view in model.origins.items():
        values = results.inner.get(name)
        if values is not None and values.size == count * view.tensor.size:
            known[view.tensor.name] = view.stored(values.reshape(count, -1))
    for port, values in zip(model.outputs, results.outputs, strict=True):
        known[port.tensor.name] = _real_output(model, port, values, count)
    return known


def _peak(values: NDArray[Any]) -> float:
    """The largest size of the finite values."""
    low, high = float(values.min(initial=0)), float(values.max(initial=0))
    if math.isfinite(high - low):
        return max(high, abs(low))
    return float(np.abs(values).max(initial=0, where=np.isfinite(values)))


def _largest_error(found: NDArray[Any], wanted: NDArray[Any]) -> float:
    """Equal infinities agree, and so do two NaNs."""
    with np.errstate(invalid="ignore"):
        errors = np.abs(found - wanted.astype(np.float32, copy=False))
    if not math.isfinite(errors.max()):
        errors = np.where((found == wanted) | (np.isnan(found) & np.isnan(wanted)), 0, errors)
    return float(errors.max())


class _Comparison:
    """Takes a few samples at a time, and keeps the first difference."""

    def __init__(self, source: Source, framework: Framework) -> None:
        self.source, self.model, self.framework = source, source.float_graph, framework
        self.makers = {layer.output.name: layer for layer in self.model.layers}
        # Where only data movement follows, the import rounds a tensor earlier than the file does.
        shown = {view.tensor for view in self.model.origins.values()}
        tables = [layer for layer in self.model.layers if isinstance(layer, Lookup)]
        shown.update(tensor for layer in tables for tensor in (layer.source, layer.output))
        hidden = {tensor.name for tensor in self.model.tensors if tensor not in shown}
        self._rounded_early = hidden & self.model.scales.keys()
        self.values, self.largest_error = 0, 0.0
        self.largest_steps: int | None = None
        self.difference: tuple[str, str] | None = None  # the layer, and by how much
        self._runners: dict[Tensor, FloatRunner] = {}  # by the last tensor that each makes

    def _name(self, tensor: Tensor) -> str:
        return self.makers[tensor.name].name if tensor.name in self.makers else tensor.name

    def _code_range(self, tensor: Tensor) -> Reals:
        scale = self.model.scales[tensor.name]
        return scale.real(np.array([scale.format.lowest, scale.format.highest]))

    def _unrounded(self, known: Known, values: dict[str, Reals]) -> Iterator[tuple[Tensor, Reals]]:
        """Each known tensor of a quantized model, computed from the known ones before it."""
        scales, waiting = self.model.scales, []
        for tensor in self.model.tensors:
            waiting += [self.makers[tensor.name]] if tensor.name in self.makers else []
            rounded = tensor.name in known and tensor.name in scales
            if waiting and not rounded and waiting[-1] is not self.model.layers[-1]:
                continue
            values |= self._run(waiting, values) if waiting else {}
            made, waiting = [layer.output for layer in waiting] or [tensor], []
            yield from ((each, values[each.name]) for each in made if each.name in known)
            if rounded:
                codes = quantize(known[tensor.name], *scales[tensor.name])
                values[tensor.name] = scales[tensor.name].real(codes)

    def _run(self, steps: list[Layer], values: Mapping[str, Reals]) -> dict[str, Reals]:
        """The outputs of these layers, with the last one's left unrounded."""
        from .onnx.float_runner import FloatRunner

        last, inputs = steps[-1], outside_inputs(steps)
        if last.output not in self._runners:
            scales = {k: v for k, v in self.model.scales.items() if k not in self._rounded_early}
            if not isinstance(last, Lookup):  # a file's table has only rounded values
                scales.pop(last.output.name, None)
            outputs = [layer.output for layer in steps]
            self._runners[last.output] = FloatRunner(inputs, steps, outputs, scales)
        return self._runners[last.output].run([values[tensor.name] for tensor in inputs])

    def compare_floats(self, samples: Samples, known: Known) -> None:
        values = self.source.every_tensor.run(self.source.reals(samples))
        cancellation = _CANCELLATION * max(map(_peak, values.values()))
        pairs = ((t, values[t.name]) for t in self.model.tensors if t.name in known)
        for tensor, found in self._unrounded(known, values) if self.model.scales else pairs:
            maker, wanted = self.makers.get(tensor.name), known[tensor.name]
            rounded = tensor
            if isinstance(maker, ArgMax):  # near a tie, either class is right
                rounded = maker.inputs[0]
                scores = values[rounded.name]
                found, wanted = (
                    np.take_along_axis(scores, at.astype(int), -1) for at in (found, wanted)
                )
            peak = _peak(wanted)
            allowed = self.framework.tolerance * peak + cancellation
            if rounded.name in self.model.scales:
                found, wanted = (x.clip(*self._code_range(rounded)) for x in (found, wanted))
                steps = 1.5 if self.framework.integer_kernels else 0.5
                allowed += steps * self.model.scales[rounded.name].scale
            error = _largest_error(found, wanted)
            if not error <= allowed:
                self.difference = self._name(tensor), f"{error:.3g} where values reach {peak:.3g}"
                return
            size = max(peak, cancellation / self.framework.tolerance)  # a sum may cancel to zero
            self.values += wanted.size
            self.largest_error = max(self.largest_error, error / (size or 1))

    def _keeps_the_files_numbers(self, layer: Layer) -> bool:
        """Whether goldgate rounded none of the layer's constants itself, other than a fine bias."""
        original = self.makers.get(layer.output.name)
        if isinstance(original, FloatConv) and isinstance(layer, Conv):
            stored = original.stored
            if not (stored and np.allclose(stored.scales, layer.weight_scales, LARGEST_CHANGE, 0)):
                return False
            bias_step = layer.source.scale * stored.scales.max()
            return stored.bias is not None or bool(bias_step <= layer.output.scale)
        if isinstance(layer, Lookup) and layer.knots is not None:  # straight between its knots
            return False
        return all(t.name in self.model.scales for t in layer.inputs if t.is_constant)

    def compare_codes(self, graph: Graph, samples: Samples, known: Known) -> None:
        """Covers each layer whose inputs, constants and output are all as the file has them."""
        codes: dict[str, Integers] = {}
        shared: set[str] = set()  # tensors whose codes are the framework's, or follow from them

        def settle(tensor: Tensor, comparable: bool) -> None:
            """Compares the tensor's codes with the framework's, and goes on from the latter."""
            wanted = self._codes_of(tensor, known)
            if wanted is None:
                return
            if comparable and not self.difference:
                self._compare_steps(tensor, codes[tensor.name], wanted)
            codes[tensor.name] = wanted
            shared.add(tensor.name)

        for port, values in zip(graph.inputs, samples, strict=True):
            codes[port.tensor.name] = golden.encode(port, values)
            shared |= {port.tensor.name} & self.model.scales.keys()
            settle(port.tensor, comparable=True)
        for layer in graph.layers:
            codes[layer.output.name] = golden.run_layer(layer, codes)
            comparable = self.model.exact or (
                all(tensor.name in shared for tensor in layer.variables)
                and self._keeps_the_files_numbers(layer)
            )
            settle(layer.output, comparable)
            inner = layer.output.name not in self.makers or layer.output.name in self._rounded_early
            if comparable and (inner or selects(layer)):
                shared.add(layer.output.name)

    def _codes_of(self, tensor: Tensor, known: Known) -> Integers | None:
        """The framework's codes, if it has this tensor and rounds it as the integer graph does."""
        values, scale = known.get(tensor.name), Encoding.of(tensor)
        if values is None:
            return None
        if isinstance(self.makers.get(tensor.name), ArgMax):
            return values if self.model.exact else None
        from_file = self.model.scales.get(tensor.name) == scale
        return quantize(values, *scale, in_float32=True) if from_file else None

    def _compare_steps(self, tensor: Tensor, found: Integers, wanted: Integers) -> None:
        steps = int(np.abs(found.astype(np.int64) - wanted).max())
        if steps > (self.framework.steps or tensor.name in self.model.approximate):
            self.difference = self._name(tensor), f"{steps} step{'s' * (steps > 1)}"
        self.values += wanted.size * self.model.exact  # or the float graph has counted them
        self.largest_steps = max(self.largest_steps or 0, steps)


def _compare(
    source: Source, framework: Framework, samples: Samples, graph: Graph | None
) -> Agreement:
    model, comparison = source.float_graph, _Comparison(source, framework)
    samples, outputs = _in_own_types(model, samples), []
    step = max(_VALUES_AT_ONCE // sum(tensor.size for tensor in model.tensors), 1)
    for start in range(0, len(samples[0]), step):
        some = [values[start : start + step] for values in samples]
        known = _known(model, framework.run(some), len(some[0]))
        outputs.append([channels_unscaled(port, known[port.tensor.name]) for port in model.outputs])
        if framework.steps is None:
            continue
        if source.has_float and not comparison.difference:
            comparison.compare_floats(some, known)
        if source.quantized and graph and not comparison.difference:
            comparison.compare_codes(graph, some, known)

    found = [np.concatenate(parts) for parts in zip(*outputs, strict=True)]
    if framework.steps is None and framework.export:  # whose layers can be compared
        layers = _compare(source, framework.export, samples, graph)
        return replace(layers, framework=framework.name, outputs=found, through=layers.framework)
    layer = difference = None
    if comparison.difference:
        layer, amount = comparison.difference
        difference = (
            f"the imported graph differs from {framework.name} first at {layer}, by {amount}",
            "goldgate does not compute this layer as the model means it, so replace the layer or "
            "report the model",
        )
        if framework.export:  # which has the inner tensors
            exported = _compare(source, framework.export, samples, graph)
            difference = exported.difference or (
                f"{source.name} and its own ONNX export differ at {layer}, by {amount}",
                "remove any branch that depends on the data, random numbers, and state kept "
                "between calls",
            )
            layer = exported.layer or layer
    return Agreement(
        framework.name,
        len(samples[0]),
        comparison.values,
        comparison.largest_error,
        comparison.largest_steps,
        found,
        layer,
        difference,
    )


def compare(source: Source, samples: Samples, graph: Graph | None = None) -> Agreement:
    """Runs the samples through the framework, or through its fallback if it fails on the model.

    `graph`, the integer graph, is compared too if the model came quantized.
    """
    source, framework, failures = source.unscaled or source, source.framework, []
    while framework:
        try:
            return _compare(source, framework, samples, graph)
        except FrameworkFailure as failure:
            failures.append(f"{framework.name} cannot run the model ({failure})")
            framework = framework.fallback
    return Agreement("", failure=", and ".join(failures) or "the model has no source framework")


def check(source: Source, samples: Samples) -> Agreement:
    """As `compare`, but raises `InputError` that names the first layer that differs."""
    agreement = compare(source, samples)
    if agreement.difference:
        raise InputError(str(agreement))
    return agreement
