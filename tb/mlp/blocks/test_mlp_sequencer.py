"""The order of a step's tiles, with their addresses, and exactly what each one waits for."""

import random
from dataclasses import dataclass
from itertools import pairwise, product

import cocotb

from goldgate.verify import pack
from tb.mlp.blocks.package import BACKWARD, FORWARD, GRADIENT, LAYER_BITS, layer_word
from tb.player import chance, follow, struct

NO_ISSUE = struct((0, 1), (None, 6))


@dataclass
class Layer:
    inputs: int
    outputs: int
    first_tile: int
    input_base: int
    delta_base: int

    def __post_init__(self):
        self.vectors, self.rows = -(-self.inputs // 8), -(-self.outputs // 8)
        self.columns = self.inputs // 8 + 1  # the bias is one more input


def random_layers():
    sizes, layers, tile = random.choices([1, 7, 8, 9, 16], k=random.randint(2, 5)), [], 0
    for inputs, outputs in pairwise(sizes):
        layers.append(Layer(inputs, outputs, tile, random.randrange(999), random.randrange(999)))
        tile += layers[-1].rows * layers[-1].columns
    return layers


def tiles(layer, mode, samples):
    """Each one's pair of samples, addresses and issue, and whether it ends a sum."""
    rows, each_sample = range(layer.rows), range(max(-(-samples // 2), 1))
    columns = range(layer.vectors if mode == BACKWARD else layer.columns)
    loops = {"sample": each_sample, "row": rows, "column": columns}
    order = ["sample row column", "sample column row", "row column sample"][mode].split()
    for indices in product(*(loops[name] for name in order)):
        sample, row, column = (indices[order.index(name)] for name in loops)
        addresses = {
            "activation_address": layer.input_base + sample * layer.vectors + column,
            "delta_address": layer.delta_base + sample * layer.rows + row,
        }
        if mode != GRADIENT:
            addresses["tile_address"] = layer.first_tile + row * layer.columns + column
        left = layer.outputs - 8 * row if mode == BACKWARD else layer.inputs - 8 * column
        bias = mode != BACKWARD and column == columns[-1] and samples > 0
        last = indices[-1] == loops[order[-1]][-1]
        issue = struct((1, 1), (last, 1), (min(left, 8) if samples else 0, 4), (bias, 1))
        yield sample, addresses, issue, last


class Sequencer:
    def __init__(self):
        self.given, self.reserved, self.paired = {}, False, {}
        self.reading, self.issue = ({}, NO_ISSUE, {}), NO_ISSUE

    def cycle(self, inputs, outputs):
        taken, (addresses, issue, paired) = chance(0.3), self.reading
        usual = {"busy": 1, "phase_start": 0, "read": bool(addresses), "issue": self.issue}
        yield (
            self.given | inputs | {"gradients_taken": taken},
            usual | self.paired | addresses | outputs,
        )
        self.reading, self.issue, self.paired = ({}, NO_ISSUE, {}), issue, paired
        self.reserved &= not taken

    def command(self):
        layers, samples, training = random_layers(), random.randrange(6), chance(0.7)
        words = [layer_word(a.inputs, a.outputs, a.input_base, a.delta_base) for a in layers]
        self.given = {"layers": pack(words, LAYER_BITS), "last_layer": len(layers) - 1}
        self.given |= {"samples": samples, "training": training}
        for start in [0] * random.randrange(3) + [1]:
            yield from self.cycle({"start": start}, {"busy": 0})
        numbers = range(len(layers))
        phases = [(FORWARD, number) for number in numbers if samples]
        phases += [(BACKWARD, number) for number in numbers[:0:-1] if samples and training]
        for mode, number in phases + [(GRADIENT, number) for number in numbers if training]:
            yield from self._phase(mode, layers, number, samples)

    def _phase(self, mode, layers, number, samples):
        layer, is_output = layers[number], mode == FORWARD and number == len(layers) - 1
        shown, bases = {"mode": mode, "output_layer": is_output}, {}
        if mode == FORWARD:
            results = layer.delta_base if is_output else layers[number + 1].input_base
            bases = {"result_base": results, "stored_base": layer.delta_base}
        elif mode == BACKWARD:
            bases = {"result_base": layers[number - 1].delta_base, "stored_base": layer.input_base}
        yield from self.cycle({}, {"mode": mode})
        yield from self.cycle({}, shown | bases | {"phase_start": 1})
        just_ended = False  # a sum, in the cycle before
        for pair, addresses, issue, last in tiles(layer, mode, samples):
            goes, alone = False, 2 * pair + 1 == samples
            while not goes:
                loaded, room, other = chance(0.8), chance(0.8), pair + chance(0.5)
                free = loaded and room and not (last and just_ended)
                goes = not (last and self.reserved) if mode == GRADIENT else free
                counts = pack([pair + loaded, other] if alone else [other, pair + loaded], 12)
                yield from self.cycle({"samples_loaded": counts, "output_room": room}, shown)
                just_ended = goes and last
            self.reading = addresses, issue, {"paired": not alone}
            self.reserved |= last and mode == GRADIENT
        yield from self.cycle({}, shown)
        for busy in [1] * random.randrange(3) + [0] if mode != GRADIENT else []:
            yield from self.cycle({"pipeline_busy": busy}, shown)


def commands():
    sequencer = Sequencer()
    while True:
        yield from sequencer.command()


@cocotb.test()
async def issues_each_tile_as_soon_as_it_may(dut):
    await follow(dut, commands, "start samples_loaded output_room pipeline_busy", 4000, life=100)


def test_mlp_sequencer(bench):
    bench("gg_mlp_sequencer")
