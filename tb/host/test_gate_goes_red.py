"""In a copy of the tree, a step of the gate is green, one mistake is made, and the gate is red."""

import subprocess
import sys

import pytest

from ci import tree

pytestmark = pytest.mark.nightly

# The step, the TEST that narrows it, the file, its text, what that becomes, and what must be said.
MISTAKES = {
    "wrong_rounding": (
        *(
            "regression",
            "test_requantizer.py::test_requantizer[32-32",
            "rtl/common/gg_requantizer.sv",
        ),
        *(" + RESULT_W'(fine_7[0])", "", "replay: make SIM=verilator"),
    ),
    "broken_handshake": (
        *("regression", "test_queues.py::test_skid", "rtl/common/gg_skid_buffer.sv"),
        *("if (!m_valid || m_ready) begin", "if (!m_valid || m_ready || s_valid) begin", ".fst`"),
    ),
    "broken_handshake_in_a_proof": (
        *("formal", "gg_skid_buffer", "rtl/common/gg_skid_buffer.sv"),
        *("s_valid || !s_ready;", "s_valid;", "fails in step"),
    ),
    "slowdown_of_5_percent": (
        *("cycles", "lstm 96", "rtl/lstm/gg_lstm_sequencer.sv", "assign issues = step_valid &&"),
        "logic [4:0] beat_of_20;\n"
        "always_ff @(posedge clk) beat_of_20 <= rst || beat_of_20 == 19 ? 0 : beat_of_20 + 1;\n"
        "assign issues = step_valid && (moving || beat_of_20 != 0) &&",
        "lstm 96 units batch went from",
    ),
    "missing_synchronizer": (
        *("crossings", "gg_mlp_soc", "rtl/link/gg_link.sv"),
        *(".loopback(tx_loopback)", ".loopback(looping)", "with no synchronizer"),
    ),
    "deleted_bench": (
        *("benches", "tb/prim", "tb/prim/test_ram.py"),
        *(None, None, "tb/prim/test_ram.py is gone"),
    ),
    "crashing_simulator": (
        *("regression", "test_queues.py::test_skid", "rtl/common/gg_skid_buffer.sv", "endmodule"),
        'final $system("kill -ABRT $PPID");\nendmodule',
        "the simulator ended with status -6",
    ),
    "no_tests": (
        *("regression", "test_queues.py::test_skid", "tb/common/test_queues.py"),
        *("def test_skid", "def skid", "no test ran"),
    ),
}


@pytest.mark.parametrize("name", MISTAKES)
def test_the_gate_goes_red(tmp_path, name):
    step, only, file, old, new, said = MISTAKES[name]
    environment = tree.copy(tmp_path) | {"TEST": only, "JOBS": "0", "SEED": "1"}
    environment |= dict.fromkeys(("SHARD", "NIGHTLY", "WAVES", "BENCH_FOLDER", "DATA"), "")

    def python(*arguments):
        command = [sys.executable, "-m", *arguments]
        return subprocess.run(command, cwd=tmp_path, env=environment).returncode

    if step in ("cycles", "benches"):
        assert python(f"ci.{step}", "--accept") == 0
    assert python("ci.gate", step) == 0
    if old is None:
        (tmp_path / file).unlink()
    else:
        text = (tmp_path / file).read_text()
        assert text.count(old) == 1, f"{file} has changed: make this mistake anew"
        (tmp_path / file).write_text(text.replace(old, new))
    assert python("ci.gate", step) == 1
    summary = (tmp_path / "build/gate/summary.md").read_text()
    print(summary)
    assert f"red, for {step}" in summary
    assert said in summary
