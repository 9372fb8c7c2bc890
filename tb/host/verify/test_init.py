"""`goldgate init` writes a bench that runs at once, whatever ports the block has."""

import json
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import goldgate
from goldgate import cli
from goldgate.errors import InputError
from goldgate.tools.sources import RTL
from goldgate.verify.scaffold import files
from tb.host.verify.adder_project import ADDER, run_pytest

# Reads a word of memory and writes it back further on, with no IDs, size or burst, and a wide lock.
COPIER = """module copier (
    input CLK, RESETN,
    output [31:0] maxi_araddr, maxi_awaddr, output reg [31:0] maxi_wdata, input [31:0] maxi_rdata,
    output [7:0] maxi_arlen, maxi_awlen, output [1:0] maxi_arlock,
    output reg maxi_arvalid, maxi_awvalid, maxi_wvalid, output maxi_wlast, maxi_rready, maxi_bready,
    input maxi_arready, maxi_awready, maxi_wready, maxi_rvalid, maxi_rlast, maxi_bvalid);
  assign {maxi_araddr, maxi_awaddr, maxi_arlen, maxi_awlen, maxi_arlock} = {32'd0, 32'd4, 18'd0};
  assign {maxi_wlast, maxi_rready, maxi_bready} = 3'b111;
  reg asked;
  always @(posedge CLK) begin
    if (maxi_arready) maxi_arvalid <= 0;
    if (maxi_awready) maxi_awvalid <= 0;
    if (maxi_wready) maxi_wvalid <= 0;
    if (!asked) {asked, maxi_arvalid} <= 2'b11;
    if (maxi_rvalid) {maxi_awvalid, maxi_wvalid, maxi_wdata} <= {2'b11, ~maxi_rdata};
    if (!RESETN) {asked, maxi_arvalid, maxi_awvalid, maxi_wvalid} <= 0;
  end
endmodule"""
WIRES = """module wires (
    input clk_i, rst_ni, input [11:0] s_tdata_i, input s_tvalid_i, output s_tready_o,
    output [11:0] m_tdata_o, output m_tvalid_o, input m_tready_i,
    input [4:0] in_data, input in_valid, output in_ready,
    output [4:0] out_data, output out_valid, input out_ready, input lambda);
  assign {m_tdata_o, m_tvalid_o, s_tready_o} = {s_tdata_i, s_tvalid_i, m_tready_i};
  assign {out_data, out_valid, in_ready} = {in_data, in_valid, out_ready};
endmodule"""
COUNTER = """module counter (input clock, reset, enable, output reg [15:0] count);
  always @(posedge clock) count <= reset ? 0 : count + enable;
endmodule"""
GATE = "module gate (input [3:0] in, output y); assign y = ~|in; endmodule"


def passes_with(bench, expected):
    text = Path(bench).read_text()
    Path("test_filled.py").write_text(text.replace("expected = {}", f"expected = {expected}"))
    status, printed = run_pytest("test_filled.py", "--rtl-sim=icarus")
    print(printed)
    return status == 0


def test_the_bench_runs_at_once_and_fails_on_a_wrong_expected_value(project, capsys):
    project(ADDER)
    assert cli.main(["init", "my rtl/*.v", "--top", "adder", "-I", "inc"]) == 0
    report = json.loads(Path("report.json").read_text())
    assert [port["model"] for port in report["ports"]] == ["AxiStreamSource", "AxiStreamSink"]
    assert (report["clocks"], report["resets"]) == (["aclk"], {"aresetn": "low"})
    lines = Path("test_adder.py").read_text().splitlines()
    assert files.MARK in lines[report["expected_values_line"] - 1]
    assert "pytest test_adder.py --rtl-coverage" in Path(report["workflow"]).read_text()
    assert "Run pytest test_adder.py" in capsys.readouterr().out
    status, printed = run_pytest("test_adder.py")
    assert status == 0, printed
    plus = "{{'out_r': [bytes([(b + {}) % 256]) for frame in in_r_sent for b in frame]}}".format
    assert passes_with("test_adder.py", plus(3))
    assert not passes_with("test_adder.py", plus(4))


@pytest.mark.parametrize(
    ("top", "text", "models", "expected"),
    [
        ("copier", COPIER, ["AxiRam"], r"{'maxi': bytes(4) + b'\xff' * 4 + bytes(8)}"),
        (
            "wires",
            WIRES,
            ["send", "AxiStreamSink", "receive", "AxiStreamSource"],
            "{'m': [[word] for frame in s_sent for word in frame],"
            " 'out': [(item['data'],) for item in in_port_sent]}",
        ),
        ("counter", COUNTER, [], "{'count': 1000}"),
        ("gate", GATE, [], "{'y': 1}"),
        ("gg_axil_gpio", "", ["AxiLiteMaster"], "{'s_axil': bytes(4)}"),
        ("gg_axi_bram_controller", "", ["AxiMaster"], None),
        ("gg_axi_dma_read", "", None, None),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isidentifier() else "",
)
def test_each_kind_of_port_gets_a_model_that_works(project, top, text, models, expected):
    project({"block.v": text})
    result = goldgate.init("block.v" if text else RTL, top=top)
    assert models is None or [port["model"] for port in result.ports] == models
    lint = [sys.executable, "-m", "ruff", "check", "--isolated", "--select=F", result.bench]
    subprocess.run(lint, check=True)
    assert passes_with(result.bench, expected or "{}")


def test_nothing_is_overwritten_and_paths_follow_the_bench(project):
    project({"a.v": GATE.replace("gate (", "gate #(N = 1) ("), "b.v": COUNTER})
    bench = Path(goldgate.init("a.v", top="gate", params={"N": "2"}, out="tests").bench)
    assert 'parameters={"N": 2},\n        sources=["../a.v"],' in bench.read_text()
    goldgate.init("b.v", top="counter", out="tests")
    bench.write_text("mine")
    with pytest.raises(InputError, match=r"would overwrite tests/test_gate\.py"):
        goldgate.init("a.v", top="gate", out="tests")
    assert bench.read_text() == "mine" and Path("tests/test_counter.py").exists()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("module top;\n wire ;\nendmodule", r"a\.sv:2: expected"),
        ("module top;\n\n missing m ();\nendmodule", r"a\.sv:3: unknown module 'missing'"),
        ("interface bus; endinterface module top (bus b); endmodule", "wrap it"),
    ],
)
def test_a_block_that_cannot_run_gets_no_bench(project, text, words):
    project({"a.sv": text})
    with pytest.raises(InputError, match=words):
        goldgate.init("a.sv", top="top")
    assert [path.name for path in Path().iterdir()] == ["a.sv"]


@pytest.mark.parametrize(
    ("url", "wanted"),
    [
        ("https://me:secret@example.org/g.git", "git+https://example.org/g.git@abc"),
        ("file:///g", None),
    ],
)
def test_the_workflow_gets_no_password_and_no_local_path(monkeypatch, url, wanted):
    origin = json.dumps({"url": url, "vcs_info": {"vcs": "git", "commit_id": "abc"}})
    monkeypatch.setattr(
        files, "distribution", lambda _: SimpleNamespace(read_text=lambda _: origin)
    )
    assert (
        f"GOLDGATE_SOURCE: {json.dumps(wanted) if wanted else '${{ vars.'}"
        in files.workflow_text("a", "b")
    )
