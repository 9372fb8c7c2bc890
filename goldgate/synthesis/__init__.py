"""Area and logic delay for the Zynq-7020, from Yosys."""

from .gates import gate_level
from .yosys import Synthesis, synthesize

__all__ = ["Synthesis", "gate_level", "synthesize"]
