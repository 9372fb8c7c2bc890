"""VHDL under GHDL, and the commands that Questa, VCS and Xcelium would get from cocotb's runner."""

import os
import shlex

import pytest

from goldgate.diagnose.waves import PERIOD_PS, Waves
from goldgate.sim.bench_design import SourceList
from tb.host.verify.user_project import CORRECT, TEST, pytest_in, run, write

ENTITY = """
library ieee;
use ieee.std_logic_1164.all;
use ieee.numeric_std.all;
use work.arithmetic.all;

entity Doubler is  -- port (ignored : in bit);
  generic (GAIN : natural := 3);
  port (
    ACLK, ARESETN : in std_logic;
    S_AXIS_TDATA : in std_logic_vector(7 downto 0) := (others => '0');
    S_AXIS_TVALID, S_AXIS_TLAST : std_logic;
    S_AXIS_TREADY : out std_logic;
    M_AXIS_TDATA : out std_logic_vector(7 downto 0);
    M_AXIS_TVALID, M_AXIS_TLAST : out std_logic;
    signal M_AXIS_TREADY : in std_logic
  );
end entity;

architecture rtl of Doubler is
  signal rst : std_logic;
begin
  rst <= not ARESETN;
  S_AXIS_TREADY <= M_AXIS_TREADY or not M_AXIS_TVALID;
  process (ACLK) begin
    if rising_edge(ACLK) then
      if S_AXIS_TREADY = '1' then
        M_AXIS_TVALID <= S_AXIS_TVALID;
        M_AXIS_TLAST <= S_AXIS_TLAST;
        M_AXIS_TDATA <= scaled(S_AXIS_TDATA, GAIN);
      end if;
      if rst = '1' then M_AXIS_TVALID <= '0'; end if;
    end if;
  end process;
end architecture;
"""
PACKAGE = """
library ieee;
use ieee.std_logic_1164.all;
use ieee.numeric_std.all;

package arithmetic is
  function scaled(value : std_logic_vector; gain : natural) return std_logic_vector;
end package;

package body arithmetic is
  function scaled(value : std_logic_vector; gain : natural) return std_logic_vector is begin
    return std_logic_vector(resize(unsigned(value) * gain, value'length));
  end function;
end package body;
"""
VHDL_TEST = TEST.replace('"doubler", sources="doubler.v"', '"Doubler", {"GAIN": 2}, sources="rtl"')
FILES = {"rtl/doubler.vhd": ENTITY, "rtl/z_package.vhd": PACKAGE, "test_doubler.py": VHDL_TEST}


def test_the_ports_of_an_entity_are_read(tmp_path):
    design = SourceList.of(write(tmp_path, FILES), "rtl", (), None, ()).design("DOUBLER", {})
    outputs = {"s_axis_tready", "m_axis_tdata", "m_axis_tvalid", "m_axis_tlast"}
    inputs = {"aclk", "aresetn", "s_axis_tdata", "s_axis_tvalid", "s_axis_tlast", "m_axis_tready"}
    assert design.directions() == dict.fromkeys(inputs, "input") | dict.fromkeys(outputs, "output")


@pytest.mark.nightly
def test_a_correct_vhdl_block_passes(tmp_path):
    printed = pytest_in(write(tmp_path, FILES), "-s")
    assert "1 passed" in printed, printed
    assert "watching m_axis (axi-stream) on aclk, reset by aresetn (active low)" in printed.lower()


@pytest.mark.nightly
@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("TDATA, GAIN)", "TDATA, GAIN + 1)", "doubles_each_byte: AssertionError"),
        ("if S_AXIS_TREADY = '1'", "if true", "ProtocolError: m_axis: t"),
        ("M_AXIS_TREADY or not M_AXIS_TVALID", "'0'", "Stalled: s_axis_tvalid\n"),
        ("  rst <=", "  assert now > 1 ns severity error;\n  rst <=", "(assertion error)"),
        ("not ARESETN", "not RESET", 'doubler.vhd:23:14: no declaration for "reset"'),
    ],
    ids=["value", "protocol", "hang", "assertion", "syntax"],
)
def test_a_faulty_vhdl_block_fails_with_its_cause(tmp_path, old, new, message):
    test = VHDL_TEST.replace('1, timeout_unit="ms"', '20, timeout_unit="us"')
    write(tmp_path, FILES | {"rtl/doubler.vhd": ENTITY.replace(old, new), "test_doubler.py": test})
    printed = pytest_in(tmp_path, "--show-capture=no")
    assert "1 failed" in printed and message.lower() in printed.lower(), printed


@pytest.mark.nightly
def test_a_failure_in_vhdl_is_replayed_with_waves(tmp_path):
    write(tmp_path, FILES | {"rtl/doubler.vhd": ENTITY.replace("DATA, GAIN)", "DATA, 1)")})
    command = shlex.split(pytest_in(tmp_path).partition("\nDebug: ")[2].splitlines()[0])
    assert "Recorded the waves" in run(tmp_path, *command)
    folder = tmp_path / command[-1] / "debug"
    assert (folder / "axi.log").read_text().lower().count("m_axis t  data=0x") == 16
    waves = Waves(folder / "waves.fst", "Doubler")
    assert [waves.value(waves.at("ARESETN"), cycle * PERIOD_PS) for cycle in (1, 6)] == [0, 1]


@pytest.mark.parametrize(
    ("simulator", "programs", "expected"),
    [
        ("questa", "vlib vlog vsim", ["+define+FAST=1", "-gDEPTH=4", "top.doubler", "+speed=2"]),
        ("vcs", "vcs", ["+define+FAST=1", "DEPTH=4", "-top doubler"]),
        ("xcelium", "xrun", ["FAST=1", "DEPTH => 4", "doubler", "+speed=2"]),
    ],
)
def test_a_commercial_simulator_is_given_the_design(tmp_path, simulator, programs, expected):
    """Scripts that only note their arguments stand in for it. With no results, the bench fails."""
    options = '{"DEPTH": 4}, defines=["FAST"], plusargs=["+speed=2"], sources'
    source = CORRECT.replace("doubler (", "doubler #(parameter DEPTH = 1) (")
    write(tmp_path, {"doubler.v": source, "test_doubler.py": TEST.replace("sources", options)})
    (tmp_path / "bin").mkdir()
    path = os.pathsep.join([str(tmp_path / "bin"), os.defpath])
    printed = pytest_in(tmp_path, f"--rtl-sim={simulator}", PATH=path)
    assert f"install {simulator} and put it on PATH" in printed, printed

    for program in programs.split():
        write(tmp_path, {f"bin/{program}": f'#!/bin/sh\necho "$@" >> "{tmp_path}/calls"\n'})
        (tmp_path / "bin" / program).chmod(0o755)
    printed = pytest_in(tmp_path, f"--rtl-sim={simulator}", PATH=path)
    assert "1 failed" in printed and "the simulator left no results" in printed, printed
    calls = (tmp_path / "calls").read_text()
    assert [word for word in ["doubler.v", *expected] if word not in calls] == [], calls
