"""The waves in GTKWave and the page in Chromium. Screenshots are left in build/screenshots/."""

import os
import re
import subprocess
import sys

import numpy as np
import pytest

import goldgate
from goldgate.diagnose.waves import PERIOD_PS
from goldgate.tools.sources import RTL
from tb.diagnosis import ROOT
from tb.host.verify.test_red_tests import CASES, pytest_on

pytestmark = pytest.mark.nightly

MODEL, DIGITS = ROOT / "examples/mnist_int8.onnx", ROOT / "examples/mnist_500.npz"
SHOTS = ROOT / "build/screenshots"
GTKWAVE_SCRIPT = """
puts "found [llength [gtkwave::getDisplayedSignals]] [gtkwave::getMarker]"
foreach name [list {*}[gtkwave::getDisplayedSignals] $env(LANE)] {
  puts "$name = [gtkwave::getTraceValueAtMarkerFromName $name]"
}
for {set i 0} {$i < 200} {incr i} { gtkwave::nop; after 10 }
puts "window [gtkwave::getWindowStartTime] [gtkwave::getMarker] [gtkwave::getWindowEndTime]"
exec $env(PYTHON) -c "from PIL import ImageGrab; ImageGrab.grab().save('$env(SHOT)')"
exit
"""
CHROMIUM = [
    *("chromium", "--headless", "--disable-gpu", "--no-first-run", "--disable-component-update"),
    *("--disable-background-networking", "--no-proxy-server", "--hide-scrollbars"),
    "--host-resolver-rules=MAP * ~NOTFOUND",  # offline
    # It has no usable sandbox as root, nor on GitHub's Ubuntu 24.04. The pages are local files.
    *["--no-sandbox"] * (os.geteuid() == 0 or "CI" in os.environ),
]


@pytest.fixture(scope="module")
def failed(tmp_path_factory):
    """The failure of docs/how-to/debugging.md."""
    folder, source = tmp_path_factory.mktemp("failed"), RTL / "common/gg_requantizer.sv"
    (folder / source.name).write_text(source.read_text().replace(" + RESULT_W'(fine_7[0])", ""))
    SHOTS.mkdir(parents=True, exist_ok=True)
    return folder, goldgate.run(MODEL, DIGITS, limit=20, rtl=folder, out=folder).mismatch


def shown_by_gtkwave(folder, name, lane=""):
    """What the script printed. The marker must be on the screen."""
    SHOTS.mkdir(parents=True, exist_ok=True)
    (folder / "look.tcl").write_text(GTKWAVE_SCRIPT)
    command = ["xvfb-run", "-a", "-s", "-screen 0 1500x900x24", "gtkwave", "-S", "look.tcl"]
    variables = os.environ | {"LANE": lane, "PYTHON": sys.executable, "SHOT": str(SHOTS / name)}
    printed = subprocess.check_output(
        [*command, "waves.fst", "waves.gtkw"], cwd=folder, env=variables, text=True, timeout=600
    )
    first, marker, last = map(int, re.search(r"window (\d+) (\d+) (\d+)", printed).groups())
    assert first < marker < last
    return printed


def test_gtkwave_opens_a_red_testbench_at_its_failure(tmp_path):
    pytest_on(tmp_path, CASES, "-k", "late")
    [layout] = tmp_path.rglob("*test_late/waves.gtkw")
    assert "q[7:0] = 05" in shown_by_gtkwave(layout.parent, "red_testbench.png")


def test_gtkwave_finds_every_signal_of_the_layout(failed):
    folder, mismatch = failed
    layout = (folder / "waves.gtkw").read_text()
    [lane] = re.findall(r"#\{(.*)\}", layout)
    printed = shown_by_gtkwave(folder, "gtkwave.png", lane)
    listed = re.findall(r"(?m)(?:^|\))harness\.", layout)
    assert f"found {len(listed)} {mismatch['cycle'] * PERIOD_PS}" in printed, printed
    assert len(listed) > 50 and "control.state[1:0] = RUNNING" in printed
    assert re.search(rf"expected\S* = {mismatch['expected']}\n", printed), printed
    assert re.search(rf"wdata_lane\S* = {mismatch['actual']}\n", printed), printed


def drawn_in_chromium(folder, name):
    """The titles of the images that it could draw."""
    titles = "[...document.images].filter(image => image.naturalWidth).map(image => image.alt)"
    page = (folder / "report.html").read_text()
    assert "http" not in re.sub(r"base64,[^\"]*", "", page)
    (folder / "probed.html").write_text(
        f"{page}<script>onload = () => document.title = {titles}.join('|')</script>"
    )
    SHOTS.mkdir(parents=True, exist_ok=True)
    command = [*CHROMIUM, f"--user-data-dir={folder}/profile", "--window-size=1100,2300"]
    command += [f"--screenshot={SHOTS / name}.png", "--dump-dom", (folder / "probed.html").as_uri()]
    no_bus = dict.fromkeys(("DBUS_SESSION_BUS_ADDRESS", "DBUS_SYSTEM_BUS_ADDRESS"), "disabled:")
    shown = subprocess.check_output(command, env=os.environ | no_bus, text=True, timeout=600)
    return set(re.search("<title>(.*)</title>", shown).group(1).split("|"))


def test_chromium_draws_a_failure(failed):
    wanted = {"Differences", "The ports around the failure"}
    assert wanted <= drawn_in_chromium(failed[0], "failed")


def test_chromium_draws_a_run(tmp_path):
    images, labels = (np.load(DIGITS)[key][:60] for key in "xy")
    labels[::20] = (labels[::20] + 1) % 10  # so that some count as misread
    goldgate.run(MODEL, images, labels=labels, out=tmp_path)
    wanted = {"Timeline", "Quantization noise", "Confusion matrix", "Misread samples"}
    assert drawn_in_chromium(tmp_path, "run") == wanted


def test_chromium_draws_a_training_run(tmp_path):
    goldgate.train("xor", epochs=40, out=tmp_path)
    assert "Loss" in drawn_in_chromium(tmp_path, "train")


def test_chromium_draws_a_forecast(tmp_path):
    goldgate.forecast(np.sin(np.arange(200) / 5), hidden=8, out=tmp_path)
    assert any("orecast" in title for title in drawn_in_chromium(tmp_path, "forecast"))
