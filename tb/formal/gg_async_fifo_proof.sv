// SPDX-License-Identifier: Apache-2.0
// The clock-crossing FIFO behind its reset bridge, with any two clocks and resets at any time.
//
// Metastability is not modelled. What makes it harmless is proved: one bit crosses at a time.

`default_nettype none

module gg_async_fifo_proof #(
    parameter int DEPTH = 2  // words in its memory, a power of two
) (
    input wire s_clk, m_clk, rst_wanted, pick, s_valid, s_data, m_ready
);
  localparam int COUNT_W = $clog2(DEPTH) + 2;

  logic rst = 1'b0, s_rst, m_rst, s_ready, m_valid, m_data;

  gg_reset_bridge bridge (.clk(s_clk), .rst, .near_rst(s_rst), .far_clk(m_clk), .far_rst(m_rst));
  gg_async_fifo #(1, DEPTH) dut (.*);

  logic [COUNT_W-1:0] entered = '0, left = '0, picked_place;
  logic [COUNT_W-2:0] earlier_writes = '0, earlier_fetches = '0;
  logic tracking = 1'b0, picked;

  always @(posedge s_clk) begin
    rst <= rst_wanted;
    earlier_writes <= s_rst ? '0 : dut.writes.s_gray;
    if (s_valid && s_ready) begin
      entered <= entered + 1'b1;
      if (entered == picked_place) tracking <= 1'b0;
      if (pick) {tracking, picked, picked_place} <= {1'b1, s_data, entered};
    end
    if (s_rst) {entered, tracking} <= '0;
  end

  always @(posedge m_clk) begin
    earlier_fetches <= m_rst ? '0 : dut.fetches.s_gray;
    if (m_valid && m_ready) left <= left + 1'b1;
    if (m_rst) left <= '0;
  end

  wire [COUNT_W-1:0] held = entered - left;
  wire its_turn = m_valid && tracking && left == picked_place;

  function automatic logic one_bit_at_most(input logic [COUNT_W-2:0] changes);
    return (changes & (changes - 1'b1)) == '0;
  endfunction

  always_comb begin
    if (!s_rst) begin
      never_overfull : assert (held <= DEPTH + 1);
      valid_only_with_a_word : assert (!m_valid || held != 0);
      leaves_in_its_turn : assert (!its_turn || m_data == picked);
      writes_cross_by_bits : assert (one_bit_at_most(earlier_writes ^ dut.writes.s_gray));
      fetches_cross_by_bits : assert (one_bit_at_most(earlier_fetches ^ dut.fetches.s_gray));

      fills : cover (held == DEPTH + 1);
      a_picked_word_leaves : cover (its_turn && picked && left != 0);
    end
  end
endmodule

`default_nettype wire
