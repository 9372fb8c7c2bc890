// SPDX-License-Identifier: Apache-2.0
// `expired` is high once `waiting` has been for more than `limit` cycles in a row.

`default_nettype none

module gg_link_watchdog (
    input  wire         clk,
    input  wire         rst,
    input  wire  [31:0] limit,
    input  wire         waiting,
    output logic        expired
);
  logic [31:0] waited;

  always_ff @(posedge clk) begin
    if (rst || !waiting) begin
      waited  <= '0;
      expired <= 1'b0;
    end else if (waited >= limit) begin
      expired <= 1'b1;
    end else begin
      waited <= waited + 1'b1;
    end
  end
endmodule

`default_nettype wire
