// A signed product in a register wider than itself, which Yosys 0.69 miscompiles.
module wide_product (
    input  logic               clk,
    input  logic signed [15:0] a,
    input  logic signed [15:0] b,
    input  logic signed [35:0] c,
    output logic signed [35:0] sum
);
  logic signed [35:0] product;

  always_ff @(posedge clk) begin
    product <= a * b;
    sum <= product + (c >>> 17);
  end
endmodule
