"""A small bundle for each engine. Their names are what a careless writer of C or Tcl would run."""

from dataclasses import replace

import numpy as np

from goldgate import golden
from goldgate.bundle import folder
from goldgate.bundle.model import Bundle
from goldgate.engines import registry
from tb.array.cases import BUILDS
from tb.lstm.networks import forecaster
from tb.networks import Network, random_codes

NAME = 'a"b\\ */ %s??/ [exit] ${x} `y <i>\u00e9'
SENSOR, PICTURE = (13, 17), (5, 6, 1)
LSTM = registry.hardware("lstm").configure("small")
READER = {"DSP": 12, "SPARE_BITS": 2, "PICTURES": 2, "CAMERA": 1}
READER |= {"CAMERA_HEIGHT": SENSOR[0], "CAMERA_WIDTH": SENSOR[1]}


class Named(Network):
    def _name(self, kind):
        return f"{super()._name(kind)} {NAME}\n"


def bundle_of(engine, config, graph, codes, name=NAME):
    return Bundle.compile(name, graph, codes, registry.hardware(engine), config)


def array(seed=1):
    """It has two inputs, a constant, two outputs and a layer on the host."""
    net = Named(seed)
    x = net.add(net.conv(net.input((4, 3, 2)), 5, kernel=2, relu=True), net.input((1, 1, 5)))
    x = net.multiply(x, net.constant(x.shape))
    graph = net.graph(net.softmax(net.dense(x, 6)), x)
    return bundle_of("array", BUILDS["4x4"], graph, random_codes(graph, 3, seed))


def lstm(seed=1, window=5):
    net = forecaster(seed, window=window, units=6)
    graph = net.graph()
    graph = replace(graph, inputs=(replace(graph.inputs[0], name=NAME),))
    return bundle_of("lstm", LSTM, graph, net.samples(3))


def stream(seed=1, **parameters):
    net = Named(seed)
    x = net.conv(net.input(PICTURE, zero_point=-128), 3, kernel=2, relu=True)
    graph = net.graph(net.dense(net.max_pool(x, 2), 7))
    config = registry.hardware("stream").configure(None, parameters or READER)
    return bundle_of("stream", config, graph, random_codes(graph, 3, seed))


CASES = {"array": array, "lstm": lstm, "stream": stream}


def write(bundle, out):
    """As `goldgate compile` would."""
    with folder.staging(out) as staging:
        folder.write(staging, bundle.contents.description(), bundle.files())
    return out


def random_samples(graph, count, seed=0):
    """Floats within each input's range, and the golden model's outputs for them."""
    rng, samples = np.random.default_rng(seed), []
    for port in graph.inputs:
        codes = rng.uniform(
            graph.input_format.lowest, graph.input_format.highest, (count, *port.shape)
        )
        samples.append(((codes - port.tensor.zero_point) * port.tensor.scale).astype(np.float32))
    codes = [golden.encode(p, x) for p, x in zip(graph.inputs, samples, strict=True)]
    found = golden.run(graph, codes)
    return samples, [golden.decode(port, found[port.tensor.name]) for port in graph.outputs]
