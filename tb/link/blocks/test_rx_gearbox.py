"""The blocks that the gearbox cuts from a stream of bits, while it slips."""

import random

import cocotb

from tb.player import chance, follow


def blocks():
    bits, held, slip_due, outputs = 0, 0, False, {"valid": 0}
    while True:
        word, slip = random.getrandbits(64), chance(0.1)
        yield {"word": word, "slip": slip}, outputs
        bits, held, outputs = bits << 64 | word, held + 64, {"valid": held >= 2}
        if outputs["valid"]:
            held -= 66
            outputs["block"] = bits >> held
        slips = slip_due and held > 0  # there must be a bit to drop
        held -= slips
        bits, slip_due = bits % 2**held, slip or (slip_due and not slips)


@cocotb.test()
async def gives_66_bits_and_drops_one_for_each_slip(dut):
    await follow(dut, blocks, "", cycles=1000, life=40)


def test_rx_gearbox(bench):
    bench("gg_link_rx_gearbox")
