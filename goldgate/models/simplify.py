"""Rewrites of a float graph that keep its outputs. A tensor that changes is renamed."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from goldgate.golden.graph import INT8, Layer, Port, Tensor
from goldgate.golden.ops.gather import Gather
from goldgate.golden.ops.movement import Concat, Move, Reshape, Slice, Transpose, Upsample
from goldgate.golden.ops.softmax import ArgMax, LogSoftmax, Softmax

from .float_graph import UNLIMITED, Constant, FloatGraph, Limited, Limits, Reals
from .ops.add import FloatAdd
from .ops.clip import FloatClip
from .ops.conv import FloatConv, StoredWeights, channel_affine
from .ops.function import Formula, Function
from .ops.mask import LEAST_MASK, FloatMask
from .ops.matmul import FloatMatMul
from .ops.multiply import FloatMultiply
from .ops.pad import FloatPad
from .ops.pool import FloatPool
from .ops.recurrent.rolling import with_one_loop
from .ops.recurrent.scan import FloatScan
from .ops.registry import selects
from .ops.rows.inner_softmax import with_inner_softmaxes
from .ops.rows.normalize import FloatNormalize
from .ops.rows.written_out import with_normalizations
from .ops.selection.compare import FloatCompare
from .ops.selection.gather import traced_indices
from .refusal import Refusal
from .views import TensorView

Edit = dict[Layer, list[Layer]]  # each layer that goes, and those that take its place
_FEWEST_FILTERS = 16  # of a layer that is cut out of another: fewer would leave multipliers idle
_POINTWISE = (Function, Formula, FloatClip, FloatAdd, FloatMultiply)


class _Links:
    def __init__(self, model: FloatGraph) -> None:
        self.model = model
        self.scales = model.scales
        self.readers = model.readers()
        self.makers = {layer.output: layer for layer in model.layers}

    def private_maker(self, tensor: Tensor) -> Layer | None:
        """The layer that makes a tensor with a single reader."""
        return self.makers.get(tensor) if len(self.readers[tensor]) == 1 else None

    def fixed(self, *tensors: Tensor) -> bool:
        return any(tensor.name in self.scales for tensor in tensors)

    def alike(self, layer: Layer) -> bool:
        """Whether a layer that only moves or clips values leaves their codes alone too."""
        scale = self.scales.get(layer.inputs[0].name)
        return scale is None or scale == self.scales.get(layer.output.name)


def _within(limits: Limits, outer: Limits) -> Limits:
    low, high = np.clip(limits, *outer).tolist()
    return low, high


def _pad_into_window(layer: Layer, links: _Links) -> Edit | None:
    pad = links.makers.get(layer.inputs[0])
    if not (isinstance(layer, FloatConv | FloatPool) and isinstance(pad, FloatPad)):
        return None
    source = pad.inputs[0]
    if source.shape[2] != pad.output.shape[2] or not links.alike(pad):
        return None
    top, left, _ = pad.before
    bottom, right, _ = np.subtract(pad.output.shape, source.shape) - pad.before
    top, bottom, left, right = np.add(layer.window.padding, (top, bottom, left, right)).tolist()
    window = replace(layer.window, padding=(top, bottom, left, right))
    if isinstance(layer, FloatConv):
        neutral = pad.value == 0
    else:
        floor = getattr(links.makers.get(source), "limits", UNLIMITED)[0]
        touches = max(top, bottom) < window.kernel[0] and max(left, right) < window.kernel[1]
        neutral = selects(layer) and touches and window.dilation == (1, 1)
        neutral &= pad.value <= max(floor, -1e30)
    return {layer: [replace(layer, inputs=(source,), window=window)]} if neutral else None


def _crop_into_window(layer: Layer, links: _Links) -> Edit | None:
    """A causal convolution is often one padded at both ends, and cut."""
    conv = links.private_maker(layer.inputs[0])
    if not (isinstance(layer, Slice) and isinstance(conv, FloatConv)):
        return None
    before = np.array(layer.begin)
    after = np.subtract(conv.output.shape, layer.output.shape) - before
    cut = np.column_stack([before, after])[:2].ravel() * np.repeat(conv.window.stride, 2)
    padding = tuple((conv.window.padding - cut).tolist())
    if max(layer.step) > 1 or before[2] or after[2] or min(padding) < 0 or not links.alike(layer):
        return None
    window = replace(conv.window, padding=padding)
    return {conv: [replace(conv, output=layer.output, window=window)], layer: []}


def _upsamples_as_one(layer: Layer, links: _Links) -> Edit | None:
    first = links.private_maker(layer.inputs[0])
    if not (isinstance(layer, Upsample) and isinstance(first, Upsample)):
        return None
    rows = tuple(first.rows[row] for row in layer.rows)
    columns = tuple(first.columns[column] for column in layer.columns)
    both = replace(layer, inputs=first.inputs, rows=rows, columns=columns)
    return {layer: [both]} if links.alike(first) and links.alike(layer) else None


def _clip_into_maker(layer: Layer, links: _Links) -> Edit | None:
    if not (isinstance(layer, FloatClip) and links.alike(layer)):
        return None
    maker = links.private_maker(layer.inputs[0])
    if maker is None:
        return None
    if selects(maker) and not links.fixed(*maker.inputs) and _reaches_limited(maker, links):
        # Clipping first lets the layers before spend their codes on the values that remain.
        clips = [
            replace(layer, inputs=(source,), output=replace(source, name=f"{source.name} clipped"))
            for source in maker.inputs
        ]
        moved = replace(maker, inputs=tuple(clip.output for clip in clips), output=layer.output)
        return {maker: [*clips, moved], layer: []}
    if isinstance(maker, Limited):
        fused = replace(maker, output=layer.output, limits=_within(maker.limits, layer.limits))
        return {maker: [fused], layer: []}
    return None


def _reaches_limited(layer: Layer, links: _Links) -> bool:
    if getattr(layer, "limits", UNLIMITED) != UNLIMITED:
        return False
    makers = [links.private_maker(source) for source in layer.inputs]
    return all(
        maker is not None
        and (isinstance(maker, Limited) or (selects(maker) and _reaches_limited(maker, links)))
        for maker in makers
    )


def as_affine(layer: Layer | None, by_element: bool = False) -> tuple[Tensor, Reals, Reals] | None:
    """The input, gains and offsets of a layer that scales and shifts each channel, or element."""
    if isinstance(layer, FloatConv):
        source, weights = layer.inputs[0], layer.weights
        unit = weights.shape == (source.shape[2], 1, 1, 1) and not any(layer.window.padding)
        kept = unit and source.shape == layer.output.shape and not layer.stored
        return (source, weights.ravel(), layer.bias) if kept else None
    if not isinstance(layer, FloatAdd | FloatMultiply) or isinstance(layer, FloatMask):
        return None
    for place, constant in enumerate(layer.inputs):
        source = layer.inputs[1 - place]
        if isinstance(constant, Constant) and (by_element or constant.shape[:2] == (1, 1)):
            if source.shape != layer.output.shape:
                return None
            values = np.broadcast_to(constant.values.reshape(constant.shape), source.shape)
            values = values if by_element else values[0, 0]
            if isinstance(layer, FloatMultiply):
                return source, values, np.zeros_like(values)
            signs = (1, -1 if layer.subtract else 1)
            return source, np.full_like(values, signs[1 - place]), signs[place] * values
    return None


def _affine_into_maker(layer: Layer, links: _Links) -> Edit | None:
    if not (isinstance(layer, Limited) and (found := as_affine(layer))):
        return None
    source, gain, offset = found
    conv = links.private_maker(source)
    if not isinstance(conv, FloatConv | FloatNormalize):
        return None
    if conv.limits != UNLIMITED or links.fixed(source):
        return None
    if isinstance(conv, FloatNormalize):
        scaled = replace(conv, gains=conv.gains * gain, offsets=conv.offsets * gain + offset)
        return {conv: [replace(scaled, output=layer.output, limits=layer.limits)], layer: []}
    stored = conv.stored
    if stored:  # a negative gain turns the codes over, which -128 would not survive
        codes = (stored.codes.T * np.sign(gain).astype(np.int8)).T
        kept = stored.codes.min() > INT8.lowest or gain.min() >= 0
        stored = StoredWeights(codes, stored.scales * np.abs(gain)) if kept else None
    fused = replace(
        conv,
        output=layer.output,
        weights=(conv.weights.T * gain).T,
        bias=conv.bias * gain + offset,
        stored=stored,
        limits=layer.limits,
    )
    return {conv: [fused], layer: []}


def _affine_before_move(layer: Layer, links: _Links) -> Edit | None:
    """Towards convolutions that are only joined and cropped, as a transposed one's phases are."""
    if not (isinstance(layer, Limited) and (found := as_affine(layer))):
        return None
    source, gain, offset = found
    move = links.private_maker(source)
    if isinstance(move, FloatConv) or not (move and _comes_from_convs(source, links)):
        return None
    affines, first = [], 0
    for part in move.inputs:
        channels = np.arange(first, first + part.shape[2]) % len(gain)
        first += part.shape[2] * (isinstance(move, Concat) and move.axis == 2)
        scaled = replace(part, name=f"{part.name} scaled")
        affine = channel_affine(layer.name, part, scaled, gain[channels], offset[channels])
        affines.append(replace(affine, limits=layer.limits))
    moved = replace(move, inputs=tuple(each.output for each in affines), output=layer.output)
    return {move: [*affines, moved], layer: []}


