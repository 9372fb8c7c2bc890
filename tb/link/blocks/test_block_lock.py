"""When the search for the block boundary slips, locks and lets go, header by header."""

import random

import cocotb

from tb.player import chance, follow

WINDOW, BAD_LIMIT, STALE = 64, 16, 3


def headers():
    locked, slip, stale, window = False, False, 0, []
    while True:
        damage = random.choice([0, 0.15, 0.25] if locked else [0, 0, 0.1])
        for _ in range(90):
            valid, bad = chance(0.9), chance(damage)
            header = random.choice((0, 3) if bad else (1, 2))
            given = {"valid": 1, "header": header} if valid else {"valid": 0}
            yield given, {"locked": locked, "slip": slip}
            slip = False
            if valid and stale:
                stale -= 1
            elif valid:
                window.append(bad)
                if sum(window) == (BAD_LIMIT if locked else 1):
                    locked, slip, stale, window = False, True, STALE, []
                elif len(window) == WINDOW:
                    locked, window = True, []


@cocotb.test()
async def follows_the_rule_of_10gbase_r(dut):
    await follow(dut, headers, "header", cycles=8000, life=200)


def test_block_lock(bench):
    bench("gg_link_block_lock")
