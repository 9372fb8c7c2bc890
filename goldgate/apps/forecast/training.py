"""Fits a forecaster: the linear path first, and then an LSTM to the errors that it leaves."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import onnx

from goldgate.data.series import Reals
from goldgate.golden.forecast_frame import ForecastFrame
from goldgate.models.onnx.forecaster import NETWORK_INPUT, NETWORK_OUTPUT, Nodes, network_model

from .linear import LinearPath, fit_linear
from .network import Network, Singles, epochs
from .windows import Windows

REACH = 8  # usual movements in the network's range. A window that moves further is shrunk
_TRAINED_AGES = 5 / 6  # the newest windows are set aside, to choose the epoch and the LSTM's share
_MOST_ASIDE = 1024
_DOUBT = 4.0  # a gain of two standard errors is half believed


@dataclass(frozen=True)
class Forecaster:
    """The network's output is the sum of the LSTM's head and the linear path."""

    frame: ForecastFrame
    linear: LinearPath
    lstm: Network
    lstm_share: float = 1.0  # of its own prediction of the series. It is in the head already

    def to_onnx(self) -> onnx.ModelProto:
        """The network alone, in the layers that the LSTM engine has."""
        (window, columns), units, nodes = self.frame.shape, self.lstm.head.shape[1], Nodes()
        add = nodes.add
        from_input, from_hidden, bias = np.hsplit(self.lstm.gates, [columns, columns + units])
        gates = from_input[None], from_hidden[None], np.pad(bias.T, ((0, 0), (0, len(bias))))
        steps = add("Transpose", "steps first", NETWORK_INPUT, perm=[1, 0, 2])
        states = add("LSTM", "lstm", steps, *gates, hidden_size=units)
        last = add("Slice", "last step", states, [window - 1], [window], [0])
        hidden = add("Reshape", "hidden", last, [-1, units])
        head = add("MatMul", "head", hidden, self.lstm.head.T)

        recent = add("Slice", "recent", NETWORK_INPUT, [window - self.linear.steps], [window], [1])
        linear = add("MatMul", "linear path", add("Flatten", "flat", recent), self.linear.weights)
        # The engine has no Add, but a linear layer can sum what is side by side.
        both = add("Concat", "both paths", head, linear, axis=1)
        add("MatMul", NETWORK_OUTPUT, both, np.tile(np.eye(len(self.lstm.head)), (2, 1)))
        return network_model(nodes.nodes, nodes.constants, self.frame)


def untrained(
    columns: tuple[str, ...], training: Windows, horizon: int, hidden: int, seed: int
) -> Forecaster:
    """It has its final sizes and its linear path. To feed back, it predicts every column."""
    last, count = training.past[:, -1], len(columns) if horizon > 1 else 1
    units = REACH * np.array([_usual_movement(each) for each in training.moves.transpose(2, 0, 1)])
    gains = 1 / np.maximum(REACH * last.std(axis=0), units / REACH)
    lists = ((*values.tolist(),) for values in (units, last.mean(axis=0), gains, np.zeros(count)))
    frame = ForecastFrame(columns, training.past.shape[1], horizon, *lists)
    linear = fit_linear(frame.relative(training.past)[0], _changes(frame, training), training.ages)
    frame = replace(
        frame,
        level_gains=(*(gains * linear.uses_levels).tolist(),),
        drifts=(*(linear.drifts * units[:count]).tolist(),),
    )
    return Forecaster(frame, linear, Network.untrained(len(columns), hidden, count, seed))


def with_trained_lstm(
    model: Forecaster, training: Windows, seed: int, on_progress: Callable[[float], object]
) -> Forecaster:
    """Progress comes as shares of 1."""
    relative, shrink = model.frame.relative(training.past)
    left = (_changes(model.frame, training) - model.linear.predict(relative)) / shrink[:, None]
    size = np.maximum(1.5 * np.median(np.abs(left), axis=0), 1e-4)  # a robust standard deviation
    windows, targets = REACH * model.frame.inputs(training.past), (left / size).astype(np.float32)
    older = training.ages < min(_TRAINED_AGES, training.ages.max())
    aside = np.flatnonzero(~older)[:: -(-(~older).sum() // _MOST_ASIDE)]

    def error(network: Network) -> float:
        return float(np.square(network.predict(windows[aside]) - targets[aside]).mean())

    trials = []
    for network, share in epochs(model.lstm, windows[older], targets[older], seed):
        trials.append(network)
        on_progress(share)
    best = min(trials, key=error)
    shares = _shares(best.predict(windows[aside]), targets[aside])
    gates = best.gates.copy()
    gates[:, : windows.shape[2]] *= REACH
    head = (best.head * (shares * size)[:, None]).astype(np.float32)
    return replace(model, lstm=Network(gates, head), lstm_share=float(shares[0]))


def _usual_movement(moves: Reals) -> float:
    """A median, so that one spike does not shrink everything else to nothing."""
    movements = np.sqrt(np.square(moves).mean(axis=1))
    return float(np.median(movements[movements > 0]))


def _changes(frame: ForecastFrame, windows: Windows) -> Reals:
    """Of the predicted columns, in the network's units."""
    changes: Reals = (windows.future[:, 0] - windows.past[:, -1]) / frame.units
    return changes[:, : len(frame.drifts)]


def _shares(predicted: Singles, wanted: Singles) -> Reals:
    """For each output, the best factor up to 1, reduced as far as chance could explain the gain.

    A series changes as it ages, so a correction that explains little of the error is also halved.
    """
    products = predicted.astype(np.float64) * wanted
    best = products.sum(axis=0) / (np.square(predicted).sum(axis=0) + 1e-30)
    evidence = np.square(products.sum(axis=0)) / (np.square(products).sum(axis=0) + 1e-30)
    explained = best * products.sum(axis=0) / (np.square(wanted).sum(axis=0) + 1e-30)
    shares: Reals = best.clip(0, 1) * evidence / (evidence + _DOUBT) * (1 + explained) / 2
    return shares
