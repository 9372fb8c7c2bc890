"""The four forms of a register map agree with its source, and stale ones are found."""

import runpy
import subprocess

import pytest

from goldgate.engines.registers.layout import Field
from goldgate.tools.simulators import lint
from goldgate.tools.sources import Design
from scripts.generate_registers import main

SOURCE = """
enum opcode { halt = 0; conv = 5 { desc = "a | b"; }; };
addrmap demo #(longint unsigned WAIT_CYCLES = 5000) {
  reg { field {} start[0:0] = 0; field { sw = r; } state[7:4] = 3; } control @ 0x4;
  regfile { reg { field {} value[32]; } cycles; } layer[4] @ 0x10 += 8;
  reg {
    regwidth = 128;
    field { encode = opcode; } operation[3];
    field {} base[39:8];
    field { is_signed; } zero_point[71:64];
  } instruction @ 0x40;
  external mem { mementries = 16; memwidth = 32; } scores @ 0x80;
};
"""
# Elaboration stops unless the package holds what the source says.
USER = """module user (input gg_demo_pkg::instruction_t word, output logic parity);
  import gg_demo_pkg::*;
  assign parity = ^word;
  if ($bits(word) != 72 || INSTRUCTION_BASE_LSB != 8 || INSTRUCTION_BASE_WIDTH != 32 ||
      OPCODE_CONV != 5 || CONTROL_RESET != 'h30 || LAYER_CYCLES_STRIDE != 8 ||
      SCORES_ADDRESS != 'h80 || DEMO_ADDRESS_W != 8 || WAIT_CYCLES != 5000) begin : g_wrong
    $error("wrong");
  end
endmodule
"""
PROGRAM = """#include <stddef.h>
#include "demo.h"
int main(void) {
  return offsetof(demo_t, scores) != 0x80 || DEMO__CONTROL__STATE_bm != 0xf0 ||
         DEMO__WAIT_CYCLES != 5000;
}
"""


@pytest.fixture
def root(tmp_path):
    (tmp_path / "rtl/block").mkdir(parents=True)
    (tmp_path / "rtl/block/demo.rdl").write_text(SOURCE)
    assert main(["--root", str(tmp_path)]) == 0
    return tmp_path


def test_the_generated_files_are_current():
    assert main(["--check"]) == 0


def test_python_packs_and_unpacks_a_wide_record(root):
    path = root / "goldgate/engines/registers/demo.py"
    demo = runpy.run_path(path, run_name="goldgate.engines.registers.demo")
    instruction = demo["INSTRUCTION"]
    fields = {"operation": demo["Opcode"].CONV, "base": 0xDEADBEEF, "zero_point": -128}
    assert instruction.pack(**fields) == 0x80_000000_DEADBEEF_05
    assert instruction.unpack(0x80_000000_DEADBEEF_05) == fields
    assert demo["CONTROL"].fields["state"] == Field(4, 4, reset=3)
    assert (demo["CONTROL"].reset, demo["WAIT_CYCLES"]) == (0x30, 5000)
    assert (demo["LAYER_CYCLES"].at(3), demo["SCORES"].at(15)) == (0x28, 0xBC)
    with pytest.raises(ValueError, match="zero_point holds -128 to 127, not 128"):
        instruction.pack(zero_point=128)
    with pytest.raises(IndexError):
        demo["SCORES"].at(16)


def test_the_package_the_header_and_the_table_agree(root):
    lint(Design("user", generated={"user.sv": USER}, roots=(root / "rtl",)))
    (root / "main.c").write_text(PROGRAM)
    flags = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-Ifirmware/include"]
    subprocess.run(["gcc", *flags, "main.c", "-o", "main"], cwd=root, check=True)
    subprocess.run([root / "main"], check=True)
    table = (root / "docs/reference/registers/demo.md").read_text()
    assert "|  | state | 7:4 | r | 0x3 |  |" in table
    assert "| `WAIT_CYCLES` | 5,000 |" in table
    assert r"| 5 | conv | a \| b |" in table


def test_a_changed_or_deleted_source_makes_the_check_fail(root, capsys):
    check = ["--root", str(root), "--check"]
    assert main(check) == 0
    (root / "rtl/block/demo.rdl").write_text(SOURCE.replace("0x4;", "0x8;"))
    assert main(check) == 1
    assert capsys.readouterr().out.count("stale") == 4
    (root / "rtl/block/demo.rdl").unlink()
    assert main(check) == 1
    assert main(check[:2]) == 0
    assert not list(root.rglob("demo*"))
