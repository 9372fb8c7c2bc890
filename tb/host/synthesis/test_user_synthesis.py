"""`goldgate synth --top NAME FILES`."""

import json
from pathlib import Path

import pytest

import goldgate
from goldgate import cli
from goldgate.errors import InputError
from goldgate.tools.file_set import stage

FILES = {
    "inc/sizes.vh": "`define COUNT_BITS 5\n",
    "block.v": """`timescale 1ns/1ps
`include "sizes.vh"
module block #(parameter W = 4) (
    input aclk, aresetn, open, input signed [W-1:0] a, b, inout pin,
    output reg signed [2*W-1:0] product, output [`COUNT_BITS-1:0] count, output reg held, output z);
  wire floating, clk;
  BUFG buffer (.I(aclk), .O(clk));
  always @(posedge clk) product <= #1 a * b;
  always @* if (open) held = pin;
  assign pin = open ? 1'bz : a[0];
  assign z = floating & a[1];
  counter counter (clk, aresetn, count);
  always @(posedge clk) if (`CHATTY) $display("tick");
endmodule
""",
    "lib/parts.v": """module counter (clk, rst_n, count);
  input clk, rst_n;
  output reg [4:0] count;
  always @(posedge clk or negedge rst_n) if (!rst_n) count <= 0; else count <= count + 1;
endmodule
""",
}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    stage(FILES, tmp_path)
    monkeypatch.chdir(tmp_path)


def test_a_users_block_gets_its_area_and_its_warnings(capsys):
    command = "synth --top block block.v lib -I inc -D CHATTY --param W=16"
    assert cli.main(command.split()) == 0
    report = json.loads(Path("out/report.json").read_text())
    assert (report["dsp"], report["ff"], report["fits"]) == (1, 5 + 1, True)
    assert {block["name"]: block["ff"] for block in report["blocks"]}["counter"] == 5
    assert report["sources"] == ["block.v", "inc/sizes.vh", "lib/parts.v"]
    assert report["logic_delay_ns"] > 0
    assert "floating is used but has no driver" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("sources", "options", "words"),
    [
        ("block.v", {}, "--top"),
        ("block.v", {"top": "block", "engine": "array"}, "--engine does not go with --top"),
        ("block.v", {"top": "block", "includes": "inc", "defines": ["CHATTY"]}, r"v:12:.*counter"),
        ("lib", {"top": "counter", "params": {"DEPTH": 2}}, "no parameter DEPTH"),
    ],
)
def test_bad_input_is_refused(sources, options, words):
    with pytest.raises(InputError, match=words):
        goldgate.synth(sources, **options)


@pytest.mark.parametrize(("device", "flip_flops"), [("ecp5-25f", 5), ("kria-kv260", 5 + 1 + 32)])
def test_a_users_block_is_synthesized_for_another_family(device, flip_flops):
    """An ECP5 builds the latch from a LUT. Yosys moves no register into a DSP48E2."""
    Path("block.v").write_text(
        FILES["block.v"].replace("BUFG buffer (.I(aclk), .O(clk));", "assign clk = aclk;")
    )
    options = {"includes": "inc", "defines": ["CHATTY"], "params": {"W": 16}, "device": device}
    found = goldgate.synth(["block.v", "lib"], top="block", **options)
    assert (found.dsp, found.ff, found.fits) == (1, flip_flops, True)


def test_only_an_ecp5_defines_its_macro():
    Path("which.v").write_text(
        "module which (input clk, d, output reg q);\n`ifdef GG_ECP5\n"
        "always @(posedge clk) q <= d;\n`else\nalways @* q = d;\n`endif\nendmodule\n"
    )
    counts = [goldgate.synth("which.v", top="which", device=name).ff for name in ("ecp5-85f", None)]
    assert counts == [1, 0]
