"""Bugs planted in the real engines, one at a time. Each is named, and lies in its own waves."""

import os
import re
import subprocess

import pytest

from goldgate.diagnose.waves import PERIOD_PS, Waves
from goldgate.flows.prepare import Target
from goldgate.flows.simulate import simulate
from goldgate.report import figures
from goldgate.report.page import write_page
from goldgate.report.progress import Progress
from goldgate.report.result import Result
from goldgate.tools.sources import RTL
from tb.bench import SIM
from tb.lstm import networks as recurrent
from tb.networks import Network, random_codes

pytestmark = pytest.mark.nightly

# The engine, the file, the text that changes, what it becomes, and the index of the layer at fault.
WRONG_VALUES = {
    "rounding": ("array", "requantizer", "+ RESULT_W'(fine_7[0])", "", 1),
    "padding": ("array", "array_operand_reader", ": pad_7;", ": '0;", 2),
    "address": ("array", "array_operand_reader", "<= base_2 +", "<= base_2 + 1'b1 +", 0),
    "clamp": ("array", "offset_clamp", "code <= highest_1;", "code <= lowest_1;", 1),
    "stream_sign": ("stream", "stream_tree", "left > right", "unsigned'(left) > right", 0),
    "stream_rounding": ("stream", "requantizer", "+ RESULT_W'(fine_7[0])", "", 1),
    "stream_padding": ("stream", "stream_window", ": {LANES{fill}};", ": '0;", 2),
    "swapped_gate": ("lstm", "lstm_cell", "g_gate[1].value * old", "g_gate[0].value * old", 0),
    "lost_sign": (
        "lstm",
        "lstm_cell",
        "28'(signed'(settings[32*gate+:27]))",
        "28'(settings[32*gate+:27])",
        0,
    ),
    "relu": ("lstm", "lstm_cell", "plain < 0 ? 16'sd0 : plain", "plain", 2),
}
# The same, but last is the interface that the report must name.
HANGS = {
    "stuck_rready": (
        "array",
        "axi_dma_read",
        "= !held_valid || beat_ready;",
        "= 1'b0;",
        r"m\d_axi_rvalid",
    ),
    "stuck_ready": (
        "stream",
        "stream_valid_pipe",
        "= !m_valid || m_ready",
        "= !m_valid && rst",
        "s_axis_tvalid",
    ),
    "dropped_beat": (
        "lstm",
        "axi_dma_read",
        "if (m_axi_rvalid && m_axi_rready) begin",
        "if (m_axi_rvalid && m_axi_rready && !m_axi_rlast) begin",
        r"m\d_axi reads: the last beat",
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


def run_with_bug(folder, engine, module, old, new):
    [source] = RTL.rglob(f"{module}.sv")
    assert source.read_text().count(old) == 1, f"{source} has changed: plant this bug anew"
    (folder / source.name).write_text(source.read_text().replace(old, new))
    target = target_of(engine)
    with Progress() as progress:
        return target, simulate(target, progress, sim=SIM, rtl=folder, out=folder)


@pytest.mark.parametrize("engine", ["array", "stream", "lstm"])
def test_with_no_bug_each_network_passes(engine):
    with Progress() as progress:
        assert simulate(target_of(engine), progress, sim=SIM).report["bit_exact"]


@pytest.mark.parametrize("name", WRONG_VALUES)
def test_the_layer_is_named_and_its_first_wrong_value_is_in_the_window(tmp_path, name):
    *bug, at_fault = WRONG_VALUES[name]
    target, simulation = run_with_bug(tmp_path, *bug)
    found = simulation.report["mismatch"]
    assert found["layer"] == target.graph.layers[at_fault].name
    waves, time = Waves(tmp_path / "waves.fst", "harness.dut"), found["cycle"] * PERIOD_PS
    leaving = b""
    for channel in ("m0_axi_w", "m1_axi_w", "m_axis_t"):
        if f"{waves.top}.{channel}valid" in waves.signals and waves.value(
            f"{waves.top}.{channel}valid", time
        ):
            data = waves.value(f"{waves.top}.{channel}data", time)
            leaving += (int(data.replace("x", "0"), 2) if isinstance(data, str) else data).to_bytes(
                256, "little"
            )
    assert found["actual"].tobytes() in leaving
    assert (tmp_path / "waves.fst").stat().st_size < 20e6


@pytest.mark.parametrize("name", HANGS)
def test_the_stalled_interface_is_named(tmp_path, name):
    *bug, interface = HANGS[name]
    fault = run_with_bug(tmp_path, *bug)[1].report["fault"]
    assert re.search(interface, " ".join([fault["message"], *fault["stalled"]])), fault


@pytest.fixture(scope="module")
def failure(tmp_path_factory):
    folder = tmp_path_factory.mktemp("failure")
    _, simulation = run_with_bug(folder, *WRONG_VALUES["rounding"][:-1])
    report = Result.of("run", {"model": "<i>planted</i>", **simulation.report}, folder).report
    write_page(report, {**simulation.figures, "Timeline": figures.timeline(report)}, folder)
    return folder, report


def test_gtkwave_finds_every_signal_of_the_layout(failure):
    folder, report = failure
    (folder / "count.tcl").write_text(
        'puts "found [llength [gtkwave::getDisplayedSignals]] [gtkwave::getMarker]"\nexit\n'
    )
    command = ["xvfb-run", "-a", "gtkwave", "-S", "count.tcl", "waves.fst", "waves.gtkw"]
    printed = subprocess.check_output(command, cwd=folder, text=True, timeout=120)
    listed = re.findall(r"^harness\.", (folder / "waves.gtkw").read_text(), re.MULTILINE)
    assert f"found {len(listed)} {report['mismatch']['cycle'] * PERIOD_PS}" in printed
    assert len(listed) > 50


def test_chromium_draws_every_figure_of_the_page(failure):
    folder, _ = failure
    drawn = "[...document.images].map(image => image.naturalWidth > 0)"
    probe = f"<script>onload = () => document.title = {drawn}</script>"
    (folder / "probed.html").write_text((folder / "report.html").read_text() + probe)
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --dump-dom"
    flags += " --no-sandbox" * (os.geteuid() == 0)
    command = [
        "chromium",
        *flags.split(),
        f"--user-data-dir={folder}/profile",
        (folder / "probed.html").as_uri(),
    ]
    page = subprocess.check_output(command, text=True, timeout=120)
    assert "<title>true,true,true</title>" in page
    assert "&lt;i&gt;planted" in page
    assert "http" not in re.sub(r"base64,[^\"]*", "", page)
