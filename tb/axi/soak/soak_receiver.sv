// SPDX-License-Identifier: Apache-2.0
// Takes from a channel at random, and checks that valid and the payload hold during a stall.

`default_nettype none

module soak_receiver #(
    parameter int WIDTH = 8  // bits in the payload
) (
    input  wire              clk,
    input  wire              rst,
    input  wire  [     31:0] seed,
    input  wire              stalls,
    input  wire              willing,
    input  wire  [WIDTH-1:0] payload,
    input  wire              valid,
    output logic             ready,
    output logic             taken
);
  logic [WIDTH-1:0] previous_payload;
  logic stalled, go;

  soak_pacer pacer (
      .random(),
      .*
  );

  assign ready = go && willing;
  assign taken = valid && ready;

  always @(posedge clk) begin
    {stalled, previous_payload} <= {!rst && valid && !ready, payload};
    if (!rst && stalled && {valid, payload} !== {1'b1, previous_payload}) begin
      $fatal(1, "%m: valid or the payload changed during a stall");
    end
  end
endmodule

`default_nettype wire
