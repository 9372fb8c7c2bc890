"""`goldgate mutate` on a user's own files, and the mutants themselves."""

import json
import subprocess
from pathlib import Path

import pytest

import goldgate
from goldgate import cli
from goldgate.errors import InputError
from goldgate.tools.simulators import build
from goldgate.tools.sources import Design
from goldgate.verify.mutation.designs import BuiltDesign
from goldgate.verify.mutation.equivalence import is_equivalent
from goldgate.verify.mutation.mutants import plusargs_for
from tb.host.verify.adder_project import ADDER, BENCH


def built(text, **parameters):
    design = Design("top", parameters, {"top.sv": text}, ())
    return BuiltDesign(design, "icarus", {text: "top.sv"})


def printed_by(design, *plusargs):
    vvp, *_, image, _ = build(design, "icarus").command
    return int(subprocess.check_output([vvp, image, *plusargs]))


def test_mutants_leave_constants_and_macros_alone_and_each_is_one_change():
    design = built(r"""`define SUM(x) (x + 0)
    module top #(parameter int N = 1 + 2);
      function automatic int twice(int n); return n + n; endfunction
      localparam int M = twice(N);
      logic [N-1:0] a = 6, \b.c = 3;  // a µ
      wire [N-1:0] y = `SUM(a) - \b.c  + {N - 1{a[N-1]}};
    `ifdef NEVER
      wire z = a & 1;
    `endif
      initial #1 $display(y);
    endmodule""")
    mutants = dict(enumerate(sorted(design.mutants()), 1))
    assert [(mutant.line, mutant.changed) for mutant in mutants.values()] == [
        (6, r"((a + 0)) + (\b.c )"),
        (6, r"((a + 0) - \b.c ) - ({N - 1{a[N-1]}})"),
    ]
    assert [printed_by(design.with_mutants([mutant])) for mutant in mutants.values()] == [4, 0]
    switched = design.with_switched_mutants(mutants)
    assert [printed_by(switched, *plusargs_for([chosen])) for chosen in (12, 1, 2)] == [6, 4, 0]


def test_a_mutant_that_would_not_compile_is_found():
    design = built("""module top (input a, b, output x, y);
      real r;
      assign x = !r;
      assign y = a & b;
    endmodule""")
    mutants = dict(enumerate(sorted(design.mutants()), 1))
    assert [mutant.line for mutant in mutants.values()] == [3, 4]
    assert design.illegal(mutants) == {mutants[1]}


def test_only_a_mutant_that_changes_nothing_is_equivalent():
    design = built("""module top (input a, b, output x, y);
      assign x = a & a;
    `ifndef SYNTHESIS
      assign y = a & b;
    `endif
    endmodule""")
    assert [is_equivalent(mutant, [design]) for mutant in sorted(design.mutants())] == [True, False]


@pytest.mark.parametrize(("enable", "hidden"), [("1'b1", True), ("b", False)])
def test_a_mutant_is_equivalent_if_every_parent_hides_it(enable, hidden):
    leaf = "module leaf (input a, enable, output y); assign y = a && enable; endmodule"
    top = f"module top (input a, b, output y); leaf l (a, {enable}, y); endmodule"
    inside, alone = (
        BuiltDesign(Design(name, {}, {"top.sv": top, "leaf.sv": leaf}, ()), "icarus", {leaf: "l"})
        for name in ("top", "leaf")
    )
    [mutant] = (mutant for mutant in inside.mutants() if mutant.changed == "|(a)")
    assert is_equivalent(mutant, [inside]) == hidden
    assert not is_equivalent(mutant, [inside, alone])


def test_a_proof_of_equivalence_assumes_the_preconditions():
    text = """`include "gg_assert.svh"
    module top (input clk, rst, push, full, output logic y);
      always_ff @(posedge clk) y <= rst ? 1'b0 : push && !full;
      `GG_ASSUME(has_room, !(push && full))
    endmodule"""
    design = BuiltDesign(Design("top", {}, {"top.sv": text}), "icarus", {text: "top.sv"})
    assert [m.changed for m in design.mutants() if is_equivalent(m, [design])] == ["|(push)"]


def test_a_failure_is_near_in_the_mutant_s_file_and_in_those_that_instantiate_it():
    texts = {
        "top.sv": "module top (input a, output y); middle m (a, y); endmodule",
        "middle.sv": "module middle (input a, output y); leaf l (a, y); endmodule",
        "leaf.sv": "module leaf (input a, output y); assign y = !a; endmodule",
    }
    design = BuiltDesign(Design("top", {}, texts, ()), "icarus", {texts["leaf.sv"]: "rtl/leaf.sv"})
    [mutant] = design.mutants()
    assert design.files_near(mutant) == {"leaf.sv", "middle.sv"}


