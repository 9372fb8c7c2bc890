"""Neural-network accelerators for small FPGAs, proved bit for bit under cocotb.

    result = goldgate.run("digits.onnx", images)

Each verb of the command is a function here, loaded when it is first used.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .flows.compile import compile
    from .flows.debug import debug
    from .flows.doctor import doctor
    from .flows.estimate import estimate
    from .flows.forecast import forecast
    from .flows.run import run
    from .flows.sweep import sweep
    from .flows.synth import synth
    from .flows.train import train

# ONNX Runtime otherwise stores a device identifier and reports its use over the network.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

__all__ = [
    "compile",
    "debug",
    "doctor",
    "estimate",
    "forecast",
    "run",
    "sweep",
    "synth",
    "train",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'goldgate' has no attribute {name!r}")
    return getattr(import_module(f"goldgate.flows.{name}"), name)


def __dir__() -> list[str]:
    return __all__
