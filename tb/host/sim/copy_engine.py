"""An engine for `copy_soc`, which runs reshapes. The flows' tests need no larger hardware."""

from pathlib import Path

import numpy as np

from goldgate.engines.bus import BatchResult
from goldgate.engines.engine import Engine, Estimate
from goldgate.golden.ops.movement import Reshape
from goldgate.targets.area import Area
from goldgate.tools.sources import RTL, Design

FOLDER = Path(__file__).parent


def copy(bus, source, target, size):
    for register, value in ((0, source), (4, target), (8, size)):
        bus.write(register, value)
    bus.wait_for_interrupt(size + 200)
    return bus.read(0)


class CopyDriver:
    """Copies each sample once for each layer."""

    def __init__(self, bus, program):
        self.bus, self.program = bus, program

    def run(self, inputs):
        bus, size = self.bus, inputs[0][0].nbytes
        buffers = [bus.allocate(inputs[0].nbytes) for _ in range(len(self.program) + 1)]
        bus.store(buffers[0], inputs[0].tobytes())
        steps = list(zip(self.program, buffers, buffers[1:], strict=False))
        spent = [
            {name: copy(bus, a + at, b + at, size) for (name, *_), a, b in steps}
            for at in range(0, inputs[0].nbytes, size)
        ]
        outputs = {
            tensor: np.frombuffer(bus.load(target, inputs[0].nbytes), np.int8).reshape(-1, *shape)
            for (_, tensor, shape, returned), _, target in steps
            if returned
        }
        for address in buffers:
            bus.release(address)
        totals = [sum(layers.values()) for layers in spent]
        return BatchResult(
            outputs, sum(totals), totals[0], {k: {"cycles": v} for k, v in spent[-1].items()}
        )


class CopyEngine(Engine):
    name = "copy"
    configurations = {"default": {"MAX_BURST": 16}}  # noqa: RUF012
    largest_batch = 4

    def design(self, config, program=None):
        return Design("copy_soc", config.values, roots=(RTL, FOLDER))

    def runs(self, layer):
        return isinstance(layer, Reshape)

    def refusals(self, graph, config):
        others = [x for x in graph.layers if not self.runs(x)]
        return [f"{layer.name}: it only copies" for layer in others]

    def compile(self, graph, config, expose=()):
        copies = [layer for layer in graph.layers if isinstance(layer, Reshape)]
        returned = [*expose, copies[-1].output]
        return [(x.name, x.output.name, x.output.shape, x.output in returned) for x in copies]

    def estimate(self, graph, config):
        cycles = {layer.name: 40 + layer.output.size // 8 for layer in graph.layers}
        return Estimate(sum(cycles.values()), cycles, Area())

    def macs_per_cycle(self, config, program):
        return 1

    def driver(self, bus, program):
        return CopyDriver(bus, program)

    def deploy(self, config, program, results, samples):
        raise NotImplementedError("no board has this hardware")
