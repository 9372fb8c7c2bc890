"""A bitstream is written only with a clock that its route meets."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from goldgate.errors import InputError, ToolError
from goldgate.synthesis.routing import RouteSettings, route, write_bitstream
from goldgate.targets.devices import ECP5_25F
from goldgate.targets.pll import Pll, pll_for
from goldgate.tools.nextpnr import nextpnr_command
from goldgate.tools.programs import run
from goldgate.tools.sources import RTL, Design

PLL = pll_for(25, 100)
LPF = """LOCATE COMP "oscillator" SITE "G2";
LOCATE COMP "lagging_clk" SITE "F19";
LOCATE COMP "led" SITE "B2";
FREQUENCY PORT "oscillator" 25 MHZ;
"""


def routed_with(pll):
    dividers = {"FEEDBACK_DIVIDER": pll.feedback_divider, "OUTPUT_DIVIDER": pll.output_divider}
    design = Design("slow_counter", dividers, roots=(RTL, Path(__file__).parent))
    return route(design, RouteSettings(ECP5_25F, lpf=LPF))


def dividers_in(bitstream):
    """Read back from the file, by the packer's counterpart."""
    run([*nextpnr_command("ecpunpack"), bitstream.name, "read.config"], bitstream.parent, "reading")
    text = bitstream.with_name("read.config").read_text()
    return dict(re.findall(r"word: (CLK\w+_(?:DIV|CPHASE|FPHASE)) (\d+)", text))


def achieving(routed, mhz):
    return replace(routed, clocks=[replace(routed.clocks[0], achieved_mhz=mhz)])


@pytest.fixture(scope="module")
def routed():
    return routed_with(PLL)


def test_a_slow_route_gets_the_pll_of_a_design_that_was_made_for_its_clock(routed, tmp_path):
    assert 50 < routed.mhz < 100
    mhz = write_bitstream(routed, tmp_path / "retuned.bit", PLL)
    assert 0.965 * routed.mhz < mhz <= routed.mhz

    slower = pll_for(25, mhz)
    made = achieving(routed_with(slower), 140)
    assert write_bitstream(made, tmp_path / "made.bit", slower) == mhz
    retuned = dividers_in(tmp_path / "retuned.bit")
    assert int(retuned["CLKOS3_DIV"], 2) + 1 == slower.feedback_divider
    assert retuned == dividers_in(tmp_path / "made.bit")


def test_a_fast_route_keeps_its_clock(routed, tmp_path):
    assert write_bitstream(achieving(routed, 140), tmp_path / "top.bit", PLL) == 100


def test_nothing_is_written_unless_timing_is_met(routed, tmp_path):
    other_clock = replace(routed.clocks[0], name="other", achieved_mhz=24, required_mhz=25)
    for faulty, pll, words in [
        (routed, None, r"(?s)routes at \d+\.\d MHz and needs at least 100.*TRELLIS_FF count"),
        (achieving(routed, 49.9), PLL, "routes at 49.9 MHz and needs at least 50"),
        (replace(routed, clocks=[*routed.clocks, other_clock]), PLL, "other routes at 24.0"),
        (replace(routed, hold_violations=True), PLL, "hold violations"),
        (routed, Pll(25, 20, 5), "does not have one PLL that is set as"),
        (achieving(routed, 140), Pll(25, 24, 8), "no clock of 75 MHz"),
    ]:
        with pytest.raises(ToolError, match=words):
            write_bitstream(faulty, tmp_path / "top.bit", pll)
    assert not any(tmp_path.iterdir())


def test_a_route_out_of_context_has_no_bitstream(routed, tmp_path):
    settings = replace(routed.settings, out_of_context=True)
    with pytest.raises(InputError, match="out of context"):
        write_bitstream(replace(routed, settings=settings), tmp_path / "top.bit")
