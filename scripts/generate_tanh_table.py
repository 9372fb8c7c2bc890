"""Write the constants of `gg_activation_table`'s ROM from the golden model's table of tanh."""

from __future__ import annotations

import textwrap
from itertools import pairwise
from pathlib import Path

from goldgate.golden.activation import knots

PACKAGE = Path(__file__).resolve().parent.parent / "rtl/common/gg_tanh_pkg.sv"
RISE_BITS, START_BITS = 11, 16

_TEMPLATE = """\
// SPDX-License-Identifier: Apache-2.0
// Written by scripts/generate_tanh_table.py.
//
// {count} straight segments of tanh over [0, 8), in Q0.16, with the last listed first. Each has
// its rise in {rise} bits, above its starting value in {start}.

`default_nettype none

package gg_tanh_pkg;
  localparam logic [{count}*{bits}-1:0] SEGMENTS = {{
{segments}
  }};
endpackage

`default_nettype wire
"""


def package_text() -> str:
    """The text of the SystemVerilog package."""
    bits = RISE_BITS + START_BITS
    words = [(end - start) << START_BITS | start for start, end in pairwise(knots().tolist())]
    listed = ", ".join(f"{bits}'h{word:07x}" for word in reversed(words))
    segments = textwrap.indent(textwrap.fill(listed, 96), "    ")
    return _TEMPLATE.format(
        count=len(words), bits=bits, rise=RISE_BITS, start=START_BITS, segments=segments
    )


if __name__ == "__main__":
    PACKAGE.write_text(package_text())
