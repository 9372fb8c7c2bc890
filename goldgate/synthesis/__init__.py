"""Area and logic delay for a target device, from Yosys. `routing` goes on to a bitstream."""

from .gates import gate_level
from .yosys import Synthesis, synthesize

__all__ = ["Synthesis", "gate_level", "synthesize"]
