"""Users' own Verilog, laid out as they keep it, reaches every tool."""

import json
import subprocess
from dataclasses import replace

import pytest

from goldgate.errors import InputError
from goldgate.synthesis.yosys import elaborate
from goldgate.tools import hdl
from goldgate.tools.file_lists import find_sources
from goldgate.tools.file_set import stage
from goldgate.tools.simulators import build
from goldgate.tools.sources import Design
from goldgate.tools.user_design import read_design

PROJECT = {
    "hdl/Core v2.v": """`include "widths.vh"
`define STREAM(name) input wire [`WIDTH-1:0] name``_data, output wire name``_ready
module core #(parameter N = 1) (`STREAM(in), output wire signed [N+7:0] total);
  `include "../shared/constants.v"
  wire [7:0] word;
  lookup lookup (.bit(word));
  assign in_ready = in_data;  // a lint warning
  assign total = word + `EXTRA + OFFSET + N;
`ifndef SYNTHESIS
  initial #1 $display("total %0d", total);
`endif
endmodule
module unused_neighbor; endmodule
""",
    "hdl/z_parts.v": """// Gr\xfc\xdfe, in Latin-1
module lookup (bit);
  output [7:0] bit;
  reg [7:0] words [0:0];
  initial $readmemh("../data/words.hex", words);
  assign bit = words[0];
endmodule
""",
    "hdl/tb_broken.v": "module tb; this is not Verilog endmodule",
    "inc dir/widths.vh": "`define WIDTH 12\n",
    "shared/constants.v": "localparam OFFSET = 100;\n",
    "data/words.hex": "10\n",
    "lists/all.f": '// the core\n+incdir+"../inc dir"\n+define+EXTRA=8\'d3\n-Wall -f parts.f\n',
    "lists/parts.f": '-y ${PROJECT}/hdl  # a library\n"../hdl/Core v2.v"\n',
}


@pytest.fixture
def project(tmp_path, monkeypatch):
    root = tmp_path / "my project"
    for name, text in PROJECT.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, "latin-1", newline="\r\n")
    monkeypatch.chdir(root)
    monkeypatch.setenv("PROJECT", str(root))
    return root


def core(sources="hdl", **parameters):
    return read_design("core", find_sources(sources, "inc dir", {"EXTRA": 3}), parameters)


def design_of(folder, top, files, sources="."):
    stage(files, folder)
    return read_design(top, find_sources(sources, base=folder))


def printed_by(design, folder):
    built = build(design, "icarus")
    folder.mkdir(exist_ok=True)
    stage(built.images, folder)
    vvp, *_, image, _ = built.command
    return subprocess.check_output([vvp, image], cwd=folder, text=True).strip()


@pytest.mark.parametrize("sources", ["hdl", "**/*.v", ["hdl/z_parts.v", "hdl/Core v2.v"]])
def test_files_globs_and_folders_give_the_same_design(project, tmp_path, sources):
    assert printed_by(core(sources, N=2), tmp_path / "run") == "total 121"
    assert not (tmp_path / "data").exists()


def test_a_list_gives_includes_defines_and_libraries(project, tmp_path):
    design = read_design("core", find_sources("lists/all.f"))
    assert printed_by(design, tmp_path / "run") == "total 120"


def test_a_stored_design_needs_no_file(project, tmp_path):
    stored = json.dumps(core().as_json())
    project.rename(tmp_path / "gone")
    assert printed_by(Design.from_json(json.loads(stored)), tmp_path / "run") == "total 120"


def test_ports_are_read_through_includes_and_macros(project):
    assert core(N=4).ports() == [
        hdl.ModulePort("in_data", "input", 12),
        hdl.ModulePort("in_ready", "output", 1),
        hdl.ModulePort("total", "output", 12, signed=True),
    ]


def test_a_second_reading_does_not_parse(project, monkeypatch):
    ports = core().ports()
    hdl.outline.cache_clear()
    for name in ("Elaboration", "_tokens"):
        monkeypatch.setattr(hdl, name, None)
    assert core().ports() == ports


def test_verilator_builds_despite_warnings_and_yosys_reads_the_image(project, tmp_path):
    assert build(core(), "verilator").images == {"../data/words.hex": "10\n"}
    elaborate(core(), "memory; opt; sat -prove total 120 -verify\n", tmp_path / "yosys")


@pytest.mark.parametrize("tool", ["verilator", "icarus", "yosys", "slang"])
@pytest.mark.parametrize(
    ("file", "old", "line"),
    [("hdl/Core v2.v", "wire [7:0] word", 5), ("shared/constants.v", "100", 1)],
)
def test_a_syntax_error_names_the_users_file_and_line(project, monkeypatch, tool, file, old, line):
    (project / file).write_text(PROJECT[file].replace(old, f"{old} ) ("))
    design = core()
    monkeypatch.chdir(project.parent)
    with pytest.raises(InputError, match=rf"my project/{file}:{line}\b"):
        if tool == "yosys":
            elaborate(design, "", project.parent / "yosys")
        elif tool == "slang":
            hdl.Elaboration(design.file_set(), "core", {}, strict=True)
        else:
            build(design, tool)


def test_a_failed_parameter_check_still_stops_verilator(tmp_path):
    text = 'module top #(N = 1); if (N > 1) $error("N is too large"); endmodule'
    with pytest.raises(InputError, match="too large"):
        build(replace(design_of(tmp_path, "top", {"a.sv": text}), parameters={"N": 2}))


def test_packages_and_macros_come_before_their_users(tmp_path):
    files = {
        "a.sv": 'module top; initial $display("%0d", late::A + `B); endmodule',
        "y.sv": "package late; localparam int A = 1; endpackage",
        "z.v": "`define B 2\n",
    }
    for sources in (".", list(files)):
        assert printed_by(design_of(tmp_path, "top", files, sources), tmp_path / "run") == "3"


@pytest.mark.parametrize(
    ("files", "sources", "words"),
    [
        ({}, "missing.v", r"no file .*missing\.v"),
        ({"notes.txt": ""}, ".", r"no \.v or \.sv file"),
        ({"a.v": "module other; endmodule"}, ".", "no module top: they define other"),
        (dict.fromkeys(["a.v", "old/a.v"], "module top; endmodule"), ".", r"a\.v and .*old/a\.v"),
        ({"a.f": "-f a.f"}, "a.f", "includes itself"),
        ({"a.f": "$NOT_SET/a.v"}, "a.f", "variable NOT_SET"),
        ({"a.vhd": ""}, "a.vhd", "is VHDL"),
    ],
)
def test_a_bad_list_is_refused_with_its_cause(tmp_path, files, sources, words):
    with pytest.raises(InputError, match=words):
        design_of(tmp_path, "top", files, sources)