def files_here():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize("sim", ["verilator", pytest.param("icarus", marks=pytest.mark.nightly)])
def test_survivors_are_listed_by_file_and_line(project, tmp_path_factory, capsys, sim):
    project(ADDER | {"tests/test_red.py": "def test_red(): assert 0", "my rtl/spare.v": ""})
    before, out = files_here(), tmp_path_factory.mktemp("out")
    assert cli.main(["mutate", "my rtl", "--sim", sim, "--jobs", "1", "--out", str(out)]) == 0
    assert files_here() == before
    report = json.loads((out / "report.json").read_text())
    outcomes = {(m["line"], m["change"]): m["outcome"] for m in report["mutants"]}
    assert outcomes[15, "`in_r_TDATA + 8'd3` becomes `(in_r_TDATA) - (8'd3)`"] == "killed"
    assert outcomes[17, "`bypass ^ aclk` becomes `(bypass) | (aclk)`"] == "equivalent"
    assert (report["not_simulated"], [*report["tests_left_out"]]) == (
        ["my rtl/spare.v"],
        ["tests/test_red.py::test_red"],
    )
    assert report["located"] == report["killed"] > 0  # the block's own testbench names its file
    printed = capsys.readouterr().out
    assert "my rtl/block.v:13: `out_r_TDATA <= in_r_TDATA;` is dropped" in printed
    assert "my rtl/block.v:19: `~bypass` becomes `bypass` (no bench builds this line)" in printed


def test_mutants_that_meet_a_test_together_are_judged_one_by_one(project):
    """Only the slow testbench looks at an output, and it is not among the first three."""
    blocks = {
        f"{name}.v": f"module {name} (input a, output y); assign y = !a; endmodule"
        for name in "pqr"
    }
    top = "module top (input a, output x, y, z); p p (a, x); q q (a, y); r r (a, z); endmodule"
    bench = """import time, cocotb
from cocotb.triggers import Timer
@cocotb.test()
async def inverts(dut):
    dut.a.value = 0
    await Timer(1, "ns")
    assert {}
def test_it(bench):
    time.sleep({})
    bench("top", sources=["top.v", "p.v", "q.v", "r.v"], simulator="icarus")
"""
    blind = {f"test_{name}.py": bench.format("True", 0) for name in "abc"}
    project(blocks | blind | {"top.v": top, "test_d.py": bench.format("dut.y.value", 1)})
    found = {m["file"]: m["by"] for m in goldgate.mutate(list(blocks), jobs=1).mutants}
    assert found == {"p.v": "", "q.v": "test_d.py::test_it", "r.v": ""}


def test_a_file_that_only_a_test_s_second_design_has_is_mutated_too(project):
    blocks = {f"{n}.v": f"module {n} (input a, output y); assign y = !a; endmodule" for n in "pq"}
    bench = """import cocotb
from cocotb.triggers import Timer
@cocotb.test()
async def inverts(dut):
    dut.a.value = 0
    await Timer(1, "ns")
    assert dut.y.value
def test_it(bench):
    for top in "pq":
        bench(top, sources=f"{top}.v", simulator="icarus")
"""
    project(blocks | {"test_a.py": bench})
    found = {m["file"]: m["outcome"] for m in goldgate.mutate(list(blocks), jobs=1).mutants}
    assert found == {"p.v": "killed", "q.v": "killed"}


@pytest.mark.nightly
def test_a_mutant_that_hangs_the_bench_is_killed(project):
    block = """module adder (input clk, input a, output b); assign b = ~a; endmodule"""
    bench = """import cocotb
from goldgate.verify import start
@cocotb.test()
async def waits(dut):
    dut.a.value = 0
    await start(dut, watch=False)
    while not dut.b.value:
        await dut.clk.rising_edge
def test_it(bench):
    bench("adder", sources="a.v", simulator="icarus")
"""
    project({"a.v": block, "test_a.py": bench})
    assert goldgate.mutate("a.v").score == 1


@pytest.mark.parametrize(
    ("bench", "words"),
    [
        ("", "pytest found no test"),
        ("import missing", "No module named 'missing'"),
        (BENCH.replace("3, 103", "100"), r"no test that passes simulates my rtl/block\.v"),
    ],
)
def test_benches_that_cannot_judge_are_refused(project, bench, words):
    project(ADDER | {"tests/test_a.py": bench})
    with pytest.raises(InputError, match=words):
        goldgate.mutate("my rtl", sim="icarus", jobs=1)
