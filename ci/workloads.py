"""The generated networks and the systems that the gate measures. Their seeds are fixed."""

from collections.abc import Callable, Iterator

from goldgate.board.design import board_design
from goldgate.engines import registry
from goldgate.errors import InputError
from goldgate.golden.graph import Graph
from goldgate.runs.target import Target
from goldgate.targets.boards import COLORLIGHT_I9, ULX3S_85F
from goldgate.targets.devices import Device
from goldgate.tools.sources import Design
from tb.array import zoo
from tb.lstm.networks import forecaster
from tb.networks import Network, random_codes

SAMPLES = 8


def _on_array(graph: Graph) -> Target:
    return Target.choose(graph, random_codes(graph, SAMPLES), "array")


def _on_stream(config: str | None = None) -> Target:
    net = Network(1)
    x = net.max_pool(net.conv(net.input((14, 14, 1)), 4, relu=True))
    graph = net.graph(net.dense(net.max_pool(net.conv(x, 4, relu=True)), 10))
    return Target.choose(graph, random_codes(graph, SAMPLES), "stream", config, real_inputs=())


def _on_lstm(window: int, units: int) -> Target:
    net = forecaster(1, window, units)
    return Target.choose(net.graph(), net.samples(SAMPLES), "lstm")


TARGETS: dict[str, Callable[[], Target]] = {
    "array lenet": lambda: _on_array(zoo.lenet()),
    "array resnet": lambda: _on_array(zoo.resnet(1, (8, 16, 24), 12)),
    "array mobilenet": lambda: _on_array(zoo.mobilenet_v1(0.125, 32, 10)),
    "lstm 32 units": lambda: _on_lstm(12, 32),
    "lstm 96 units": lambda: _on_lstm(6, 96),
    "stream int8": _on_stream,
}


def systems() -> Iterator[tuple[str, Design]]:
    """Each engine's default. The streaming engine's is a reader with its camera port."""
    for name in registry.names():
        hardware = registry.hardware(name)
        try:
            yield name, hardware.design(hardware.configure())
        except InputError:  # it is built around a model
            target = _on_stream(config="reader")
            program = target.engine.compile(target.graph, target.config)
            yield name, target.engine.design(target.config, program)


def bitstreams() -> Iterator[tuple[str, Design, Device]]:
    """The whole design of each ECP5 board, around the array that `goldgate build` gives it."""
    array = registry.hardware("array")
    for name, board in (("ulx3s", ULX3S_85F), ("colorlight", COLORLIGHT_I9)):
        engine = array.design(array.configure(platform=board))
        yield name, board_design("array", engine, board), board.device
