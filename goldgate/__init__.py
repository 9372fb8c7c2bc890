"""Neural-network accelerators for small FPGAs, proved bit for bit under cocotb.

    result = goldgate.run("digits.onnx", images)

Each verb of the command is a function here, loaded when it is first used.
"""

import os
import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from . import errors as errors
    from .apps.forecast.flow import forecast
    from .apps.train.flow import train
    from .flows.build import build
    from .flows.compile import compile
    from .flows.debug import debug
    from .flows.doctor import doctor
    from .flows.estimate import estimate
    from .flows.init import init
    from .flows.mutate import mutate
    from .flows.run import run
    from .flows.sweep import sweep
    from .flows.synth import synth

# ONNX Runtime otherwise stores a device identifier and reports its use over the network. pytest
# imports this package in every project, so there it is left to `goldgate.models.onnx`.
if "pytest" not in sys.modules:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

__all__ = [
    "build",
    "compile",
    "debug",
    "doctor",
    "estimate",
    "forecast",
    "init",
    "mutate",
    "run",
    "sweep",
    "synth",
    "train",
]
_APPS = ("forecast", "train")


def __getattr__(name: str) -> Any:
    if name == "errors":
        return import_module("goldgate.errors")
    if name not in __all__:
        raise AttributeError(f"module 'goldgate' has no attribute {name!r}")
    module = f"apps.{name}.flow" if name in _APPS else f"flows.{name}"
    return getattr(import_module(f"goldgate.{module}"), name)


def __dir__() -> list[str]:
    return __all__
