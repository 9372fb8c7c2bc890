// Takes from a channel at random, and checks that a stalled offer neither falls nor changes.
module soak_receiver #(
    parameter int WIDTH = 8
) (
    input  logic             clk,
    input  logic             rst,
    input  logic [     31:0] seed,
    input  logic             stalls,
    input  logic             willing,
    input  logic [WIDTH-1:0] payload,
    input  logic             valid,
    output logic             ready,
    output logic             taken
);
  logic [WIDTH-1:0] offered;
  logic stalled, go;

  soak_pacer pacer (
      .random(),
      .*
  );

  assign ready = go && willing;
  assign taken = valid && ready;

  always @(posedge clk) begin
    {stalled, offered} <= {!rst && valid && !ready, payload};
    if (!rst && stalled && {valid, payload} !== {1'b1, offered}) begin
      $fatal(1, "%m: a stalled offer changed");
    end
  end
endmodule
