// SPDX-License-Identifier: Apache-2.0
// One column of `gg_array_mac_chain`, with a multiplier of its own at each position, and the same
// timing.

`default_nettype none

module gg_array_column_chain
  import gg_array_pkg::*;
#(
    parameter int DATA_W = 16,  // bits in an activation or a weight: 8 or 16
    parameter bit IN_FABRIC = 1'b0,  // multiply in LUTs and not in DSPs
    localparam int SUM_W = 2 * DATA_W + 2
) (
    input  wire                            clk,
    input  wire         [       CHAIN-1:0] swap,
    input  wire         [CHAIN*DATA_W-1:0] activations,
    input  wire         [CHAIN*DATA_W-1:0] weights,
    output logic signed [       SUM_W-1:0] sum
);
  for (genvar k = 0; k < CHAIN; k++) begin : g_position
    logic signed [DATA_W-1:0] next_weight, weight;
    logic signed [SUM_W-1:0] carried, partial;

    if (k == 0) begin : g_first
      assign carried = '0;
    end else begin : g_later
      assign carried = g_position[k-1].partial;
    end

    assign next_weight = weights[DATA_W*k+:DATA_W];

    always_ff @(posedge clk) if (swap[k]) weight <= next_weight;

    if (IN_FABRIC) begin : g_fabric
      logic signed [2*DATA_W-1:0] product;
      logic carry;

      gg_lut_multiplier multiplier (
          .clk,
          .activation(activations[DATA_W*k+:DATA_W]),
          .weight,
          .product,
          .carry
      );

      always_ff @(posedge clk) partial <= carried + SUM_W'(product) + SUM_W'({1'b0, carry});
    end else begin : g_dsp
      logic signed [DATA_W-1:0] activation;
      logic signed [2*DATA_W-1:0] unused_product;

      always_ff @(posedge clk) activation <= activations[DATA_W*k+:DATA_W];

      gg_mac #(
          .A_W  (DATA_W),
          .B_W  (DATA_W),
          .SUM_W(SUM_W)
      ) multiply_add (
          .clk,
          .multiply(1'b1),
          .a(weight),
          .b(activation),
          .product(unused_product),
          .add(1'b1),
          .carried,
          .sum(partial)
      );
    end
  end

  // The fabric's multiplier is one stage longer.
  if (IN_FABRIC) begin : g_direct
    assign sum = g_position[CHAIN-1].partial;
  end else begin : g_delayed
    always_ff @(posedge clk) sum <= g_position[CHAIN-1].partial;
  end
endmodule

`default_nettype wire
