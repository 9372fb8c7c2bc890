// SPDX-License-Identifier: Apache-2.0
// Finds the block boundary by slipping, as 10GBASE-R does.
//
// It locks after 64 good headers in a row, and slips at any bad one until then. Once locked, it
// slips and starts again at the 16th bad header in a window of 64.

`default_nettype none

module gg_link_block_lock (
    input  wire        clk,
    input  wire        rst,
    input  wire  [1:0] header,
    input  wire        valid,
    output logic       slip,
    output logic       locked
);
  localparam logic [1:0] STALE_BLOCKS = 2'd3;  // cut before a slip takes effect

  logic [5:0] seen;
  logic [3:0] bad_seen;
  logic [1:0] stale;
  logic bad;

  assign bad = header[0] == header[1];

  always_ff @(posedge clk) begin
    slip <= 1'b0;
    if (valid) begin
      if (stale != '0) begin
        stale <= stale - 1'b1;
      end else if (bad && (!locked || bad_seen == '1)) begin
        slip <= 1'b1;
        locked <= 1'b0;
        stale <= STALE_BLOCKS;
        seen <= '0;
        bad_seen <= '0;
      end else begin
        seen <= seen + 1'b1;
        bad_seen <= seen == '1 ? '0 : bad_seen + 4'(bad);
        if (seen == '1) locked <= 1'b1;
      end
    end
    if (rst) begin
      slip <= 1'b0;
      locked <= 1'b0;
      stale <= '0;
      seen <= '0;
      bad_seen <= '0;
    end
  end
endmodule

`default_nettype wire
