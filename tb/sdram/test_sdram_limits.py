"""The controller refuses a delay that its pauses are too short to count."""

import pytest

from goldgate.errors import ToolError
from goldgate.tools.simulators import lint
from goldgate.tools.sources import Design


@pytest.mark.parametrize("delay", ["RCD", "RP", "RAS", "RFC", "WR"])
def test_a_delay_of_over_16_cycles_stops_elaboration(delay):
    with pytest.raises(ToolError, match="no delay may be over 16 cycles"):
        lint(Design("gg_sdram_controller", {f"{delay}_CYCLES": 17}))
