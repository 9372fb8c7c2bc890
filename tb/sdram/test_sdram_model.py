"""Each rule of the SDRAM model: a sequence that just keeps it, and one that just breaks it."""

import re

import pytest
from cocotb.triggers import Timer

from goldgate.sim.harness import HDL
from goldgate.sim.remote import Remote
from goldgate.sim.sdram import SDRAM_HDL
from goldgate.tools.simulators import build
from goldgate.tools.sources import Design
from tb.bench import SIM

CODES = {"mode": 0, "refresh": 1, "precharge": 2, "active": 3, "write": 4, "read": 5, "stop": 6}
NOP = 7
# At 10 ns a cycle, each rule can be broken alone.
CHIP = {"RCD_NS": 20, "RP_NS": 20, "RAS_NS": 50, "RC_NS": 80, "RRD_NS": 20, "RFC_NS": 70}
CHIP |= {"WR_NS": 30, "WR_CYCLES": 2, "MRD_CYCLES": 2, "POWER_UP_REFRESHES": 2}
CHIP |= {"POWER_UP_US": 1, "OPEN_ROW_US": 1, "REFRESH_NS": 1000}

# "4 read:1:400" is READ in bank 1 with the address 0x400, four cycles after the command before it.
POWER_UP = "100 precharge:0:400, 2 refresh, 7 refresh, 7 mode:0:32"
TIDY = "20 precharge:0:400, 9 mode:0:32, 9 refresh, 9 refresh, 9 refresh"
LIMITS = {
    "tRCD": "9 active, 2* read",
    "tRP": "9 active, 7 precharge, 2* active",
    "tRP before a refresh": "9 active, 7 precharge, 2* refresh",
    "tRAS": "9 active, 5* precharge",
    "tRC": "9 active, 5 precharge, 3* active",
    "tRRD": "9 active, 2* active:1",
    "tRFC": "9 refresh, 7* active",
    "tMRD": "9 mode:0:32, 2* active",
    "tWR": "9 active, 2 write, 6* precharge",
    "WRITE while read data": "9 active, 2 read, 8* write",
}
BROKEN = {
    "tWR in cycles": "9 active, 2 write, 4 precharge",
    "a row was open too long": "9 active, 101 precharge",
    "the refreshes have fallen behind": "101 refresh, " * 100 + "101 refresh",
    "AUTO REFRESH while a row is open": "9 active, 9 refresh",
    "LOAD MODE while a row is open": "9 active, 9 mode:0:32",
    "ACTIVE in a bank whose row is open": "9 active, 9 active",
    "in a bank with no open row": "9 active, 9 read:1",
    "auto precharge is not modelled": "9 active, 9 read:0:400",
    "a CAS latency of 2 is not allowed": "9 mode:0:22",
    "mode 003a is not modelled": "9 mode:0:3a",
    "the command 110 is not modelled": "9 stop",
}
BROKEN_AT_POWER_UP = {
    "the wait after power-up": POWER_UP.replace("100", "99"),
    "AUTO REFRESH before the power-up's PRECHARGE": POWER_UP.replace(":0:400", ":0:0"),
    "ACTIVE before LOAD MODE": POWER_UP.replace("mode:0:32", "active"),
    "ACTIVE before the power-up's refreshes": POWER_UP.replace(" 7 refresh,", "") + ", 9 active",
}


class ChipHost:
    def __init__(self, dut):
        self._dut = dut
        dut.clk.value = dut.dqm.value = dut.command.value = 0

    async def play(self, sequence):
        for step in sequence.split(","):
            cycles, name, bank, address, *_ = [*re.split("[ :]", step.strip()), "0", "0"]
            self._dut.ba.value, self._dut.a.value = int(bank), int(address, 16)
            for code in [NOP] * (int(cycles) - 1) + [CODES[name]]:
                for bit, pin in enumerate(("we_n", "cas_n", "ras_n")):
                    self._dut[pin].value = code >> bit & 1
                for level in (1, 0):
                    await Timer(5, "ns")
                    self._dut.clk.value = level


class Chip:
    def __init__(self):
        built = build(Design("sdram_model", CHIP, roots=(SDRAM_HDL, HDL)), SIM)
        self._printed = []
        self._remote = Remote(built, f"{__name__}:ChipHost", on_output=self._printed.append)

    def errors_in(self, sequence):
        self._printed.clear()
        self._remote.call("play", sequence)
        return re.findall(r"SDRAM: (.*)", "".join(self._printed))


@pytest.fixture(scope="module")
def running_chip():
    chip = Chip()
    assert chip.errors_in(POWER_UP) == []
    return chip


@pytest.fixture
def chip(running_chip):
    yield running_chip
    assert running_chip.errors_in(TIDY) == []


@pytest.mark.parametrize("rule", LIMITS)
def test_a_delay_may_be_at_its_limit_and_not_a_cycle_less(chip, rule):
    assert chip.errors_in(f"{LIMITS[rule].replace('*', '')}, {TIDY}") == []
    hurried = re.sub(r"(\d)\*", lambda delay: str(int(delay[1]) - 1), LIMITS[rule])
    (error,) = chip.errors_in(hurried)
    assert error.startswith(f"{rule.split()[0]} ")


def test_refreshes_at_the_data_sheets_rate_are_enough(chip):
    assert chip.errors_in("100 refresh, " * 20 + "190 refresh, 10 refresh") == []


@pytest.mark.parametrize("message", BROKEN)
def test_a_broken_rule_is_reported(chip, message):
    assert any(message in error for error in chip.errors_in(BROKEN[message]))


@pytest.mark.parametrize("message", BROKEN_AT_POWER_UP)
def test_a_wrong_power_up_is_reported(message):
    assert message in Chip().errors_in(BROKEN_AT_POWER_UP[message])[0]
