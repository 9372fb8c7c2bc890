"""Loops, attention and streams on the RTL."""

import numpy as np
import pytest
import torch
from torch import nn

import goldgate
from goldgate.engines.array.engine import ENGINE
from goldgate.flows.prepare import prepare
from goldgate.sim.scoreboard import assert_matches
from goldgate.sim.session import Session
from tb.array.cases import check
from tb.bench import SIM
from tb.host.models.onnx_files import snr
from tb.host.models.test_lstm_tflite import codes, lstm_file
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