def _comes_from_convs(tensor: Tensor, links: _Links) -> bool:
    maker = None if links.fixed(tensor) else links.private_maker(tensor)
    if isinstance(maker, FloatConv):
        return maker.limits == UNLIMITED
    if isinstance(maker, Concat):
        return all(_comes_from_convs(part, links) for part in maker.inputs)
    if not isinstance(maker, Slice | Reshape):
        return False
    before, after = maker.source.shape[2], tensor.shape[2]
    kept = before == after if isinstance(maker, Slice) else before % after == 0
    return kept and _comes_from_convs(maker.source, links)


def _affine_into_reader(layer: Layer, links: _Links) -> Edit | None:
    """Not through padding, where the offset would be added to zeros that never had it."""
    if not isinstance(layer, FloatConv) or layer.stored:
        return None
    maker = links.private_maker(layer.inputs[0])
    if not (isinstance(maker, Limited) and (found := as_affine(maker, is_dense(layer)))):
        return None
    source, gain, offset = found
    if maker.limits != UNLIMITED or links.fixed(maker.output):
        return None
    if any(layer.window.padding) and offset.any():
        return None
    return {layer: [replace(with_affine_input(layer, gain, offset), inputs=(source,))]}


def is_dense(layer: Layer) -> bool:
    """Whether it has a weight of its own for each input element and output."""
    if not isinstance(layer, FloatConv) or any(layer.window.padding):
        return False
    return layer.weights.shape[1:] == layer.inputs[0].shape and layer.output.shape[:2] == (1, 1)


