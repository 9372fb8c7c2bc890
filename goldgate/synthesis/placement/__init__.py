"""A timing-driven placer for the ECP5, between nextpnr's packer and its router.

With nextpnr's own placers, a design that fills most of an 85F gets a third more wire, and does not
meet 100 MHz.
"""

from .fabric import Fabric
from .placer import ATTEMPTS, place

__all__ = ["ATTEMPTS", "Fabric", "place"]
