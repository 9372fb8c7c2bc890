"""Finds clocks, resets and their polarity among signal names, and says which a port belongs to."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable

_CLOCK = re.compile(r"(?P<before>[a-z]{0,6})(?:clk|clock)(?P<after>[a-z]?\d*[a-z]{0,3}?)")
_NO_CLOCK = re.compile(r"(clk|clock)_?(en|ena|enable|e|sel|div|locked|gate|req|ok|n)(_|$)")
_CONTROLS = {"en", "sel", "tick"}
_SERIAL = {"sclk", "bclk", "lrclk", "spi", "i2c", "i2s", "jtag"}
_RESET = re.compile(
    r"(?P<before>[ahnmrswx]|p(?=resetn)|sys|core|cpu|soft|a?sync|global|axi|wr|rd|tx|rx)?"
    r"(?:rst|reset)(?P<after>[ablnz]?\d*)"
)
_NO_RESET = {"req", "request", "ack", "busy", "done", "en", "value", "val", "count", "counter"}
_LOW = re.compile(r"([blnz]|ni|an|na|low|neg|bar)\d*")
# Words that say nothing about a domain, and words that name the same side of a block.
_NEUTRAL = {"", "a", "ap", "i", "o", "n", "ni", "l", "p", "h", "sys", "io"}
_SIDES = dict.fromkeys(("in", "wr", "w", "write", "src", "slave"), "s")
_SIDES |= dict.fromkeys(("out", "rd", "r", "read", "dst", "master"), "m")


def snake_case(name: str) -> str:
    """`inValid`, `IN_VALID` and `in_valid` are all the last."""
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()


def is_any_clock(name: str) -> bool:
    """As `is_clock`, but also true for a serial clock and for a board's `oscillator`."""
    return _is_named_clock(_words(name)) or _words(name)[-1] == "oscillator"


def is_clock(name: str) -> bool:
    """True for `clk`, `ACLK`, `ap_clk`, `s_axi_aclk` or `clk_i`, and false for `clk_en`.

    It is also false for a serial clock, which the model of its bus drives.
    """
    return _is_named_clock(words := _words(name)) and _SERIAL.isdisjoint(words)


def _is_named_clock(words: list[str]) -> bool:
    is_other = _CONTROLS.intersection(words) or any(map(_RESET.fullmatch, words))
    return any(map(_CLOCK.fullmatch, words)) and not (is_other or _NO_CLOCK.search("_".join(words)))


def is_reset(name: str) -> bool:
    """True for `rst`, `aresetn`, `ap_rst_n` or `nRESET`, and false for `first` or `rst_busy`."""
    words = _words(name)
    return any(map(_RESET.fullmatch, words)) and not _NO_RESET.intersection(words)


def find_clocks(names: Iterable[str]) -> list[str]:
    """The clocks among the names of one-bit inputs, with the most general first."""
    return sorted(filter(is_clock, names), key=lambda name: (len(_domain(name)), name))


def find_resets(names: Iterable[str]) -> dict[str, bool]:
    """The resets among the names of one-bit inputs, each with whether it is active low."""
    resets = sorted(filter(is_reset, names))
    return {name: is_active_low(name, resets) for name in resets}


def is_active_low(name: str, others: Collection[str] = ()) -> bool:
    """Whether the name says so. A `b` does not if `others` has the same name with an `a`."""
    words = _words(name)
    if re.sub(r"b$", "a", "_".join(words)) in {snake_case(n) for n in others if n != name}:
        return False
    for place, word in enumerate(words):
        if match := _RESET.fullmatch(word):
            before = {match["before"], *words[:place]} & {"n", "not"} or match["before"] == "x"
            low = bool(before) or any(map(_LOW.fullmatch, [match["after"], *words[place + 1 :]]))
            return low != ("inv" in words)  # HLS's `ap_rst_n_inv` is active high
    return bool(_LOW.fullmatch(words[-1]))


def domain_of(
    port: str, clocks: Collection[str], resets: Collection[str]
) -> tuple[str | None, list[str]]:
    """The clock of a port, or None if the names do not tell, and the resets that apply to it."""
    nearest = list(clocks) if len(clocks) == 1 else _nearest(_domain(port), clocks)
    if len(nearest) != 1:
        return None, list(resets)
    return nearest[0], resets_of(port, nearest[0], resets)


def resets_of(port: str, clock: str, resets: Collection[str]) -> list[str]:
    """The resets that are named after this port or its clock, or all if none is."""
    return _nearest(_domain(port) | _domain(clock), resets) or list(resets)


def clock_of(reset: str, clocks: Collection[str]) -> str:
    """The clock on whose edge a reset is released: the first, if the names do not tell."""
    return [*_nearest(_domain(reset), clocks), *clocks][0]


def _nearest(domain: set[str], names: Collection[str]) -> list[str]:
    """Of the names that have no word outside `domain`, those with the most words."""
    scores = {name: len(_domain(name)) for name in names if _domain(name) <= domain}
    if not scores:  # as `s_axi_aclk` for `s_axis`
        sides = {name: _domain(name) & domain - {"axi", "axis"} for name in names}
        scores = {name: len(shared) for name, shared in sides.items() if shared}
    return [name for name, score in scores.items() if score == max(scores.values())]


def _domain(name: str) -> set[str]:
    """The words that are left without "clock" and "reset": s and axis for `s_axis_aresetn`."""
    words: list[str] = []
    for word in _words(name):
        match = _RESET.fullmatch(word) or _CLOCK.fullmatch(word)
        words += [match["before"] or "", match["after"].removeprefix("n")] if match else [word]
    return {_SIDES.get(word, word) for word in words} - _NEUTRAL


def _words(name: str) -> list[str]:
    return snake_case(name).split("_")
