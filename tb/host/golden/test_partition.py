"""What runs on the host follows from what the engine lacks, and from nothing else."""

import numpy as np
import pytest

from goldgate import golden
from goldgate.engines import registry
from goldgate.golden.partition import partition
from goldgate.sim.scoreboard import first_difference
from tb.bench import SEED
from tb.networks import Network, random_codes
from tb.random_graphs import random_graph, seeds_of


def on_host(graph, *lacking):
    split = partition(graph, lambda layer: layer.kind not in lacking)
    assert {*split.on_engine, *split.on_host} == set(graph.layers)
    return [layer.kind for layer in split.on_host], [tensor.name for tensor in split.results]


def classifier():
    net = Network()
    x = net.max_pool(net.conv(net.input((4, 4, 1)), 3))
    return net.graph(net.reshape(net.softmax(x), (1, 1, 12)))


def test_the_host_takes_over_at_the_first_operator_that_the_engine_lacks():
    graph = classifier()
    assert on_host(graph) == ([], ["reshape4"])
    assert on_host(graph, "Softmax") == (["Softmax", "Reshape"], ["maxpool2"])
    assert on_host(graph, "MaxPool") == (["MaxPool", "Softmax", "Reshape"], ["conv1"])


def test_the_host_takes_no_weights_no_joins_and_nothing_before_them():
    assert on_host(classifier(), "Conv") == ([], ["reshape4"])
    for finish in (lambda net, x, y: net.dense(y, 2), Network.add):
        net = Network()
        x = net.input((1, 1, 4))
        graph = net.graph(finish(net, x, net.softmax(x)))
        assert on_host(graph, "Softmax", "Add")[0] == []
        engine = registry.hardware("array")
        (reason,) = engine.refusals(graph, engine.configure())
        assert reason.startswith("softmax1: the array has no Softmax")


def test_the_array_leaves_the_host_only_what_it_has_no_hardware_for():
    graphs = [random_graph(seed) for seed in seeds_of(SEED, 30)]
    splits = map(registry.hardware("array").partition, [classifier(), *graphs])
    firsts = {split.on_host[0].kind for split in splits if split.on_host}
    assert {"Softmax"} <= firsts <= {"Softmax", "LogSoftmax", "ArgMax"}


@pytest.mark.parametrize("returned", ["conv1", "maxpool2", "reshape4"])
def test_the_host_finishes_from_whatever_the_engine_returned(returned):
    graph = classifier()
    codes = random_codes(graph, 3)
    expected = golden.trace(graph, codes)
    finished = golden.finish_on_host(graph, {returned: expected[returned]})
    assert np.array_equal(finished["reshape4"], expected["reshape4"])


def test_an_engine_that_returns_too_little_is_caught():
    graph = classifier()
    codes = random_codes(graph, 1)
    with pytest.raises(ValueError, match="did not return conv1"):
        first_difference(graph, codes, {"input0": codes[0]})
