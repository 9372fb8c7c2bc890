"""Place and route: its report, its cache, and what it says when it fails."""

import re
import sys
from dataclasses import replace
from unittest.mock import Mock

import psutil
import pytest

from goldgate.errors import InputError, ToolError
from goldgate.synthesis.routing import RouteSettings, nextpnr, route, route_block, router
from goldgate.targets.area import Area
from goldgate.targets.devices import ECP5_25F, ZYNQ_7020
from goldgate.tools.sources import Design

SETTINGS = RouteSettings(ECP5_25F)
ACCUMULATOR = """module accumulator (input wire clk, input wire step, output logic carry);
  logic [31:0] total;
  always_ff @(posedge clk) {carry, total} <= total + 33'(step);
endmodule
"""
DESIGN = Design("accumulator", generated={"accumulator.sv": ACCUMULATOR})
STALLED_PLACER = "print('Info: iter=1501 steplen=1.6 a=750', flush=True); time.sleep(600)"


@pytest.fixture
def stand_in(monkeypatch, tmp_path):
    """Replaces nextpnr with lines of Python, and gives routes a folder of their own."""
    monkeypatch.setattr(router, "entry_path", lambda *_: tmp_path / "route")

    def replace_with(code):
        command = [sys.executable, "-c", f"import os, shutil, sys, time\n{code}"]
        monkeypatch.setattr(nextpnr, "nextpnr_command", lambda _: command)

    return replace_with


def test_the_critical_path_names_the_registers_and_adds_up_to_the_clock():
    routed = route(DESIGN, SETTINGS)
    first, *_, last = routed.critical_path
    assert "TRELLIS_FF total" in first
    assert re.search(r"TRELLIS_FF (total|carry), pin", last)
    assert float(last.split()[0]) == pytest.approx(1000 / routed.mhz, abs=0.01)
    assert (routed.clocks[0].name, routed.clocks[0].required_mhz) == ("clk", 100)
    assert (routed.area.ff, routed.hold_violations) == (33, False)


def test_a_route_is_cached_by_its_netlist_and_its_settings():
    first, progress = route(DESIGN, SETTINGS), Mock()
    commented = replace(DESIGN, generated={"accumulator.sv": f"// A comment\n{ACCUMULATOR}"})
    assert route(commented, SETTINGS, progress) == first
    progress.stage.assert_not_called()
    assert route(DESIGN, replace(SETTINGS, speed_grade=8)).mhz > first.mhz


def test_progress_is_shown_and_a_second_route_is_the_same(monkeypatch, tmp_path):
    first, progress = route(DESIGN, SETTINGS), Mock()
    monkeypatch.setattr(router, "entry_path", lambda *_: tmp_path / "route")
    assert route(DESIGN, SETTINGS, progress).clocks == first.clocks
    stages = [call.args[0] for call in progress.announce.call_args_list]
    assert stages == ["Placing accumulator", "Routing accumulator"]
    done = sum(call.args[0] for call in progress.advance.call_args_list)
    assert done == progress.stage.call_args.args[1] > 0


def test_a_block_is_timed_between_registers():
    routed = route_block(Design("gg_multiplier", {"A_W": 8, "B_W": 8}))
    assert (routed.area.dsp, routed.settings.device) == (1, ECP5_25F)
    assert any("MULT18X18D block.product" in line for line in routed.clocks[0].slowest_endpoints)


def test_a_design_that_does_not_fit_is_refused_before_it_is_placed():
    tiny = replace(ECP5_25F, resources=Area(lut=100, ff=16, dsp=1, bram36=1))
    with pytest.raises(InputError, match="does not fit the ECP5 25F: it needs 33 FF of 16 FF"):
        route(DESIGN, RouteSettings(tiny))


def test_only_an_ecp5_is_routed():
    with pytest.raises(InputError, match="Zynq-7020 is not one"):
        route(DESIGN, RouteSettings(ZYNQ_7020))


def test_a_pin_that_the_package_lacks_is_named():
    lpf = "".join(f'LOCATE COMP "{port}" SITE "Z99";\n' for port in ("clk", "step", "carry"))
    with pytest.raises(ToolError, match=r"(?s)nextpnr failed on accumulator.*Z99.*Its log is"):
        route(DESIGN, replace(SETTINGS, lpf=lpf))


@pytest.mark.parametrize(
    ("code", "words"),
    [
        (
            "sys.exit('ERROR: Unable to find legal placement for all cells')",
            "does not fit: nextpnr could not place it",
        ),
        (
            "print('Info: Routing 900 arcs.')\n"
            "for tries in range(1000, 10**9, 1000): print(f'Info: {tries} | 1 2 | 3 4 | 70| 0|')",
            "does not route: it is too congested, and 70 of its 900 connections",
        ),
        ("os.kill(os.getpid(), 9)", "ended by signal 9"),
        (STALLED_PLACER, "placement of accumulator does not converge"),
    ],
)
def test_a_failure_names_its_cause(stand_in, code, words):
    stand_in(code)
    with pytest.raises(ToolError, match=words):
        route(DESIGN, SETTINGS)


def test_another_placer_takes_over_from_one_that_does_not_converge(request):
    real = route(DESIGN, SETTINGS)
    copy = f"shutil.copy({str(real.directory / 'report.json')!r}, '.')"
    request.getfixturevalue("stand_in")(f"if 'static' in sys.argv: {STALLED_PLACER}\n{copy}")
    assert route(DESIGN, SETTINGS).mhz == real.mhz


def test_an_interrupt_ends_the_router_and_caches_nothing(stand_in, tmp_path):
    stand_in(
        "open('pid', 'w').write(str(os.getpid())); open('routed.json', 'w')\n"
        "print('Info: Routing 900 arcs.', flush=True); time.sleep(600)"
    )
    with pytest.raises(KeyboardInterrupt):
        route(DESIGN, SETTINGS, Mock(stage=Mock(side_effect=KeyboardInterrupt)))
    assert not psutil.pid_exists(int((tmp_path / "route/pid").read_text()))
    assert not list((tmp_path / "route").glob("*.json"))
    stand_in("sys.exit('ERROR: it ran again')")
    with pytest.raises(ToolError, match="it ran again"):
        route(DESIGN, SETTINGS)
