"""Each program, built by its bundle's Makefile for a Cortex-A9, and run on an emulated one.

The emulator's RAM plays a cache that holds everything: the RTL's memory gets only the lines that
the firmware cleans through the L2 controller, and gives back only those that it invalidates.
COMPILER=gcc builds with arm-none-eabi-gcc.
"""

import os
import struct
import subprocess
import sys

import pytest
import unicorn
from unicorn import arm_const

from goldgate.bundle.firmware import FIRMWARE, sources
from goldgate.bundle.training import write_training
from goldgate.engines.mlp.engine import ENGINE
from goldgate.engines.mlp.program import flatten
from goldgate.sim.allocator import BASE
from goldgate.targets.boards import PYNQ_Z2
from tb.bench import rng
from tb.board import cases
from tb.board.processor import Processor
from tb.firmware.buses import Alone, Console, Watching
from tb.mlp import cases as training

RAM_BYTES, LINE = 1 << 20, 32
L2, CONTROL, SYNC, INVALIDATE, CLEAN = 0xF8F0_2000, 0x100, 0x730, 0x770, 0x7B0
MOST_INSTRUCTIONS = 50_000_000


def cross_compiled(folder):
    command = [
        "make",
        "-s",
        f"COMPILER={os.environ.get('COMPILER', 'zig')}",
        f"PYTHON={sys.executable}",
    ]
    subprocess.run(command, cwd=folder / "firmware", check=True)
    return (folder / "firmware/firmware.elf").read_bytes()


def emulate(elf, bus):
    """Gives what `main` returned."""
    core = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_ARM)
    core.ctl_set_cpu_model(arm_const.UC_CPU_ARM_CORTEX_A9)
    core.mem_map(BASE, RAM_BYTES)
    core.mem_write(BASE, b"\xa5" * RAM_BYTES)
    entry, table = struct.unpack_from("<2I", elf, 24)
    size, count = struct.unpack_from("<2H", elf, 42)
    for at in range(table, table + size * count, size):
        kind, offset, address, _, length = struct.unpack_from("<5I", elf, at)
        if kind == 1:
            core.mem_write(address, elf[offset : offset + length])

    def maintain(core, offset, size, line, _):
        if offset == CLEAN:
            bus.store(line, bytes(core.mem_read(line, LINE)))
        elif offset == INVALIDATE:
            core.mem_write(line, bus.load(line, LINE))
        else:
            assert offset == SYNC

    core.mmio_map(L2, 4096, lambda core, offset, *_: int(offset == CONTROL), None, maintain, None)
    for base in (PYNQ_Z2.engine_base, 0x8000_0000):
        core.mmio_map(
            base,
            1 << 18,
            lambda core, offset, size, base: bus.read(base + offset),
            base,
            lambda core, offset, size, value, base: bus.write(base + offset, value),
            base,
        )
    core.emu_start(entry, 0, count=MOST_INSTRUCTIONS)
    wait_for_interrupt = struct.pack("<I", 0xE320F003)
    assert core.mem_read(core.reg_read(arm_const.UC_ARM_REG_PC) - 4, 4) == wait_for_interrupt
    return core.reg_read(arm_const.UC_ARM_REG_R0)


@pytest.mark.nightly
@pytest.mark.parametrize("engine", cases.CASES)
def test_a_model_gives_its_known_answers(bundles, boards, engine):
    board = boards(engine)
    assert board.allocate(RAM_BYTES) == BASE
    bus = Watching(board) if engine == "stream" else Processor(board)
    status = emulate(cross_compiled(bundles(engine)[1]), bus)
    lines = board.heard().decode().splitlines()
    assert (status, lines[0], lines[-1]) == (0, cases.NAME, "ok")


@pytest.mark.nightly
def test_training_gives_the_golden_weights(tmp_path):
    program, generator = ENGINE.compile((6, 5, 2), training.CONFIG), rng()
    weights = training.random_weights(generator, program)
    batches = [training.random_batch(generator, program, 9) for _ in range(5)]
    write_training(tmp_path, weights, batches, 1)
    console = Console(Alone())
    assert emulate(cross_compiled(tmp_path), console) == 0
    printed = [int(word) for row in console.text.splitlines()[:-1] for word in row.split()[1:]]
    assert printed == flatten(training.golden_steps(weights, batches)[-1].weights).tolist()


def test_every_source_belongs_to_a_program():
    used = {name for path in FIRMWARE.glob("programs/*.c") for name in sources(path.stem)}
    assert {f"firmware/{p.relative_to(FIRMWARE)}" for p in FIRMWARE.glob("*/*.c")} <= used
