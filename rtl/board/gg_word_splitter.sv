// SPDX-License-Identifier: Apache-2.0
// Gives each word as PARTS beats, the lowest first, one a cycle and with no register between.

`default_nettype none

`include "gg_assert.svh"

module gg_word_splitter #(
    parameter int WIDTH = 8,  // bits in a beat
    parameter int PARTS = 8  // beats in a word
) (
    input  wire                    clk,
    input  wire                    rst,
    input  wire  [PARTS*WIDTH-1:0] s_data,
    input  wire                    s_last,
    input  wire                    s_valid,
    output logic                   s_ready,
    output logic [      WIDTH-1:0] m_data,
    output logic                   m_last,
    output logic                   m_valid,
    input  wire                    m_ready
);
  logic [$clog2(PARTS+1)-1:0] part;
  logic ends_word;

  assign ends_word = int'(part) == PARTS - 1;
  assign m_data = s_data[int'(part)*WIDTH+:WIDTH];
  assign m_last = s_last && ends_word;
  assign m_valid = s_valid;
  assign s_ready = m_ready && ends_word;

  always_ff @(posedge clk) begin
    if (m_valid && m_ready) part <= ends_word ? '0 : part + 1'b1;
    if (rst) part <= '0;
  end

  `GG_ASSUME_STABLE(input_is_stable, s_valid, s_ready, {s_last, s_data})
  `GG_ASSERT(part_is_in_range, int'(part) < PARTS)
endmodule

`default_nettype wire
