"""Test any AXI block or accelerator with cocotb and pytest. See docs/verify-api.md.

pytest imports this package in every project, so each name is loaded when it is first used.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from goldgate.sim.checker import ProtocolError, watch_ports
    from goldgate.sim.stalls import pauses, stall

    from .buses import axi_bus
    from .handshakes import HandshakeMonitor, receive, send, until
    from .startup import rng, settings, start

__all__ = [
    "HandshakeMonitor",
    "ProtocolError",
    "axi_bus",
    "pauses",
    "receive",
    "rng",
    "send",
    "settings",
    "stall",
    "start",
    "until",
    "watch_ports",
]

_MODULES = {
    "goldgate.sim.checker": ("ProtocolError", "watch_ports"),
    "goldgate.sim.stalls": ("pauses", "stall"),
    "goldgate.verify.buses": ("axi_bus",),
    "goldgate.verify.handshakes": ("HandshakeMonitor", "receive", "send", "until"),
    "goldgate.verify.startup": ("rng", "settings", "start"),
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
