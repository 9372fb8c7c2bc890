"""Loops, attention and streams on the RTL."""

import numpy as np
import pytest
import torch
from torch import nn

import goldgate
from goldgate.diagnose.blame import check_compiler
from goldgate.diagnose.locate import locate
from goldgate.engines.array import compiler
from goldgate.engines.array.engine import ENGINE
from goldgate.flows.prepare import prepare
from goldgate.runs.job import Job
from goldgate.runs.measure import BatchPlan, measure
from goldgate.sim.scoreboard import assert_matches
from goldgate.sim.session import Session
from tb.array.cases import BUILDS, check
from tb.bench import SEED, SIM, count
from tb.host.models.onnx_files import snr
from tb.host.models.test_lstm_tflite import codes, lstm_file
from tb.networks import Network, random_codes
from tb.random_graphs import SEQUENCE_STEPS, random_graph
from tb.sequence_networks import NETWORKS, STREAMING, last_step, normal, streamed

CONFIG = ENGINE.configure()


@pytest.fixture(scope="module")
def bus():
    with Session(ENGINE.design(CONFIG), SIM) as session:
        yield session


def target_of(model, samples, **options):
    return prepare(model, samples, engine="array", **options).target


@pytest.mark.parametrize(
    "name", ["gru_stacked_both_ways", "conv_lstm", "states_from_a_layer", "by_hand", "padded"]
)
def test_networks(bus, name):
    torch.manual_seed(0)
    target = target_of(*NETWORKS[name]())
    check(bus, CONFIG, target.graph, codes=[each[:2] for each in target.codes])


def random_sequence_graph(seed, config=CONFIG):
    products = bool(config["MATMUL"]) and config.format == CONFIG.format
    names = [name for name in SEQUENCE_STEPS if products or name != "product"]
    operators = (*names, *names, "conv", "add", "concat", "transpose")
    return random_graph(seed, config.format, operators, 1 + seed % 3, extremes=seed % 4 == 0)


def test_random_networks(bus):
    for seed in range(100 * SEED, 100 * SEED + count(8, icarus=1, nightly=200)):
        print("seed", seed)
        check(bus, CONFIG, random_sequence_graph(seed), extremes=seed % 4 == 0)


@pytest.mark.parametrize("config", BUILDS.values(), ids=BUILDS)
def test_random_networks_compile_for_every_build(config):
    for seed in range(100 * SEED, 100 * SEED + count(6, icarus=1, nightly=100)):
        print("seed", seed)
        graph = random_sequence_graph(seed, config)
        codes = random_codes(graph, 2)
        assert_matches(
            graph, codes, ENGINE.instruction_model.run(ENGINE.compile(graph, config), codes)
        )


@pytest.mark.parametrize(("reverse", "step"), [(False, 6), (True, 3)])
def test_a_failure_names_its_step(monkeypatch, reverse, step):
    """The model reads only the last of 10 steps, and the seventh that runs is wrong."""

    def rolled(instructions, geometry, original=compiler.rolled):
        wrong = next(each for each in instructions if each.turn == 6 and "lowest" in each.fields)
        wrong.fields |= {"lowest": 127}
        return original(instructions, geometry)

    net = Network(seed=3)
    x, first = net.input((1, 10, 4)), net.constant((1, 1, 4))
    last = net.loop(
        x, [first], lambda x, h: [net.add(x, net.conv(h, 4, 1))], reverse=reverse, every_step=False
    )
    graph = net.graph(last)
    codes = random_codes(graph, 1)
    monkeypatch.setattr(compiler, "rolled", rolled)
    job = Job.compile(ENGINE, CONFIG, graph, SIM)
    blamed = check_compiler(ENGINE, CONFIG, graph, job.program, codes)
    assert "in step 6 of its loop" in str(blamed.suspect)
    failure = measure(job, codes, BatchPlan.of(job, 1), jobs=1).failure
    for cause in (blamed.difference, locate(job, codes, failure).cause):
        assert f"layer {last.name}, sample 0, step {step}," in str(cause)


def test_an_integer_tflite_lstm(bus, tmp_path):
    check(bus, CONFIG, target_of(lstm_file(tmp_path / "lstm.tflite", True), codes(2)).graph)


def test_the_program_does_not_grow_with_the_sequence():
    module = last_step(nn.GRU(4, 32, batch_first=True), 3)
    graphs = [target_of(module, normal(steps, 4, count=8)).graph for steps in (20, 100)]
    short, long = (len(ENGINE.compile(graph, CONFIG).code) for graph in graphs)
    assert short == long


def test_the_driver_keeps_the_state_between_calls(bus):
    target = target_of(*STREAMING["gru"](), state="input_1")
    driver = ENGINE.driver(bus, ENGINE.compile(target.graph, CONFIG))
    for _ in range(2):
        for rows in (slice(0, 1), slice(1, 2), slice(2, 5)):
            found = driver.run([target.codes[0][rows]]).outputs
            assert_matches(target.graph, [each[rows] for each in target.codes], found)
        driver.reset_state()
    driver.close()


def test_a_stream_runs_from_its_model_and_from_its_bundle(tmp_path):
    torch.manual_seed(0)
    module, inputs = STREAMING["lstm_cell"]()
    result = goldgate.run(module, inputs, state="input_1,input_2", sim=SIM, jobs=1)
    assert result.bit_exact and result.faithful
    assert snr(result.outputs, streamed(module, inputs)) > 33
    goldgate.compile(module, inputs, state="input_1,input_2", out=tmp_path / "bundle")
    again = goldgate.run(tmp_path / "bundle", inputs["x0"][:9], sim=SIM, jobs=1)
    assert again.bit_exact and np.array_equal(again.outputs, result.outputs[:9])
