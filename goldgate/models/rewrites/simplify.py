"""The order in which the rules are applied."""

from __future__ import annotations

from goldgate.golden.ops.movement import Reshape, Transpose

from ..float_graph import FloatGraph
from ..ops.rows.inner_softmax import with_inner_softmaxes
from .affine import affine_as_conv, affine_before_move, affine_into_maker, affine_into_reader
from .functions import after_softmax, compare_as_gather, formula
from .movement import (
    clip_into_maker,
    crop_into_window,
    pad_into_window,
    reshapes_into_ports,
    slice_into_conv,
    upsamples_as_one,
)
from .normalizations import with_normalizations
from .rolling import with_one_loop
from .rules import rewritten, without_unread
from .sequences import gain_into_product, last_step_only, mask_before_softmax, steps_as_one


def simplify(model: FloatGraph) -> FloatGraph:
    """The graph with its layers folded together. An int8 TFLite file keeps every rounding."""
    while not model.scales and (rolled := with_one_loop(without_unread(model))):
        model = rewritten(rolled, steps_as_one)
    model = reshapes_into_ports(without_unread(model))
    model = rewritten(model, last_step_only)
    exact = (
        pad_into_window,
        crop_into_window,
        upsamples_as_one,
        clip_into_maker,
        slice_into_conv,
    )
    model = rewritten(model, compare_as_gather)
    if model.exact:
        return with_inner_softmaxes(rewritten(model, *exact))
    model = with_normalizations(model)
    folds = *exact, affine_into_maker, affine_before_move
    model = rewritten(model, gain_into_product)
    model = rewritten(model, mask_before_softmax)
    model = rewritten(model, *folds, after_softmax)
    model = rewritten(model, formula)
    return with_inner_softmaxes(rewritten(model, *folds, affine_into_reader, affine_as_conv))


def moved_values(model: FloatGraph) -> int:
    """A measure of what the float graph spends on putting values in another order."""
    weights = {Transpose: 4, Reshape: 1}
    return sum(weights.get(type(layer), 0) * layer.output.size for layer in model.layers)
