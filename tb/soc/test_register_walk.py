"""Every register map against its SystemRDL source: reset values, access, and unused fields."""

import json
import re
from dataclasses import replace
from functools import reduce
from operator import or_

import cocotb
import pytest

from goldgate.engines import registry
from goldgate.sim.registers import Registers
from goldgate.synthesis.yosys import elaborate
from goldgate.tools.sources import RTL, Design
from scripts.generate_registers import entries, read_map
from tb.bench import rng, settings, start
from tb.serial.accesses import access

WORD = 2**32 - 1


def engine(name, configuration):
    hardware = registry.hardware(name)
    return hardware.design(hardware.configure(configuration))


# For each map, a design that has it and its base address there.
MAPS = {
    "array": (lambda: engine("array", "small"), 0),
    "board": (lambda: Design("gg_board_shell"), 0x2000),
    "gpio": (lambda: Design("gg_axil_gpio"), 0),
    "lstm": (lambda: engine("lstm", "small"), 0),
    "mlp": (lambda: Design("gg_mlp_soc"), 0x8003_0000),
    "reader": (lambda: Design("gg_digit_reader", {"PICTURES": 0, "CAMERA": 0}), 0),
    "serial": (lambda: Design("gg_serial_decoder"), 0x3000),
    "uart": (lambda: Design("gg_axil_uart"), 0),
}
# A GPIO pin reads back what was written only while it is an output.
READS_ITS_PINS = "channel_data"
IN_A_RAM = "layer_"  # the array's counters, which are undefined until it has run
COUNTS_ALWAYS = ("serial", "cycles")
CONSTANTS = ("identity", "geometry", "depths", "features")


def registers_of(name):
    """Each register's name, address and fields. An array gives its first two and its last."""
    [source] = RTL.rglob(f"{name}_registers.rdl")
    return [
        (entry.name, entry.address + index * entry.stride, entry.fields)
        for entry in entries(read_map(source))
        for index in range(entry.count)
        if index < 2 or index == entry.count - 1 or any(f.is_sw_writable for f in entry.fields)
    ]


def mask_of(fields):
    return reduce(or_, (2**field.width - 1 << field.lsb for field in fields), 0)


def is_setting(field):
    return field.is_sw_writable and field.is_sw_readable and not field.get_property("onwrite")


class SerialAccesses:
    """As `Registers`, for the map that the UART bridge reaches with no AXI."""

    def __init__(self, dut):
        self.dut = dut

    async def read(self, address):
        return (await access(self.dut, address))[0]

    async def write(self, address, value):
        await access(self.dut, address, value)


@cocotb.test()
async def resets_and_answers_as_its_map_says(dut):
    registers, base = registers_of(settings()["map"]), settings()["base"]
    for name in settings()["other_inputs"]:
        dut[name].value = int(name.endswith("rx"))  # a serial line idles high
    await start(dut, rst=dut.aresetn if hasattr(dut, "aresetn") else None, internal=False)
    bus, random = SerialAccesses(dut) if settings()["map"] == "serial" else Registers(dut), rng()

    expected = {}
    for name, address, fields in registers:
        readable = [field for field in fields if field.is_sw_readable]
        if (
            readable
            and not name.startswith(IN_A_RAM)
            and (settings()["map"], name) != COUNTS_ALWAYS
        ):
            word = expected[address] = await bus.read(base + address)
            assert not word & ~mask_of(readable), f"{name} has a bit that is in no field"
            for field in readable:
                value, reset = (word & mask_of([field])) >> field.lsb, field.get_property("reset")
                assert reset in (None, value), f"{name}.{field.inst_name} starts as {value}"

    # A setting keeps what is written, and nothing else changes. Commands are never given.
    drawn = {address: int(random.integers(WORD)) for _, address, _ in registers}
    for flipped in (0, WORD):
        for name, address, fields in registers:
            if address in expected and name != READS_ITS_PINS:
                kept = mask_of(filter(is_setting, fields))
                acts = mask_of(f for f in fields if f.is_sw_writable and not is_setting(f))
                word = drawn[address] ^ flipped
                await bus.write(base + address, word & ~acts)
                expected[address] = expected[address] & ~kept | word & kept
        for name, address, fields in registers:
            if address in expected and name != READS_ITS_PINS:
                word = await bus.read(base + address) & mask_of(fields)
                assert word == expected[address], f"{name} is {word:#x} after a write"


def test_every_map_is_walked():
    found = {path.stem.removesuffix("_registers") for path in RTL.rglob("*_registers.rdl")}
    assert found == set(MAPS)


@pytest.mark.parametrize("name", MAPS)
def test_register_walk(bench, name):
    """On Icarus, which builds at once and shows a register that nothing resets."""
    make_design, base = MAPS[name]
    design = make_design()
    driven = ("clk", "rst", "aresetn", "s_axil_")
    inputs = [port.name for port in design.ports() if port.direction == "input"]
    others = [port for port in inputs if not port.startswith(driven)]
    bench(design, simulator="icarus", settings={"map": name, "base": base, "other_inputs": others})


def fields_with_no_logic(name, design, folder):
    """The settings that only a read uses, and the status fields that nothing drives.

    A `gg_register_bank` reads a setting back whether or not anything else uses it. So this cuts
    that path, and asks Yosys which bits still lead anywhere.
    """
    bank = (RTL / "axi/gg_register_bank.sv").read_text()
    readback = "words[8*LAST_SETTING+31:8*FIRST_SETTING] = settings;"
    assert readback in bank
    generated = {**design.generated, "gg_register_bank.sv": bank.replace(readback, "")}
    script = "opt_expr\nopt_clean\nwrite_json net.json\n"
    elaborate(replace(design, generated=generated), script, folder, "--ignore-assertions")
    [netlist] = json.loads((folder / "net.json").read_text())["modules"].values()
    nets = {net.partition(".bank.")[2]: found for net, found in netlist["netnames"].items()}
    stored = dict(enumerate(nets["settings"]["bits"], nets["settings"].get("offset", 0)))
    # A setting's own register feeds it back to itself, through multiplexers.
    used = {
        bit
        for cell in netlist["cells"].values()
        if "gg_register_bank.sv" not in cell["attributes"].get("src", "")
        for port, bits in cell["connections"].items()
        if cell["port_directions"][port] == "input"
        for bit in bits
    }
    found = []
    for register, address, fields in registers_of(name):
        for field in fields:
            places = range(8 * address + field.lsb, 8 * address + field.msb + 1)
            if places[0] in stored:
                has_logic = any(stored[place] in used for place in places)
            else:  # Yosys gives a constant bit as text
                has_logic = any(isinstance(nets["others"]["bits"][at], int) for at in places)
                has_logic |= register in CONSTANTS or not field.is_sw_readable
            found += [f"{register}.{field.inst_name}"] * (not has_logic)
    return found


@pytest.mark.parametrize("name", ["array", "lstm", "mlp"])
def test_each_field_of_a_register_bank_has_logic_behind_it(name, tmp_path):
    assert fields_with_no_logic(name, MAPS[name][0](), tmp_path) == []


def test_fields_with_no_logic_are_found(tmp_path):
    text = (RTL / "lstm/gg_lstm_control.sv").read_text()
    text = re.sub(r"(places.initial_stride =).*", r"\1 '0;", text)
    text = text.replace("32] = first_cycles;", "32] = '0;")
    design = replace(MAPS["lstm"][0](), generated={"gg_lstm_control.sv": text})
    unused = fields_with_no_logic("lstm", design, tmp_path)
    assert unused == ["first_cycles.value", "initial_stride.value"]
