"""The gate's `route` and `area` steps go red when they should. Their tools are stood in for."""

import json
from dataclasses import replace
from types import SimpleNamespace

import pytest

from ci import area, baseline, report, route
from goldgate.targets.area import Area
from goldgate.targets.devices import DEFAULT_DEVICE, ECP5_25F
from goldgate.tools.sources import RTL, Design


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    monkeypatch.setattr(report, "OUT", tmp_path)
    monkeypatch.setattr("sys.argv", ["step"])
    monkeypatch.delenv("TEST", raising=False)


def test_every_block_has_a_baseline():
    assert set(baseline.read("route")) == {f"{block.top} MHz" for block in route.BLOCKS}


@pytest.mark.parametrize(
    ("before", "now", "fault"),
    [(150, 136, ""), (150, 134, "went from 150 to 134"), (105, 99, "under the boards' 100")],
)
def test_a_block_must_keep_its_clock(monkeypatch, capsys, before, now, fault):
    routed = SimpleNamespace(mhz=now, critical_path=["the path"])
    monkeypatch.setattr(route, "BLOCKS", [Design("block")])
    monkeypatch.setattr(route, "route_block", lambda *_: routed)
    monkeypatch.setattr(baseline, "read", lambda _: {"block MHz": before})
    assert route.main() == bool(fault)
    printed = capsys.readouterr().out
    assert fault in printed
    assert ("the path" in printed) == bool(fault)


@pytest.mark.parametrize(("multipliers", "status"), [(28, 0), (29, 1)])
def test_a_design_must_fit_even_with_no_baseline(monkeypatch, capsys, multipliers, status):
    found = SimpleNamespace(area=Area(dsp=multipliers))
    monkeypatch.setattr(area, "systems", list)
    monkeypatch.setattr(area, "bitstreams", lambda: [("board", Design("gg_fifo"), ECP5_25F)])
    monkeypatch.setattr(area, "synthesize", lambda *_, **__: found)
    monkeypatch.setattr(baseline, "read", lambda _: {})
    assert area.main() == status
    assert ("does not fit the ECP5 25F: it takes 29 MULT18" in capsys.readouterr().out) == status


def test_an_accepted_area_stands_only_for_its_own_inputs_and_figures(tmp_path, monkeypatch):
    design, accepted = Design("gg_fifo", {"DEPTH": 4}), Area(lut=20, ff=9)
    monkeypatch.setattr(area, "SEALS", tmp_path / "seals.json")
    area.SEALS.write_text(json.dumps({"fifo": area.seal(design, DEFAULT_DEVICE, accepted)}))
    figures = {"fifo lut": 20, "fifo ff": 9}
    monkeypatch.setattr(baseline, "read", lambda _: figures)
    assert area.sealed_area("fifo", design, DEFAULT_DEVICE) == accepted

    source = (RTL / "common/gg_fifo.sv").read_text().replace("<=", "<= ~", 1)
    edited = replace(design, generated={"gg_fifo.sv": source})
    for other in (edited, Design("gg_fifo", {"DEPTH": 5})):
        assert area.sealed_area("fifo", other, DEFAULT_DEVICE) is None
    assert area.sealed_area("fifo", design, ECP5_25F) is None
    figures["fifo lut"] = 19
    assert area.sealed_area("fifo", design, DEFAULT_DEVICE) is None


@pytest.mark.nightly
def test_every_design_is_synthesized_at_night_and_keeps_its_area(tmp_path):
    assert area.main() == 0
    assert "Not synthesized" not in (tmp_path / "area.md").read_text()
