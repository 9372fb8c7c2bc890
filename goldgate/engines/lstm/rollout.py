"""The engine's feedback mode, as a layer. Needs numpy alone: it ships to boards.

No importer makes this layer, and `forecast` feeds back through the host. It is built from a graph's
ordinary layers, and its golden function is made of theirs.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from goldgate.golden.fixed_point import saturate
from goldgate.golden.graph import INT16, Integers, Layer
from goldgate.golden.ops.convolution import Conv
from goldgate.golden.ops.recurrent import Lstm, State
from goldgate.golden.schema import stored


@stored("rollout", "stages feedback")
@dataclass(frozen=True, eq=False, kw_only=True)
class Rollout(Layer):
    """Several predictions of `stages`, each of which is fed back as their next input.

    The stages are forward LSTMs from a zero state, then linear layers on the last step. With
    "carry" the state runs on. With "slide" the window drops its oldest step, gains the prediction
    and runs afresh. "rebase" also subtracts the prediction from that window, so each output is a
    change from the one before. The output is 1 x horizon x features, at the input's scale.
    """

    stages: tuple[Lstm | Conv, ...]
    feedback: Literal["carry", "slide", "rebase"]

    def compute(self, *inputs: Integers) -> Integers:
        window = inputs[0][:, 0].astype(np.int64)
        states: dict[Layer, State] = {}
        predictions = []
        for _ in range(self.output.shape[1]):
            values: Integers = window
            for stage in self.stages:
                if isinstance(stage, Lstm):
                    zero = np.zeros((len(window), stage.units), np.int64)
                    state = states.get(stage, (zero, zero))
                    values, states[stage] = stage.scan(stage.directions[0], values, state)
                else:
                    values = stage.compute(values[:, None, -1:])[:, 0]
            predictions.append(prediction := values[:, -1:].astype(np.int64))
            if self.feedback == "carry":
                window = prediction
            else:
                states.clear()
                window = np.hstack([window[:, 1:], prediction])
                if self.feedback == "rebase":
                    window = saturate(window - prediction, INT16.bits)
        return np.hstack(predictions)[:, None]

    def check(self) -> None:
        features = self.source.shape[2]
        for stage in self.stages:
            stage.check()
            self.require(stage.source.shape[2] == features, "have stages that follow each other")
            features = stage.output.shape[2]
        fed_back = self.source.shape[2] == features == self.output.shape[2]
        self.require(fed_back, "predict the features that it reads")

    @property
    def macs(self) -> int:
        later = self.output.shape[1] - 1
        if self.feedback != "carry":
            return (1 + later) * sum(stage.macs for stage in self.stages)
        return sum(s.macs + later * s.macs // s.output.shape[1] for s in self.stages)
