"""Random PyTorch networks, all the way to the RTL."""

import pytest

from goldgate.sim.session import Session
from tb.array.cases import BUILDS, ENGINE
from tb.bench import SEED, SIM, count
from tb.host.models.chain import check_network


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(("build", "networks"), [("default", 40), ("8x16-int16", 10)])
def test_random_networks_from_pytorch_to_the_rtl(build, networks):
    config = BUILDS[build]
    with Session(ENGINE.design(config), SIM, seed=SEED) as bus:
        for seed in range(1000 * SEED, 1000 * SEED + count(networks, icarus=1)):
            print("seed", seed)
            check_network(seed, bus, config, count(2, nightly=2))
