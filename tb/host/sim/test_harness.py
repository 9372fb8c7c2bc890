"""The throughput harness finds its own sources, whatever the design inside it brings."""

from goldgate.sim.harness import in_harness
from goldgate.tools.sources import Design


def test_a_snapshot_that_uses_no_axi_macro_still_gets_the_header():
    files = in_harness(Design("gg_skid_buffer").snapshot()).files()
    assert "rtl/include/gg_axi.svh" in files
