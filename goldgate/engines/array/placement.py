"""Which buffers stay on chip, by their lifetimes, and where the others go in external memory."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import product
from operator import itemgetter
from typing import NamedTuple

from goldgate.engines.registers.array_isa import Region

from .geometry import Geometry
from .kernel import Kernel
from .views import Buffer

ALIGNMENT = 128  # elements: a burst, so that a transfer starts with a whole one

Lifetime = tuple[int, int]  # the first and last kernel


class Claim(NamedTuple):
    """A range of addresses that is taken for a lifetime."""

    start: int
    stop: int
    lifetime: Lifetime


def staging_size(geometry: Geometry) -> int:
    """The top of the activation memory holds two of these while external tensors pass through."""
    return geometry.activation_depth // 4


def _buffers(kernel: Kernel) -> list[Buffer]:
    return [operand.buffer for operand in (*kernel.inputs, kernel.output)]


def _lifetimes(kernels: Sequence[Kernel]) -> dict[Buffer, Lifetime]:
    lifetimes: dict[Buffer, Lifetime] = {}
    for step, kernel in enumerate(kernels):
        for buffer in _buffers(kernel):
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


def _loads(kernel: Kernel, on_chip: set[Buffer]) -> bool:
    """Whether it loads tiles. The first one's load runs during the kernel before."""
    buffers = (each.buffer for each in kernel.inputs)
    return any(not (each in on_chip or each.in_tiles or each.is_scratch) for each in buffers)


def _fill_chip(
    kernels: Sequence[Kernel], geometry: Geometry, spill_largest: bool, hemmed_first: bool
) -> int:
    """Largest first. Each buffer that spills takes staging room, which may spill others.

    Where a buffer finds no room, it spills, or else the largest one beside it does. With
    `hemmed_first`, those that are alive beside staging room go first, as they have less choice.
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
            if not stays.issuperset(_buffers(kernel))
        ]
        staging = {step for claim in claims for step in claim.lifetime if hemmed_first}
        for buffer in sorted(staying, key=lambda each: staging.isdisjoint(steps[each])):
            buffer.local = _claim(claims, buffer.size, lifetimes[buffer], depth)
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


def place_on_chip(kernels: Sequence[Kernel], geometry: Geometry) -> int:
    """Give a `local` address to the buffers that stay on chip, by the rule that spills least.

    Returns the elements that have none.
    """
    tried = []
    for rule in product((True, False), (False, True)):
        if not (spilled := _fill_chip(kernels, geometry, *rule)):
            return 0
        tried.append((spilled, rule))
    return _fill_chip(kernels, geometry, *min(tried, key=itemgetter(0))[1])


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
