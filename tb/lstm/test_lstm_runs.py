"""The LSTM system in the throughput harness: random networks, large sizes and cycle counts."""

from contextlib import closing

import pytest

from goldgate.engines.lstm.engine import ENGINE
from goldgate.sim.scoreboard import assert_matches
from goldgate.sim.session import Session
from tb.bench import SEED, SIM, count
from tb.lstm.networks import forecaster, random_network

DEFAULT = ENGINE.configure()


@pytest.fixture(scope="module")
def bus():
    with Session(ENGINE.design(DEFAULT), SIM, seed=SEED) as session:
        yield session


def check(bus, graph, codes, config=DEFAULT, expose=()):
    with closing(ENGINE.driver(bus, ENGINE.compile(graph, config, expose))) as driver:
        batch = driver.run(codes)
    assert_matches(graph, codes, batch.outputs)
    return batch


def test_random_networks(bus):
    for seed in range(count(120, icarus=2)):
        net, graph = random_network([SEED, seed], largest=(9, 40)[seed % 3 == 2])
        check(bus, graph, net.samples(1 + seed % 9))


def test_twenty_forecasts_and_one_meet_their_cycle_targets(bus):
    net = forecaster(SEED)
    graph, codes = net.graph(), net.samples(20)
    with closing(ENGINE.driver(bus, ENGINE.compile(graph, DEFAULT))) as driver:
        cold, alone = (driver.run([codes[0][:1]]) for _ in range(2))
        began = bus.cycle
        twenty = driver.run(codes)
    assert_matches(graph, codes, twenty.outputs)
    assert alone.cycles <= 750 < cold.cycles
    assert twenty.cycles <= 8500
    assert 0 < bus.cycle - began - twenty.cycles < 100  # the counter is true to the simulator


def test_the_estimate_is_close(bus):
    for seed in range(count(30, icarus=1)):
        net, graph = random_network([SEED, seed], largest=40 if SIM == "verilator" else 5)
        estimate = ENGINE.estimate(graph, DEFAULT)
        with closing(ENGINE.driver(bus, ENGINE.compile(graph, DEFAULT))) as driver:
            _, alone = (driver.run(net.samples(1)) for _ in range(2))
            many = driver.run(net.samples(64))
        assert estimate.latency == pytest.approx(alone.cycles, rel=0.1, abs=10)
        assert estimate.interval == pytest.approx(many.interval, rel=0.2, abs=10)
