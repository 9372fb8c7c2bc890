"""A fault in a user's copy of the RTL is named, located, and caught in the waves."""

import json
import re
import shutil
from dataclasses import replace

import matplotlib
import numpy as np
import pytest

import goldgate
from goldgate import golden
from goldgate.diagnose.blame import check_compiler
from goldgate.diagnose.shrink import LayerCase, ending_at, shrink
from goldgate.diagnose.simulate import simulate
from goldgate.diagnose.waves import PERIOD_PS, Waves
from goldgate.engines.array.engine import ENGINE as ARRAY
from goldgate.errors import InputError
from goldgate.golden.execute import carry_states
from goldgate.golden.graph import Carried
from goldgate.report import figures
from goldgate.report.page import write_page
from goldgate.report.progress import Progress
from goldgate.report.result import Result
from goldgate.runs.target import Target
from goldgate.sim.scoreboard import Difference
from tb.bench import NIGHTLY, SIM
from tb.host.sim.copy_engine import FOLDER, CopyEngine
from tb.networks import Network, random_codes

SIMULATOR = SIM if NIGHTLY else "icarus"  # each planted fault is a build of its own
MARKUP = "<b onload=x>$\\frac$[red]\x1b"


def run_with_fault(tmp_path, old, new):
    net = Network()
    graph = net.graph(net.reshape(net.reshape(net.input((4, 4, 8)), (2, 8, 8)), (8, 2, 8)))
    graph = replace(graph, layers=(replace(graph.layers[0], name=MARKUP), graph.layers[1]))
    codes = np.abs(random_codes(graph, 12)[0] // 2)
    codes[9, 3, 1] = [1, 2, 3, 4, 5, -128, 7, 8]
    rtl = tmp_path / "my rtl"
    rtl.mkdir()
    source = (FOLDER / "copy_soc.sv").read_text()
    assert old in source
    (rtl / "copy_soc.sv").write_text(source.replace(old, new))
    engine = CopyEngine()
    target = Target(graph, [codes], engine, engine.configure())
    with Progress() as progress:
        return simulate(target, progress, sim=SIMULATOR, rtl=rtl, out=tmp_path)


def test_a_wrong_value_is_traced_to_its_layer_element_and_cycle(tmp_path, capsys):
    lost_sign = ".s_axis_tdata(data & ~64'h8000_0000_0000)"
    simulation = run_with_fault(tmp_path, ".s_axis_tdata(data)", lost_sign)
    found = simulation.report["mismatch"]
    assert (found["layer"], found["sample"], found["index"]) == (MARKUP, 9, (1, 5, 5))
    assert (found["expected"], found["actual"]) == (-128, 0)

    assert goldgate.debug(tmp_path, window=20).window == [found["cycle"] - 20, found["cycle"]]
    for folder in (tmp_path, tmp_path / "debug"):
        waves, time = Waves(folder / "waves.fst", "harness.dut"), found["cycle"] * PERIOD_PS
        assert waves.value("harness.recorder.failure", time) == 1
        assert waves.value("harness.recorder.expected", time) == -128 % 2**64
        word = waves.value("harness.dut.m1_axi_wdata", time)
        assert word.to_bytes(8, "little") == bytes([1, 2, 3, 4, 5, 0, 7, 8])
        assert (
            f"cycle {found['cycle']:>8}  m1_axi W  data={word:#x}"
            in (folder / "axi.log").read_text()
        )
    assert waves.value("harness.recorder.cycle", (found["cycle"] - 22) * PERIOD_PS) is None

    result = Result.of("run", {"model": "copies", **simulation.report}, tmp_path)
    assert result.exit_status == 1
    write_page(
        result.report, {**simulation.figures, "t": figures.timeline(result.report)}, tmp_path
    )
    page = (tmp_path / "report.html").read_text()
    assert "<b onload" not in page
    assert "&lt;b onload" in page
    assert page.count("<img") == 3
    assert matplotlib.rcParams["text.parse_math"], "the ticks of a logarithmic axis need it"
    result.show()
    assert "$[red]?, sample 9, row 1, column 5, channel 5" in capsys.readouterr().out


def test_a_hang_lists_stalled_handshakes_and_states(tmp_path):
    report = run_with_fault(tmp_path, ".m_axi_bvalid(m1_axi_bvalid)", ".m_axi_bvalid(1'b0)").report
    assert report["verdicts"]["rtl"] == "The RTL hung"
    assert report["fault"]["states"]["state"] == ("COPYING" if SIMULATOR == "verilator" else "1")
    shutil.rmtree(tmp_path / "my rtl")
    fault = run_with_fault(tmp_path, ".m_axis_tready(ready)", ".m_axis_tready(1'b0)").report[
        "fault"
    ]
    assert {"m0_axi_rvalid", "reader.m_axis_tvalid"} <= set(fault["stalled"])
    assert "m1_axi writes: 1 in flight" in fault["message"]


@pytest.mark.parametrize("text", [None, "{", "[]", json.dumps({"version": 0})])
def test_debug_refuses_a_folder_with_no_intact_replay(tmp_path, text):
    if text:
        (tmp_path / "replay.json").write_text(text)
    with pytest.raises(InputError, match=r"replay\.json"):
        goldgate.debug(tmp_path)


@pytest.mark.parametrize(
    ("where", "step", "words"),
    [
        (np.s_[:, :, 3::8], 1, "50 of 400 elements differ, all by one step.*lane 3 of 8"),
        (np.s_[:, ::4], -7, "all by -7, all on the border"),
        (np.s_[1:3, 2, 9], 5, "all in column 2, all in channel 9"),
    ],
)
def test_the_pattern_says_what_the_wrong_elements_share(where, step, words):
    expected = np.zeros((5, 5, 16), np.int8)
    actual = expected.copy()
    actual[where] += step
    assert re.search(words, Difference("a", "a", 0, expected, actual).pattern)


@pytest.mark.parametrize("kind", ["conv", "depthwise", "max_pool"])
def test_shrinking_keeps_only_what_the_fault_needs(kind):
    net = Network(seed=3)
    x = net.input((11, 9, 12))
    sizes = (20,) if kind == "conv" else ()
    graph = net.graph(getattr(net, kind)(x, *sizes, kernel=3, stride=2, padding="same"))
    [codes] = random_codes(graph, 1)
    codes = codes // 2
    codes[0, 10, 3, 7] = 127
    whole = golden.run(graph, [codes])[graph.layers[0].output.name]

    def fails(case):
        [output] = golden.run(case.graph, case.inputs).values()
        assert kind == "conv" or set(output.flat) <= set(whole.flat)
        return 127 in case.inputs[0]

    smallest = shrink(LayerCase(graph.layers[0], [codes]), fails)
    assert str(smallest).endswith("3x3 from 2x3x1 to 1x1x1")


@pytest.mark.parametrize(("last", "states"), [(0, 0), (1, 1)])
def test_a_streaming_graph_can_end_before_or_after_its_state_is_made(last, states):
    net = Network()
    frame, state = net.input((1, 1, 4)), net.input((1, 1, 4))
    after = net.add(net.dense(frame, 4), state)
    graph = replace(net.graph(net.dense(after, 3)), states=(Carried(state, after),))
    part, config = golden.verify(ending_at(graph, graph.layers[last])), ARRAY.configure()
    assert len(part.states) == states
    codes = carry_states(graph, random_codes(graph, 3)[:1])
    assert not check_compiler(ARRAY, config, part, ARRAY.compile(part, config), codes)
