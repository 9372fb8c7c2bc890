"""Which buffers stay on chip, by their lifetimes, and where the others go in external memory."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from enum import Enum, auto
from itertools import product
from operator import itemgetter
from typing import NamedTuple

from goldgate.engines.registers.array_isa import Region

from .geometry import Geometry
from .kernel import Join, Kernel, joined_pairs
from .views import Buffer

ALIGNMENT = 128  # elements: a burst, so that a transfer starts with a whole one

Lifetime = tuple[int, int]  # the first and last kernel


class Claim(NamedTuple):
    """A range of addresses that is taken for a lifetime."""

    start: int
    stop: int
    lifetime: Lifetime


class Precedence(Enum):
    """The order in which buffers choose their addresses."""

    LARGEST_FIRST = auto()
    HEMMED_FIRST = auto()  # those that are alive beside staging room, as they have less choice
    IN_TIME = auto()  # the maps of a chain of layers then take the two ends in turn, with no gaps


def staging_size(geometry: Geometry) -> int:
    """The top of the activation memory holds two of these while external tensors pass through."""
    return geometry.activation_depth // 4


def _lifetimes(kernels: Sequence[Kernel]) -> dict[Buffer, Lifetime]:
    lifetimes: dict[Buffer, Lifetime] = {}
    for step, kernel in enumerate(kernels):
        for buffer in kernel.buffers:
            first = step - buffer.is_given  # its load runs during the kernel before
            lifetimes[buffer] = lifetimes.get(buffer, (first, step))[0], step
    return lifetimes


def _overlap(one: Lifetime, other: Lifetime) -> bool:
    return one[0] <= other[1] and other[0] <= one[1]


def _claim(claims: list[Claim], size: int, lifetime: Lifetime, capacity: float) -> int | None:
    """The lowest free address for this lifetime, which is then taken."""
    address = 0
    for start, stop, taken in sorted(claims):
        if _overlap(taken, lifetime):
            if start - address >= size:
                break
            address = max(address, stop)
    if address + size > capacity:
        return None
    claims.append(Claim(address, address + size, lifetime))
    return address


def _claim_an_end(claims: list[Claim], size: int, lifetime: Lifetime, capacity: int) -> int | None:
    """Likewise, but the top of the memory if that is free and the bottom is not."""
    alive = [claim for claim in claims if _overlap(claim.lifetime, lifetime)]
    if any(x.start < size for x in alive) and all(x.stop <= capacity - size for x in alive):
        claims.append(Claim(capacity - size, capacity, lifetime))
        return capacity - size
    return _claim(claims, size, lifetime, capacity)


def _loads(kernel: Kernel, on_chip: set[Buffer]) -> bool:
    """Whether it loads tiles. The first one's load runs during the kernel before."""
    buffers = (each.buffer for each in kernel.inputs)
    return any(not (each in on_chip or each.in_tiles or each.is_scratch) for each in buffers)


def _fill_chip(
    kernels: Sequence[Kernel], geometry: Geometry, spill_largest: bool, order: Precedence
) -> int:
    """Each buffer that spills takes staging room, which may spill others.

    Where a buffer finds no room, it spills, or else the largest one beside it does.
    Returns the elements that spill.
    """
    lifetimes, depth = _lifetimes(kernels), geometry.activation_depth
    steps = {buffer: range(first, last + 1) for buffer, (first, last) in lifetimes.items()}
    whole = (each for each in lifetimes if not (each.in_tiles or each.is_indexed))
    staying = sorted(whole, key=lambda each: -each.size)
    while True:
        stays = set(staying)
        claims = [
            Claim(depth - 2 * staging_size(geometry), depth, (step - _loads(kernel, stays), step))
            for step, kernel in enumerate(kernels)
            if not stays.issuperset(kernel.buffers)
        ]
        ordered, claim = staying, _claim_an_end if order is Precedence.IN_TIME else _claim
        if order is Precedence.HEMMED_FIRST:
            staging = {step for each in claims for step in each.lifetime}
            ordered = sorted(staying, key=lambda each: staging.isdisjoint(steps[each]))
        elif order is Precedence.IN_TIME:
            ordered = sorted(staying, key=lambda each: (lifetimes[each][0], each.is_scratch))
        for buffer in ordered:
            buffer.local = claim(claims, buffer.size, lifetimes[buffer], depth)
        spilled = {buffer for buffer in staying if buffer.local is None}
        if not spilled:
            return sum(buffer.size for buffer in lifetimes if buffer not in stays)
        if spill_largest:
            spilled = {
                next(each for each in staying if _overlap(lifetimes[each], lifetimes[buffer]))
                for buffer in spilled
            }
        for buffer in spilled:
            buffer.local = None
        staying = [buffer for buffer in staying if buffer not in spilled]


def place_on_chip(kernels: Sequence[Kernel], geometry: Geometry) -> None:
    """Give a `local` address to the buffers that stay on chip, by the rule that spills least."""
    tried, by_size = [], (Precedence.LARGEST_FIRST, Precedence.HEMMED_FIRST)
    for rule in (*product((True, False), by_size), (True, Precedence.IN_TIME)):
        if not (spilled := _fill_chip(kernels, geometry, *rule)):
            return
        tried.append((spilled, rule))
    _fill_chip(kernels, geometry, *min(tried, key=itemgetter(0))[1])


def joined_on_chip(kernels: Sequence[Kernel], geometry: Geometry, join: Join) -> Sequence[Kernel]:
    """As `joined_pairs`, for pairs that stay on chip.

    None is joined if a buffer would then leave the chip: an earlier join may rely on it.
    """

    def is_on_chip(kernel: Kernel) -> bool:
        return all(buffer.local is not None for buffer in kernel.buffers)

    def join_on_chip(first: Kernel, second: Kernel) -> Kernel | None:
        return join(first, second) if is_on_chip(first) and is_on_chip(second) else None

    if len(joined_pairs(kernels, join)) == len(kernels):
        return kernels
    place_on_chip(kernels, geometry)
    on_chip = [buffer for buffer in _lifetimes(kernels) if buffer.local is not None]
    joined = joined_pairs(kernels, join_on_chip)
    if len(joined) < len(kernels):
        place_on_chip(joined, geometry)
    return joined if all(buffer.local is not None for buffer in on_chip) else kernels


def place(
    kernels: Sequence[Kernel], in_and_out: Iterable[Buffer], geometry: Geometry
) -> dict[Region, int]:
    """Give every buffer its addresses, and return the elements in each external region."""
    place_on_chip(kernels, geometry)
    lifetimes = _lifetimes(kernels)
    claims: dict[Region, list[Claim]] = {region: [] for region in Region}
    always = (-1, len(kernels))
    for buffer in dict.fromkeys([*in_and_out, *lifetimes]):
        lasting = buffer.is_given or buffer.region == Region.OUTPUTS
        buffer.in_tiles |= buffer.is_scratch and buffer.local is None
        if buffer.overwrites:
            buffer.external = buffer.overwrites.external
        elif lasting or (buffer.local is None and not buffer.in_tiles):
            size = buffer.size + -buffer.size % (8 if buffer.size < ALIGNMENT else ALIGNMENT)
            lifetime = always if lasting else lifetimes[buffer]
            buffer.external = _claim(claims[buffer.region], size, lifetime, float("inf"))
    return {region: max((claim.stop for claim in claims[region]), default=0) for region in Region}
