"""A bundle's own run.py, in a Python that has numpy and a stand-in for PYNQ, on its Verilog top.

BOARD_PYTHON names another interpreter, such as one with the versions that a PYNQ image has.
"""

import os
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from goldgate.bundle.pynq_bus import PynqBus
from goldgate.engines.bus import HardwareError
from goldgate.engines.registers import board_registers
from goldgate.errors import ToolError
from tb.board import cases
from tb.board.processor import Processor, serve

STAND_INS = Path(__file__).with_name("stand_ins")


def run(folder, board, *arguments, cwd=None, login_shell=True):
    """With -S, nothing is installed: goldgate comes from the bundle or not at all."""
    python, path = [sys.executable, "-S"], [STAND_INS, Path(np.__file__).parents[1]]
    if other := os.environ.get("BOARD_PYTHON"):
        python, path = [other], [STAND_INS]
    command = [*python, "-B", folder / "python/run.py", *arguments]
    environment = {"PYTHONPATH": os.pathsep.join(map(str, path))}
    if login_shell:
        environment["XILINX_XRT"] = "/usr"
    [(status, printed)] = serve((command, Processor(board)), cwd=cwd, env=environment)
    assert "Traceback" not in printed, printed
    return status, printed


@pytest.mark.parametrize("engine", cases.CASES)
def test_the_runner_gives_the_golden_outputs(bundles, boards, copy, tmp_path, engine):
    samples, outputs = cases.random_samples(bundles(engine)[0].contents.graph, 5)
    np.savez(tmp_path / "x.npz", *samples)
    folder = copy(engine)
    (folder / "goldgate.bit").touch()
    (folder / "goldgate.hwh").touch()
    status, printed = run(folder, boards(engine), "x.npz", "--out", "y.npy", cwd=tmp_path)
    assert (status, "loaded goldgate.bit\nThe self-test passed" in printed) == (0, True), printed
    found = np.load(tmp_path / "y.npy")
    assert found.dtype == outputs[0].dtype and np.array_equal(found, outputs[0])


@pytest.mark.parametrize("engine", ["array", "stream"])
def test_the_runner_counts_clipped_inputs_and_exits_4_if_they_matter(boards, tmp_path, engine):
    bundle, board = cases.CASES[engine](), boards(engine)
    samples, _ = cases.random_samples(bundle.contents.graph, 3)
    if engine == "stream":  # whose hardware may take less than the range of its codes
        step = bundle.contents.graph.inputs[0].tensor.scale
        program = replace(bundle.contents.program, input_limits=(-128, -100))
        bundle = replace(bundle, contents=replace(bundle.contents, program=program))
        samples[0][:] = 10 * step
        samples[0][1].flat[:20] = 200 * step
    else:
        samples[0][1].flat[:20] = 1e4
    folder = cases.write(bundle, tmp_path / "bundle")
    np.savez(tmp_path / "x.npz", *samples)
    status, printed = run(folder, board, "x.npz", "--loaded", cwd=tmp_path)
    assert (status, "NOT FAITHFUL" in printed.splitlines()[-1]) == (4, True), printed
    assert "Inputs: 20 of the " in printed and "in 1 of 3 samples" in printed
    assert len(np.load(tmp_path / "outputs.npy")) == 3
    status, printed = run(folder, board, "x.npz", "--loaded", "--min-snr=-1", cwd=tmp_path)
    assert (status, "Inputs: 20 of the " in printed) == (0, True), printed


@pytest.mark.parametrize(
    "line",
    [
        "        buffer.flush()\n",
        "        buffer.flush()  # or",
        pytest.param("        buffer.invalidate()\n", marks=pytest.mark.nightly),
    ],
    ids=["after_a_store", "of_a_new_buffer", "invalidate"],
)
def test_a_missing_flush_fails_the_self_test(boards, copy, line):
    folder = copy("lstm")
    source = folder / "python/goldgate/bundle/pynq_bus.py"
    assert source.read_text().count(line) == 1
    source.write_text(source.read_text().replace(line, line.replace("buffer.", "#", 1)))
    status, printed = run(folder, boards("lstm"), "--loaded")
    assert (status, "the self-test failed" in printed) == (1, True), printed


def test_other_hardware_is_refused(bundles, boards, tmp_path):
    status, printed = run(bundles("lstm")[1], boards("array"), "--loaded")
    assert (status, "not the LSTM engine" in printed) == (2, True), printed
    own = bundles("array")[0]
    config = replace(own.config, values={**own.config.values, "ROWS": 8})
    other = cases.bundle_of("array", config, own.contents.graph, own.contents.samples)
    status, printed = run(cases.write(other, tmp_path), boards("array"), "--loaded")
    assert (status, "rows=8" in printed, "rows=4" in printed) == (2, True, True), printed


def test_a_damaged_bundle_never_reaches_the_board(copy):
    folder = copy("array")
    status, printed = run(folder, None)
    assert (status, "build it with hardware/build.tcl" in printed) == (2, True), printed
    with (folder / "data/program.bin").open("ab") as weights:
        weights.write(b"\0")
    status, printed = run(folder, None, "--loaded")
    assert (status, "program.bin is damaged" in printed) == (2, True), printed


@pytest.mark.parametrize(
    ("files", "arguments", "status", "advice"),
    [
        (["bit"], [], 2, "goldgate.hwh is missing"),
        (["bit", "hwh", "xsa"], [], 2, "goldgate.xsa: move that"),
        (["bit", "hwh"], [], 3, "(No Devices Found): run this from the root shell that `sudo -i`"),
        ([], ["--loaded"], 3, "(No Devices Found): run this from the root shell that `sudo -i`"),
    ],
)
def test_what_pynq_would_refuse_has_a_remedy(copy, files, arguments, status, advice):
    folder = copy("lstm")
    for suffix in files:
        (folder / f"goldgate.{suffix}").touch()
    found, printed = run(folder, None, *arguments, login_shell=False)
    assert (found, advice in printed) == (status, True), printed


class Dead:
    """PYNQ, for hardware in which nothing ever happens."""

    def __init__(self, identity):
        self.identity = identity

    def MMIO(self, base, length):
        return self

    def read(self, offset):
        return self.identity * (offset == 0x2000)

    def write(self, offset, value):
        pass

    def allocate(self, shape, dtype):
        raise RuntimeError("Allocate failed")


def test_the_bus_gives_up():
    with pytest.raises(HardwareError, match="is not goldgate's"):
        PynqBus(Dead(0))
    with pytest.raises(HardwareError, match="did not come within 5,000 cycles"):
        PynqBus(Dead(board_registers.IDENTITY.reset)).wait_for_interrupt(5000)


def test_no_contiguous_memory_is_no_failure_of_the_hardware():
    with pytest.raises(ToolError, match=r"4,096 bytes of contiguous memory \(Allocate failed"):
        PynqBus(Dead(board_registers.IDENTITY.reset)).allocate(4096)
