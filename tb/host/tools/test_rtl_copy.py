"""`--rtl DIR` never gives a verdict on RTL other than the user meant."""

import shutil

import pytest

import goldgate
from goldgate.errors import InputError
from goldgate.report.views import view
from goldgate.tools.file_set import stage
from goldgate.tools.prefix_rtl import convert
from goldgate.tools.rtl_copy import describe_copy, from_copy
from goldgate.tools.sources import RTL, Design

MODEL = RTL.parent / "examples/mnist_int8.onnx"
[FIFO] = RTL.rglob("gg_fifo.sv")
VERBS = {
    "run": lambda rtl: goldgate.run(MODEL, limit=1, rtl=rtl, jobs=1),
    "synth": lambda rtl: goldgate.synth(engine="array", rtl=rtl),
    "train": lambda rtl: goldgate.train("xor", rtl=rtl),
}


@pytest.mark.parametrize("verb", VERBS)
@pytest.mark.parametrize(
    ("names", "words"),
    [
        (["gg_fifo_v2.sv", "gg_fifo.v"], r"uses no file under .*gg_fifo\.v, gg_fifo_v2\.sv"),
        (["gg_stream_conv.sv"], "uses no file .* --engine"),
        (["gg_fifo.sv", "old/gg_fifo.sv"], r"one name twice, in .*old/gg_fifo\.sv"),
        (["gg_fifo.sv", "gg_fifo.v"], "one name twice"),
        (["fifo.sv"], "start with gg_: convert .*prefix_rtl"),
        (["gg_skid_buffer.sv", "fifo.sv"], r"/fifo\.sv would not be used"),
    ],
)
def test_a_copy_that_would_be_ignored_is_refused(tmp_path, verb, names, words):
    stage(dict.fromkeys(names, FIFO.read_text()), tmp_path)
    with pytest.raises(InputError, match=words):
        VERBS[verb](tmp_path)


def test_the_report_and_the_terminal_list_the_files(tmp_path):
    shutil.copy(FIFO, tmp_path)
    stage({"gg_fifo_v2.sv": "", ".backup/gg_fifo.sv": ""}, tmp_path)
    report = VERBS["run"](tmp_path).report
    lists = {"used": ["gg_fifo.sv"], "changed": [], "ignored": ["gg_fifo_v2.sv"]}
    assert report["rtl_files"] == {"folder": str(tmp_path), **lists}
    assert {("Used, unchanged", "gg_fifo.sv"), ("Not used", "gg_fifo_v2.sv")} <= {
        *view(report).facts
    }


def test_a_whole_copy_shows_what_was_changed(tmp_path):
    copy, name = shutil.copytree(RTL, tmp_path / "rtl"), str(FIFO.relative_to(RTL))
    (copy / name).write_text(FIFO.read_text() + "// changed\n")
    found = describe_copy(Design("gg_fifo"), copy)["rtl_files"]
    assert (found["changed"], found["ignored"]) == ([name], [])
    assert len(found["used"]) == len(Design("gg_fifo").files())


def test_a_copy_from_before_a_parameter_is_built_without_it_or_refused(tmp_path):
    stage({"gg_array_soc.sv": "module gg_array_soc #(ROWS = 4) (); endmodule"}, tmp_path)
    earlier = Design("gg_array_soc", {"ROWS": 8, "QUADS": 0, "LOAD_PORTS": 1})
    assert from_copy(earlier, tmp_path).parameters == {"ROWS": 8}
    assert from_copy(earlier, RTL).parameters == earlier.parameters
    with pytest.raises(InputError, match="give --param QUADS=0 --param LOAD_PORTS=1"):
        VERBS["run"](tmp_path)


def test_a_copy_with_the_old_names_is_converted(tmp_path):
    old = """module fifo import link_pkg::*; (input link);  // a fifo
      ram #(.WIDTH(link_pkg::W)) ram (.fifo(link));
      mac mine ();
    endmodule"""
    stage({"common/fifo.sv": old, "mine.hex": "ram"}, tmp_path / "old")
    convert(tmp_path / "old", tmp_path / "new")
    new = from_copy(Design("gg_fifo"), tmp_path / "new").files()["new/common/gg_fifo.sv"]
    assert new == (
        """module gg_fifo import gg_link_pkg::*; (input link);  // a fifo
      gg_ram #(.WIDTH(gg_link_pkg::W)) ram (.fifo(link));
      gg_mac mine ();
    endmodule"""
    )
    assert (tmp_path / "new/mine.hex").read_text() == "ram"
