"""The specification: the integer graph and its bit-exact arithmetic, in numpy alone."""

from . import ops
from .execute import finish_on_host, run, run_layer, trace
from .ports import decode, encode
from .verifier import verify

__all__ = ["decode", "encode", "finish_on_host", "ops", "run", "run_layer", "trace", "verify"]
