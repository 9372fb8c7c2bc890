"""A bundle's Verilog, constraints and Tcl, as far as they can be checked without Vivado."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from goldgate.bundle.hardware import TOP, board_top, ports_of
from goldgate.tools.programs import require, run
from tb.board import cases

VIVADO = Path(__file__).with_name("stand_ins") / "vivado.tcl"
PYNQ_Z2_PMODS = "Y18 Y19 Y16 Y17 U18 U19 W18 W19 W14 Y14 T11 T10 V16 W16 V12 W13"
AXI = {"ar": "addr valid ready", "r": "data resp valid ready"}
AXI |= {"aw": "addr valid ready", "w": "data strb valid ready", "b": "resp valid ready"}

each_engine = pytest.mark.parametrize("engine", cases.CASES)


@each_engine
def test_the_top_is_clean_verilog_2001_from_the_file_list_alone(bundles, engine):
    command = [require("verilator").path, "--lint-only", "-Wall", "+1364-2001ext+v"]
    command += ["--top-module", TOP, "-f", "files.f"]
    assert "%" not in run(command, bundles(engine)[1] / "hardware", "lint")


@each_engine
def test_the_top_has_whole_axi_interfaces_and_no_name_from_the_model(bundles, engine):
    bundle, folder = bundles(engine)
    names = {port.name for port in ports_of(board_top(bundle.design))}
    text = (folder / f"hardware/{TOP}.v").read_text()
    buses = re.search(r"ASSOCIATED_BUSIF ([\w:]+),", text)[1].split(":")
    assert set(buses) == {name[: -len("_araddr")] for name in names if name.endswith("_araddr")}
    for bus in buses:
        channels = AXI if f"{bus}_awaddr" in names else ("ar", "r")
        assert {f"{bus}_{c}{signal}" for c in channels for signal in AXI[c].split()} <= names
    files = [path for path in (folder / "hardware").rglob("*") if path.is_file()]
    assert not any(b"[exit]" in path.read_bytes() for path in files)


def vivado(folder, slack=0.1, boards="store"):
    command = ["tclsh", VIVADO, folder / "hardware/build.tcl", str(slack), boards]
    done = subprocess.run(command, capture_output=True, text=True)
    return done, [line.split("\t") for line in done.stdout.splitlines()]


@pytest.mark.nightly
@each_engine
def test_the_tcl_connects_every_port_and_pins_every_outer_one(bundles, tmp_path, engine):
    """The Tcl tests need tclsh, and so are not in the first tier."""
    bundle, original = bundles(engine)
    folder = shutil.copytree(original, tmp_path / original.name)
    done, calls = vivado(folder)
    assert done.returncode == 0, done.stderr
    assert sorted(path.suffix for path in folder.glob("goldgate.*")) == [".bit", ".hwh"]
    assert (folder / "firmware/platform.xsa").exists()

    def words(command, prefix=""):
        found = (word for call in calls if call[0] == command for word in call[1:])
        return [word.removeprefix(prefix) for word in found if word.startswith(prefix)]

    sources = {p.name for p in (folder / "hardware").rglob("*.*") if p.suffix not in (".f", ".tcl")}
    assert set(words("add_files")) == sources

    ports = ports_of(board_top(bundle.design))
    wired = {re.sub(r"(?<=_axi)(l?)_\w+", r"\1", port.name) for port in ports}
    connected = words("connect_bd_net", "bd_pins:engine/")
    assert sorted(connected + words("connect_bd_intf_net", "bd_intf_pins:engine/")) == sorted(wired)
    cells = {call[-1] for call in calls if call[0] == "create_bd_cell"}
    ends = words("connect_bd_net", "bd_pins:") + words("connect_bd_intf_net", "bd_intf_pins:")
    assert {end.split("/")[0] for end in ends} == cells

    outer = [port for port in ports if port.name.startswith(("uart_", "camera_"))]
    bits = [f"{p.name}[{bit}]" if p.bits > 1 else p.name for p in outer for bit in range(p.bits)]
    assert sorted(words("set_property", "ports:")) == sorted(bits)
    pins = [word.split()[0] for word in words("set_property", "PACKAGE_PIN ")]
    assert len(set(pins) & set(PYNQ_Z2_PMODS.split())) == len(bits)
    assert len(words("set_max_delay", "clocks:camera_pclk")) == 2 * (engine == "stream")


@pytest.mark.nightly
def test_the_tcl_gives_no_bitstream_that_misses_timing(bundles, tmp_path):
    folder = shutil.copytree(bundles("lstm")[1], tmp_path / "copy")
    assert "misses timing" in vivado(folder, slack=-0.01)[0].stderr
    assert "no board files" in vivado(folder, boards="nowhere")[0].stderr
    assert not (folder / "goldgate.bit").exists()
    assert vivado(folder, boards="installed")[0].returncode == 0


def test_nothing_but_the_hwh_shares_the_bitstreams_name(bundles):
    """PYNQ would take an .xsa of that name for the design's description, and refuse the .bit."""
    script = (bundles("lstm")[1] / "hardware/build.tcl").read_text()
    assert re.findall(r"\$bundle goldgate\.(\w+)", script) == ["bit", "hwh"]
