"""Routes the blocks that limit the ECP5's clock, each between registers, against their baselines.

A netlist always routes to the same clock. Any change to it moves the cells, and with them the
clock by a few per cent either way, which the tolerance allows for.
"""

import sys

from goldgate.synthesis.routing import route_block
from goldgate.targets.devices import ECP5_85F
from goldgate.tools.sources import Design

from . import baseline, report

TOLERANCE = 0.10
BLOCKS = (
    Design("gg_array_grid", {"ROWS": 8, "COLS": 2, "PRODUCTS_PER_DSP": 1, "LUT_PRODUCTS": 8}),
    Design("gg_array_vector_lane", {"PIPELINED": 1}),
    Design("gg_array_window_walker", {"PIPELINED": 1}),
    Design("gg_array_sequencer", {"PIPELINED": 1}),
    Design("gg_axi_dma_read"),
    Design("gg_axi_dma_write"),
    Design("gg_sdram_controller"),
    Design("gg_uart_bridge"),
    Design("gg_stream_conv", {"CHAIN": 0, "REGISTERED": 1}),
)


def main() -> int:
    target = ECP5_85F.clock_mhz
    routes = {b.top: route_block(b, target) for b in BLOCKS if report.is_wanted(b.top)}
    figures = {f"{block} MHz": round(routed.mhz, 1) for block, routed in routes.items()}
    before = baseline.accepted("route", figures)
    markdown, faults = baseline.compare(figures, before, _is_loss)
    for block, routed in routes.items():
        if routed.mhz < target:
            faults.append(f"{block} routes at {routed.mhz:.1f} MHz, under the boards' {target}")
        if routed.mhz < target or _is_loss(routed.mhz, before.get(f"{block} MHz", 0)):
            faults += [f"The critical path of {block}:", *routed.critical_path]
    return report.conclude("route", markdown, faults)


def _is_loss(now: float, then: float) -> bool:
    return now < then * (1 - TOLERANCE)


if __name__ == "__main__":
    sys.exit(main())
