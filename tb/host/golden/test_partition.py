"""The host computes a final softmax or argmax, and nothing else."""

import numpy as np
import pytest

from goldgate import golden
from goldgate.engines import registry
from goldgate.golden.partition import partition
from goldgate.sim.scoreboard import first_difference
from tb.networks import Network, random_codes


def on_host(graph):
    split = partition(graph)
    assert {*split.on_engine, *split.on_host} == set(graph.layers)
    return [layer.kind for layer in split.on_host], [tensor.name for tensor in split.results]


def classifier():
    net = Network()
    x = net.max_pool(net.conv(net.input((4, 4, 1)), 3))
    return net.graph(net.reshape(net.softmax(x), (1, 1, 12)))


def test_the_host_takes_a_final_softmax_and_the_reshape_after_it():
    assert on_host(classifier()) == (["Softmax", "Reshape"], ["maxpool2"])


FOLLOWERS = {
    "dense": lambda net, x: net.dense(x, 2),
    "slice": lambda net, x: net.slice(x, (0, 0, 1), (1, 1, 2)),
    "table": Network.lookup,
    "slice of a reshape": lambda net, x: net.slice(net.reshape(x, (1, 2, 2)), (0, 1, 0), (1, 1, 2)),
}


@pytest.mark.parametrize("follower", FOLLOWERS)
def test_a_softmax_that_another_layer_reads_stays_with_the_engine(follower):
    net = Network()
    x = net.softmax(net.dense(net.input((1, 1, 4)), 4))
    assert on_host(net.graph(x, FOLLOWERS[follower](net, x)))[0] == []


@pytest.mark.parametrize("with_softmax", [False, True])
def test_a_last_layer_that_the_engine_lacks_is_refused(with_softmax):
    """After a slice on the host, the engine's best score would not be the model's class."""
    net = Network()
    x = FOLLOWERS["slice"](net, net.dense(net.input((1, 1, 4)), 4))
    graph, engine = net.graph(net.softmax(x) if with_softmax else x), registry.hardware("stream")
    (reason,) = engine.refusals(graph, engine.configure())
    assert reason.startswith("slice2: the streaming engine has no Slice stage")


def test_the_host_finishes_from_what_the_engine_returned():
    graph = classifier()
    expected = golden.trace(graph, random_codes(graph, 3))
    finished = golden.finish_on_host(graph, {"maxpool2": expected["maxpool2"]})
    assert np.array_equal(finished["reshape4"], expected["reshape4"])


def test_an_engine_that_returns_too_little_is_caught():
    graph = classifier()
    codes = random_codes(graph, 1)
    with pytest.raises(ValueError, match="did not return maxpool2"):
        first_difference(graph, codes, {"input0": codes[0]})
