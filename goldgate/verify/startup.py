"""What a cocotb test begins with: clocks, resets, the protocol checker, its seed and settings."""

from __future__ import annotations

import logging
import warnings
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

import cocotb
from cocotb.clock import Clock
from cocotb.simtime import convert
from cocotb.triggers import ClockCycles, NullTrigger, ReadOnly, Timer, current_gpi_trigger, gather

from goldgate.sim.checker import Checker, choose_channels
from goldgate.sim.monitor import describe_resets
from goldgate.sim.rules import Rule
from goldgate.sim.running_test import before_passing
from goldgate.sim.top import SetupError, Signal, Signals, Top, bench_facts, top_of
from goldgate.tools.clock_names import clock_of

if TYPE_CHECKING:
    from numpy.random import Generator

warnings.filterwarnings("ignore", category=DeprecationWarning, module=r"cocotbext\.axi")

_log = logging.getLogger("cocotb.goldgate")
_PERIOD_NS = 10


async def start(
    dut: Any,
    clk: Signals = None,
    rst: Signals = None,
    period_ns: float | Mapping[str, float] = _PERIOD_NS,
    *,
    active_low: bool | Signals = None,
    reset_cycles: int = 4,
    watch: bool = True,
    ports: Mapping[str, Mapping[str, Signal]] | None = None,
    ignore: Collection[str] = (),
    internal: bool = False,
    domains: Mapping[str, Signals] | None = None,
    waived: Mapping[str, Rule | Collection[Rule]] | None = None,
    cycles: int | None = None,
) -> Checker:
    """Start the clocks, reset the design, and check every port until the test ends.

    Clocks, resets, their polarity and the ports are found by their names, and logged. Create bus
    models before this. It returns one cycle after reset. A block with no handshake needs
    `watch=False`. docs/reference/verify-api.md describes the options, for what the names
    do not tell.
    """
    top = top_of(dut)
    top.use(clk, rst, active_low, domains)
    _check_choice(top, clk, rst)
    periods = _periods(top, period_ns)
    top.period_ns = periods[top.clocks[0]]
    for clock, period in periods.items():
        _log.info("Clock %s, with a period of %g ns", clock, period)
    _log.info("Reset %s", describe_resets(top.resets) or "none")
    channels = choose_channels(top, ports, ignore, internal) if watch and cycles != 0 else []
    checker = Checker(top, channels, waived)

    for clock, period in periods.items():
        steps = convert(period, "ns", to="step", round_mode="round")
        Clock(top.signals[clock], steps, "step", period_high=steps // 2).start(start_high=False)
    await _assert_resets(top)
    await ClockCycles(top.signals[top.clocks[0]], 1)
    for signal, value in top.idle_inputs():
        if set(str(signal.value)) <= {"Z", "U"}:  # no model drives it
            signal.value = value
    before_passing(lambda: _leave_idle(top))
    await _release_resets(top, periods, max(reset_cycles - 1, 0))
    checker.watch(cycles)
    await NullTrigger()  # so that the checker sees each edge before the test, which may end there
    if len(periods) > 1:
        await gather(*(ClockCycles(top.signals[clock], 1) for clock in periods))
    await ClockCycles(top.signals[top.clocks[0]], 1)
    checker.hand_over()
    return checker


def _leave_idle(top: Top) -> None:
    """A driver that the test's end cuts short must not leave its valid high for the next test."""
    if top.resets and not isinstance(current_gpi_trigger(), ReadOnly):
        for signal, value in top.idle_inputs():
            signal.value = value


def _check_choice(top: Top, clk: Signals, rst: Signals) -> None:
    if not top.clocks:
        raise SetupError(f'found no clock in {top.name}: name it, as in start(dut, clk="tick")')
    if top.directions:
        return
    for option, given, found in (("clk", clk, top.clocks), ("rst", rst, top.resets)):
        if given is None and len(found) > 1:
            raise SetupError(
                f"cannot tell which of {', '.join(found)} are inputs of {top.name}: "
                f"name them with {option}=, or run the test through the bench fixture"
            )


def _periods(top: Top, period_ns: float | Mapping[str, float]) -> dict[str, float]:
    if not isinstance(period_ns, Mapping):
        return dict.fromkeys(top.clocks, period_ns)
    given = {top.names(clock)[0]: period for clock, period in period_ns.items()}
    top.clocks += [clock for clock in given if clock not in top.clocks]
    return {clock: given.get(clock, _PERIOD_NS) for clock in top.clocks}


async def _assert_resets(top: Top) -> None:
    """With an edge, before the first one of a clock: cocotbext-axi's models notice nothing else."""
    for name, low in top.resets.items():
        top.signals[name].value = int(low)
    await Timer(1, "step")
    for name, low in top.resets.items():
        top.signals[name].value = int(not low)


async def _release_resets(top: Top, periods: Mapping[str, float], cycles: int) -> None:
    """Once every clock has had its cycles of reset, each reset ends on an edge of its own clock."""

    async def release(name: str) -> None:
        await ClockCycles(top.signals[clock_of(name, top.clocks)], 1)
        top.signals[name].value = int(top.resets[name])

    slowest = top.signals[max(periods, key=periods.__getitem__)]
    await ClockCycles(slowest, cycles if len(periods) > 1 or not top.resets else max(cycles - 1, 0))
    await gather(*map(release, top.resets))


def rng() -> Generator:
    """A NumPy generator from the seed and the test's name: a test run alone draws the same."""
    from numpy.random import default_rng

    if not cocotb.is_simulation:
        raise SetupError("rng() is for cocotb tests: in a pytest test, take the rtl_seed fixture")
    return default_rng(cocotb.RANDOM_SEED)


def settings() -> dict[str, Any]:
    """In a cocotb test, the `parameters` and `settings` that its pytest test gave to `bench`."""
    return dict(bench_facts().get("settings", {}))
