"""Test any AXI block or accelerator with cocotb and pytest. See docs/reference/verify-api.md.

pytest imports this package in every project, so each name is loaded when it is first used.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from goldgate.sim.checker import watch_ports
    from goldgate.sim.monitor import ProtocolError
    from goldgate.sim.stalls import pauses, stall

    from .buses import axi_bus
    from .handshakes import HandshakeMonitor, receive, send, until
    from .references import Reference, reference
    from .startup import rng, settings, start
    from .tensor_scoreboard import Scoreboard
    from .words import pack, unpack, write_memh

__all__ = [
    "HandshakeMonitor",
    "ProtocolError",
    "Reference",
    "Scoreboard",
    "axi_bus",
    "pack",
    "pauses",
    "receive",
    "reference",
    "rng",
    "send",
    "settings",
    "stall",
    "start",
    "unpack",
    "until",
    "watch_ports",
    "write_memh",
]

_MODULES = {
    "goldgate.sim.checker": ("watch_ports",),
    "goldgate.sim.monitor": ("ProtocolError",),
    "goldgate.sim.stalls": ("pauses", "stall"),
    "goldgate.verify.buses": ("axi_bus",),
    "goldgate.verify.handshakes": ("HandshakeMonitor", "receive", "send", "until"),
    "goldgate.verify.startup": ("rng", "settings", "start"),
    "goldgate.verify.references": ("Reference", "reference"),
    "goldgate.verify.tensor_scoreboard": ("Scoreboard",),
    "goldgate.verify.words": ("pack", "unpack", "write_memh"),
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
