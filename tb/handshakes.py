"""Watching and driving valid/ready ports, cycle by cycle."""

import random

import cocotb
from cocotb.triggers import RisingEdge

from tb.bench import pauses


class Watcher:
    """Records each transfer's fields and cycle, and fails if an offer changes before it is taken.

    `prefix` starts the names of the port's signals, as in `m_axi_ar`. While the signal `excused`
    is high, an offer may be withdrawn.
    """

    def __init__(self, dut, prefix, fields, excused=None):
        self.transfers = []
        self.cycles = []
        cocotb.start_soon(self._run(dut, prefix, fields, excused))

    async def _run(self, dut, prefix, fields, excused):
        valid, ready, *signals = (getattr(dut, prefix + n) for n in ("valid", "ready", *fields))
        edge, waiting, cycle = RisingEdge(dut.clk), None, 0
        while True:
            await edge
            cycle += 1
            offer = tuple(int(signal.value) for signal in signals) if valid.value else None
            assert waiting in (None, offer), f"{prefix}: {waiting} became {offer} while stalled"
            waiting = None
            if offer is not None and ready.value:
                self.transfers.append(offer)
                self.cycles.append(cycle)
            elif not dut.rst.value and not (excused is not None and excused.value):
                waiting = offer

    @property
    def gapless(self):
        return self.cycles[-1] - self.cycles[0] + 1 == len(self.cycles)


async def offer(dut, prefix, items, share=0.3):
    """Hand each dict of field values to a port, after gaps in about `share` of cycles."""
    valid, ready = getattr(dut, prefix + "valid"), getattr(dut, prefix + "ready")
    edge, gaps = RisingEdge(dut.clk), pauses(random.Random(random.random()), share)
    for item in items:
        while next(gaps):
            valid.value = 0
            await edge
        for name, value in item.items():
            getattr(dut, prefix + name).value = int(value)
        valid.value = 1
        await edge
        while not ready.value:
            await edge
    valid.value = 0


async def until(dut, condition, limit):
    """Wait for the first clock edge at which `condition()` holds, and give the cycles waited."""
    edge = RisingEdge(dut.clk)
    for cycle in range(1, limit + 1):
        await edge
        if condition():
            return cycle
    raise AssertionError(f"still waiting after {limit} cycles")
