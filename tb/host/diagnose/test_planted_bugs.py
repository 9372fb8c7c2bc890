"""Bugs planted in the real engines, one at a time. Each is named, and shows in its own waves."""

import re
from dataclasses import replace

import pytest

import goldgate
from goldgate.diagnose.recording import load
from goldgate.diagnose.replay import Replay
from goldgate.diagnose.simulate import simulate
from goldgate.diagnose.waves import PERIOD_PS, Waves
from goldgate.report.progress import Progress
from goldgate.runs.target import Target
from goldgate.tools.sources import RTL
from tb.bench import SIM
from tb.lstm import networks as recurrent
from tb.networks import Network, random_codes

pytestmark = pytest.mark.nightly

# The engine, the file, the text that changes, what it becomes, and the index of the layer at fault.
WRONG_VALUES = {
    "rounding": ("array", "gg_requantizer", "+ RESULT_W'(fine_7[0])", "", 1),
    "padding": ("array", "gg_array_operand_reader", ": pad_7;", ": '0;", 2),
    "address": ("array", "gg_array_operand_reader", "<= base_2 +", "<= base_2 + 1'b1 +", 0),
    "clamp": ("array", "gg_offset_clamp", "code <= highest_1;", "code <= lowest_1;", 1),
    "stream_sign": ("stream", "gg_stream_tree", "left > right", "unsigned'(left) > right", 0),
    "stream_rounding": ("stream", "gg_requantizer", "+ RESULT_W'(fine_7[0])", "", 1),
    "stream_padding": ("stream", "gg_stream_window", ": {LANES{fill}};", ": '0;", 2),
    "swapped_gate": ("lstm", "gg_lstm_cell", ".a(g_gate[1].value)", ".a(g_gate[0].value)", 0),
    "lost_sign": (
        "lstm",
        "gg_lstm_cell",
        "28'(signed'(settings[32*gate+:27]))",
        "28'(settings[32*gate+:27])",
        0,
    ),
    "relu": ("lstm", "gg_lstm_cell", "plain < 0 ? 16'sd0 : plain", "plain", 2),
    "gradient_rounding": ("mlp", "gg_mac", " + SUM_W'(product[DROP-1])", "", 1),
    "no_delta_back": ("mlp", "gg_mlp_neuron", "backward ? propagated :", "backward ? '0 :", 0),
}
# The same, but last is the interface that the report must name.
HANGS = {
    "stuck_rready": (
        "array",
        "gg_axi_dma_read",
        "= !held_valid || beat_ready;",
        "= 1'b0;",
        r"m\d_axi_rvalid",
    ),
    "stuck_ready": (
        "stream",
        "gg_stream_valid_pipe",
        "= !m_valid || m_ready",
        "= !m_valid && rst",
        "s_axis_tvalid",
    ),
    "dropped_beat": (
        "lstm",
        "gg_axi_dma_read",
        "if (m_axi_rvalid && m_axi_rready) begin",
        "if (m_axi_rvalid && m_axi_rready && !m_axi_rlast) begin",
        r"m\d_axi reads: the last beat",
    ),
    "stuck_memory_ready": (
        "mlp",
        "gg_mlp_memory_port",
        "word_ready = !has_low_word || !m_axis_tvalid || m_axis_tready;",
        "word_ready = 1'b0;",
        "m0_axi_rvalid",
    ),
}


def target_of(engine):
    if engine == "lstm":
        net = recurrent.Network(1)
        net.linear(net.step(net.lstm(net.input(4, 2), 5)), 6, "relu")
        return Target.choose(net.graph(), net.samples(3), engine)
    net = Network(seed=2)
    x = net.max_pool(net.input((8, 8, 2), zero_point=5), 2)
    x = net.conv(net.conv(x, 3, kernel=1, padding="valid"), 4, kernel=3, relu=True)
    graph = net.graph(net.dense(x, 5))
    params = {"ROWS": 4, "COLS": 4} if engine == "array" else {}
    return Target.choose(graph, random_codes(graph, 3, extremes=False), engine, params=params)


def run(engine, rtl=None):
    """The names of the layers, and the report."""
    if engine == "mlp":
        options = {"boards": 1, "hidden": 3, "epochs": 2, "sim": SIM, "rtl": rtl, "out": rtl}
        return ["layer 1", "layer 2"], goldgate.train("xor", **options).report
    target = target_of(engine)
    with Progress() as progress:
        report = simulate(target, progress, sim=SIM, rtl=rtl, out=rtl).report
    return [layer.name for layer in target.graph.layers], report


def run_with_bug(folder, engine, module, old, new):
    [source] = RTL.rglob(f"{module}.sv")
    assert source.read_text().count(old) == 1, f"{source} has changed: plant this bug anew"
    (folder / source.name).write_text(source.read_text().replace(old, new))
    return run(engine, folder)


def on_the_bus(waves, replay):
    bits = waves.value(waves.result_leaving(replay.cycle), replay.cycle * PERIOD_PS)
    word = int(bits.replace("x", "0"), 2) if isinstance(bits, str) else bits
    first, size = replay.lane
    return int.from_bytes(word.to_bytes(1024, "little")[first:][:size], "little", signed=True)


@pytest.mark.parametrize("engine", ["array", "stream", "lstm", "mlp"])
def test_with_no_bug_each_network_passes(engine):
    assert run(engine)[1]["bit_exact"]


@pytest.mark.parametrize("name", WRONG_VALUES)
def test_the_layer_is_named_and_its_first_wrong_value_is_in_the_window(tmp_path, name):
    """In the same replay, the unchanged RTL has the right value on those wires at that time."""
    *bug, at_fault = WRONG_VALUES[name]
    layers, report = run_with_bug(tmp_path, *bug)
    found, replay = report["mismatch"], load(tmp_path, [Replay])
    assert found["layer"] == layers[at_fault]
    assert found["layer"] in found["message"] and found["cycle"] == replay.cycle
    assert bug[0] == "mlp" or "smallest" in found
    assert on_the_bus(Waves.of_harness(tmp_path / "waves.fst"), replay) == found["actual"]
    assert (tmp_path / "waves.fst").stat().st_size < 20e6
    (intact := tmp_path / "intact").mkdir()
    assert on_the_bus(replace(replay, rtl=None).record(intact), replay) == found["expected"]


@pytest.mark.parametrize("name", HANGS)
def test_the_stalled_interface_is_named_and_stands_still_in_the_window(tmp_path, name):
    *bug, interface = HANGS[name]
    fault = run_with_bug(tmp_path, *bug)[1]["fault"]
    assert re.search(interface, " ".join([fault["message"], *fault["stalled"]]))
    assert bug[0] == "stream" or any(".sequencer." in name for name in fault["states"])
    assert "rvalid" not in interface or "reads" in fault["in_flight"][0]
    waves, time = Waves.of_harness(tmp_path / "waves.fst"), (fault["cycle"] - 100) * PERIOD_PS
    for valid in filter(re.compile(interface).search, fault["stalled"]):
        stem = f"{waves.top}.{valid.removesuffix('valid')}"
        assert (waves.value(f"{stem}valid", time), waves.value(f"{stem}ready", time)) == (1, 0)
