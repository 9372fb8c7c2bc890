"""The loader and the results share two memories, which are read in turn by two users."""

import random

import cocotb

from tb.mlp.blocks.package import BACKWARD, FORWARD, layer_word
from tb.player import chance, follow

DEPTH = 16


def load():
    """Its settings, and each beat's memory, address, and whether it ends a sample."""
    samples, with_targets = random.randrange(4), chance(0.6)
    inputs, outputs = random.choices([1, 8, 9, 17], k=2)
    bases = {"activations": random.randrange(DEPTH), "deltas": random.randrange(DEPTH)}
    settings = {"samples": samples, "with_targets": with_targets}
    settings["first"] = layer_word(inputs=inputs, input_base=bases["activations"])
    settings["last"] = layer_word(outputs=outputs, delta_base=bases["deltas"])
    names = ["activations"] * -(-inputs // 8) + ["deltas"] * -(-outputs // 8) * with_targets
    beats = []
    for _ in range(samples):
        for number, name in enumerate(names, 1):
            beats.append((name, bases[name] % DEPTH, number == len(names)))
            bases[name] += 1
    return settings, beats


def accesses():
    memories, shown = {"activations": {}, "deltas": {}}, {}
    settings, beats, loaded, results, stored = load()[0], [], None, None, None
    while True:
        start, upcoming = not beats and chance(0.2), []
        if start:
            settings, upcoming = load()
        written = None if results is None else random.choice([*memories, None, None, None])
        data, result, mode = random.getrandbits(128), random.getrandbits(128), random.randrange(3)
        inputs = {f"write_{name}": name == written for name in memories}
        inputs |= {f"new_{written}": result} if written else {}
        inputs |= {name: chance(0.6) for name in ("s_valid", "read")}
        inputs |= {"fetch": stored is not None and chance(0.5), "phase_start": chance(0.1)}
        places = ("activation_address", "delta_address", "result_base", "stored_base")
        inputs |= {name: random.randrange(DEPTH) for name in places}
        ready = bool(beats) and not written
        outputs = {name: value for name, value in shown.items() if value is not None}
        outputs |= {"s_ready": ready} | ({} if loaded is None else {"loaded": loaded})
        yield settings | inputs | {"start": start, "s_data": data, "mode": mode}, outputs

        for name, place, fetched_in in zip(memories, places, (BACKWARD, FORWARD), strict=False):
            if inputs["fetch" if mode == fetched_in else "read"]:
                shown[name] = memories[name].get(stored if mode == fetched_in else inputs[place])
        if written:
            memories[written][results], results = result, (results + 1) % DEPTH
        if ready and inputs["s_valid"]:
            name, address, ends_sample = beats.pop(0)
            memories[name][address], loaded = data, loaded + ends_sample
        stored = (stored + 1) % DEPTH if inputs["fetch"] else stored
        if inputs["phase_start"]:
            results, stored = inputs["result_base"], inputs["stored_base"]
        if start:
            beats, loaded = upcoming, 0


@cocotb.test()
async def stores_samples_and_results_and_reads_them_back(dut):
    await follow(dut, accesses, "new_activations new_deltas", cycles=1500, life=100)


def test_samples(bench):
    bench("gg_mlp_samples", {"ACTIVATIONS": DEPTH, "DELTAS": DEPTH})
