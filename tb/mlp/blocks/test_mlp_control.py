"""Which commands the trainer takes, the layers that it keeps, and where it books each cycle."""

import random
from collections import Counter

import cocotb

from goldgate.engines.registers.mlp_commands import COMMAND, TIMING, HeadKind, Operation
from goldgate.verify import pack
from tb.mlp.blocks.package import BACKWARD, FORWARD, LAYER_BITS, layer_word
from tb.player import Masked, chance, follow, handshake

QUIET = {"s_ready": 0, "start": 0, "illegal": 0, "m_valid": 0}


def next_command(next_layer, described):
    """Its fields, and whether it is legal. Most are."""
    fields = COMMAND.unpack(random.getrandbits(128))
    fields |= {"index": next_layer, "shift": random.choice([1, 20, 46])}
    fields |= {name: fields[name] or 1 for name in ("inputs", "outputs")}
    if fields["head"] == HeadKind.SOFTMAX:
        fields["outputs"] = random.choice([1, 512])
    kinds = list(Operation) if described or chance(0.1) else [Operation.LAYER, Operation.FINISH]
    kind = fields["operation"] = random.choice([*kinds, kinds[-2]])
    if chance(0.1):
        spoiled = [{"operation": 0}, {"operation": random.randint(8, 15)}]
        if kind == Operation.LAYER:
            spoiled += [{"inputs": 0}, {"outputs": 0}, {"index": (next_layer + 1) % 4}]
            spoiled += [{"head": HeadKind.SOFTMAX, "outputs": 513}]
        if kind == Operation.STEP:
            spoiled += [{"shift": 0}, {"shift": 47}]
        return fields | random.choice(spoiled), False
    return fields, described or kind in (Operation.LAYER, Operation.FINISH)


def commands():
    booked, kept, layers, next_layer, described = Counter(), {}, {}, 0, False

    def waiting(script):
        for inputs, outputs in script:
            booked["forward"] += 1
            yield inputs | {"awaiting_sums": 0}, QUIET | kept | outputs

    while True:
        fields, legal = next_command(next_layer, described)
        word, kind = COMMAND.pack(**fields), fields["operation"]
        yield from waiting(handshake("s_valid", {"s_data": word}, {"s_ready": 1}))
        kept["command"] = word
        yield from waiting([({}, {})])
        while not legal:
            yield {}, QUIET | {"illegal": 1}
        yield from waiting([({}, {"start": 1})])
        if kind == Operation.LAYER:
            described = fields["is_last"]
            next_layer = 0 if described else (next_layer + 1) % 4
            layers[fields["index"]] = layer_word(
                fields["inputs"],
                fields["outputs"],
                fields["input_base"] // 2,
                fields["delta_base"] // 2,
            )
            masks = [-(index in layers) for index in range(4)]
            words = [layers.get(index, 0) for index in range(4)]
            kept["layers"] = Masked(pack(words, LAYER_BITS), pack(masks, LAYER_BITS))
            kept |= {"last_layer": fields["index"], "relu": fields["relu"], "head": fields["head"]}
        for working in [1] * random.randrange(6) + [0]:
            mode, computing, awaiting = random.randrange(3), chance(0.7), chance(0.25)
            inputs = {"mode": mode, "computing": computing, "awaiting_sums": awaiting}
            yield inputs | {"working": working}, QUIET | kept
            account = {FORWARD: "forward" if computing else "gradient", BACKWARD: "backward"}
            booked["all_reduce" if awaiting else account.get(mode, "gradient")] += 1
        reports = kind in (Operation.STEP, Operation.FINISH)
        if reports:
            last = kind == Operation.FINISH
            beat = {"m_valid": 1, "m_last": last, "m_data": 0 if last else TIMING.pack(**booked)}
            yield from handshake("m_ready", {"awaiting_sums": 0}, QUIET | kept | beat)
        booked.clear()
        booked["forward"] = int(reports)


@cocotb.test()
async def takes_legal_commands_and_times_each_step(dut):
    noisy = "s_data s_valid working mode computing awaiting_sums m_ready"
    await follow(dut, commands, noisy, cycles=5000, life=40)


def test_mlp_control(bench):
    bench("gg_mlp_control")
