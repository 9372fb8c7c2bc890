"""A device is a record, and nothing else knows which one a design is for."""

import re
from dataclasses import replace
from pathlib import Path

import goldgate
from goldgate.bundle.hardware import hardware_files
from goldgate.engines import registry
from goldgate.targets.area import Area
from goldgate.targets.boards import PYNQ_Z2
from goldgate.targets.devices import ZYNQ_7020, Device
from tb.networks import Network

TINY = Device("Tiny", "xc7", Area(lut=100_000, ff=100_000, dsp=2, bram36=1), clock_mhz=50)


def test_a_resource_past_its_limit_does_not_fit():
    assert ZYNQ_7020.fits(Area(lut=45_220, dsp=220, bram36=140))
    for area, resource in ((Area(lut=45_221), "lut"), (Area(dsp=221), "dsp")):
        assert (ZYNQ_7020.fits(area), ZYNQ_7020.limiting_resource(area)) == (False, resource)
    assert (ZYNQ_7020.logic_delay_limit_ns, TINY.logic_delay_limit_ns) == (5.0, 10.0)


def test_an_engine_takes_its_limits_from_the_configurations_device():
    engine = registry.hardware("stream")
    config = replace(engine.configure(), device=TINY)
    small, large = Network(), Network()
    small.dense(small.input((1, 1, 8)), 8)
    large.dense(large.input((1, 1, 100)), 100)
    assert "too many DSPs for a Tiny" in engine.estimate(small.graph(), config).notes[-1]
    assert "a Tiny holds 4 KiB" in engine.refusals(large.graph(), config)[0]


def test_a_bundles_hardware_follows_its_board():
    engine = registry.hardware("lstm")
    pins = {"uart_tx": ("A1", "left"), "uart_rx": ("A2", "right")}
    names = {"name": "Other", "part": "part", "board_part": "board"}
    board = replace(PYNQ_Z2, device=TINY, engine_base=0x4000_0000, pins=pins, **names)
    files = hardware_files(engine.design(engine.configure()), board)
    text = b"".join(text for name, text in files.items() if "/rtl/" not in name).decode()
    for own in ("CLOCK_HZ = 50000000", "FREQMHZ 50", "-offset 0x40000000", "PACKAGE_PIN A2"):
        assert own in text
    assert not re.search(r"(?i)pynq-z2|xc7z|Y18|100 MHz", text)


def test_only_the_records_name_a_device_or_a_board():
    package = Path(goldgate.__file__).parent
    sources = [*package.rglob("*.py"), *package.rglob("*.jinja")]
    naming = {path for path in sources if re.search(r"(?i)7020|xc7z|pynq.z2", path.read_text())}
    assert {path.parent.name for path in naming} == {"targets"}
