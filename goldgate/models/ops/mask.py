"""Attention masks: a huge negative number is added to the scores that a softmax is to ignore.

Codes that reached so far down would leave none for the scores. So the mask and the sum saturate
just far enough below the scores for the softmax to give the masked ones nothing.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from goldgate.golden.graph import INT8

from ..float_graph import Constant
from ..quantization.encoding import Dictated, Encoding
from ..quantization.integer_constants import tensor_for_range
from .add import FloatAdd
from .registry import dictated_encodings

if TYPE_CHECKING:
    from ..quantization.scaling import Scaling

MASKED = -1e4  # what an import makes of minus infinity, and of anything between the two
LEAST_MASK = 100.0  # the smallest size that is taken for a mask


@dataclass(frozen=True, eq=False, kw_only=True)
class FloatMask(FloatAdd):
    """Scores plus a mask, on their way to a softmax. The mask may hold a bias too."""


@dictated_encodings.register(FloatMask)
def _encodings(layer: FloatMask, scaling: Scaling) -> Dictated:
    if scaling.format.fraction_bits is not None:
        return Dictated()
    (scores, mask), output = layer.inputs, layer.output
    known, format = scaling.found[scores.name], scaling.scheme.format_of(scores)
    headroom = scaling.scheme.headroom_of(scores, format)
    # All the masked scores of a row together weigh less than a step of the softmax's output.
    floor = headroom * known.low - math.log(output.shape[2]) - (6 if format == INT8 else 11)
    if settled := scaling.fixed(scores):  # by an earlier mask
        format = settled.format
        floor = max(floor, settled.scale * (format.lowest - settled.zero_point))
    top = headroom * max(known.high, scaling.found[output.name].high)
    bias = float(mask.values.max()) if isinstance(mask, Constant) else scaling.found[mask.name].high
    for_mask, for_sum = (
        Encoding.of(tensor_for_range(format, "", output.shape, *ends))
        for ends in ((floor - top, bias), (floor, top))
    )
    scaling.trimmed.add(output.name)
    return Dictated(for_sum, {1: for_mask}, saturates=True)
