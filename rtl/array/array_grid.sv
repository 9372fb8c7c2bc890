// The ROWS x COLS multipliers of one pixel lane: a vector in and a sum for each column out, every
// cycle, GRID_LATENCY cycles later.
//
// `swap` makes `tile` the working weights, from this vector on. Row r reads its part of the tile
// r / (ROWS / 4) cycles later. Chain q of a pair of columns holds the rows r with
// r % (ROWS / 4) == q.
//
// With `sliding`, the chains are filters in transposed form. A chain then takes one lane, the same
// for all four positions and with no skew, so position k sees the vector of k steps later. Chains
// 0 and 1 take the lanes of their even and odd column. Chains 2 and 3 take them four steps older.
module array_grid
  import array_pkg::*;
#(
    parameter int ROWS = 16,
    parameter int COLS = 16,
    parameter int DATA_W = 8,
    parameter int DSP_COLS = COLS,  // the other columns multiply in LUTs
    localparam int LANES = ROWS > COLS ? ROWS : COLS,
    localparam int SUM_W = 2 * DATA_W - 1 + $clog2(ROWS)
) (
    input  logic                        clk,
    input  logic [    LANES*DATA_W-1:0] vector,
    input  logic                        swap,
    input  logic                        sliding,
    input  logic [ROWS*COLS*DATA_W-1:0] tile,
    output logic [      COLS*SUM_W-1:0] sums
);
  localparam int CHAINS = ROWS / CHAIN;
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

      array_mac_chain #(
          .DATA_W(DATA_W),
          .IN_FABRIC(column >= DSP_COLS)
      ) chain (
          .swap(swaps),
          .*
      );

      if (q == 0) begin : g_first
        assign even_total = SUM_W'(even_sum);
        assign odd_total  = SUM_W'(odd_sum);
      end else begin : g_later
        assign even_total = g_chain[q-1].even_total + SUM_W'(even_sum);
        assign odd_total  = g_chain[q-1].odd_total + SUM_W'(odd_sum);
      end
    end

    always_ff @(posedge clk) begin
      sums[column*SUM_W+:2*SUM_W] <= {g_chain[CHAINS-1].odd_total, g_chain[CHAINS-1].even_total};
    end
  end
endmodule
