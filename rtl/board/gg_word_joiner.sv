// SPDX-License-Identifier: Apache-2.0
// Joins PARTS beats into a word, the first lowest. `s_last` ends a word early, with zeros above.
//
// One beat a cycle. The outputs are registers, and `s_ready` depends on `m_ready`.

`default_nettype none

`include "gg_assert.svh"

module gg_word_joiner #(
    parameter int WIDTH = 8,  // bits in a beat
    parameter int PARTS = 8  // beats in a word
) (
    input  wire                    clk,
    input  wire                    rst,
    input  wire  [      WIDTH-1:0] s_data,
    input  wire                    s_last,
    input  wire                    s_valid,
    output logic                   s_ready,
    output logic [PARTS*WIDTH-1:0] m_data,
    output logic                   m_last,
    output logic                   m_valid,
    input  wire                    m_ready
);
  logic [$clog2(PARTS+1)-1:0] part;
  logic completes;

  assign s_ready   = !m_valid || m_ready;
  assign completes = s_last || int'(part) == PARTS - 1;

  always_ff @(posedge clk) begin
    if (m_ready) m_valid <= 1'b0;
    if (s_valid && s_ready) begin
      if (part == '0) m_data <= '0;
      for (int index = 0; index < PARTS; index++) begin
        if (int'(part) == index) m_data[index*WIDTH+:WIDTH] <= s_data;
      end
      m_last <= s_last;
      m_valid <= completes;
      part <= completes ? '0 : part + 1'b1;
    end
    if (rst) {m_valid, part} <= '0;
  end

  `GG_ASSERT(part_is_in_range, int'(part) < PARTS)
  `GG_ASSERT_STABLE(output_is_stable, m_valid, m_ready, {m_last, m_data})
endmodule

`default_nettype wire
