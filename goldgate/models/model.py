"""From a source and calibration samples to the integer graph."""

from __future__ import annotations

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from goldgate import golden
from goldgate.defaults import GOAL_SNR_DB
from goldgate.errors import InputError
from goldgate.golden.graph import INT8, INT16, INT16X8, Format, Graph, Integers

from .ops.lstm import has_lstm, scheme_for
from .quantization.encoding import Scheme
from .quantization.lowering import Lowering
from .sampling import spread
from .source_check import Agreement, check
from .source_model import Samples, Source
from .streaming import possible_states, with_states_in_use

if TYPE_CHECKING:
    from .quantization.quantizer import Attempt
    from .quantization.widening import MixedHardware

WIDEST = 32  # bits
CHECKED_SAMPLES = 3
_WORTH_A_THREAD = 10**8  # MACs, from which the check and the quantizer are mostly in native code
_MARGIN_DB = 1.0  # over the goal, because other samples fare a little worse than the calibration's


@dataclass(frozen=True)
class Widening:
    """Which layers run in 16x8, and what that gains on the calibration samples and costs."""

    layers: list[str]
    goal_db: float
    int8_snr_db: float
    snr_db: float
    int8_cycles: int
    cycles: int

    def __str__(self) -> str:
        count, growth = len(self.layers), self.cycles / self.int8_cycles
        return (
            f"{count} layer{'s run' if count > 1 else ' runs'} in 16x8, to "
            f"{'reach' if self.snr_db >= self.goal_db else 'come nearer to'} {self.goal_db:g} dB. "
            f"That takes the calibration samples from {self.int8_snr_db:.1f} to {self.snr_db:.1f} "
            f"dB, and the estimate from {self.int8_cycles:,} to {self.cycles:,} cycles "
            f"({growth:.2f} times). --format int8 widens nothing."
        )


@dataclass(frozen=True, eq=False)
class Model:
    source: Source
    graph: Graph
    notes: tuple[str, ...]  # sentences for the report
    agreement: Agreement | None = None  # of the float graph with its framework
    trimmed: frozenset[str] = frozenset()  # tensors that are clipped only where no reader can tell
    attempt: Attempt | None = None  # how int8 weights were quantized from a float model
    widening: Widening | None = None

    def misses(self, goal_db: float) -> bool:
        """Whether the calibration samples show that int8 tensors leave the outputs too noisy."""
        return self.attempt is not None and self.attempt.snr_db < goal_db + _MARGIN_DB

    def encode(self, samples: Samples) -> list[Integers]:
        """The codes of each input of the integer graph for these samples."""
        pairs = zip(self.graph.inputs, samples, strict=True)
        return [golden.encode(port, values) for port, values in pairs]

    def run_golden(self, samples: Samples) -> list[NDArray[Any]]:
        """The integer graph's outputs, each in the model's own type and layout."""
        found = golden.run(self.graph, self.encode(samples))
        return [golden.decode(port, found[port.tensor.name]) for port in self.graph.outputs]


def parse_format(text: str) -> Format:
    """`int8`, `16x8`, `int16`, or `qM.N` with M integer bits, N fraction bits and a sign."""
    name = text.strip().lower()
    for format in (INT8, INT16X8, INT16):
        if name == format.name:
            return format
    if not (match := re.fullmatch(r"q([0-9]{1,3})\.([0-9]{1,3})", name)):
        raise InputError(f"{text!r} is no format; use int8, 16x8, int16 or qM.N, such as q23.8")
    integer_bits, fraction_bits = map(int, match.groups())
    bits = 1 + integer_bits + fraction_bits
    if not 2 <= bits <= WIDEST:
        raise InputError(f"{name} has {bits} bits with its sign; a format has 2 to {WIDEST}")
    return Format(bits, fraction_bits)


