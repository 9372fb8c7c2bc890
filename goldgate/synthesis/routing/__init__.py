"""Place and route for the ECP5 with nextpnr, and the bitstream."""

from .bitstream import write_bitstream
from .blocks import route_block
from .log import RouteProgress
from .nextpnr import RouteSettings
from .routed_netlist import routed_level
from .router import Route, route

__all__ = [
    "Route",
    "RouteProgress",
    "RouteSettings",
    "route",
    "route_block",
    "routed_level",
    "write_bitstream",
]
