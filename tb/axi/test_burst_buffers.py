"""The read and write buffers pass an address only when its whole burst can move, to the cycle."""

import random
from collections import deque

import cocotb

from tb.player import chance, follow

MAX_BURST, READ_DEPTH, MOST_BURSTS_AHEAD = 4, 10, 15


def reads():
    unpromised, owed, held, request = READ_DEPTH, 0, deque(), None
    taking = random.choice([0.2, 0.9])
    while True:
        if request is None and chance(0.6):
            request = random.randrange(MAX_BURST)
        arrives, word = owed and chance(0.7), random.getrandbits(8)
        slave_ready, taken, has_room = chance(0.7), chance(taking), unpromised >= MAX_BURST
        inputs = {"s_arvalid": request is not None, "m_arready": slave_ready, "s_rready": taken}
        inputs |= {"m_rvalid": arrives, "m_r": word, "arlen": request or 0}
        outputs = {"m_arvalid": request is not None and has_room, "s_rvalid": bool(held)}
        outputs |= {"s_arready": slave_ready and has_room} | ({"s_r": held[0]} if held else {})
        yield inputs, outputs | ({"m_rready": 1} if arrives else {})
        if held and taken:
            held.popleft()
            unpromised += 1
        if arrives:
            held.append(word)
            owed -= 1
        if outputs["m_arvalid"] and slave_ready:
            owed, unpromised, request = owed + request + 1, unpromised - request - 1, None


def writes():
    addresses, beats, whole_bursts = deque(), deque(), 0
    taking = random.choice([0.2, 0.9])
    addressing, ending = random.choice([(0.3, 0.4), (0.05, 0.9)])  # W may run far ahead of AW
    while True:
        address, beat = random.getrandbits(8), (random.getrandbits(8), chance(ending))
        inputs = {"s_aw": address, "s_awvalid": chance(addressing), "m_awready": chance(0.6)}
        inputs |= {"s_w": beat[0], "s_wlast": beat[1], "m_wready": chance(taking)}
        inputs["s_wvalid"] = chance(0.6)
        has_room = len(beats) < 2 * MAX_BURST and whole_bursts < MOST_BURSTS_AHEAD
        outputs = {"s_awready": len(addresses) < 2, "s_wready": has_room}
        outputs |= {"m_awvalid": bool(addresses and whole_bursts), "m_wvalid": bool(beats)}
        outputs |= {"m_aw": addresses[0]} if outputs["m_awvalid"] else {}
        yield inputs, outputs | ({"m_w": beats[0][0], "m_wlast": beats[0][1]} if beats else {})
        if outputs["m_awvalid"] and inputs["m_awready"]:
            addresses.popleft()
            whole_bursts -= 1
        if beats and inputs["m_wready"]:
            beats.popleft()
        if inputs["s_awvalid"] and outputs["s_awready"]:
            addresses.append(address)
        if inputs["s_wvalid"] and outputs["s_wready"]:
            beats.append(beat)
            whole_bursts += beat[1]


@cocotb.test()
async def a_read_waits_for_room_for_the_longest_burst(dut):
    await follow(dut, reads, "", cycles=1000, life=60)


@cocotb.test()
async def a_write_waits_for_its_last_beat(dut):
    await follow(dut, writes, "", cycles=1000, life=60)


def test_read_buffer(bench):
    sizes = {"WIDTH": 8, "MAX_BURST": MAX_BURST, "DEPTH": READ_DEPTH}
    bench("gg_axi_read_buffer", sizes, tests="a_read")


def test_write_buffer(bench):
    bench("gg_axi_write_buffer", {"AW_W": 8, "W_W": 8, "MAX_BURST": MAX_BURST}, tests="a_write")
