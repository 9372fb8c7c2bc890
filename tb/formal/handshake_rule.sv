// SPDX-License-Identifier: Apache-2.0
// Valid and the payload hold until ready: asserted of an output, or assumed of an input.

`default_nettype none

module handshake_rule #(
    parameter int WIDTH = 1,  // bits in the payload
    parameter bit ASSUMED = 0  // the channel is an input, so the rule is assumed
) (
    input wire             clk,
    input wire             rst,
    input wire             valid,
    input wire             ready,
    input wire [WIDTH-1:0] payload
);
  logic stalled = 1'b0;
  logic [WIDTH-1:0] previous;

  always @(posedge clk) {stalled, previous} <= {valid && !ready && !rst, payload};

  if (ASSUMED) begin : g_input
    always_comb if (stalled) assume (valid && payload == previous);
  end else begin : g_output
    always_comb if (stalled) stable_until_ready : assert (valid && payload == previous);
  end
endmodule

`default_nettype wire
