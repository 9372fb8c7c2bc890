"""Puts a system's top into the throughput harness, `hdl/harness.sv`."""

from __future__ import annotations

import re
from pathlib import Path

from goldgate.tools.sources import RTL, Design, overrides

from . import sdram

HDL = Path(__file__).with_name("hdl")
HARNESS_ROOTS = (HDL, RTL)  # the harnesses include the AXI macros
PERIOD_NS = 10
PUBLIC = (
    *("clk", "reset_asked", "await_stream", "run_until", "wake"),
    *("register_*", "memory_*", "stream_*"),
)
CHANNELS = ("m0_axi reads", "m1_axi reads", "m0_axi writes", "m1_axi writes")

_PORT = re.compile(r"clk|rst|irq|(?:s_axil|m[01]_axi|[sm]_axis)_[a-z]+")
_TIED_LOW = re.compile(r"irq|m[01]_axi_(?:(?:ar|aw|w)valid|[rb]ready|a[rw]id)")


def stream_bytes(design: Design) -> tuple[int, int] | None:
    """Bytes in a beat of the top's input stream and of its output stream, if it has them."""
    bits = {port.name: port.bits for port in design.ports()}
    if "s_axis_tdata" not in bits:
        return None
    return bits["s_axis_tdata"] // 8, bits["m_axis_tdata"] // 8


def in_harness(
    design: Design, stream_bytes: tuple[int, int] | None = None, runs_ahead: bool = False
) -> Design:
    """The harness with `design` inside it as `dut`. Ports are joined by name.

    `runs_ahead` is faster, for a design that ignores the time: see `hdl/harness_clock.sv`.
    """
    empty = Design("harness", generated={"harness_dut.svh": ""}, roots=HARNESS_ROOTS)
    nets = [name for name in empty.signals().nets if _PORT.fullmatch(name)]
    ports = [port.name for port in design.ports() if port.name in nets]
    parameters = overrides(design.parameters)
    lines = [f"{design.top} {f'#({parameters}) ' if parameters else ''}dut ("]
    lines += [",\n".join(f"    .{name}({name})" for name in ports), ");"]
    lines += [f"assign {n} = '0;" for n in nets if n not in ports and _TIED_LOW.fullmatch(n)]
    in_bytes, out_bytes = stream_bytes or (0, 0)
    harness = Design(
        "harness",
        {
            "HAS_MEMORY": any(re.match(r"m\d_axi_", name) for name in ports),
            "IN_BYTES": in_bytes,
            "OUT_BYTES": out_bytes,
            "RUNS_AHEAD": runs_ahead,
        },
        {**design.generated, "harness_dut.svh": "\n".join(lines) + "\n"},
        (*design.roots, *HARNESS_ROOTS),
    )
    return sdram.with_its_memory(harness)


def bursts_in_flight(counts: int) -> list[str]:
    """The memory model's `in_flight` in words."""
    by_name = {name: counts >> 4 * index & 15 for index, name in enumerate(CHANNELS)}
    return [f"{name}: {count} in flight" for name, count in by_name.items() if count]
