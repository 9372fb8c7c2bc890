"""The placer's parts, on a small fabric and on netlists written as nextpnr's packer would."""

import itertools
from collections import defaultdict

import numpy as np
import pytest
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist

from goldgate.errors import InputError, ToolError
from goldgate.synthesis.placement import Fabric, place, spreading
from goldgate.synthesis.placement.blocks import HardBlocks
from goldgate.synthesis.placement.packed import MULTIPLIER, PackedDesign
from goldgate.synthesis.placement.timing import TimingGraph, wire_delay
from goldgate.synthesis.placement.wires import Nets

OUTPUTS = {"F", "FCO", "Q", "P0", "O"}
CLOCK = 1


def cell(kind, parameters=None, site=None, **pins):
    return {
        "type": kind,
        "parameters": parameters or {},
        "attributes": {"BEL": site} if site else {},
        "connections": {pin: [net] for pin, net in pins.items() if net},
        "port_directions": {pin: "output" if pin in OUTPUTS else "input" for pin in pins},
    }


def fabric(width, height):
    """Logic inside a ring of pins, and two DSP blocks in the ring's top row."""
    multipliers = {(x + z, 0): f"MULT18_{z}" for x in (1, 10) for z in (0, 1, 4, 5)}
    has_logic = np.pad(np.ones((width, height), bool), 1)
    return Fabric(has_logic, {"DP16KD": {(1, height + 1): "EBR0"}, "MULT18X18D": multipliers})


def sites_of(cells):
    sites = {}
    for name, each in cells.items():
        x, y, bel = each["attributes"]["BEL"].split("/")
        sites[name] = int(x[1:]), int(y[1:]), bel
    return sites


def registers_of_every_kind(random, count):
    """Each takes two earlier ones through a LUT, or one directly."""
    cells = {"pin": cell("TRELLIS_IO", site="X0/Y1/PIOA", O=10)}
    for n in range(1, count + 1):
        first, second = (10 * random.integers(max(1, n - 9), n + 1, 2)).tolist()
        controls = {"LSR": int(random.choice([0, 0, 0, 2, 3])), "CE": int(random.choice([0, 4, 5]))}
        data = {"M": first} if n % 3 == 0 else {"DI": 10 * n + 1}
        if "DI" in data:
            cells[f"lut{n}"] = cell("TRELLIS_COMB", A=first, B=second, F=data["DI"])
        edge = {"CLKMUX": "INV" if n % 11 == 0 else "CLK"}
        cells[f"ff{n}"] = cell("TRELLIS_FF", edge, CLK=CLOCK, Q=10 * n + 10, **controls, **data)
    return cells


def carry_chain(length):
    cells = {}
    for n in range(length):
        carries = {"FCI": 9000 + n if n else 0, "FCO": 9001 + n if n < length - 1 else 0}
        cells[f"carry{n}"] = cell("TRELLIS_COMB", {"MODE": "CCU2"}, A=100 + 10 * n, **carries)
    return cells


def luts_in_series(count):
    return {f"lut{n}": cell("TRELLIS_COMB", A=10 + n, F=11 + n) for n in range(count)}


def test_each_cell_gets_a_site_of_its_own_that_keeps_the_slices_rules():
    cells = registers_of_every_kind(np.random.default_rng(1), 300) | carry_chain(20)
    place({"cells": cells}, fabric(10, 8), 100, seed=1)
    sites = sites_of(cells)
    assert len(set(sites.values())) == len(cells)

    x, y, _ = sites["carry0"]
    along = [(x + n // 8, y, f"SLICE{'ABCD'[n % 8 // 2]}.K{n % 2}") for n in range(20)]
    assert [sites[f"carry{n}"] for n in range(20)] == along
    shared = defaultdict(set)
    for n in range(1, 301):
        (x, y, bel), pins = sites[f"ff{n}"], cells[f"ff{n}"]["connections"]
        assert sites.get(f"lut{n}") in (None, (x, y, bel.replace("FF", "K")))
        shared[x, y].add((*pins.get("LSR", ()), cells[f"ff{n}"]["parameters"]["CLKMUX"]))
        shared[x, y, bel[:6]].add(tuple(pins.get("CE", ())))
    assert {len(controls) for controls in shared.values()} == {1}


def test_a_mesh_is_laid_out_flat_and_the_seed_repeats_it():
    def placed(seed):
        net, cells = lambda x, y: 10 + 100 * x + y, {}
        for x, y in itertools.product(range(1, 25), repeat=2):
            cells[f"{x},{y}"] = cell("TRELLIS_COMB", A=net(x - 1, y), B=net(x, y - 1), F=net(x, y))
        place({"cells": cells}, fabric(30, 30), 10, seed)
        return sites_of(cells)

    sites = placed(1)
    grid = np.array([site[:2] for site in sites.values()]).reshape(24, 24, 2)
    steps = [np.abs(np.diff(grid, axis=axis)).sum(axis=2).mean() for axis in (0, 1)]
    assert np.mean(steps) < 0.7  # 0.45 is ideal at five LUTs to a tile, and at random it is 7
    assert placed(1) == sites != placed(2)


@pytest.mark.parametrize(
    "cells",
    [luts_in_series(1), luts_in_series(12 * 2 * 8), carry_chain(12 * 8)],
    ids=["no nets", "every LUT", "a whole row"],
)
def test_the_least_and_the_most_that_fit_are_placed(cells):
    place({"cells": cells}, fabric(12, 2), 1, seed=1)
    assert len(set(sites_of(cells).values())) == len(cells)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (luts_in_series(193), "it needs 193 LUT4, and the device has 192"),
        ({n: cell("DP16KD") for n in "ab"}, "it needs 2 DP16KD, and the device has 1"),
        ({n: cell("MULT18X18D") for n in "abcdefghi"}, "it needs 9 MULT18X18D"),
        (carry_chain(97), "a carry chain is longer than a row"),
        (
            {f"m{n}": cell("MULT18X18D", CE0=10 + n, CE1=20 + n) for n in range(5)},
            "its multipliers have more clocks, enables or resets",
        ),
        (
            {f"f{n}": cell("TRELLIS_FF", LSR=100 + n, M=10 + n, Q=11 + n) for n in range(25)},
            "some of its cells find no slice",
        ),
    ],
)
def test_a_design_that_does_not_fit_is_refused(cells, cause):
    with pytest.raises(InputError, match=f"does not fit: {cause}.*Choose smaller hardware"):
        place({"cells": cells}, fabric(12, 2), 100, seed=1)


