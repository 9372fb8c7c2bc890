"""Each engine's default system fits its block RAM after Vivado rounds depths up to powers of two.

Yosys does not round, so the area baselines cannot show this. The count is an upper bound from the
RAMs' declared sizes: it includes bits that synthesis would find unused.
"""

from math import ceil

import pytest

from ci.workloads import systems
from goldgate.tools import hdl
from goldgate.tools.sources import Design

ZYNQ_7020_BRAM36 = 140
LUT_RAM_DEPTH = 64
BRAM18_WIDTHS = {512: 36, 1024: 18, 2048: 9, 4096: 4, 8192: 2, 16384: 1}  # by depth
BLOCK_RAMS = ("gg_ram", "gg_dual_port_ram", "gg_shared_port_ram")


def rounded_bram36(design):
    elaboration = hdl.Elaboration(design.file_set(), design.top, design.literals())
    halves = 0
    for instance in elaboration.instances():
        if instance.definition.name in BLOCK_RAMS:
            for words in (each.type for each in hdl.members(instance.body) if each.name == "words"):
                width, depth = words.elementType.bitWidth, 1 << (words.range.width - 1).bit_length()
                if depth > LUT_RAM_DEPTH:
                    shapes = BRAM18_WIDTHS.items()
                    halves += min(ceil(width / wide) * ceil(depth / deep) for deep, wide in shapes)
    return halves / 2


def test_every_default_system_fits():
    counts = {name: rounded_bram36(design) for name, design in systems()}
    assert counts["lstm"] > 128  # its weights alone
    assert max(counts.values()) <= ZYNQ_7020_BRAM36, counts


@pytest.mark.parametrize(("module", "bram36"), [("gg_ram", 171), ("gg_banked_ram", 129)])
def test_only_the_banked_ram_escapes_the_rounding(module, bram36):
    assert rounded_bram36(Design(module, {"WIDTH": 3072, "DEPTH": 1536})) == bram36
