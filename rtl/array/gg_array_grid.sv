// SPDX-License-Identifier: Apache-2.0
// The ROWS x COLS multipliers of one pixel lane: a vector in and a sum for each column out, every
// cycle, GRID_LATENCY cycles later.
//
// A spare tile of weights, row by row, is written in parts while the working one is in use. `swap`
// makes it the working one, from this vector on. Row r takes its weights r / (ROWS / 4) cycles
// later. Chain q of a pair of columns holds the rows r with
// r % (ROWS / 4) == q.
//
// With `sliding`, the chains are filters in transposed form. A chain then takes one lane, the same
// for all four positions and with no skew, so position k sees the vector of k steps later. Chains
// 0 and 1 take the lanes of their even and odd column. Chains 2 and 3 take them four steps older.

`default_nettype none

module gg_array_grid
  import gg_array_pkg::*;
#(
    parameter int ROWS = 16,  // rows of multipliers: the inputs of one step
    parameter int COLS = 16,  // columns of multipliers: the output channels of one step
    parameter int DATA_W = 8,  // bits in an activation or a weight: 8 or 16
    parameter int PART_W = 256,  // bits of a weight tile that are written at once
    // Chains that multiply in DSPs; the others use LUTs.
    parameter int DSP_CHAINS = ROWS * COLS / 8,
    localparam int LANES = ROWS > COLS ? ROWS : COLS,
    localparam int PARTS = ROWS * COLS * DATA_W / PART_W,
    localparam int INDEX_W = PARTS > 1 ? $clog2(PARTS) : 1,
    localparam int SUM_W = 2 * DATA_W - 1 + $clog2(ROWS)
) (
    input  wire                     clk,
    input  wire                     part_write,
    input  wire  [     INDEX_W-1:0] part_index,
    input  wire  [      PART_W-1:0] part,
    input  wire  [LANES*DATA_W-1:0] vector,
    input  wire                     swap,
    input  wire                     sliding,
    output logic [  COLS*SUM_W-1:0] sums
);
  localparam int CHAINS = ROWS / CHAIN;
  localparam int HALF = (CHAINS + 1) / 2;  // of the chains, which are summed in one cycle
  localparam int VECTOR_W = LANES * DATA_W;
  localparam int CHAIN_SUM_W = 2 * DATA_W + 1;

  // Which lanes of an older vector are read depends on the array's size.
  // verilator lint_off UNUSEDSIGNAL
  logic [CHAIN*VECTOR_W-1:0] older;
  logic [(CHAIN+1)*VECTOR_W-1:0] vectors;
  logic [CHAIN-1:0] slides;
  // verilator lint_on UNUSEDSIGNAL
  logic [CHAIN-1:0] swaps;
  logic [CHAIN-2:0] older_swaps, older_slides;

  assign vectors = {older, vector};
  assign swaps = {older_swaps, swap};
  assign slides = {older_slides, sliding};

  always_ff @(posedge clk) begin
    older <= vectors[CHAIN*VECTOR_W-1:0];
    older_swaps <= swaps[CHAIN-2:0];
    older_slides <= slides[CHAIN-2:0];
  end

  function automatic bit in_fabric(input int row, input int column);
    return column / 2 * CHAINS + row % CHAINS >= DSP_CHAINS;
  endfunction

  function automatic bit is_packed(input int weight);
    return DATA_W == 8 && !in_fabric(weight / COLS, weight % COLS);
  endfunction

  logic [ROWS*COLS*DATA_W-1:0] tile;

  for (genvar p = 0; p < PARTS; p++) begin : g_part
    always_ff @(posedge clk) begin
      if (part_write && part_index == INDEX_W'(p)) begin
        tile[p*PART_W+:PART_W] <= part;
        // Done here, a packed pair's borrow takes one subtractor for each column, not each DSP.
        for (int at = 0; at < PART_W; at += 16) begin
          if (is_packed((p * PART_W + at) / DATA_W)) begin
            tile[p*PART_W+at+8+:8] <= part[at+8+:8] - 8'(part[at+7]);
          end
        end
      end
    end
  end

  for (genvar column = 0; column < COLS; column += 2) begin : g_pair
    for (genvar q = 0; q < CHAINS; q++) begin : g_chain
      logic [CHAIN*DATA_W-1:0] activations, even_weights, odd_weights;
      logic signed [CHAIN_SUM_W-1:0] even_sum, odd_sum;
      logic signed [SUM_W-1:0] even_total, odd_total;

      for (genvar k = 0; k < CHAIN; k++) begin : g_position
        localparam int ROW = k * CHAINS + q;
        localparam int SKEWED = (k * LANES + ROW) * DATA_W;
        localparam int SLID = (q / 2 * CHAIN * LANES + column + q % 2) * DATA_W;

        if (CHAINS > 1 && q < 4) begin : g_slides
          assign activations[k*DATA_W+:DATA_W] =
              slides[k] ? vectors[SLID+:DATA_W] : vectors[SKEWED+:DATA_W];
        end else begin : g_fixed
          assign activations[k*DATA_W+:DATA_W] = vectors[SKEWED+:DATA_W];
        end
        assign even_weights[k*DATA_W+:DATA_W] = tile[(ROW*COLS+column)*DATA_W+:DATA_W];
        assign odd_weights[k*DATA_W+:DATA_W]  = tile[(ROW*COLS+column+1)*DATA_W+:DATA_W];
      end

      gg_array_mac_chain #(
          .DATA_W(DATA_W),
          .IN_FABRIC(in_fabric(q, column))
      ) chain (
          .clk,
          .swap(swaps),
          .activations,
          .even_weights,
          .odd_weights,
          .even_sum,
          .odd_sum
      );

      if (q % HALF == 0) begin : g_first
        assign even_total = SUM_W'(even_sum);
        assign odd_total  = SUM_W'(odd_sum);
      end else begin : g_later
        assign even_total = g_chain[q-1].even_total + SUM_W'(even_sum);
        assign odd_total  = g_chain[q-1].odd_total + SUM_W'(odd_sum);
      end
    end

    logic [SUM_W-1:0] even_first, even_second, odd_first, odd_second;

    always_ff @(posedge clk) begin
      even_first <= g_chain[HALF-1].even_total;
      odd_first <= g_chain[HALF-1].odd_total;
      even_second <= CHAINS > 1 ? g_chain[CHAINS-1].even_total : '0;
      odd_second <= CHAINS > 1 ? g_chain[CHAINS-1].odd_total : '0;
      sums[column*SUM_W+:2*SUM_W] <= {odd_first + odd_second, even_first + even_second};
    end
  end
endmodule

`default_nettype wire
