"""Brings the ways in which exporters mask a softmax to one form: scores plus a finite mask."""

from __future__ import annotations

from copy import copy

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper

from ..ops.mask import MASKED
from .probe import REARRANGING, Probe

# By operator, the inputs through which a mask can pass on its way to the softmax.
_CARRIERS = {
    **dict.fromkeys((*REARRANGING, "Expand", "Slice", "Tile"), (0,)),
    **dict.fromkeys(("Add", "Mul"), (0, 1)),
    "Where": (1, 2),
}


class _Rewrite:
    def __init__(self, probe: Probe) -> None:
        self.probe, self.values = probe, dict(probe.values)
        self.replacements: dict[str, list[onnx.NodeProto]] = {}  # by the name of what they make
        self._masked: dict[str, bool] = {}

    def _constant(self, name: str, values: NDArray[np.floating]) -> str:
        self.values[name] = values
        return name

    def _is_huge(self, name: str) -> bool:
        values = self.values.get(name)
        if name in self.probe.varying or not isinstance(values, np.ndarray):
            return False
        return values.dtype.kind == "f" and bool((values <= MASKED).any())

    def masks(self, name: str) -> bool:
        """Whether a huge negative constant reaches the tensor. Rewrites the nodes on its way."""
        node = self.probe.makers.get(name)
        if name not in self.probe.varying or node is None or node.op_type not in _CARRIERS:
            return self._is_huge(name)
        if name not in self._masked:
            carriers = [place for place in _CARRIERS[node.op_type] if self.masks(node.input[place])]
            self._masked[name] = bool(carriers)
            if carriers:
                self.replacements[name] = self._finite(node, carriers)
        return self._masked[name]

    def _finite(self, old: onnx.NodeProto, carriers: list[int]) -> list[onnx.NodeProto]:
        node, name = copy(old), old.output[0]
        huge = [place for place in carriers if self._is_huge(old.input[place])]
        for place in huge:
            finite = np.maximum(self.values[old.input[place]], MASKED)
            node.input[place] = self._constant(f"{name}.mask{place}", finite)
        if node.op_type != "Where" or len(huge) != 1:
            return [node]
        # A masked fill is a sum too, since what it overwrites is tiny beside the mask.
        other, inputs = 3 - huge[0], list(node.input)
        scores, fill = inputs[other], self.values[inputs[huge[0]]]
        if scores not in self.probe.varying or fill.max() > MASKED:
            return [node]
        inputs[other] = self._constant(f"{name}.unmasked", np.zeros((), fill.dtype))
        mask = self._constant(f"{name}.mask", np.where(*(self.values[each] for each in inputs)))
        choice = [helper.make_node("Where", inputs, [mask], f"{old.name}.mask")]
        total = helper.make_node("Add", [scores, mask], [name], old.name)
        return [*choice * (inputs[0] in self.probe.varying), total]

    def drop_guards(self, shares: str) -> None:
        """PyTorch zeroes the NaNs of a row that is wholly masked. A finite mask makes none."""
        for node in self.probe.readers[shares]:
            test = self.probe.makers.get(node.input[0])
            if (
                node.op_type == "Where"
                and test
                and [test.op_type, *test.input] == ["IsNaN", shares]
            ):
                plain = helper.make_node("Identity", [shares], node.output, node.name)
                self.replacements[node.output[0]] = [plain]


def with_finite_masks(probe: Probe) -> tuple[Probe, set[str]]:
    """The probe to import, and the tensors that no longer have their values in the file."""
    rewrite = _Rewrite(probe)
    for node in probe.nodes:
        if node.op_type == "Softmax" and node.output[0] in probe.varying:
            rewrite.masks(node.input[0])
            rewrite.drop_guards(node.output[0])
    if not (replacements := rewrite.replacements):
        return probe, set()
    changed = copy(probe)
    changed.values = rewrite.values
    changed.set_nodes(new for old in probe.nodes for new in replacements.get(old.output[0], [old]))
    return changed, set(replacements)
