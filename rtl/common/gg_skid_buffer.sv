// SPDX-License-Identifier: Apache-2.0
// Register slice: every output is a register, so it cuts the data, valid and ready paths.
//
// One word a cycle, with one cycle of latency. It holds up to two words.

`default_nettype none

`include "gg_assert.svh"

module gg_skid_buffer #(
    parameter int WIDTH = 8  // bits in a word
) (
    input  wire              clk,
    input  wire              rst,
    input  wire  [WIDTH-1:0] s_data,
    input  wire              s_valid,
    output logic             s_ready,
    output logic [WIDTH-1:0] m_data,
    output logic             m_valid,
    input  wire              m_ready
);
  logic [WIDTH-1:0] spare;  // holds a word while `s_ready` is low

  always_ff @(posedge clk) begin
    if (!m_valid || m_ready) begin
      if (!s_ready) m_data <= spare;
      else if (s_valid) m_data <= s_data;
      m_valid <= s_valid || !s_ready;
      s_ready <= 1'b1;
    end else if (s_valid && s_ready) begin
      spare   <= s_data;
      s_ready <= 1'b0;
    end
    if (rst) begin
      m_valid <= 1'b0;
      s_ready <= 1'b1;
    end
  end

  `GG_ASSERT(ready_when_empty, m_valid || s_ready)
  `GG_ASSERT_STABLE(output_is_stable, m_valid, m_ready, m_data)
endmodule

`default_nettype wire
