// SPDX-License-Identifier: Apache-2.0
// The dot product of TERMS values with a filter's weights: chains of CHAIN taps, then a tree.
//
// `sums` follows by CHAIN + 2 + clog2(chains) cycles with `enable`, and wraps at SUM_W bits.
//
// With FILTERS = 2, each multiplier serves two filters whose weights are within +-127: it takes
// high * 2**17 + low, and four products fit below bit 17. `weights` is [term][filter], and the
// second filter's weight comes less one wherever the first's is negative, which makes that number
// a matter of wiring.

`default_nettype none

module gg_stream_dot_product #(
    parameter int TERMS = 9,  // products in the sum
    parameter int CHAIN = 3,  // multipliers in one chain of adders
    parameter int FILTERS = 1,  // filters that share each multiplier: 1 or 2
    parameter int DATA_W = 8,  // bits in a signed input value
    parameter int WEIGHT_W = 8,  // bits in a signed weight
    parameter int SUM_W = 20  // bits in a sum
) (
    input  wire                               clk,
    input  wire                               enable,
    input  wire  [          TERMS*DATA_W-1:0] values,
    input  wire  [TERMS*FILTERS*WEIGHT_W-1:0] weights,
    output logic [         FILTERS*SUM_W-1:0] sums
);
  localparam bit PACKED = FILTERS == 2;
  localparam int LOW_W = 17;
  localparam int CHAINS = gg_stream_pkg::ceil_div(TERMS, CHAIN);
  localparam int FACTOR_W = PACKED ? LOW_W + WEIGHT_W : WEIGHT_W;
  localparam int PART_W =
      gg_stream_pkg::smaller(PACKED ? LOW_W : DATA_W + WEIGHT_W + $clog2(CHAIN), SUM_W);
  localparam int CHAIN_W = PACKED ? LOW_W + PART_W : PART_W;

  if (CHAIN < 1 || FILTERS < 1 || FILTERS > 2) begin : g_illegal
    $error("gg_stream_dot_product: CHAIN must be at least 1, and FILTERS 1 or 2");
  end
  if (PACKED && (DATA_W > 8 || WEIGHT_W != 8 || CHAIN > 4)) begin : g_illegal_packing
    $error("gg_stream_dot_product: two filters need 8-bit operands and a CHAIN of at most 4");
  end

  logic [FILTERS*CHAINS*PART_W-1:0] parts;

  for (genvar chain = 0; chain < CHAINS; chain++) begin : g_chain
    localparam int TAPS = gg_stream_pkg::smaller(CHAIN, TERMS - chain * CHAIN);

    logic [TAPS*FACTOR_W-1:0] factors;
    logic [CHAIN_W-1:0] early_sum, sum;

    if (PACKED) begin : g_packed
      for (genvar tap = 0; tap < TAPS; tap++) begin : g_tap
        logic signed [WEIGHT_W-1:0] first, second;

        assign {second, first} = weights[(chain*CHAIN+tap)*2*WEIGHT_W+:2*WEIGHT_W];
        assign factors[tap*FACTOR_W+:FACTOR_W] = {second, LOW_W'(first)};
      end

      // The chain starts at 2**16, so the low sum never borrows from the high one.
      assign parts[chain*PART_W+:PART_W] = PART_W'({!sum[LOW_W-1], sum[LOW_W-2:0]});
      assign parts[(CHAINS+chain)*PART_W+:PART_W] = sum[LOW_W+:PART_W];
    end else begin : g_plain
      assign factors = weights[chain*CHAIN*WEIGHT_W+:TAPS*WEIGHT_W];
      assign parts[chain*PART_W+:PART_W] = sum;
    end

    gg_stream_mac_chain #(
        .TAPS(TAPS),
        .DATA_W(DATA_W),
        .WEIGHT_W(FACTOR_W),
        .SUM_W(CHAIN_W),
        .START(PACKED ? 2 ** (LOW_W - 1) : 0)
    ) row (
        .clk,
        .enable,
        .values (values[chain*CHAIN*DATA_W+:TAPS*DATA_W]),
        .weights(factors),
        .sum    (early_sum)
    );

    gg_delay_line #(
        .WIDTH (CHAIN_W),
        .CYCLES(CHAIN - TAPS)
    ) short_row (
        .clk,
        .enable,
        .data(early_sum),
        .delayed(sum)
    );
  end

  for (genvar filter = 0; filter < FILTERS; filter++) begin : g_filter
    gg_stream_tree #(
        .COUNT(CHAINS),
        .VALUE_W(PART_W),
        .RESULT_W(SUM_W)
    ) tree (
        .clk,
        .enable,
        .values(parts[filter*CHAINS*PART_W+:CHAINS*PART_W]),
        .result(sums[filter*SUM_W+:SUM_W])
    );
  end
endmodule

`default_nettype wire
