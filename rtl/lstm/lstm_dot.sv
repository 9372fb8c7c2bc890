// One row of the matrix-vector product: 4 x BANKS multipliers, an adder tree and an accumulator.
//
// The operands of a cycle with `valid[0]` are in `sum` three cycles later. `valid[n]` is `valid[0]`
// from n cycles before, and `restart` comes with `valid[2]` on a row's first operands.
module lstm_dot #(
    parameter int BANKS = 3
) (
    input  logic                              clk,
    input  logic        [                2:0] valid,
    input  logic                              restart,
    input  logic        [       64*BANKS-1:0] weights,
    input  logic        [       64*BANKS-1:0] values,
    output logic signed [lstm_pkg::SUM_W-1:0] sum
);
  for (genvar bank = 0; bank < BANKS; bank++) begin : g_bank
    logic signed [33:0] word_sum;
    logic signed [35:0] running;

    for (genvar lane = 0; lane < 4; lane++) begin : g_lane
      logic signed [31:0] product;  // any wider, and Yosys 0.69 maps it wrongly

      always_ff @(posedge clk) begin
        if (valid[0]) begin
          product <= signed'(weights[64*bank+16*lane+:16]) * signed'(values[64*bank+16*lane+:16]);
        end
      end
    end

    always_ff @(posedge clk) begin
      if (valid[1]) begin
        word_sum <= 34'(g_lane[0].product) + 34'(g_lane[1].product) +
            34'(g_lane[2].product) + 34'(g_lane[3].product);
      end
    end

    if (bank == 0) begin : g_first
      assign running = 36'(word_sum);
    end else begin : g_later
      assign running = g_bank[bank-1].running + 36'(word_sum);
    end
  end

  localparam int SUM_W = lstm_pkg::SUM_W;

  always_ff @(posedge clk) begin
    if (valid[2]) sum <= (restart ? SUM_W'(0) : sum) + SUM_W'(g_bank[BANKS-1].running);
  end
endmodule
