// SPDX-License-Identifier: Apache-2.0
// Reads the program in order, hands each instruction and its payload to its unit at one word a
// cycle, and counts what each unit has finished.
//
// `finish` waits until every unit has caught up, then ends the sample and clears the counts.
// `illegal` reports an unknown opcode, a bad length, a finish that is not the last word, a step
// outside a loop, and a loop that holds another, or the finish, or a part of an instruction.

`default_nettype none

`include "gg_assert.svh"

module gg_array_sequencer
  import gg_array_pkg::*;
  import gg_array_isa_pkg::*;
#(
    parameter bit PIPELINED = 1'b0  // more pipeline stages, for a slower FPGA
) (
    input wire clk,
    input wire rst,

    input  wire  [      23:0] words,
    input  wire               available,
    output logic              read,
    output logic              rewind,
    output logic              keeps,
    output logic              replays,
    output logic              repeats,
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
  logic word_valid, word_ready, word_final, ends_turn, turn_repeats, starts_loop, in_loop;
  logic [WORD_W-1:0] word, stepped;

  gg_array_program_reader reader (
      .clk,
      .rst,
      .words,
      .available,
      .read,
      .rewind,
      .keeps,
      .replays,
      .repeats,
      .read_data,
      .starts_loop,
      .loop(word[HEADER_W+:$bits(loop_t)]),
      .m_word(word),
      .m_final(word_final),
      .m_ends_turn(ends_turn),
      .m_repeats(turn_repeats),
      .m_valid(word_valid),
      .m_ready(word_ready)
  );

  logic [2:0] opcode;
  logic [HEADER_WORDS_WIDTH-1:0] following, remaining;
  logic [3:0] named, target, finished;
  logic in_payload, sends, caught_up, bad_header, is_last, pauses;
  progress_t issued;

  assign opcode = word[HEADER_OPCODE_LSB+:HEADER_OPCODE_WIDTH];
  assign following = word[HEADER_WORDS_LSB+:HEADER_WORDS_WIDTH];
  assign named = {
    opcode == OPCODE_STORE, opcode == OPCODE_LOAD, opcode == OPCODE_VECTOR, opcode == OPCODE_MATRIX
  };
  assign bad_header = opcode == '0
      || (in_loop ? opcode == OPCODE_LOOP || opcode == OPCODE_FINISH : opcode == OPCODE_STEP)
      || (opcode == OPCODE_LOOP ? following != HEADER_WORDS_WIDTH'(2)
                                : (following != '0) != (named[0] || named[1]));
  assign is_last = in_payload ? remaining == HEADER_WORDS_WIDTH'(1) : following == '0;
  assign starts_loop = sends && !in_payload && opcode == OPCODE_LOOP;
  assign word_ready = !finishing && !illegal && !pauses && (m_valid & ~m_ready) == '0;
  assign sends = word_valid && word_ready;

  gg_delay_line #(4, int'(PIPELINED)) from_units (
      .clk,
      .enable(1'b1),
      .data(finishes),
      .delayed(finished)
  );

  gg_array_loop_stepper #(
      .PIPELINED(PIPELINED)
  ) stepper (
      .clk,
      .rst,
      .word,
      .takes(sends),
      .is_header(!in_payload),
      .ends_turn,
      .repeats(turn_repeats),
      .stepped,
      .in_loop,
      .pauses
  );

  always_ff @(posedge clk) begin
    if ((m_valid & ~m_ready) == '0) m_valid <= '0;
    if (sends) begin
      m_word <= stepped;
      m_last <= is_last;
      in_payload <= !is_last;
      if (in_payload) begin
        m_valid <= target;
        remaining <= remaining - 1'b1;
        illegal <= word_final;
      end else begin
        m_valid <= bad_header ? '0 : named;
        target <= named;
        remaining <= following;
        finishing <= opcode == OPCODE_FINISH && word_final && !bad_header;
        illegal <= bad_header || word_final != (opcode == OPCODE_FINISH);
      end
      if (ends_turn && !is_last) illegal <= 1'b1;
    end

    for (int unit = 0; unit < 4; unit++) begin
      if (m_valid[unit] && m_ready[unit] && m_last) begin
        issued[unit*COUNT_W+:COUNT_W] <= issued[unit*COUNT_W+:COUNT_W] + 1'b1;
      end
      if (finished[unit]) progress[unit*COUNT_W+:COUNT_W] <= progress[unit*COUNT_W+:COUNT_W] + 1'b1;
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
