"""Every bit that a lane sends from the moment of its reset, whatever its state and its input."""

import random
from itertools import count, islice

import cocotb

from tb.link import line
from tb.player import Player, chance, follow

MODES = ("loopback", "lane_up", "channel_up")
COMPENSATION_PERIOD = 4992


def words():
    scramble, bits, unsent, blocks = line.Scrambler(), line.CONTROL << 64, 66, 0
    outputs = {"tx_data": 0, "looped_valid": 0}
    for cycle in count():
        inputs = {name: chance(0.2 if name == "loopback" else 0.8) for name in MODES}
        data, last, octets = random.getrandbits(64), chance(0.5), random.randrange(8)
        inputs |= {"s_data": data, "s_last": last, "s_octets": octets, "s_valid": chance(0.7)}
        advances, compensates = cycle % 33 != 32, 1 <= blocks % COMPENSATION_PERIOD <= 8
        yield inputs, outputs | {"s_ready": advances and not compensates and inputs["channel_up"]}

        # A short separator's unused octets carry whatever was given.
        if not last:
            block = line.DATA, data
        elif octets == 7:
            block = line.CONTROL, 0xE1 << 56 | data % 2**56
        else:
            block = line.CONTROL, 0x1E << 56 | octets << 48 | data % 2**48
        block = block if inputs["channel_up"] and inputs["s_valid"] else line.IDLE
        block = block if inputs["lane_up"] else line.NOT_READY
        loops = inputs["loopback"] and advances and not compensates
        outputs = {"looped_valid": loops} | ({"looped": block[0] << 64 | block[1]} if loops else {})
        if advances:
            header, payload = (
                line.COMPENSATION if compensates else line.NOT_READY if loops else block
            )
            bits, unsent, blocks = (
                bits << 66 | header << 64 | scramble(payload),
                unsent + 66,
                blocks + 1,
            )
        unsent -= 64
        outputs["tx_data"], bits = divmod(bits, 1 << unsent)


@cocotb.test()
async def sends_the_right_block_in_every_slot(dut):
    await follow(dut, words, "", cycles=1500, life=40)


@cocotb.test()
async def compensates_again_after_its_period(dut):
    player = Player(dut, [])
    await player.start(next(words())[0] | {"rst": 1})
    await player.play([({"rst": 1}, {})])
    cycles = islice(words(), COMPENSATION_PERIOD * 33 // 32 + 20)
    await player.play((inputs | {"rst": 0}, outputs) for inputs, outputs in cycles)


def test_lane_tx(bench):
    bench("gg_link_lane_tx")
