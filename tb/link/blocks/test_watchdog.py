"""The watchdog expires after more than `limit` cycles of waiting in a row."""

import random

import cocotb

from tb.player import chance, follow


def waits():
    limit, waited = random.randrange(6), 0
    while True:
        waiting = chance(0.85)
        yield {"limit": limit, "waiting": waiting}, {"expired": waited > limit}
        waited = waited + 1 if waiting else 0


@cocotb.test()
async def counts_only_an_unbroken_wait(dut):
    await follow(dut, waits, "", cycles=600, life=12)


def test_watchdog(bench):
    bench("gg_link_watchdog")
