// SPDX-License-Identifier: Apache-2.0
// The ROWS x COLS multipliers of one pixel lane: a vector in and a sum for each column out, every
// cycle, GRID_LATENCY cycles later.
//
// `swap` takes the weights of `tile`, from this vector on. Row r takes its weights r / (ROWS / 4)
// cycles later. Chain q of a pair of columns holds the rows r with r % (ROWS / 4) == q. With
// `wide`, odd rows take the high bytes of 16-bit codes, and count 256 times.
//
// In a sliding pass the chains are filters in transposed form. Chains 0 and 1 take the near taps of
// the even and the odd column's lane (see `gg_array_sliding_taps`), and chains 2 and 3 the far
// ones. A chain makes two sums. The one with the odd column's weights waits for one row of steps,
// and then joins the one with the even column's, which gives a lane four rows of four taps.

`default_nettype none

module gg_array_grid
  import gg_array_pkg::*;
#(
    parameter int ROWS = 16,  // rows of multipliers: the inputs of one step
    parameter int COLS = 16,  // columns of multipliers: the output channels of one step
    parameter int DATA_W = 8,  // bits in an activation or a weight: 8 or 16
    parameter int SUM_W = 21,  // bits in a column's sum
    parameter bit QUADS = 1'b0,  // a step can read 2 x 2 pixels
    parameter int PRODUCTS_PER_DSP = 2,  // of 8 bits: 1 or 2
    parameter int LUT_PRODUCTS = 0,  // that are made in LUTs and not in DSPs, a multiple of CHAIN
    localparam int LANES = ROWS > COLS ? ROWS : COLS
) (
    input  wire                         clk,
    input  wire  [ROWS*COLS*DATA_W-1:0] tile,
    input  wire                         swap,
    input  wire  [    LANES*DATA_W-1:0] vector,
    input  wire  [        2*DATA_W-1:0] pad,     // for an even lane and an odd one
    input  wire                         wide,
    input  wire  slide_t                slide,   // a cycle before its vector
    input  wire  [   3*COLS*DATA_W-1:0] quad_taps,  // from `gg_array_quad_reader`
    output logic [      COLS*SUM_W-1:0] sums
);
  localparam int CHAINS = ROWS / CHAIN;
  localparam bit CAN_SLIDE = CHAINS > 1;
  localparam int CHAIN_SUM_W = 2 * DATA_W + 2;
  localparam int HALF_W = CHAIN_SUM_W + $clog2((CHAINS + 1) / 2);  // a sum of every other chain
  localparam int INDEX_W = $clog2(LINE_STEPS);
  localparam int TAPS_W = CHAIN * DATA_W;
  localparam int TO_CHAIN_SUMS = GRID_LATENCY - 2;

  // Which taps are read depends on the array's size.
  // verilator lint_off UNUSEDSIGNAL
  logic [2*COLS*TAPS_W-1:0] taps;
  logic [TAPS_W-1:0] sliding_mask;  // of the positions that are in a sliding pass
  // verilator lint_on UNUSEDSIGNAL
  logic [CHAINS*TAPS_W-1:0] skewed;  // each chain's rows of `vector`, position k's k cycles late
  logic [CHAIN-1:0] slides;
  logic [CHAIN-1:0] swaps;
  logic [CHAIN-2:0] older_swaps;
  logic [INDEX_W-1:0] index, index_7;
  logic first_row, first_row_7, slides_7, wide_7, slides_8, shifts_8;

  assign swaps = {older_swaps, swap};

  gg_array_sliding_taps #(
      .COLS  (COLS),
      .DATA_W(DATA_W),
      .QUADS (QUADS)
  ) sliding (
      .clk,
      .slide,
      .vector(vector[COLS*DATA_W-1:0]),
      .pad,
      .quad_taps,
      .index,
      .first_row,
      .near(taps[0+:COLS*TAPS_W]),
      .far(taps[COLS*TAPS_W+:COLS*TAPS_W])
  );

  gg_delay_line #(3 + INDEX_W, TO_CHAIN_SUMS) to_chain_sums (
      .clk,
      .enable(1'b1),
      .data({CAN_SLIDE && slides[0], wide, first_row, index}),
      .delayed({slides_7, wide_7, first_row_7, index_7})
  );

  always_ff @(posedge clk) begin
    older_swaps <= swaps[CHAIN-2:0];
    slides <= {slides[CHAIN-2:0], slide.slides};
    slides_8 <= slides_7;
    shifts_8 <= wide_7 && !slides_7;
  end

  for (genvar k = 0; k < CHAIN; k++) begin : g_skew
    logic [CHAINS*DATA_W-1:0] rows;

    gg_delay_line #(CHAINS * DATA_W, k) to_position (
        .clk,
        .enable(1'b1),
        .data(vector[k*CHAINS*DATA_W+:CHAINS*DATA_W]),
        .delayed(rows)
    );

    assign sliding_mask[k*DATA_W+:DATA_W] = {DATA_W{slides[k]}};

    for (genvar q = 0; q < CHAINS; q++) begin : g_chain
      assign skewed[q*TAPS_W+k*DATA_W+:DATA_W] = rows[q*DATA_W+:DATA_W];
    end
  end

  for (genvar column = 0; column < COLS; column += 2) begin : g_pair
    for (genvar q = 0; q < CHAINS; q++) begin : g_chain
      logic [TAPS_W-1:0] activations, even_weights, odd_weights;
      logic signed [CHAIN_SUM_W-1:0] even_sum, odd_sum;
      logic signed [HALF_W-1:0] even_total, odd_total;

      if (CAN_SLIDE && q < 4) begin : g_slides
        // Synthesis finds the first choice redundant. It lets a simulator skip the taps.
        assign activations = slides == '0 ? skewed[q*TAPS_W+:TAPS_W]
            : (taps[(q/2*COLS+column+q%2)*TAPS_W+:TAPS_W] & sliding_mask)
              | (skewed[q*TAPS_W+:TAPS_W] & ~sliding_mask);
      end else begin : g_fixed
        assign activations = skewed[q*TAPS_W+:TAPS_W];
      end

      for (genvar k = 0; k < CHAIN; k++) begin : g_position
        localparam int ROW = k * CHAINS + q;
        localparam int EVEN = tile_index(ROW, column, COLS) * DATA_W;
        localparam int ODD = tile_index(ROW, column + 1, COLS) * DATA_W;

        assign even_weights[k*DATA_W+:DATA_W] = tile[EVEN+:DATA_W];
        assign odd_weights[k*DATA_W+:DATA_W]  = tile[ODD+:DATA_W];
      end

      // The last chains are the ones in LUTs.
      localparam int LATER_PRODUCTS = ROWS * (COLS - column) - 2 * CHAIN * (q + 1);

      gg_array_mac_chain #(
          .DATA_W(DATA_W),
          .PRODUCTS_PER_DSP(PRODUCTS_PER_DSP),
          .LUT_COLUMNS(LUT_PRODUCTS > LATER_PRODUCTS ? (LUT_PRODUCTS - LATER_PRODUCTS) / CHAIN : 0)
      ) chain (
          .clk,
          .swap(swaps),
          .activations,
          .even_weights,
          .odd_weights,
          .even_sum,
          .odd_sum
      );

      if (q < 2) begin : g_first
        assign even_total = HALF_W'(even_sum);
        assign odd_total  = HALF_W'(odd_sum);
      end else begin : g_later
        assign even_total = g_chain[q-2].even_total + HALF_W'(even_sum);
        assign odd_total  = g_chain[q-2].odd_total + HALF_W'(odd_sum);
      end
    end

    // `low` is of the even chains, and `high` of the odd ones. `above` is of the row before.
    localparam int LOW = CHAINS > 1 ? CHAINS - 2 : 0;
    localparam int HIGH = CHAINS - 1;

    logic signed [HALF_W-1:0] even_low, even_high, odd_low, odd_high, even_above, odd_above;
    logic signed [SUM_W-1:0] even_rest, odd_rest, even_column, odd_column;
    logic [2*HALF_W-1:0] waiting;

    gg_lut_ram #(
        .WIDTH(2 * HALF_W),
        .DEPTH(LINE_STEPS)
    ) row_above (
        .clk,
        .write_enable(slides_7),
        .write_address(index_7),
        .write_data({g_chain[HIGH].odd_total, g_chain[LOW].odd_total}),
        .read_address(index_7),
        .read_data(waiting)
    );

    assign even_rest = slides_8 ? SUM_W'(even_above)
        : shifts_8 ? SUM_W'(even_high) <<< 8 : SUM_W'(even_high);
    assign odd_rest = slides_8 ? SUM_W'(odd_above)
        : shifts_8 ? SUM_W'(odd_high) <<< 8 : SUM_W'(odd_high);
    assign sums[column*SUM_W+:2*SUM_W] = {odd_column, even_column};

    always_ff @(posedge clk) begin
      even_low <= g_chain[LOW].even_total;
      odd_low <= g_chain[LOW].odd_total;
      even_high <= CHAINS > 1 ? g_chain[HIGH].even_total : '0;
      odd_high <= CHAINS > 1 ? g_chain[HIGH].odd_total : '0;
      if (slides_7) {odd_above, even_above} <= first_row_7 ? '0 : waiting;
      even_column <= SUM_W'(even_low) + even_rest;
      odd_column <= SUM_W'(slides_8 ? even_high : odd_low) + odd_rest;
    end
  end
endmodule

`default_nettype wire
