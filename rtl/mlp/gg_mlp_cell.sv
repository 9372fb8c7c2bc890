// One multiplier of the array, with the sum of one weight's gradient.
//
// `product` follows `load` by two cycles. With `accumulate` it is rounded to 18 fraction bits and
// added to the sum, which `restart` begins afresh. `capture` copies the sum to `gradient`.
module gg_mlp_cell (
    input  logic               clk,
    input  logic               load,
    input  logic signed [17:0] coefficient,
    input  logic               multiply,
    input  logic signed [15:0] value,        // a cycle later than `coefficient`
    output logic signed [33:0] product,
    input  logic               accumulate,
    input  logic               restart,
    input  logic               capture,
    output logic        [31:0] gradient
);
  logic signed [17:0] factor;
  logic signed [31:0] sum;

  always_ff @(posedge clk) begin
    if (capture) gradient <= sum;
    if (load) factor <= coefficient;
  end

  gg_mac #(
      .A_W  (18),
      .B_W  (16),
      .SUM_W(32),
      .DROP (8)
  ) multiply_add (
      .clk,
      .multiply,
      .a(factor),
      .b(value),
      .product,
      .add(accumulate),
      .carried(restart ? '0 : sum),
      .sum
  );
endmodule
