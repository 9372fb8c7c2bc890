"""From a source and calibration samples to the integer graph."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from goldgate import golden
from goldgate.errors import InputError
from goldgate.golden.graph import INT8, INT16, Format, Graph, Integers

from .ops.lstm import scheme_for
from .quantization.encoding import Encoding
from .quantization.lowering import Lowering
from .sampling import spread
from .source_check import Agreement, check
from .source_model import Samples, Source

WIDEST = 32  # bits
CHECKED_SAMPLES = 3


@dataclass(frozen=True, eq=False)
class Model:
    source: Source
    graph: Graph
    notes: tuple[str, ...]  # sentences for the report
    agreement: Agreement | None = None  # of the float graph with its framework
    trimmed: frozenset[str] = frozenset()  # tensors that are clipped only where no reader can tell

    def encode(self, samples: Samples) -> list[Integers]:
        pairs = zip(self.graph.inputs, samples, strict=True)
        return [golden.encode(port, values) for port, values in pairs]

    def run_golden(self, samples: Samples) -> list[NDArray[Any]]:
        """The integer graph's outputs, each in the model's own type and layout."""
        found = golden.run(self.graph, self.encode(samples))
        return [golden.decode(port, found[port.tensor.name]) for port in self.graph.outputs]


def parse_format(text: str) -> Format:
    """`int8`, `int16`, or `qM.N` with M integer bits, N fraction bits and a sign."""
    name = text.strip().lower()
    if name in ("int8", "int16"):
        return INT8 if name == "int8" else INT16
    if not (match := re.fullmatch(r"q([0-9]{1,3})\.([0-9]{1,3})", name)):
        raise InputError(f"{text!r} is no format; use int8, int16 or qM.N, such as q23.8")
    integer_bits, fraction_bits = map(int, match.groups())
    bits = 1 + integer_bits + fraction_bits
    if not 2 <= bits <= WIDEST:
        raise InputError(f"{name} has {bits} bits with its sign; a format has 2 to {WIDEST}")
    return Format(bits, fraction_bits)


def quantize(
    source: Source, calibration: Samples | None = None, format: Format | str | None = None
) -> Model:
    """`calibration` is needed only if `source.needs_calibration(format)`.

    The float graph is first compared with its framework, on a few of those samples if given.
    """
    source = source.unscaled or source
    model = source.float_graph
    format = parse_format(format) if isinstance(format, str) else format or model.format
    if source.quantized and format != model.format:
        raise InputError(
            f"{source.name} is quantized to 8 bits already and keeps its scales; "
            f"leave out --format, or give the float model for {format.name}"
        )
    scheme = scheme_for(model, format)
    if model.exact:
        encodings = {name: Encoding(*scale, INT8) for name, scale in model.scales.items()}
        lowering = Lowering(scheme, encodings)
        return Model(source, lowering.graph(model), (*model.notes, *lowering.notes))

    from .quantization.calibration import Statistics
    from .quantization.channel_scaling import calibrate
    from .quantization.quantizer import calibration_count, quantize_float_graph

    if source.needs_calibration(format) and (calibration is None or not len(calibration[0])):
        raise InputError(f"{source.name} needs samples to set its scales; give --calibrate")
    agreement, reals, notes = None, None, []
    found: dict[str, Statistics] = {}
    if source.framework:
        samples = source.random_samples(CHECKED_SAMPLES)
        if calibration is not None and len(calibration[0]):
            for random, real in zip(samples, spread(calibration, CHECKED_SAMPLES - 1), strict=True):
                if real.dtype == random.dtype:
                    random[: len(real)] = real.reshape(-1, *random.shape[1:])
        agreement = check(source, samples)
    if calibration is not None and source.needs_calibration(format):
        used = spread(calibration, calibration_count(model))
        source, found = calibrate(source, used)
        model, reals = source.float_graph, source.reals(used)
        if scheme.centred:  # its inputs' codes fit their values closely, so no sample is skipped
            for port, values in zip(model.inputs, source.reals(calibration), strict=True):
                found[port.tensor.name].observe(port.name, values)
        notes.append(f"Calibrated on {len(used[0]):,} of {len(calibration[0]):,} samples.")
    notes[:0] = model.notes
    graph, further, trimmed = quantize_float_graph(model, scheme, source.every_tensor, reals, found)
    return Model(source, graph, (*notes, *further), agreement, frozenset(trimmed))
