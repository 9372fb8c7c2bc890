"""The boards' records agree with themselves, and are found by the names that users type."""

import pytest

from goldgate.engines import registry
from goldgate.errors import InputError
from goldgate.targets.boards import COLORLIGHT_I9, PYNQ_Z2, ULX3S_85F, board_named
from goldgate.targets.devices import DEVICES, ECP5_85F, device_named
from goldgate.targets.names import option_value


@pytest.mark.parametrize(("board", "mebibytes"), [(ULX3S_85F, 32), (COLORLIGHT_I9, 8)])
def test_each_signal_of_the_sdram_has_a_pin_of_its_own(board, mebibytes):
    sdram = board.sdram
    widths = {"a": sdram.row_bits, "ba": sdram.bank_bits, "dq": sdram.data_bits}
    widths["dqm"] = sdram.word_bytes * sdram.byte_masks
    for bus, bits in widths.items():
        ports = [port for port in board.pins if port.startswith(f"sdram_{bus}[")]
        assert ports == [f"sdram_{bus}[{bit}]" for bit in range(bits)]
    assert len(set(board.pins.values())) == len(board.pins)
    assert sdram.capacity_bytes == mebibytes << 20


def test_names_are_found_however_they_are_spelt():
    assert board_named("ulx3s-85f") is board_named("ULX3S_85F") is ULX3S_85F
    assert (board_named("colorlight-i9"), board_named("pynq z2")) == (COLORLIGHT_I9, PYNQ_Z2)
    assert all(device_named(option_value(device)) is device for device in DEVICES.values())
    with pytest.raises(InputError, match="'ulx3s': choose from pynq-z2, ulx3s-85f, colorlight-i9"):
        board_named("ulx3s")


@pytest.mark.parametrize("name", ["array", "stream", "lstm"])
def test_every_size_of_an_engine_stays_on_its_board(name):
    engine = registry.hardware(name)
    for config in engine.sweep(engine.configure(platform=ULX3S_85F)):
        assert (config.board, config.device, config.sdram) == (ULX3S_85F, ECP5_85F, ULX3S_85F.sdram)
