"""The two blocks that walk the weights: the streamer out, and the updater in."""

import random
from collections import deque
from itertools import product

import cocotb

from goldgate.golden import mlp
from goldgate.verify import pack
from tb.mlp.blocks.package import LAYER_BITS, layer_word
from tb.player import chance, follow, signed


def network():
    """Its inputs to a block, and each layer's beats as (tile, bank, whether the tile ends)."""
    sizes = [random.choices([1, 3, 4, 8, 9], k=2) for _ in range(random.randint(1, 3))]
    walk, tile = [], 0
    for inputs, outputs in sizes:
        walk.append([])
        for top, left in product(range(0, outputs, 8), range(0, inputs + 1, 8)):
            banks = [b for b in range(16) if top + b // 2 < outputs and left + b % 2 * 4 <= inputs]
            walk[-1] += [(tile, bank, bank == banks[-1]) for bank in banks]
            tile += 1
    layers = pack([layer_word(*size) for size in sizes], LAYER_BITS)
    return {"layers": layers, "last_layer": len(sizes) - 1, "start": 0}, walk


def updates():
    while True:
        given, walk = network()
        rate = mlp.Rate(
            random.getrandbits(16), random.choice([1, 16, 30, 46]), random.getrandbits(16)
        )
        given |= {"replace": chance(0.3), "multiplier": rate.multiplier, "shift": rate.shift}
        given |= {"momentum": rate.momentum, "of_velocities": chance(0.5)}
        yield given | {"start": 1}, {"busy": 0, "s_ready": 0, "write": 0}
        beats = deque(beat for layer in walk for beat in [None, *layer])
        writes, answer = deque([{}] * 7), {}
        while beats or any(writes):
            ready, presented = bool(beats and beats[0]), chance(0.7)
            takes, sums = ready and presented, signed(random.choice([8, 28]), 4)
            outputs = {"busy": 1, "receiving": bool(beats), "s_ready": ready, "write": 0}
            outputs["write_velocities"] = 0
            outputs |= {"read": takes and not given["replace"]} | writes.popleft()
            outputs |= {"tile": beats[0][0], "bank": beats[0][1]} if takes else {}
            yield given | answer | {"s_valid": presented, "s_data": pack(sums, 32)}, outputs
            old, velocities, write = signed(28, 4), signed(random.choice([8, 28]), 4), {}
            answer = {"weights": pack(old, 32), "velocities": pack(velocities, 29)} if takes else {}
            if takes:
                [new], [moving] = mlp.update([old], [sums], rate, [velocities])
                if given["replace"]:
                    new, moving = (
                        None if given["of_velocities"] else sums,
                        sums * given["of_velocities"],
                    )
                write = {"write_tile": beats[0][0], "write_bank": beats[0][1]}
                write |= {"write_velocities": 1, "new_velocities": pack(moving, 29)}
                write |= {} if new is None else {"write": 1, "write_beat": pack(new, 32)}
            writes.append(write)
            if beats and (takes or not ready):
                beats.popleft()


def one_stream(given, walk, kept):
    beats = deque(beat for layer in walk for beat in [None, *layer])
    picked, presented, tile, answer = {}, {}, None, {}
    while beats or picked or presented:
        arrives = not given["of_weights"] and tile is None and bool(beats) and chance(0.5)
        tile = signed(30, 2, 64) if arrives else tile
        inputs = {"gradients_valid": arrives, "m_ready": chance(0.7)} | answer
        inputs |= {} if tile is None else {"gradients": pack(tile.ravel(), 32)}
        sends = bool(presented) and not given["keep"]
        advances = inputs["m_ready"] or not sends
        steps = advances and bool(beats and beats[0]) and (given["of_weights"] or tile is not None)
        outputs = {"busy": 1, "m_valid": sends, "read": steps and given["of_weights"]} | presented
        outputs |= {"gradients_taken": steps and beats[0][2]}
        yield (
            given | inputs,
            outputs | ({"tile": beats[0][0], "bank": beats[0][1]} if steps else {}),
        )
        if advances:
            presented, picked = picked, {}
        if steps:
            number, bank, ends_tile = beats.popleft()
            beat = signed(31, 4) if given["of_weights"] else tile.sum(axis=0)[4 * bank :][:4]
            answer = {"weights": pack(beat, 32)} if given["of_weights"] else {}
            beat = beat + kept[number, bank] if given["carry"] else beat
            kept |= {(number, bank): beat} if given["keep"] else {}
            picked = {"m_data": pack(beat, 32), "m_last": not beats}
            tile = None if ends_tile else tile
        elif beats and not beats[0]:
            beats.popleft()


def streams():
    while True:
        (given, walk), kept = network(), {}
        for _ in range(4):
            of_weights = chance(0.25)
            given |= {"of_weights": of_weights, "keep": not of_weights and chance(0.6)}
            given["carry"] = bool(kept) and not of_weights and chance(0.7)
            yield given | {"start": 1, "gradients_valid": 0}, {"busy": 0, "m_valid": 0}
            yield from one_stream(given, walk, kept)


@cocotb.test()
async def updater_writes_the_golden_weights(dut):
    await follow(dut, updates, "s_data s_valid weights velocities", cycles=1500, life=60)


@cocotb.test()
async def streamer_sends_keeps_and_carries(dut):
    await follow(dut, streams, "gradients weights m_ready", cycles=2000, life=120)


def test_updater(bench):
    bench("gg_mlp_updater", tests="updater")


def test_streamer(bench):
    bench("gg_mlp_streamer", {"TILES": 16}, tests="streamer")
