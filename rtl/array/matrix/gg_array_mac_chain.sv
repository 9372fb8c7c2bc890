// SPDX-License-Identifier: Apache-2.0
// Four multiply-adds in a row for each of two columns, which share their activations.
//
// Position k takes its activation k cycles after position 0, and `swap[k]` loads its weights in
// the cycle of their first activation. The sums follow position 0's activation by seven cycles.
//
// With two PRODUCTS_PER_DSP, the columns share one DSP for each position, 16 bits apart. The even
// sum needs 17 bits, so its sign overlaps the odd sum's lowest bit. That bit is worked out beside
// the DSPs, which tells the two apart for every weight, -128 included.

`default_nettype none

module gg_array_mac_chain
  import gg_array_pkg::*;
#(
    parameter int DATA_W = 8,  // bits in an activation or a weight: 8 or 16
    parameter int PRODUCTS_PER_DSP = 2,  // of 8 bits: 1 or 2
    parameter int LUT_COLUMNS = 0,  // that multiply in LUTs: 1 is the odd one, and more is both
    localparam int SUM_W = 2 * DATA_W + 2
) (
    input  wire                            clk,
    input  wire         [       CHAIN-1:0] swap,
    input  wire         [CHAIN*DATA_W-1:0] activations,
    input  wire         [CHAIN*DATA_W-1:0] even_weights,
    input  wire         [CHAIN*DATA_W-1:0] odd_weights,
    output logic signed [       SUM_W-1:0] even_sum,
    output logic signed [       SUM_W-1:0] odd_sum
);
  if (DATA_W == 8 && PRODUCTS_PER_DSP == 2 && LUT_COLUMNS == 0) begin : g_packed
    localparam logic [8*CHAIN-1:0] LOW_BITS = {CHAIN{8'h01}};

    // A byte for each position. In `parities`, its bit 0 is the odd sum's, a cycle before `partial`.
    logic [8*CHAIN-1:0] held, held_odd, parities;

    always_ff @(posedge clk) begin
      held <= activations;
      parities <= (parities << 8 ^ held_odd & held) & LOW_BITS;
    end

    for (genvar k = 0; k < CHAIN; k++) begin : g_position
      logic signed [7:0] next_even, next_odd;
      // Extended when they are loaded, which is seldom. Synthesis keeps one copy of each sign.
      logic signed [24:0] even, odd, pair;
      logic signed [32:0] unused_product;
      logic signed [47:0] carried, partial;

      if (k == 0) begin : g_first
        assign carried = -48'sd1;  // less one, the largest even sum fits 17 bits too
      end else begin : g_later
        assign carried = g_position[k-1].partial;
      end

      assign next_even = even_weights[8*k+:8];
      assign next_odd = odd_weights[8*k+:8];

      always_ff @(posedge clk) begin
        if (swap[k]) begin
          even <= 25'(next_even);
          odd <= 25'(next_odd) <<< 16;
          held_odd[8*k+:8] <= next_odd;
        end
      end

      // The DSP's pre-adder. Yosys 0.69 maps it wrongly if two grids share a register after it.
      assign pair = odd + even;

      gg_mac #(
          .A_W  (25),
          .B_W  (8),
          .SUM_W(48)
      ) multiply_add (
          .clk,
          .multiply(1'b1),
          .a(pair),
          .b(held[8*k+:8]),
          .product(unused_product),
          .add(1'b1),
          .carried,
          .sum(partial)
      );
    end

    logic [33:0] both;
    logic [13:0] unused_sign;
    logic odd_parity, borrowed;

    assign {unused_sign, both} = g_position[CHAIN-1].partial;
    assign borrowed = both[16] ^ odd_parity;

    always_ff @(posedge clk) begin
      odd_parity <= parities[8*(CHAIN-1)];
      even_sum <= {borrowed, borrowed, both[15:0]} + 1'b1;
      odd_sum <= both[33:16] + SUM_W'(borrowed);
    end
  end else begin : g_apart
    gg_array_column_chain #(
        .DATA_W(DATA_W),
        .IN_FABRIC(LUT_COLUMNS > 1)
    ) even (
        .clk,
        .swap,
        .activations,
        .weights(even_weights),
        .sum(even_sum)
    );
    gg_array_column_chain #(
        .DATA_W(DATA_W),
        .IN_FABRIC(LUT_COLUMNS > 0)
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
