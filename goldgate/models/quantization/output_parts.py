"""An output is judged whole and in parts, so that one large value cannot hide a dead one.

The parts are the branches that were joined into it, and the channels that have a range of their
own, as the columns of a regression do.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from goldgate.golden.graph import Graph, Layer, Port, Tensor, Wide
from goldgate.golden.noise import decibels
from goldgate.golden.ops.softmax import ArgMax, LogSoftmax, Softmax
from goldgate.golden.ports import channels_unscaled, to_sample_layout

from ..float_graph import Constant, FloatGraph, Reals
from ..ops.function import Function
from ..ops.multiply import FloatMultiply
from ..ops.pool import FloatPool
from ..ops.registry import selects

_FEWEST_VALUES = 4  # other than zero; fewer may all be small by chance
_USUAL_STEPS = 32  # the size of a usual value, for a part with too few to tell
_USUAL_PROBABILITY = 1 / 8
_TAIL = 0.01  # probabilities below this all mean "no"
_OWN_RANGE = 8  # a channel that moves this many times less than another is in other units
_MOST_COLUMNS = 32  # more channels than this are features, of which a few are always faint
_FEWEST_TO_VARY = 8
_STUCK_DB = 3.0  # half of the variation is lost
_FAINT, _FAINT_IN_QMN = 0.02, 0.1  # of an output's size; Qm.n's steps do not shrink with that
_UNLIKE = 0.01  # of the samples' power is in how they differ, if they are not all alike
_CONSTANT = 1e-5  # a variation below this share of the values may be float's own rounding


@dataclass(frozen=True)
class Part:
    name: str
    snr_db: float


@dataclass(frozen=True, eq=False)
class JudgedOutput:
    """Its arrays have an entry for each element of `tensor`."""

    port: Port
    tensor: Tensor  # the port's, or the scores from which it picks a class
    steps: Reals
    branches: Wide | None  # indexes `makers`. None for an output that is only judged whole
    channels: Wide
    makers: list[Layer | Port]
    may_be_flat: bool  # as a saturated softmax is, whatever the samples
    calibrated: bool  # whether its range sets its steps, as that of Qm.n does not
    unlike_samples: bool  # whether they differ enough for the output to have to follow them

    def real(self, values: Reals) -> Reals:
        """The model's own values, given those that the tensor holds."""
        return channels_unscaled(self.port, values) if self.tensor is self.port.tensor else values

    def weakest(self, found: Reals, wanted: Reals) -> Part:
        """The whole output, or a part of it that is noisier. Both arrays are real."""
        found, wanted = (x.reshape(len(x), -1).astype(np.float64) for x in (found, wanted))
        return min(self._parts(found, wanted), key=lambda part: part.snr_db)

    def _parts(self, found: Reals, wanted: Reals) -> Iterator[Part]:
        whole = f"output '{self.port.name}'"
        errors, usual = found - wanted, _USUAL_STEPS * self.steps
        if self.branches is not None:
            squashed = np.array([is_sigmoid(maker) for maker in self.makers])[self.branches]
            errors[squashed & (np.maximum(found, wanted) < _TAIL)] = 0
            usual = np.where(squashed, np.minimum(usual, _USUAL_PROBABILITY), usual)
        noise, signal = (np.square(x).sum(axis=0) for x in (errors, wanted))
        nonzero = np.count_nonzero(wanted, axis=0)

        def snr_db(groups: Wide, least_share: float = 0) -> Reals:
            def total(values: NDArray[np.number]) -> Reals:
                return np.bincount(groups, values).astype(np.float64)

            fewest = np.maximum(_FEWEST_VALUES, least_share * len(wanted) * np.bincount(groups))
            assumed = (total(nonzero) < fewest) * len(wanted) * total(np.square(usual))
            return decibels(np.maximum(total(signal), assumed), total(noise))

        yield Part(whole, float(snr_db(np.zeros_like(self.channels))[0]))
        if not self.may_be_flat:
            yield from self._lost_variation(wanted, errors)
        if self.branches is None:
            return
        by_branch, by_channel = snr_db(self.branches), snr_db(self.channels, least_share=0.5)
        sizes = np.bincount(self.channels)
        means = np.bincount(self.channels, wanted.mean(axis=0)) / sizes
        squares = np.square(wanted - means[self.channels]).mean(axis=0)
        spreads = np.sqrt(np.bincount(self.channels, squares) / sizes)
        by_channel[_OWN_RANGE * spreads >= spreads.max()] = np.inf
        for number, maker in enumerate(self.makers):
            if isinstance(maker, Softmax | LogSoftmax) or _moves(maker):  # a joined constant
                continue
            if len(self.makers) > 1:
                yield Part(f"the branch {maker.name} of {whole}", float(by_branch[number]))
            own = np.unique(self.channels[self.branches == number])
            ranked = own[by_channel[own].argsort(kind="stable")]
            channel = ranked[len(own) // 2 if len(own) > _MOST_COLUMNS else 0]
            yield Part(f"{self._place(channel)} of {whole}", float(by_channel[channel]))

    def _lost_variation(self, wanted: Reals, errors: Reals) -> Iterator[Part]:
        """An offset keeps the SNR high even if the output comes out the same every time.

        A network that its biases rule hardly varies anyway. So a faint variation counts only if
        it is the output's own offset that has made the steps too coarse for it.
        """
        size = np.sqrt(np.square(wanted).mean())
        followed = self.unlike_samples and len(wanted) >= _FEWEST_TO_VARY
        faint = _FAINT if self.calibrated else _FAINT_IN_QMN
        axis: int | None
        if followed and np.sqrt(wanted.var(axis=0).mean()) > faint * size:
            axis = 0
        elif self.calibrated and _CONSTANT * size < wanted.std() < self.steps.min():
            axis = None
        else:
            return
        snr_db = float(decibels(wanted.var(axis).mean(), errors.var(axis).mean()))
        if (followed or wanted.shape[1] >= _FEWEST_TO_VARY) and snr_db < _STUCK_DB:
            yield Part(f"the variation of output '{self.port.name}' about its mean", snr_db)

    def _place(self, channel: int) -> str:
        """As the user would index one sample of the output."""
        inside = to_sample_layout(self.port, (self.channels == channel)[None])[0]
        indices = [np.unique(along) for along in np.nonzero(np.atleast_1d(inside))]
        texts = [
            f"{at[0]}" if len(at) == 1 else ":" if len(at) == size else f"{at[0]}:{at[-1] + 1}"
            for at, size in zip(indices, inside.shape or (1,), strict=True)
        ]
        return f"value{'s' * (int(inside.sum()) > 1)} [{', '.join(texts)}]"


def is_sigmoid(maker: Layer | Port) -> bool:
    """Whether it makes probabilities."""
    return isinstance(maker, Function) and maker.operator in ("Sigmoid", "HardSigmoid")


def _moves(maker: Layer | Port) -> bool:
    return selects(maker) and not isinstance(maker, FloatPool)


def _channels(tensor: Tensor, maker: Layer | Port) -> Wide:
    """A number for each channel, and in a product with a constant for each of its factors too."""
    numbers = np.broadcast_to(np.arange(tensor.shape[2]), tensor.shape)
    for factor in maker.inputs if isinstance(maker, FloatMultiply) else ():
        if isinstance(factor, Constant) and len(each := np.unique(factor.values)) <= _MOST_COLUMNS:
            numbers = numbers + tensor.shape[2] * np.searchsorted(each, factor.values)
    return numbers


def _trace(model: FloatGraph, tensor: Tensor) -> tuple[list[Layer | Port], Wide, Wide]:
    """The layers that compute a tensor's values, and each element's layer and channel."""
    makers: dict[Tensor, Layer | Port] = {port.tensor: port for port in model.inputs}
    makers |= {layer.output: layer for layer in model.layers}
    sources: list[Layer | Port] = []

    @cache
    def marks(tensor: Tensor, reader: Layer | None = None) -> Wide:
        """Both numbers, as two samples, so that the layers which move data can move them."""
        maker = reader or makers[tensor]
        if isinstance(maker, Layer) and _moves(maker) and not reader:
            inputs = (marks(t, None if t in makers else maker) for t in maker.inputs)
            return maker.compute(*inputs).astype(np.int64)
        sources.append(maker)
        return np.stack([np.full(tensor.shape, len(sources) - 1), _channels(tensor, maker)])

    branches, channels = marks(tensor).reshape(2, -1)
    shown, branches = np.unique(branches, return_inverse=True)
    channels = np.unique(branches * (channels.max() + 1) + channels, return_inverse=True)[1]
    return [sources[number] for number in shown], branches, channels


def samples_are_unlike(inputs: Sequence[Reals]) -> bool:
    """Whether the samples differ enough for an output to have to follow them."""
    return any(
        values.var(axis=0, dtype=float).mean() > _UNLIKE * np.square(values, dtype=float).mean()
        for values in inputs
    )


def judged_outputs(
    read: FloatGraph, scaled: FloatGraph, graph: Graph, unlike_samples: bool
) -> list[JudgedOutput]:
    """`read` is the model as it was imported, and `scaled` what `graph` was quantized from."""
    makers: Mapping[Tensor, Layer] = {layer.output: layer for layer in scaled.layers}
    scales = {tensor.name: tensor.scale for tensor in graph.tensors}
    outputs = []
    for plain, port, quantized in zip(read.outputs, scaled.outputs, graph.outputs, strict=True):
        tensor, last = port.tensor, makers.get(port.tensor)
        while last and _moves(last) and len(last.inputs) == 1:
            last = makers.get(last.inputs[0])
        if isinstance(last, ArgMax):
            tensor = last.inputs[0]
            last, steps = makers.get(tensor), np.full(tensor.shape, scales[tensor.name])
        else:
            ends = np.multiply.outer([0, quantized.tensor.scale], np.ones(tensor.shape))
            steps = np.ptp(channels_unscaled(port, ends), axis=0)
        sources: list[Layer | Port] = []
        branches, channels = None, np.zeros(tensor.size, np.int64)
        # A file that fixes the scales has the same dead parts in its own framework.
        if tensor is port.tensor and not read.scales:
            sources, branches, channels = _trace(read, plain.tensor)
        saturates = isinstance(last, Softmax | LogSoftmax) or any(map(is_sigmoid, sources))
        judged = JudgedOutput(
            port=port,
            tensor=tensor,
            steps=steps.ravel(),
            branches=branches,
            channels=channels,
            makers=sources,
            may_be_flat=saturates or bool(read.scales),
            calibrated=quantized.tensor.format.fraction_bits is None,
            unlike_samples=unlike_samples,
        )
        outputs.append(judged)
    return outputs
