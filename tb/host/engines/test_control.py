"""The drivers' shared start, wait and cancel, against a block that is only two registers."""

import pytest

from goldgate.engines.bus import HardwareError
from goldgate.engines.control import ControlPort
from goldgate.engines.registers.lstm_registers import CONTROL, STATUS

BASE = 0x100
CANCEL = (BASE + CONTROL.address, CONTROL.pack(cancel=1))


class BusyBlock:
    """It is busy for so many reads of its status."""

    def __init__(self, busy_reads, **errors):
        self.busy_reads, self.errors, self.writes = busy_reads, errors, []
        self.port = ControlPort(self, "the block", CONTROL, STATUS, BASE, cancel_polls=5)

    def write(self, address, value):
        self.writes.append((address, value))

    def read(self, address):
        assert address == BASE + STATUS.address
        self.busy_reads -= 1
        return STATUS.pack(busy=self.busy_reads >= 0, **self.errors)


@pytest.mark.parametrize(("busy_reads", "writes"), [(0, []), (5, [CANCEL])])
def test_only_a_busy_block_is_cancelled(busy_reads, writes):
    block = BusyBlock(busy_reads)
    assert (block.port.cancel_if_busy(), block.writes) == (bool(writes), writes)


def test_a_block_that_never_stops_is_reported():
    with pytest.raises(HardwareError, match="the block still waits for its memory"):
        BusyBlock(5).port.cancel()


def test_an_interruption_cancels_and_is_not_hidden_by_a_second_failure():
    block = BusyBlock(100)
    with block.port.cancelled_on_failure():
        pass
    assert block.writes == []
    with pytest.raises(KeyboardInterrupt), block.port.cancelled_on_failure():
        raise KeyboardInterrupt
    assert block.writes == [CANCEL]


def test_every_error_that_is_set_is_named():
    causes = {"bus_error": "one", "framing_error": "two", "order_error": "three"}
    BusyBlock(0).port.check(causes, "run")
    with pytest.raises(HardwareError, match=r"the block failed to run: one; three$"):
        BusyBlock(0, bus_error=1, order_error=1).port.check(causes, "run")
