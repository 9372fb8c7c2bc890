// SPDX-License-Identifier: Apache-2.0
// Reads the program in order, hands each instruction and its payload to its unit at one word a
// cycle, and counts what each unit has finished.
//
// `finish` waits until every unit has caught up, then ends the sample and clears the counts.
// `illegal` reports an unknown opcode, a bad length, or a finish that is not the last word.

`default_nettype none

`include "gg_assert.svh"

module gg_array_sequencer
  import gg_array_pkg::*;
  import gg_array_isa_pkg::*;
(
    input wire clk,
    input wire rst,

    input  wire  [      23:0] words,
    input  wire               available,
    output logic              read,
    output logic              rewind,
    input  wire  [WORD_W-1:0] read_data,

    // Bits 0 to 3 are the matrix, vector, load and store units.
    output logic [WORD_W-1:0] m_word,
    output logic              m_last,
    output logic [       3:0] m_valid,
    input  wire  [       3:0] m_ready,
    input  wire  [       3:0] finishes,

    output progress_t progress,
    output logic      finishing,
    output logic      sample_done,
    output logic      illegal
);
  logic [23:0] words_left;
  logic read_valid, read_final, buffer_ready, word_valid, word_ready, word_final;
  logic [WORD_W-1:0] word;

  assign read = available && (!read_valid || buffer_ready);

  always_ff @(posedge clk) begin
    if (buffer_ready) read_valid <= 1'b0;
    if (read) begin
      read_valid <= 1'b1;
      read_final <= rewind;
      words_left <= rewind ? words : words_left - 1'b1;
      rewind <= rewind ? words == 24'd1 : words_left == 24'd2;
    end
    if (rst) begin
      read_valid <= 1'b0;
      words_left <= words;
      rewind <= words == 24'd1;
    end
  end

  gg_skid_buffer #(
      .WIDTH(WORD_W + 1)
  ) buffer (
      .clk,
      .rst,
      .s_data ({read_final, read_data}),
      .s_valid(read_valid),
      .s_ready(buffer_ready),
      .m_data ({word_final, word}),
      .m_valid(word_valid),
      .m_ready(word_ready)
  );

  logic [2:0] opcode;
  logic [HEADER_WORDS_WIDTH-1:0] following, remaining;
  logic [3:0] named, target;
  logic in_payload, sends, caught_up, bad_header;
  progress_t issued;

  assign opcode = word[HEADER_OPCODE_LSB+:HEADER_OPCODE_WIDTH];
  assign following = word[HEADER_WORDS_LSB+:HEADER_WORDS_WIDTH];
  assign named = {
    opcode == OPCODE_STORE, opcode == OPCODE_LOAD, opcode == OPCODE_VECTOR, opcode == OPCODE_MATRIX
  };
  assign bad_header = (named == '0 && opcode != OPCODE_FINISH)
      || (following != '0) != (named[0] || named[1]);
  assign word_ready = !finishing && !illegal && (m_valid & ~m_ready) == '0;
  assign sends = word_valid && word_ready;

  always_ff @(posedge clk) begin
    if ((m_valid & ~m_ready) == '0) m_valid <= '0;
    if (sends) begin
      m_word <= word;
      if (in_payload) begin
        m_valid <= target;
        remaining <= remaining - 1'b1;
        m_last <= remaining == HEADER_WORDS_WIDTH'(1);
        in_payload <= remaining != HEADER_WORDS_WIDTH'(1);
        illegal <= word_final;
      end else begin
        m_valid <= bad_header ? '0 : named;
        target <= named;
        remaining <= following;
        m_last <= following == '0;
        in_payload <= following != '0;
        finishing <= opcode == OPCODE_FINISH && word_final && !bad_header;
        illegal <= bad_header || word_final != (opcode == OPCODE_FINISH);
      end
    end

    for (int unit = 0; unit < 4; unit++) begin
      if (m_valid[unit] && m_ready[unit] && m_last) begin
        issued[unit*COUNT_W+:COUNT_W] <= issued[unit*COUNT_W+:COUNT_W] + 1'b1;
      end
      if (finishes[unit]) progress[unit*COUNT_W+:COUNT_W] <= progress[unit*COUNT_W+:COUNT_W] + 1'b1;
    end
    caught_up   <= finishing && progress == issued && !caught_up && !sample_done;
    sample_done <= caught_up;
    if (caught_up) {issued, progress} <= '0;
    if (sample_done) finishing <= 1'b0;
    if (rst) begin
      {m_valid, in_payload, finishing, illegal, caught_up, sample_done} <= '0;
      {issued, progress} <= '0;
    end
  end

  `GG_ASSERT(word_goes_to_one_unit, (m_valid & (m_valid - 1'b1)) == '0)
  `GG_ASSERT_STABLE(word_waits_for_its_unit, m_valid != '0, (m_valid & m_ready) != '0,
                    {m_valid, m_last})
endmodule

`default_nettype wire