def quantize(
    source: Source,
    calibration: Samples | None = None,
    format: Format | str | None = None,
    goal_db: float = GOAL_SNR_DB,
) -> Model:
    """`calibration` is needed only if `source.needs_calibration(format)`.

    The float graph is also compared with its framework, on a few of those samples if given.
    If int8 weights leave the outputs near `goal_db` or below, channels are equalized.
    """
    source = source.unscaled or source
    format = parse_format(format) if isinstance(format, str) else format
    if source.other_form and has_lstm(source.float_graph) and format in (INT8, INT16X8):
        source = source.other_form
    model = source.float_graph
    format = format or model.format
    if source.quantized and format != model.format:
        raise InputError(
            f"{source.name} is quantized already and keeps its scales; "
            f"leave out --format, or give the float model for {format.name}"
        )
    scheme = scheme_for(model, format)
    if model.exact:
        lowering = Lowering(scheme, model.scales)
        return Model(source, lowering.graph(model), (*model.notes, *lowering.notes))

    if calibration is not None and not len(calibration[0]):
        calibration = None
    needs_calibration = source.needs_calibration(format)
    if needs_calibration and calibration is None:
        raise InputError(f"{source.name} needs samples to set its scales; give --calibrate")
    rounded = partial(_rounded, source, scheme, calibration if needs_calibration else None, goal_db)
    if not source.framework:
        return rounded()
    samples = _checked_samples(source, calibration)
    is_large = sum(layer.macs for layer in model.layers) >= _WORTH_A_THREAD
    if not (is_large and source.framework.runs_in_any_thread):
        agreement = check(source, samples)
        return replace(rounded(), agreement=agreement)
    _ = source.every_tensor  # which both threads use
    with ThreadPoolExecutor(1) as pool:
        checking = pool.submit(check, source, samples)
        try:
            quantized = rounded()
        finally:  # a wrong import explains any other error
            agreement = checking.result()
    return replace(quantized, agreement=agreement)


def _checked_samples(source: Source, calibration: Samples | None) -> Samples:
    """A random sample, and some of the user's if there are any."""
    samples = source.random_samples(CHECKED_SAMPLES)
    if calibration is not None:
        reals = spread(calibration, CHECKED_SAMPLES - 1)
        for port, random, real in zip(source.inputs, samples, reals, strict=True):
            if port.kind == "integers":  # a random mask could hide a whole row of scores
                random[:] = np.resize(real, random.shape)
            elif real.dtype == random.dtype:
                random[: len(real)] = real.reshape(-1, *random.shape[1:])
    return samples


def _rounded(source: Source, scheme: Scheme, calibration: Samples | None, goal_db: float) -> Model:
    """The integer graph of a float one. With no `calibration`, no scale may depend on samples."""
    from .quantization.calibration import Statistics
    from .quantization.channel_scaling import calibrate
    from .quantization.quantizer import best_attempt, calibration_count, unrefined

    notes = []
    found: dict[str, Statistics] = {}
    if calibration is not None:
        used = spread(calibration, calibration_count(source.float_graph))
        counted = f"{len(used[0]):,} of {len(calibration[0]):,}"
        used = used if scheme.like_gates else with_states_in_use(source, used)
        source, found = calibrate(source, used, possible_states(source.float_graph, calibration))
        notes.append(f"Calibrated on {counted} samples.")
        if scheme.weight_format == INT8:
            return _model_of(best_attempt(source, scheme, used, found, goal_db), notes)
        if scheme.centred:  # its inputs' codes fit their values closely, so no sample is skipped
            for port, values in zip(source.inputs, source.reals(calibration), strict=True):
                found[port.tensor.name].observe(port.name, values)
    graph, further, scaling = unrefined(source.float_graph, scheme, found)
    notes = [*source.float_graph.notes, *notes, *further]
    return Model(source, graph, tuple(notes), trimmed=frozenset(scaling.trimmed))


def _model_of(attempt: Attempt, notes: Sequence[str]) -> Model:
    source, trimmed = attempt.trials.source, frozenset(attempt.scaling.trimmed)
    notes = (*source.float_graph.notes, *notes, *attempt.notes)
    own = None if source.quantized else attempt
    return Model(source, attempt.graph, notes, trimmed=trimmed, attempt=own)


def widened(model: Model, goal_db: float, hardware: MixedHardware) -> Model:
    """An int8 model with the fewest tensors in int16 that bring its outputs to `goal_db`."""
    from .quantization.widening import widen

    if not (narrow := model.attempt) or (wide := widen(narrow, goal_db, hardware)) is narrow:
        return model
    before, after = (hardware.estimate(each.graph).latency for each in (narrow, wide))
    layers = [x.name for x in wide.graph.layers if wide.graph.format_of(x) == INT16X8]
    widening = Widening(layers, goal_db, narrow.snr_db, wide.snr_db, before, after)
    trimmed = frozenset(wide.scaling.trimmed)
    return replace(model, graph=wide.graph, trimmed=trimmed, attempt=None, widening=widening)
