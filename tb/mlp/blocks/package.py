"""The types of `gg_mlp_pkg` that its blocks have as ports."""

from tb.player import struct

FORWARD, BACKWARD, GRADIENT = range(3)
LAYER_BITS = 56


def layer_word(inputs=0, outputs=0, input_base=0, delta_base=0):
    return struct((delta_base, 16), (input_base, 16), (outputs, 12), (inputs, 12)).value
