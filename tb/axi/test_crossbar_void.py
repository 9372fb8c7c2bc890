"""The target of unmapped addresses completes one read and one write at a time, to the cycle."""

import random

import cocotb

from tb.player import chance, follow, handshake, together


def writes():
    while True:
        yield from handshake("awvalid", {}, {"awready": 1, "wready": 0, "bvalid": 0})
        taking = {"awready": 0, "wready": 1, "bvalid": 0}
        while chance(0.5):
            yield from handshake("wvalid", {"wlast": 0}, taking)
        yield from handshake("wvalid", {"wlast": 1}, taking)
        yield from handshake("bready", {}, {"awready": 0, "wready": 0, "bvalid": 1})


def reads():
    while True:
        length = random.randrange(4)
        yield from handshake("arvalid", {"arlen": length}, {"arready": 1, "rvalid": 0})
        for left in reversed(range(length + 1)):
            yield from handshake("rready", {}, {"arready": 0, "rvalid": 1, "rlast": not left})


@cocotb.test()
async def completes_every_handshake(dut):
    noisy = "awvalid wlast wvalid bready arlen arvalid rready"
    await follow(dut, lambda: together(writes(), reads()), noisy, cycles=1000, life=15)


def test_crossbar_void(bench):
    bench("gg_crossbar_void")
