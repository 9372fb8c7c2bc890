// SPDX-License-Identifier: Apache-2.0
// Reads the program's words in the order in which they run, a loop's body once for each turn.
//
// It is up to three words ahead of the sequencer, which tells it of a loop as it takes the loop's
// first word. That is why a loop instruction has three words: the body has not been reached yet.

`default_nettype none

module gg_array_program_reader
  import gg_array_pkg::*;
  import gg_array_isa_pkg::*;
(
    input wire clk,
    input wire rst,

    input  wire  [      23:0] words,
    input  wire               available,
    output logic              read,
    output logic              rewind,     // of the next word: it is the program's last,
    output logic              keeps,      // it will be read again,
    output logic              replays,    // it has been read before,
    output logic              repeats,    // and it ends a turn that another follows
    input  wire  [WORD_W-1:0] read_data,

    input wire        starts_loop,  // as the word that is `loop` leaves
    input wire loop_t loop,

    output logic [WORD_W-1:0] m_word,
    output logic              m_final,
    output logic              m_ends_turn,
    output logic              m_repeats,
    output logic              m_valid,
    input  wire               m_ready
);
  logic [23:0] words_left;  // that have not been read yet
  logic [LOOP_BODY_LAST_WIDTH-1:0] body_last, body_left;
  logic [LOOP_TURN_LAST_WIDTH-1:0] turns_left;
  logic [1:0] ahead, next_ahead, lead;  // `lead` counts the words before the body
  logic [2:0] read_flags;
  logic at_final, at_body_end, in_body, has_more_turns, read_valid, buffer_ready;

  assign read = available && (!read_valid || buffer_ready);
  assign rewind = at_final && !replays;
  assign keeps = in_body && has_more_turns;
  assign repeats = keeps && at_body_end;
  assign next_ahead = ahead + 2'(read) - 2'(m_valid && m_ready);

  always_ff @(posedge clk) begin
    ahead <= next_ahead;
    if (buffer_ready) read_valid <= 1'b0;
    if (read) begin
      read_valid <= 1'b1;
      read_flags <= {rewind, in_body && at_body_end, repeats};
      if (!replays) begin
        words_left <= at_final ? words : words_left - 1'b1;
        at_final   <= at_final ? words == 24'd1 : words_left == 24'd2;
      end
      if (lead != '0) lead <= lead - 1'b1;
      if (lead == 2'd1) in_body <= 1'b1;
      if (in_body) begin
        body_left   <= at_body_end ? body_last : body_left - 1'b1;
        at_body_end <= at_body_end ? body_last == '0 : body_left == LOOP_BODY_LAST_WIDTH'(1);
      end
      if (in_body && at_body_end) begin
        turns_left <= turns_left - 1'b1;
        has_more_turns <= turns_left != LOOP_TURN_LAST_WIDTH'(1);
        in_body <= has_more_turns;
        replays <= has_more_turns;
      end
    end
    if (starts_loop) begin
      lead <= 2'd2 - next_ahead;
      in_body <= next_ahead == 2'd2;
      body_last <= loop.body_last;
      body_left <= loop.body_last;
      at_body_end <= loop.body_last == '0;
      turns_left <= loop.turn_last;
      has_more_turns <= loop.turn_last != '0;
    end
    if (rst) begin
      {read_valid, ahead, lead, in_body, replays} <= '0;
      words_left <= words;
      at_final <= words == 24'd1;
    end
  end

  gg_skid_buffer #(
      .WIDTH(WORD_W + 3)
  ) buffer (
      .clk,
      .rst,
      .s_data ({read_flags, read_data}),
      .s_valid(read_valid),
      .s_ready(buffer_ready),
      .m_data ({m_final, m_ends_turn, m_repeats, m_word}),
      .m_valid,
      .m_ready
  );
endmodule

`default_nettype wire
