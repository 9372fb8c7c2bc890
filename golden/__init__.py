"""The specification: the integer graph and its bit-exact arithmetic, in numpy alone."""

from . import recurrent
from .execute import finish_on_host, run, run_layer, trace
from .ports import decode, encode

__all__ = ["decode", "encode", "finish_on_host", "recurrent", "run", "run_layer", "trace"]
