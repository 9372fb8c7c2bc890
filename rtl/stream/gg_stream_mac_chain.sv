// SPDX-License-Identifier: Apache-2.0
// One kernel row: `sum` is START + the TAPS products, TAPS + 2 cycles with `enable` later.
//
// The partial sum moves through a register at each tap, as in a transposed filter, and tap n gets
// its operands n cycles late to meet it. Each tap is one DSP48E1, joined by the cascade. Sums wrap
// at SUM_W bits, so only the final total has to fit.

`default_nettype none

module gg_stream_mac_chain #(
    parameter int TAPS = 3,  // products in the sum
    parameter int DATA_W = 8,  // bits in a signed input value
    parameter int WEIGHT_W = 8,  // bits in a signed weight
    parameter int SUM_W = 18,  // bits in a sum
    parameter int START = 0  // a constant that is added to it
) (
    input  wire                      clk,
    input  wire                      enable,
    input  wire  [  TAPS*DATA_W-1:0] values,
    input  wire  [TAPS*WEIGHT_W-1:0] weights,
    output logic [        SUM_W-1:0] sum
);
  localparam int PRODUCT_W = gg_stream_pkg::smaller(DATA_W + WEIGHT_W, SUM_W);

  for (genvar tap = 0; tap < TAPS; tap++) begin : g_tap
    logic signed [DATA_W-1:0] value;
    logic signed [WEIGHT_W-1:0] weight;
    logic signed [PRODUCT_W-1:0] unused_product;
    logic signed [SUM_W-1:0] incoming, partial;

    gg_delay_line #(
        .WIDTH (DATA_W),
        .CYCLES(tap + 1)
    ) value_skew (
        .clk,
        .enable,
        .data(values[tap*DATA_W+:DATA_W]),
        .delayed(value)
    );

    gg_delay_line #(
        .WIDTH (WEIGHT_W),
        .CYCLES(tap + 1)
    ) weight_skew (
        .clk,
        .enable,
        .data(weights[tap*WEIGHT_W+:WEIGHT_W]),
        .delayed(weight)
    );

    if (tap == 0) begin : g_first
      assign incoming = SUM_W'(START);
    end else begin : g_later
      assign incoming = g_tap[tap-1].partial;
    end

    gg_mac #(
        .A_W  (DATA_W),
        .B_W  (WEIGHT_W),
        .SUM_W(SUM_W)
    ) multiply_add (
        .clk,
        .multiply(enable),
        .a(value),
        .b(weight),
        .product(unused_product),
        .add(enable),
        .carried(incoming),
        .sum(partial)
    );
  end

  assign sum = g_tap[TAPS-1].partial;
endmodule

`default_nettype wire
