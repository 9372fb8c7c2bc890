"""Each of the gate's checks passes what is right and fails what is not, on small inputs."""

import re
from dataclasses import replace

import cocotb
import pytest
from cocotb.triggers import ClockCycles

from ci import baseline, coverage, crossings, formal, regression, steps
from ci.lint_rtl import blanket_waivers
from ci.plans import Plan
from goldgate.tools.sources import RTL, Design
from goldgate.verify.coverage.counts import CoverPoint
from tb.bench import start


def planted(design, module, old, new):
    [source] = RTL.rglob(f"{module}.sv")
    assert old in source.read_text(), f"{source} has changed: plant this bug anew"
    label = source.relative_to(RTL.parent).as_posix()
    return replace(design, generated={label: source.read_text().replace(old, new, 1)})


def test_a_step_that_fails_crashes_hangs_or_is_missing_is_red(tmp_path):
    lanes = [
        [
            steps.Step("fails", "", "sh -c 'echo the cause; exit 3'"),
            steps.Step("intact", "", "true"),
        ],
        [steps.Step("crashes", "", "sh -c 'kill -SEGV $$'")],
        [steps.Step("hangs", "", "sh -c 'sleep 600; true'", seconds=0.2)],
        [steps.Step("missing", "", "no-such-tool")],
    ]
    summary = steps.summary(steps.run_lanes(lanes, tmp_path, 2), "The gate")
    assert summary.startswith("# The gate: red, for fails, crashes, hangs, missing\n")
    assert "| intact | passed |" in summary
    assert "    the cause\n" in summary


@pytest.mark.parametrize(
    ("inside", "status", "fault"),
    [
        ("<testcase classname='tb.test_a' name='test_b'/>", 0, None),
        ("<testcase classname='tb.test_a' name='test_b'/>", 3, "status 3"),
        ("", 0, "no test ran"),
        (None, 0, "no test ran"),
        ("<testcase classname='tb.test_a' name='b'><skipped message='why'/></testcase>", 0, "why"),
        (
            "<testcase classname='tb.test_a' name='test_b[1.5]'><failure/></testcase>",
            0,
            r"replay: make SIM=icarus SHORT_RUN=1 SEED=\d+ .*'TEST=tb/test_a.py::test_b\[1.5\]'",
        ),
    ],
)
def test_the_regression_passes_only_with_tests_that_all_passed(tmp_path, inside, status, fault):
    if inside is not None:
        (tmp_path / "junit.xml").write_text(f"<testsuite>{inside}</testsuite>")
    faults = regression.faults_of(regression.read_cases(tmp_path / "junit.xml"), status, "icarus")
    assert re.search(fault, "".join(faults)) if fault else not faults


def test_a_loss_or_a_lost_figure_fails_and_a_gain_or_a_new_one_is_shown():
    before = {"same": 100, "near": 100, "lost": 100, "gained": 100, "gone": 100}
    now = {"same": 100, "near": 101, "lost": 102, "gained": 50, "new": 7}
    table, faults = baseline.compare(now, before, lambda new, old: new > old * 1.01)
    assert faults[:-1] == ["gone is gone", "lost went from 100 to 102 (+2.0%)"]
    assert "| gained | 100 | 50 | -50.0% |" in table
    assert "| new | none | 7 | new, not compared |" in table


def test_a_narrowed_step_keeps_the_baselines_of_what_it_measured(monkeypatch):
    monkeypatch.setenv("TEST", "gg_fifo")
    assert set(baseline.accepted("coverage", {"line": 1, "toggle": 1})) == {"line", "toggle"}


def test_coverage_is_merged_over_runs_and_instances(tmp_path):
    def record(kind, line, name, instance, count, span=""):
        fields = {"f": "rtl/common/gg_fifo.sv", "l": line, "n": 1, "t": kind, "page": instance}
        fields |= {"o": name, "S": span, "h": instance}
        return "C '" + "".join(f"\x01{k}\x02{v}" for k, v in fields.items()) + f"' {count}\n"

    (tmp_path / "a.dat").write_text(
        record("branch", 40, "if", "a", 0, "40-41")
        + record("branch", 40, "else", "a", 0, "43")
        + record("toggle", 13, "s_data[1]:0->1", "a", 0)
    )
    (tmp_path / "b.dat").write_text(record("branch", 40, "if", "b", 10, "40-41"))
    points = coverage.merge(tmp_path.glob("*.dat"))
    lines = {point.line: bool(hit) for point, hit in points.items() if point.kind == "line"}
    assert lines == {40: True, 41: True, 43: False}
    assert "gg_fifo.sv:13: toggle: s_data (1)" in coverage.holes(points)
    for pattern, excluded in (("s_data", 1), (r"s_data\[1\]", 1), ("data", 0), ("s_dat", 0)):
        plans = {"gg_fifo": Plan(exclude_toggles={pattern: "a reason"})}
        assert sum(bool(coverage.exclusion(point, plans)) for point in points) == excluded


