// SPDX-License-Identifier: Apache-2.0
// A signed product in a register wider than itself, which Yosys 0.69 miscompiles.

`default_nettype none

module wide_product (
    input  wire                clk,
    input  wire  signed [15:0] a,
    input  wire  signed [15:0] b,
    input  wire  signed [35:0] c,
    output logic signed [35:0] sum
);
  logic signed [35:0] product;

  always_ff @(posedge clk) begin
    product <= a * b;
    sum <= product + (c >>> 17);
  end
endmodule

`default_nettype wire