def test_a_placement_that_does_not_converge_is_not_routed(monkeypatch):
    monkeypatch.setattr(spreading, "_MOST_STEPS", 20)
    with pytest.raises(ToolError, match=r"does not converge.*another seed"):
        place({"cells": luts_in_series(100)}, fabric(12, 8), 100, seed=1)


def test_a_dsp_block_gets_at_most_four_enables():
    """All eight multipliers use one enable, and the four on the left each have one more."""
    cells = {
        f"m{n}": cell("MULT18X18D", CLK0=CLOCK, CE0=2, CE1=(10 + n) * (n < 4)) for n in range(8)
    }
    blocks = HardBlocks(PackedDesign({"cells": cells}), fabric(16, 4), MULTIPLIER)
    wanted = np.array([[x, 0] for x in (1, 2, 5, 6, 10, 11, 14, 15)], float)
    assert blocks.sites_near(wanted)[:, 0].tolist() == [1, 2, 5, 10, 6, 11, 14, 15]


def test_timing_pulls_only_on_the_late_path():
    cells = {
        "far": cell("TRELLIS_FF", CLK=CLOCK, Q=2),
        "near": cell("TRELLIS_FF", CLK=CLOCK, Q=3),
        "lut": cell("TRELLIS_COMB", A=2, B=3, F=4),
        "end": cell("TRELLIS_FF", CLK=CLOCK, DI=4),
    }
    positions = np.array([[60, 40], [1, 0], [0, 0], [0, 0]], float)
    timing = TimingGraph(PackedDesign({"cells": cells}), period_ns=5)
    assert timing.lateness(positions) == pytest.approx([0.53 + wire_delay(100) + 0.24 - 5])
    timing.update_weights(positions)
    weights = dict(zip(map(tuple, timing.links.tolist()), timing.weights, strict=True))
    assert weights[0, 2] > 1000 * weights[1, 2]
    positions[0] = 3, 3
    for _ in range(100):
        timing.update_weights(positions)
    assert timing.weights.max() < 1e-6


def test_a_large_net_is_as_long_as_its_shortest_spanning_tree():
    random = np.random.default_rng(1)
    positions = random.random((200, 2)) * 50
    nets = [random.permutation(200)[:size].tolist() for size in (5, 8, 9, 9, 31, 150)]
    trees = [minimum_spanning_tree(cdist(*[positions[net]] * 2, "cityblock")).sum() for net in nets]
    length = Nets.of(nets, 200).as_trees(positions).length(positions)
    assert length == pytest.approx(0.88 * sum(trees))


def test_the_gradient_is_that_of_the_length():
    random = np.random.default_rng(1)
    positions = np.column_stack([random.permutation(30), random.permutation(30)]) * 1.0
    nets = Nets.of([random.permutation(30)[:size].tolist() for size in (2, 2, 3, 7, 20)], 30)
    nudge = random.normal(size=positions.shape) * 1e-3
    change = nets.length(positions + nudge) - nets.length(positions)
    assert (nets.gradient(positions, 0.1) * nudge).sum() == pytest.approx(change, rel=1e-3)


def test_a_constant_is_made_again_beside_each_group_of_its_loads():
    zero = cell("TRELLIS_COMB", {"INITVAL": "0" * 16}, F=2)
    cells = {"$PACKER_GND": zero, "product": cell("MULT18X18D", RST0=2, A0=3)}
    for corner, site in enumerate(("X0/Y1/PIOA", "X31/Y30/PIOA")):
        cells[f"pin{corner}"] = cell("TRELLIS_IO", site=site, I=2, O=3 + corner)
    place({"cells": cells}, fabric(30, 30), 100, seed=1)
    sites = sites_of(cells)
    drivers = {each["connections"].get("F", [0])[0]: name for name, each in cells.items()}
    first, second = (drivers[cells[pin]["connections"]["I"][0]] for pin in ("pin0", "pin1"))
    assert (sites[first][:2], sites[second][:2]) == ((1, 1), (30, 30))
    assert cells[first]["parameters"] == cells[second]["parameters"] == zero["parameters"]
    assert cells["product"]["connections"]["RST0"] == [2]
