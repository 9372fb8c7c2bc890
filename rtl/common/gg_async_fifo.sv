// SPDX-License-Identifier: Apache-2.0
// First-word-fall-through FIFO between two unrelated clocks. It holds DEPTH + 1 words.
//
// A word appears at the third or fourth edge of `m_clk` after it enters. From a DEPTH of 8 it
// moves a word in every cycle of the slower clock. `m_data` and `m_valid` are registers, and
// `s_ready` does not depend on `s_valid`. `s_ready` is low during `s_rst`.
//
// Reset both sides together: each must stay in reset until the other has been reset for three of
// its own cycles. `gg_reset_bridge` makes such a pair from one reset, even if a clock is stopped.

`default_nettype none

`include "gg_assert.svh"

module gg_async_fifo #(
    parameter int WIDTH = 8,  // bits in a word
    parameter int DEPTH = 16  // words in its memory, a power of two
) (
    input  wire              s_clk,
    input  wire              s_rst,
    input  wire  [WIDTH-1:0] s_data,
    input  wire              s_valid,
    output logic             s_ready,

    input  wire              m_clk,
    input  wire              m_rst,
    output logic [WIDTH-1:0] m_data,
    output logic             m_valid,
    input  wire              m_ready
);
  localparam int ADDRESS_W = $clog2(DEPTH);
  localparam int COUNT_W = ADDRESS_W + 1;

  if (DEPTH < 2 || DEPTH != 2 ** ADDRESS_W) begin : g_illegal
    $error("gg_async_fifo: DEPTH must be a power of two, at least 2");
  end

  logic [COUNT_W-1:0] s_written, s_fetched, m_written, m_fetched;
  logic push, fetch;

  assign s_ready = !s_rst && (s_written ^ s_fetched) != COUNT_W'(DEPTH);
  assign push = s_valid && s_ready;
  assign fetch = m_written != m_fetched && (!m_valid || m_ready);

  // A word is read only after the count that covers it has crossed, so it is stable by then.
  gg_dual_clock_ram #(
      .WIDTH(WIDTH),
      .DEPTH(DEPTH)
  ) storage (
      .write_clk(s_clk),
      .write_enable(push),
      .write_address(s_written[ADDRESS_W-1:0]),
      .write_data(s_data),
      .read_clk(m_clk),
      .read_enable(fetch),
      .read_address(m_fetched[ADDRESS_W-1:0]),
      .read_data(m_data)
  );

  always_ff @(posedge m_clk) begin
    m_valid <= fetch || (m_valid && !m_ready);
    if (m_rst) m_valid <= 1'b0;
  end

  gg_crossing_counter #(
      .WIDTH(COUNT_W)
  ) writes (
      .s_clk,
      .s_rst,
      .s_increment(push),
      .s_count(s_written),
      .m_clk,
      .m_count(m_written)
  );

  gg_crossing_counter #(
      .WIDTH(COUNT_W)
  ) fetches (
      .s_clk(m_clk),
      .s_rst(m_rst),
      .s_increment(fetch),
      .s_count(m_fetched),
      .m_clk(s_clk),
      .m_count(s_fetched)
  );

  // These also fail if one side is reset without the other.
  `GG_ASSERT(no_overflow, int'(COUNT_W'(s_written - s_fetched)) <= DEPTH, s_clk, s_rst)
  `GG_ASSERT(no_underflow, int'(COUNT_W'(m_written - m_fetched)) <= DEPTH, m_clk, m_rst)
  `GG_ASSERT(no_collision,
             !(push && fetch) || s_written[ADDRESS_W-1:0] != m_fetched[ADDRESS_W-1:0], m_clk, m_rst)
  `GG_ASSERT_STABLE(output_is_stable, m_valid, m_ready, m_data, m_clk, m_rst)
endmodule

`default_nettype wire