def with_affine_input(layer: FloatConv, gain: Reals, offset: Reals) -> FloatConv:
    """The layer that makes of `x` what this one makes of `gain * x + offset`.

    Both have a value for each channel or, if the layer is dense, may have the input's shape.
    """
    filters, *_, depth = layer.weights.shape
    if gain.ndim == 1:
        gain, offset = (
            np.repeat(values.reshape(layer.groups, 1, 1, depth), filters // layer.groups, axis=0)
            for values in (gain, offset)
        )
    bias = layer.bias + (layer.weights * offset).sum(axis=(1, 2, 3))
    return replace(layer, weights=layer.weights * gain, bias=bias, stored=None)


def _affine_as_conv(layer: Layer, links: _Links) -> Edit | None:
    """A convolution has a scale for each channel, so the constant is not rounded to one."""
    if isinstance(layer, FloatAdd | FloatMultiply) and (found := as_affine(layer)):
        conv = channel_affine(layer.name, found[0], layer.output, *found[1:])
        return {layer: [replace(conv, limits=layer.limits)]}
    return None


def _pointwise(layer: Layer | None) -> bool:
    return isinstance(layer, _POINTWISE) and all(
        tensor.size == 1 if isinstance(tensor, Constant) else tensor.shape == layer.output.shape
        for tensor in layer.inputs
    )


def _formula(layer: Layer, links: _Links) -> Edit | None:
    """The longest run of layers up to this one that is a function of one tensor."""
    if not _pointwise(layer):
        return None
    region, best = [layer], None
    while True:
        edge = {t for part in region for t in part.inputs if not isinstance(t, Constant)}
        edge -= {part.output for part in region}
        curved = (isinstance(part, Function | Formula) for part in region)
        branched = sum(not isinstance(t, Constant) for part in region for t in part.inputs)
        if len(edge) == 1 and len(region) > 1 and (any(curved) or branched > len(region)):
            best = tuple(edge), [part for part in links.model.layers if part in region]
        inner = [
            links.makers[tensor]
            for tensor in edge
            if _pointwise(links.makers.get(tensor))
            and all(reader in region for reader in links.readers[tensor])
            and not links.fixed(tensor)
        ]
        if not inner:
            break
        region.append(max(inner, key=links.model.layers.index))
    # Of an input whose scale is fixed, a table is exact even for a polynomial.
    if best is None or not (any(map(_bends, best[1])) or links.fixed(*best[0])):
        return None
    inputs, parts = best
    table = Formula(name=layer.name, inputs=inputs, output=layer.output, parts=tuple(parts))
    return {part: [table] if part is layer else [] for part in parts}


def _bends(layer: Layer) -> bool:
    return not isinstance(layer, FloatAdd | FloatMultiply) or layer.limits != UNLIMITED


def _after_softmax(layer: Layer, links: _Links) -> Edit | None:
    maker = links.makers.get(layer.inputs[0])
    if isinstance(layer, ArgMax) and isinstance(maker, Softmax | LogSoftmax):
        return {layer: [replace(layer, inputs=maker.inputs)]}
    logarithm = isinstance(layer, Function) and layer.operator == "Log"
    if logarithm and isinstance(maker, Softmax) and maker.beta == 1:
        return {layer: [LogSoftmax(name=layer.name, inputs=maker.inputs, output=layer.output)]}
    return None


def _compare_as_gather(layer: Layer, links: _Links) -> Edit | None:
    """Indices have no scale, so a mask such as `ids != 0` is looked up as an embedding is."""
    if not isinstance(layer, FloatCompare) or len(layer.variables) != 1:
        return None
    (source,), ports = layer.variables, [x for x in links.model.inputs if x.kind == "indices"]
    if source.shape != layer.output.shape or any(
        t.size > 1 for t in layer.inputs if t is not source
    ):
        return None
    for port in ports:
        with suppress(Refusal):
            rows, view = port.choices or 1, TensorView.of(source)
            _, positions = traced_indices([port], links.model.layers, view, rows)
            sides = [t.values if isinstance(t, Constant) else np.arange(rows) for t in layer.inputs]
            holds = (np.greater_equal if layer.or_equal else np.greater)(*sides)
            values = holds.reshape(1, rows, 1).astype(np.float32)
            table = Constant(f"{layer.name} table", values.shape, 1.0, values=values)
            column = replace(layer.output, name=f"{layer.name} gathered", shape=(1, source.size, 1))
            if scale := links.scales.get(layer.output.name):
                links.scales.update({table.name: scale, column.name: scale})
            inputs = table, port.tensor
            gather = Gather(name=layer.name, inputs=inputs, output=column, positions=positions)
            return {
                layer: [gather, Reshape(name=column.name, inputs=(column,), output=layer.output)]
            }
    return None


def _slice_into_conv(layer: Layer, links: _Links) -> Edit | None:
    """Queries, keys and values are often made by one layer. Apart, they need no copy."""
    conv = links.makers.get(layer.inputs[0])
    if not (isinstance(layer, Slice) and isinstance(conv, FloatConv) and conv.groups == 1):
        return None
    slices = [x for x in links.readers[conv.output] if isinstance(x, Slice) and links.alike(x)]
    shapes = [each.output.shape for each in slices]
    if len(slices) < max(len(links.readers[conv.output]), 2) or any(
        shape[:2] != conv.output.shape[:2] or shape[2] < _FEWEST_FILTERS for shape in shapes
    ):
        return None
    if sum(shape[2] for shape in shapes) > conv.output.shape[2]:
        return None

    def part(each: Slice) -> Layer:
        rows = each.begin[2] + each.step[2] * np.arange(each.output.shape[2])
        stored = conv.stored and replace(
            conv.stored,
            codes=conv.stored.codes[rows],
            scales=conv.stored.scales[rows],
            bias=None if conv.stored.bias is None else conv.stored.bias[rows],
        )
        own = {"weights": conv.weights[rows], "bias": conv.bias[rows], "stored": stored}
        return replace(conv, name=each.name, output=each.output, **own)  # type: ignore[arg-type]

    return {each: [part(each)] for each in slices}


def _gain_into_product(layer: Layer, links: _Links) -> Edit | None:
    if not (isinstance(layer, FloatMultiply) and (found := as_affine(layer))):
        return None
    source, gain, _ = found
    product = None if links.fixed(source) else links.private_maker(source)
    plain = layer.limits == UNLIMITED and gain.min() == gain.max() > 0
    if not (plain and isinstance(product, FloatMatMul)):
        return None
    scaled = replace(product, output=layer.output, gain=product.gain * float(gain[0]))
    return {product: [scaled], layer: []}


def _holds_a_mask(tensor: Tensor, links: _Links) -> bool:
    if isinstance(tensor, Constant):
        return bool(np.abs(tensor.values).max() >= LEAST_MASK)
    maker = links.makers.get(tensor)
    if found := as_affine(maker):
        return np.abs(found[1:]).max() >= LEAST_MASK or _holds_a_mask(found[0], links)
    passes = isinstance(maker, FloatAdd | FloatMultiply | Move)
    return passes and any(_holds_a_mask(each, links) for each in maker.inputs)  # type: ignore[union-attr]


def _mask_before_softmax(layer: Layer, links: _Links) -> Edit | None:
    if type(layer) is not FloatAdd or layer.subtract or links.fixed(*layer.tensors):
        return None
    reader: Layer | Port = layer
    while isinstance(reader, Reshape) or reader is layer:
        reader, *others = links.readers[reader.output]
        if others:
            return None
    if not isinstance(reader, Softmax | FloatMask) or layer.limits != UNLIMITED:
        return None
    for scores, mask in (layer.inputs, layer.inputs[::-1]):
        whole = scores.shape == layer.output.shape and not scores.is_constant
        if whole and _comes_from_scores(scores, links) and _holds_a_mask(mask, links):
            return {layer: [FloatMask(name=layer.name, inputs=(scores, mask), output=layer.output)]}
    return None


def _comes_from_scores(tensor: Tensor, links: _Links) -> bool:
    """Whether it is more than a mask: weights or a product of two tensors have made it."""
    maker = links.makers.get(tensor)
    if maker is None or (maker.macs and not as_affine(maker)):
        return maker is not None
    return any(_comes_from_scores(each, links) for each in maker.variables)


def _last_step_only(layer: Layer, links: _Links) -> Edit | None:
    """A loop need not keep the steps that nothing reads."""
    scan = links.makers.get(layer.inputs[0])
    if not (isinstance(layer, Slice) and isinstance(scan, FloatScan) and links.alike(layer)):
        return None
    last = 0, 0 if scan.cell.reverse else scan.cell.steps - 1, 0
    if layer.begin != last or layer.output.shape != (1, 1, scan.output.shape[2]):
        return None
    return {layer: [replace(scan, name=f"{scan.name}.last", output=layer.output)]}


def _steps_as_one(layer: Layer, links: _Links) -> Edit | None:
    """Every step of a sequence, joined again in order, is that sequence."""
    parts = [links.makers.get(tensor) for tensor in layer.inputs]
    if not (isinstance(layer, Concat) and layer.axis < 2 and isinstance(parts[0], Slice)):
        return None
    whole = parts[0].source
    for number, part in enumerate(parts):
        if not (isinstance(part, Slice) and part.source is whole and links.alike(part)):
            return None
        if part.begin != (0, number, 0) or part.output.shape != (1, 1, whole.shape[2]):
            return None
    same = whole.size == layer.output.size and links.alike(layer)
    return (
        {layer: [Reshape(name=layer.name, inputs=(whole,), output=layer.output)]} if same else None
    )


def _without_unread(model: FloatGraph) -> FloatGraph:
    wanted, kept = {port.tensor for port in model.outputs}, []
    for layer in reversed(model.layers):
        if layer.output in wanted:
            wanted.update(layer.inputs)
            kept.append(layer)
    return replace(model, layers=tuple(reversed(kept)))


def _rewritten(model: FloatGraph, *rules: Callable[[Layer, _Links], Edit | None]) -> FloatGraph:
    """Applies the rules until none fits. One sweep makes all the edits that do not touch."""
    while True:
        model = _without_unread(model)
        links, edits, touched = _Links(model), Edit(), set[Tensor]()
        for layer in model.layers:
            edit = next(filter(None, (rule(layer, links) for rule in rules)), {})
            tensors = {tensor for old in edit for tensor in (*old.inputs, old.output)}
            if not tensors & touched:
                edits |= edit
                touched |= tensors
        if not edits:
            return model
        rewritten = (new for old in model.layers for new in edits.get(old, [old]))
        model = replace(model, layers=tuple(rewritten))


def _reshapes_into_ports(model: FloatGraph) -> FloatGraph:
    links = _Links(model)
    results = {port.tensor for port in model.outputs}
    inputs, absorbed = [], []
    for port in model.inputs:
        reader, *others = links.readers[port.tensor] or [port]
        plain = isinstance(reader, Reshape) and links.alike(reader) and not others
        plain &= port.channel_scaling is None  # which is in the layout of the port's tensor
        if plain and isinstance(reader, Layer) and reader.output not in results:
            absorbed.append(reader)
            port = replace(port, tensor=reader.output)
        inputs.append(port)
    kept = tuple(layer for layer in model.layers if layer not in absorbed)
    return replace(model, inputs=tuple(inputs), layers=kept)


def simplify(model: FloatGraph) -> FloatGraph:
    """The graph with its layers folded together. An int8 TFLite file keeps every rounding."""
    while not model.scales and (rolled := with_one_loop(_without_unread(model))):
        model = _rewritten(rolled, _steps_as_one)
    model = _reshapes_into_ports(_without_unread(model))
    model = _rewritten(model, _last_step_only)
    exact = (
        _pad_into_window,
        _crop_into_window,
        _upsamples_as_one,
        _clip_into_maker,
        _slice_into_conv,
    )
    model = _rewritten(model, _compare_as_gather)
    if model.exact:
        return with_inner_softmaxes(_rewritten(model, *exact))
    model = with_normalizations(model)
    folds = *exact, _affine_into_maker, _affine_before_move
    model = _rewritten(model, _gain_into_product)
    model = _rewritten(model, _mask_before_softmax)
    model = _rewritten(model, *folds, _after_softmax)
    model = _rewritten(model, _formula)
    return with_inner_softmaxes(_rewritten(model, *folds, _affine_into_reader, _affine_as_conv))


def moved_values(model: FloatGraph) -> int:
    """A measure of what the float graph spends on putting values in another order."""
    weights = {Transpose: 4, Reshape: 1}
    return sum(weights.get(type(layer), 0) * layer.output.size for layer in model.layers)