def test_an_excluded_macro_takes_out_every_line_of_its_call(tmp_path):
    lines = ["if (a) b <= 1;", "`GG_ASSERT(one, a)", "if (c) d <= (1", "  + 2);"]
    lines += ["  `GG_ASSERT(three,", "      (a || b)", "      && c)", "if (e) f <= 1;"]
    (source := tmp_path / "block.sv").write_text("\n".join(lines))
    plans = {"*": Plan(exclude_lines={"`GG_ASS": "a reason"})}
    points = [CoverPoint("branch", str(source), line, "if") for line in range(1, len(lines) + 1)]
    assert [point.line for point in points if coverage.exclusion(point, plans)] == [2, 5, 6, 7]


def test_a_target_once_met_is_the_floor():
    assert [coverage.floor("line", accepted) for accepted in (98.1, 97)] == [98, 96.75]


def test_a_waiver_must_name_its_warning_and_end():
    narrow = "// verilator lint_off WIDTH\n// verilator lint_on WIDTH\n"
    assert not list(blanket_waivers("a.sv", narrow))
    another = narrow.replace("on WIDTH", "on WIDTHEXPAND")
    for text in ("// verilator lint_off\n", narrow + "// verilator lint_off WIDTH\n", another):
        assert list(blanket_waivers("a.sv", text))


def night(*case):
    return pytest.param(*case, marks=pytest.mark.nightly)


@pytest.mark.parametrize(
    ("block", "parameters", "module", "old", "new"),
    [
        ("gg_skid_buffer", {}, "gg_skid_buffer", "m_data <= spare", "m_data <= s_data"),
        ("gg_round_robin_arbiter", {}, "gg_round_robin_arbiter", "previous < ", "previous <= "),
        night("gg_fifo", {"DEPTH": 5}, "gg_fifo", "count != COUNT_W'(DEPTH - 1)", "count != DEPTH"),
        night("gg_fifo", {"DEPTH": 65}, "gg_fifo", " && (!m_valid || m_ready);", ";"),
        night("gg_async_fifo", {}, "gg_async_fifo", "(ADDRESS_W + 1)'(DEPTH)", "'1"),
        night(
            "gg_async_fifo", {}, "gg_reset_bridge", " || wanted || request || acknowledged;", ";"
        ),
        night("gg_axil_register_port", {}, "gg_axil_register_port", " && !s_axil_bvalid;", ";"),
        night("gg_axi_dma_read", {}, "gg_axi_burst_planner", "&word[PAGE_W-1:BURST_W]", "1'b0"),
        night(
            "gg_axi_dma_write", {}, "gg_axi_dma_write", "beat == last_beat", "beat >= last_beat - 1"
        ),
        night("gg_link_sender", {}, "gg_link_sender", " && position != peer_credit", ""),
        night(
            "gg_link_receiver",
            {},
            "gg_link_receiver",
            "current && trailer.position == stored",
            "current",
        ),
    ],
)
def test_a_proof_finds_a_planted_bug(block, parameters, module, old, new):
    faults = formal.prove(planted(formal.proof_of(block, parameters), module, old, new)).faults
    assert re.search(r"fails in step \d", faults[0])


def test_a_proof_passes_unless_it_is_vacuous():
    design = formal.proof_of("gg_skid_buffer", {})
    assert formal.prove(design) == formal.ProofResult(assertions=6, covers=3, faults=[])
    text = (formal.FOLDER / "power_up.sv").read_text().replace("started || rst", "rst")
    faults = formal.prove(replace(design, generated={"power_up.sv": text})).faults
    assert len(faults) == 3
    assert all(fault.endswith("was not reached") for fault in faults)


@pytest.mark.parametrize(
    ("module", "old", "new", "fault"),
    [
        ("gg_crossing_counter", "from_gray(m_gray)", "from_gray(s_gray)", "with no synchronizer"),
        ("gg_crossing_counter", ".source(s_gray)", ".source(following)", "can glitch"),
        ("gg_async_fifo", "if (m_rst)", "if (s_rst)", "m_valid .* on m_clk depends on s_clk"),
        (
            "gg_async_fifo",
            "= !s_rst &&",
            "= !m_valid &&",
            "the port s_ready of s_clk depends on m_clk",
        ),
    ],
)
def test_a_crossing_outside_a_synchronizer_is_found(module, old, new, fault):
    assert crossings.check(Design("gg_async_fifo")) == (10, [])
    found = crossings.check(planted(Design("gg_async_fifo"), module, old, new))[1]
    assert re.search(fault, "\n".join(found))


def test_a_boards_oscillator_is_a_clock_and_the_clock_that_it_gives_its_sdram_is_none():
    ticks = Design("gg_tick_generator")
    assert len(ticks.clocks()) == 2 and crossings.check(ticks) == (1, [])
    raw = planted(ticks, "gg_tick_generator", "last_level <= level", "last_level <= phase[0]")
    assert "on clk depends on oscillator" in crossings.check(raw)[1][0]
    assert len(Design("gg_serial_board").clocks()) == 1


@cocotb.test()
async def idles(dut):
    dut.s_valid.value, dut.m_ready.value = 0, 0
    await start(dut)
    await ClockCycles(dut.clk, 3)


def test_an_x_on_an_output_fails_the_short_run(bench, monkeypatch):
    monkeypatch.setenv("SHORT_RUN", "1")
    design = planted(Design("gg_skid_buffer"), "gg_skid_buffer", "m_valid <= 1'b0;", "")
    with pytest.raises(pytest.fail.Exception, match="the output m_valid is X"):
        bench(design, simulator="icarus")
