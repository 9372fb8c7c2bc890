// SPDX-License-Identifier: Apache-2.0
// Counts in one clock domain, wrapping, and outputs the count in another.
//
// The count crosses in Gray code, so `m_count` is always a value that `s_count` held, at most
// three cycles of `m_clk` ago. `s_rst` is the exception: hold whatever reads `m_count` in reset
// with it, by `gg_reset_bridge`.

`default_nettype none

`include "gg_assert.svh"

module gg_crossing_counter #(
    parameter int WIDTH = 8  // bits in the count
) (
    input  wire              s_clk,
    input  wire              s_rst,
    input  wire              s_increment,
    output logic [WIDTH-1:0] s_count,
    input  wire              m_clk,
    output logic [WIDTH-1:0] m_count
);
  logic [WIDTH-1:0] following, s_gray, m_gray;

  assign following = s_count + 1'b1;

  always_ff @(posedge s_clk) begin
    if (s_increment) begin
      s_count <= following;
      s_gray  <= following ^ (following >> 1);
    end
    if (s_rst) begin
      s_count <= '0;
      s_gray  <= '0;
    end
  end

  gg_synchronizer #(
      .WIDTH(WIDTH)
  ) crossing (
      .clk(m_clk),
      .source(s_gray),
      .synchronized(m_gray)
  );

  function automatic logic [WIDTH-1:0] from_gray(input logic [WIDTH-1:0] gray);
    logic [WIDTH-1:0] binary;
    binary = gray;
    for (int distance = 1; distance < WIDTH; distance *= 2) binary ^= binary >> distance;
    return binary;
  endfunction

  assign m_count = from_gray(m_gray);

  `GG_ASSERT(crosses_in_gray_code, s_gray == (s_count ^ (s_count >> 1)), s_clk, s_rst)
endmodule

`default_nettype wire
