"""Routes one module between registers, to time it in seconds and not in a whole design."""

from __future__ import annotations

from dataclasses import replace

from goldgate.errors import InputError
from goldgate.targets.devices import ECP5_25F, ECP5_45F, ECP5_85F
from goldgate.tools.sources import Design, overrides

from ..yosys import synthesize
from .nextpnr import RouteSettings
from .router import Route, route

# Three pins serve any number of ports. Each stimulus bit also depends on itself, or synthesis
# would merge the next bit of the chain with a register of the module that samples this one.
_HARNESS = """
module {name} (input wire clk, input wire serial_in, output wire serial_out);
  logic [{inputs}:0] stimulus;
  logic [{outputs}:0] captured, signature;
  wire [{outputs}:0] response;

  assign response[{outputs}] = stimulus[{inputs}];
  assign serial_out = signature[{outputs}];

  {top} #({parameters}) block ({connections});

  always_ff @(posedge clk) begin
    stimulus <= stimulus ^ (stimulus << 1 | serial_in);
    captured <= response;
    signature <= signature << 1 ^ captured;
  end
endmodule
"""
_FULLEST = 0.7  # of any resource, beyond which a block would be cramped


def route_block(block: Design, target_mhz: float = 100, seed: int = 1) -> Route:
    """At speed grade 6, on the smallest ECP5 with room: the placer's time grows with the device."""
    design = between_registers(block)
    area = synthesize(design, device=ECP5_85F).area
    roomy = (d for d in (ECP5_25F, ECP5_45F) if max(d.shares(area).values()) <= _FULLEST)
    return route(design, RouteSettings(next(roomy, ECP5_85F), target_mhz=target_mhz, seed=seed))


def between_registers(block: Design) -> Design:
    """A top in which registers drive each input of `block` and take each output, on one clock."""
    bits, connections = {"input": 0, "output": 0}, []
    clocks = block.clocks()
    for port in block.ports():
        if port.direction not in bits:
            raise InputError(f"{block.top} cannot be timed alone: {port.name} is {port.direction}")
        net = "clk"
        if port.name not in clocks:
            vector = "stimulus" if port.direction == "input" else "response"
            net = f"{vector}[{bits[port.direction]}+:{port.bits}]"
            bits[port.direction] += port.bits
        connections.append(f".{port.name}({net})")
    name = f"{block.top}_between_registers"
    text = _HARNESS.format(
        name=name,
        top=block.top,
        inputs=bits["input"],
        outputs=bits["output"],
        parameters=overrides(block.parameters),
        connections=", ".join(connections),
    )
    return replace(
        block, top=name, parameters={}, generated={**block.generated, f"{name}.sv": text}
    )
