// An offer stands unchanged until it is taken: asserted of an output, or assumed of an input.
module held_offer #(
    parameter int WIDTH   = 1,
    parameter bit ASSUMED = 0
) (
    input logic             clk,
    input logic             rst,
    input logic             valid,
    input logic             ready,
    input logic [WIDTH-1:0] payload
);
  logic stalled = 1'b0;
  logic [WIDTH-1:0] offered;

  always @(posedge clk) {stalled, offered} <= {valid && !ready && !rst, payload};

  if (ASSUMED) begin : g_input
    always_comb if (stalled) assume (valid && payload == offered);
  end else begin : g_output
    always_comb if (stalled) offer_stands : assert (valid && payload == offered);
  end
endmodule
