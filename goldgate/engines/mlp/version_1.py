"""Translates a trainer's program of node version 1, as old replays hold it.

That node had one memory for activations and one for deltas, where today's has two halves that take
samples in turn. An odd number of samples that filled the old memory overflows the first half, so
the memories are doubled and each half gets the whole of the old layout.
"""

from __future__ import annotations

from collections.abc import Mapping

from goldgate.engines.registers.mlp_commands import COMMAND, Operation

from .engine import LARGEST_PARAMETERS
from .program import BEAT_BYTES

_BASES = {"ACTIVATIONS": "input_base", "DELTAS": "delta_base"}


def doubled_memories(parameters: Mapping[str, int]) -> dict[str, int]:
    """The new sizes, of those that can grow."""
    return {n: 2 * parameters[n] for n in _BASES if parameters[n] < LARGEST_PARAMETERS[n]}


def translate(program: bytes, parameters: Mapping[str, int]) -> bytes:
    """For `doubled_memories` of the old `parameters`. Only the opening layer commands change."""
    translated = bytearray(program)
    for at in range(0, len(program), BEAT_BYTES):
        command = COMMAND.unpack(int.from_bytes(program[at : at + BEAT_BYTES], "little"))
        if command["operation"] != Operation.LAYER:
            break
        for memory in doubled_memories(parameters):
            command[_BASES[memory]] *= 2
        translated[at : at + BEAT_BYTES] = COMMAND.pack(**command).to_bytes(BEAT_BYTES, "little")
    return bytes(translated)
