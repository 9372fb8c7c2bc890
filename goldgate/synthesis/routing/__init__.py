"""Place and route for the ECP5 with nextpnr, and the bitstream."""

from .bitstream import write_bitstream
from .blocks import route_block
from .log import RouteProgress
from .routed_netlist import packed_level, routed_level
from .router import Route, RouteSettings, route

__all__ = [
    "Route",
    "RouteProgress",
    "RouteSettings",
    "packed_level",
    "route",
    "route_block",
    "routed_level",
    "write_bitstream",
]
