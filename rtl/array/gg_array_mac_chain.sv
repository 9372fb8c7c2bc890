// SPDX-License-Identifier: Apache-2.0
// Four multiply-adds in a row for each of two columns, which share their activations.
//
// Position k takes its activation k cycles after position 0, and `swap[k]` loads its weights in
// the cycle of their first activation. The sums follow position 0's activation by seven cycles.
//
// Eight-bit columns share one DSP for each position, 17 bits apart, which is exact only for
// weights of -127 to 127. A negative even weight borrows from the odd one, which must come with
// that 1 already taken off. IN_FABRIC builds plain multipliers from LUTs instead.

`default_nettype none

module gg_array_mac_chain
  import gg_array_pkg::*;
#(
    parameter int DATA_W = 8,  // bits in an activation or a weight: 8 or 16
    parameter bit IN_FABRIC = 1'b0,  // multiply in LUTs and not in DSPs
    localparam int SUM_W = 2 * DATA_W + 1
) (
    input  wire                            clk,
    input  wire         [       CHAIN-1:0] swap,
    input  wire         [CHAIN*DATA_W-1:0] activations,
    input  wire         [CHAIN*DATA_W-1:0] even_weights,
    input  wire         [CHAIN*DATA_W-1:0] odd_weights,
    output logic signed [       SUM_W-1:0] even_sum,
    output logic signed [       SUM_W-1:0] odd_sum
);
  if (DATA_W == 8 && !IN_FABRIC) begin : g_packed
    for (genvar k = 0; k < CHAIN; k++) begin : g_position
      logic signed [7:0] activation, even, odd;
      logic signed [24:0] pair;
      logic signed [32:0] unused_product;
      logic signed [47:0] carried, partial;

      assign even = even_weights[8*k+:8];
      assign odd  = odd_weights[8*k+:8];
      if (k == 0) begin : g_first
        assign carried = 48'sd1 <<< 16;  // keeps the even sum positive, so it borrows nothing
      end else begin : g_later
        assign carried = g_position[k-1].partial;
      end

      always_ff @(posedge clk) begin
        if (swap[k]) pair <= {odd, 17'(even)};
        activation <= activations[8*k+:8];
      end

      gg_mac #(
          .A_W  (25),
          .B_W  (8),
          .SUM_W(48)
      ) multiply_add (
          .clk,
          .multiply(1'b1),
          .a(pair),
          .b(activation),
          .product(unused_product),
          .add(1'b1),
          .carried,
          .sum(partial)
      );
    end

    logic [33:0] both;
    logic [13:0] unused_sign;

    assign {unused_sign, both} = g_position[CHAIN-1].partial;

    always_ff @(posedge clk) begin
      even_sum <= {!both[16], both[15:0]};
      odd_sum  <= both[33:17];
    end
  end else begin : g_apart
    gg_array_column_chain #(
        .DATA_W(DATA_W),
        .IN_FABRIC(IN_FABRIC)
    ) even (
        .clk,
        .swap,
        .activations,
        .weights(even_weights),
        .sum(even_sum)
    );
    gg_array_column_chain #(
        .DATA_W(DATA_W),
        .IN_FABRIC(IN_FABRIC)
    ) odd (
        .clk,
        .swap,
        .activations,
        .weights(odd_weights),
        .sum(odd_sum)
    );
  end
endmodule

`default_nettype wire
