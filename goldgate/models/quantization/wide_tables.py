"""Tables for codes of over 8 bits, which run on straight lines between 513 evenly spaced knots.

An activation such as hard-swish bends near zero only. If its input has a wide range, few knots
fall on the bend. A first table then stretches that part over half of the codes, exactly, and a
second holds the function. The straight parts give up one bit.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from goldgate.golden import tables
from goldgate.golden.fixed_point import quantize
from goldgate.golden.graph import Format, Integers, Layer, Tensor
from goldgate.golden.ops.elementwise import Lookup

from ..float_graph import Reals
from .encoding import Scheme

_SEGMENTS = 512
_PROBES = 8  # in each segment
_TOLERANCE = 0.4  # RMS error on the bend, in steps of the output
_SHARE_OF_BEND = 2.0**-11  # an error that the noise of 8-bit weights hides


def wide_tables(
    layer: Layer, name: str, function: Callable[[Reals], Reals], scheme: Scheme
) -> list[Layer]:
    """One or two tables that compute `function` from the input of `layer` to its output."""
    (source,), output = layer.inputs, layer.output
    format, dropped = source.format, source.format.bits - output.format.bits
    tolerance = _TOLERANCE * 2**dropped
    share = _SHARE_OF_BEND if scheme.weight_format.bits < format.bits else 0.0
    # A narrower output is the high part of the interpolated code, so half a step rounds it.
    scale = output.scale / 2**dropped
    zero_point = (output.zero_point << dropped) + (1 << dropped >> 1)
    knots = np.arange(_SEGMENTS + 1.0)
    width = 2**format.bits / _SEGMENTS

    def values(positions: Reals) -> Reals:
        """Positions count segments from the lowest code."""
        return function((format.lowest + positions * width - source.zero_point) * source.scale)

    def lookup(reads: Tensor, positions: Reals) -> Layer:
        entries = quantize(values(positions), scale, zero_point, format)
        return _lookup(layer.name, reads, output, name, entries, format)

    probed = values(np.arange(_SEGMENTS * _PROBES + 1) / _PROBES) / scale + zero_point
    may_stretch = scheme.stretches and width >= _PROBES
    bend = _coarse_bend(probed, format, tolerance, share) if may_stretch else None
    if bend is None:
        return [lookup(source, knots)]
    first, last = bend
    zoom = _SEGMENTS // 2 // (last - first)
    # Both corners land on knots of the second table, so its straight lines stay straight.
    start = -(-first // 2)
    stretched = start + (knots - first) / 2 + (zoom - 0.5) * (knots.clip(first, last) - first)
    middle = replace(source, name=f"{output.name} stretched")
    codes = np.minimum(format.lowest + stretched * width, format.highest).astype(format.dtype)
    stretch = _lookup(f"{layer.name} stretch", source, middle, "stretch", codes, format)
    return [stretch, lookup(middle, np.interp(knots, stretched, knots))]


def _coarse_bend(
    codes: Reals, format: Format, tolerance: float, share: float
) -> tuple[int, int] | None:
    """The knots between which straight lines miss these exact codes, if a stretch would help.

    An error below `tolerance`, or below a `share` of the bend's own height, is let pass.
    """
    probes = np.arange(len(codes))
    lines = np.interp(probes, probes[::_PROBES], codes[::_PROBES])
    in_range = (format.lowest <= lines) & (lines <= format.highest)
    errors = np.square((lines - codes) * in_range)[:-1].reshape(_SEGMENTS, _PROBES).mean(axis=1)
    (missed,) = np.nonzero(errors > tolerance**2 / 4)
    if not len(missed):
        return None
    first, last = int(missed[0]), int(missed[-1]) + 1
    tolerance = max(tolerance, share * float(np.ptp(codes[first * _PROBES : last * _PROBES + 1])))
    narrow = last - first <= _SEGMENTS // 4
    return (first, last) if narrow and errors[first:last].mean() > tolerance**2 else None


def _lookup(
    name: str, source: Tensor, output: Tensor, function: str, knots: Integers, format: Format
) -> Layer:
    table = tables.interpolated(knots, format) >> (format.bits - output.format.bits)
    table = table.astype(output.format.dtype)
    return Lookup(
        name=name, inputs=(source,), output=output, function=function, table=table, knots=knots
    )
