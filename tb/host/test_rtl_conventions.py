"""The RTL keeps its conventions, and the check of them finds each kind of lapse."""

import pytest

from ci.rtl_conventions import LICENCE, broken_conventions
from goldgate.tools.sources import RTL
from scripts import generate_tanh_table

GOOD = f"""{LICENCE}
// A block.

`default_nettype none

`include "gg_axi.svh"

module gg_block #(
    parameter int WIDTH = 8,  // bits in a word
    // Words.
    parameter int DEPTH = 2,
    localparam int BITS = WIDTH * DEPTH
) (
    input wire clk,
    `GG_AXIL_SLAVE(s_axil, 8)
);
  logic a, b;

  gg_inner inner (.clk);

  always_ff @(posedge clk) {{a, b}} <= '0;
endmodule

`default_nettype wire
"""


def test_every_file_keeps_the_conventions():
    paths = sorted(RTL.rglob("*.sv*"))
    assert len(paths) > 100
    assert [fault for p in paths for fault in broken_conventions(p.name, p.read_text())] == []


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (LICENCE, "//", "first line"),
        ("module gg_block", "module gg_other", "named gg_block"),
        ("endmodule", "endmodule\nmodule gg_second;\nendmodule", "one module"),
        ("`default_nettype none", "", "must start with `default_nettype none"),
        ("`default_nettype wire", "", "end with `default_nettype wire"),
        ("  // bits in a word", "", "WIDTH needs a comment"),
        ("    // Words.\n", "", "DEPTH needs a comment"),
        ("input wire clk", "input logic clk", "declare clk as `input wire`"),
        ("(.clk)", "(.*)", "name each connection"),
        ("<= '0", "<= {b, a}", "each part of {a, b}"),
        ("  logic a", "`define LOCAL 1\n  logic a", "`LOCAL must start with GG_"),
    ],
)
def test_a_lapse_is_found(old, new, said):
    assert list(broken_conventions("gg_block.sv", GOOD)) == []
    [fault] = broken_conventions("gg_block.sv", GOOD.replace(old, new))
    assert said in fault


def test_a_name_needs_the_prefix():
    faults = broken_conventions("block.sv", GOOD.replace("gg_block", "block"))
    assert list(faults) == ["block.sv: its name must start with gg_"]


def test_the_tanh_table_is_the_golden_models():
    stored = generate_tanh_table.PACKAGE.read_text()
    assert stored == generate_tanh_table.package_text(), "run scripts/generate_tanh_table.py"
