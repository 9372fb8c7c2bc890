"""The matrix instructions that pass one chunk of pixels over the tiles of one strip."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from goldgate.golden.graph import Integers, Pair, Wide

from ..geometry import STACK, Geometry
from ..views import COLUMNS, ROWS, StridedView
from .plans import StripPlan
from .sweeps import Area, Sweep, plan_sweeps
from .tiles import Payload, payload

PARTS_IN_MEMORY = 8  # of a long strip over few pixels, so many fill the activation memory
FEWEST_TILES = 32  # in such a part


class Reach(NamedTuple):
    """Along one axis, where a chunk's windows are in the image that it may read. In pixels."""

    corner: int  # of the first window, which is negative in the padding
    size: int  # of the image
    outputs: int  # for each pixel lane
    second_lane: int  # from the first lane's windows to the second's
    pack: int = 1

    def before(self, offset: int, step: int) -> int:
        """Steps from this offset in which every lane is still short of the image."""
        return max(-((self.corner + offset + self.second_lane + self.pack - 1) // step), 0)

    def until(self, offset: int, step: int) -> int:
        """Steps from this offset after which every lane is past the image."""
        return max(-((self.corner + offset - self.size) // step), 0)


@dataclass(eq=False)
class Strip:
    """A set of lanes with its own weights."""

    geometry: Geometry
    plan: StripPlan
    tiles: Integers  # row pass, column pass, segment, then a tile
    run: int  # codes that the segments cover
    depth: int  # codes of each pixel in a folded run
    first: Pair  # the input column in its pack's window, and the channel, at which its reads start
    pad: int
    maximum: bool
    eager: bool = False  # its first instruction leaves out the last segment, so it can start sooner
    _sweeps: dict[object, list[tuple[Sweep, Payload]]] = field(default_factory=dict)
    _payloads: dict[object, Payload] = field(default_factory=dict)

    @property
    def _wide(self) -> bool:
        return bool(self.tiles.shape[3] < self.geometry.rows)

    @property
    def _padding_counts(self) -> bool:
        """Whether a tap on padding changes a sum. Passes that leave some out are then centred."""
        return not self.maximum and (self._wide or self.pad != 0)

    @cached_property
    def _used(self) -> NDArray[np.bool_]:
        """For each pass, whether it has a weight that is not zero."""
        tiles = self.tiles[:1, :1] if self.plan.one_tile else self.tiles
        return np.broadcast_to(tiles.any(axis=(3, 4)), self.tiles.shape[:3])

    @cached_property
    def _totals(self) -> Wide:
        """Of each tile's columns."""
        totals: Wide = np.einsum("...rc->...c", self.tiles, dtype=np.int64)
        return totals

    def _inside(self, axis: int, reach: Reach) -> tuple[range, ...]:
        """For each pass along an axis, the outputs for which it reads more than padding."""
        plan, outputs, walk = self.plan, range(reach.outputs), self.plan.walks[axis]
        taps = [(offset, offset) for offset in walk.offsets]  # the first and last of each pass
        if plan.folded and axis == COLUMNS:
            length, reach = self.tiles.shape[3], reach._replace(pack=1)
            ends = np.minimum(np.arange(self.tiles.shape[2] + 1) * length, self.run)
            pixels = self.first[0] + np.stack([ends[:-1], ends[1:] - 1], axis=1) // self.depth
            taps = pixels.tolist()
        if plan.mode != "plain" or plan.shared:
            return (outputs,) * len(taps)
        return tuple(
            outputs[reach.before(last, walk.step) : reach.until(first, walk.step)]
            for first, last in taps
        )

    def sweeps(self, reaches: tuple[Reach, Reach]) -> list[tuple[Sweep, Payload]]:
        """Its instructions for a chunk, with their weights."""
        if reaches not in self._sweeps:
            self._sweeps[reaches] = [(each, self._payload(each)) for each in self._planned(reaches)]
        return self._sweeps[reaches]

    def _planned(self, reaches: tuple[Reach, Reach]) -> list[Sweep]:
        plan, geometry, whole = self.plan, self.geometry, _whole(reaches)
        used, offsets = self._used, [walk.offsets for walk in plan.walks]
        if plan.folded:  # its segments are its passes along the columns
            used, offsets[COLUMNS] = used.swapaxes(1, 2), tuple(range(used.shape[2]))
        inside = [self._inside(axis, reach) for axis, reach in enumerate(reaches)]
        sweeps = plan_sweeps(used, offsets, inside, whole, geometry.tile_cycles(self._wide))
        if plan.folded:
            sweeps = [each.along(1, range(1)).along(2, each.passes[1]) for each in sweeps]
        waits_for_tiles = not plan.one_tile and prod(map(len, whole)) < geometry.tile_cycles()
        if geometry.resident and waits_for_tiles:  # tiles become resident by whole instructions
            most = geometry.activation_depth // PARTS_IN_MEMORY // (geometry.rows * geometry.cols)
            sweeps = [part for each in sweeps for part in each.parts(max(most, FEWEST_TILES))]
        if self.eager and len(segments := sweeps[0].passes[2]) > 1:
            sweeps[:1] = (sweeps[0].along(2, part) for part in (segments[:-1], segments[-1:]))
        return sweeps

    def _payload(self, sweep: Sweep) -> Payload:
        if sweep.passes not in self._payloads:
            tiles = self.tiles[:1, :1] if self.plan.one_tile else sweep.of(self.tiles)
            flat = tiles.reshape(-1, *tiles.shape[3:])
            self._payloads[sweep.passes] = payload(flat, self.geometry)
        return self._payloads[sweep.passes]

    def skipped_weights(self, reaches: tuple[Reach, Reach]) -> Wide | None:
        """Each column's total of the weights for which the pad code counts as zero, if any."""
        sweeps = [sweep for sweep, _ in self.sweeps(reaches)]
        plain = [sweep for sweep in sweeps if sweep.area == _whole(reaches)]
        makes_every_pass = sum(sweep.size for sweep in plain) == self._used.size
        if makes_every_pass or not self._padding_counts or self.plan.mode != "plain":
            return None
        skipped: Wide = self._totals.sum(axis=(0, 1, 2))
        for sweep in plain:
            skipped -= sweep.of(self._totals).sum(axis=(0, 1, 2))
        return skipped

    def instructions(
        self, reaches: tuple[Reach, Reach], source: StridedView, first_channel: int
    ) -> Iterator[tuple[dict[str, int], bytes]]:
        """The fields and payload of each. `source` starts at the image's `first_channel`."""
        plan, units, whole = self.plan, source.strides, _whole(reaches)
        length = self.geometry.rows // STACK if plan.mode == "stacked" else self.geometry.rows
        if plan.mode == "sliding":
            length = self.geometry.cols
        for sweep, (fields, data) in self.sweeps(reaches):
            (rows, columns), segments = sweep.area, sweep.passes[2]
            fields = fields | {
                "maximum": self.maximum,
                "one_tile": plan.one_tile or sweep.size == 1,
                "sliding": plan.mode == "sliding",
                "long_taps": plan.long_taps,
                "quads": plan.quads,
                "stacked": plan.mode == "stacked",
                "centred": sweep.area != whole and self._padding_counts,
                "inner_is_row": plan.inner_axis == ROWS,
                "results": len(rows) * len(columns),
                "sum_start": rows.start * len(whole[COLUMNS]) + columns.start,
                "sum_skip": len(whole[COLUMNS]) - len(columns),
                "base": source.origin,
                "segment_last": len(segments) - 1,
                "last_lanes": min(self.run * source.width - segments[-1] * length, length),
                "pad": self.pad,
            }
            across = source.at((0, self.first[0], self.first[1] - first_channel)) - source.origin
            across += segments.start * length
            for axis, shift in ((ROWS, 0), (COLUMNS, across)):
                fields |= self._loops(axis, sweep, reaches[axis], units[axis], shift)
            yield fields, data

    def _loops(
        self, axis: int, sweep: Sweep, reach: Reach, unit: int, shift: int
    ) -> dict[str, int]:
        """The loops over the pixels and the passes of one axis, whose pixels are `unit` apart."""
        walk, outputs, is_inner = (
            self.plan.walks[axis],
            sweep.area[axis],
            axis == self.plan.inner_axis,
        )
        lead, tail = walk.anchor, walk.taps - 1 - walk.anchor
        steps = range(outputs.start, outputs.stop + lead + tail)
        if self.plan.mode == "sliding":  # whose rows are surrounded by padding
            spare = lead if is_inner else max(lead - 1, 0)
            skipped = min(reach.before(walk.offsets[-1], walk.step), spare)
            stop = max(reach.until(walk.offsets[0], walk.step), steps.stop - tail)
            lead, tail = lead - skipped, tail - max(steps.stop - stop, 0)
            steps = steps[skipped:stop]
        offsets = walk.offsets[sweep.passes[axis].start : sweep.passes[axis].stop]
        name, loop = ("row", "column")[axis], "inner" if is_inner else "outer"
        return {
            f"{loop}_start": (reach.corner + offsets[0] + steps.start * walk.step) * unit + shift,
            f"{loop}_last": len(steps) - 1,
            f"{loop}_step": walk.step * unit * (len(steps) > 1),
            f"kernel_{name}_last": len(offsets) - 1,
            f"kernel_{name}_step": (offsets[:2][-1] - offsets[0]) * unit,
            f"{name}_limit": reach.size * unit,
            f"twin_{name}": (1 if self.plan.quads else reach.second_lane) * unit,
            **({"lead": lead, "tail": tail} if is_inner else {"outer_lead": lead}),
        }


def _whole(reaches: tuple[Reach, Reach]) -> Area:
    return range(reaches[ROWS].outputs), range(reaches[COLUMNS].outputs)
