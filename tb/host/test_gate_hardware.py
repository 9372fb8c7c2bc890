"""The gate's `route` and `area` steps go red when they should. Their tools are stood in for."""

from types import SimpleNamespace

import pytest

from ci import area, baseline, report, route
from goldgate.targets.area import Area
from goldgate.targets.devices import ECP5_25F
from goldgate.tools.sources import Design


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
    monkeypatch.setattr(area, "bitstreams", lambda: [("board", Design("top"), ECP5_25F)])
    monkeypatch.setattr(area, "synthesize", lambda *_, **__: found)
    monkeypatch.setattr(baseline, "read", lambda _: {})
    assert area.main() == status
    assert ("does not fit the ECP5 25F: it takes 29 MULT18" in capsys.readouterr().out) == status
