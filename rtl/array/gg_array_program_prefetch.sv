// SPDX-License-Identifier: Apache-2.0
// The memory of `gg_array_program_ring` in a pipelined build. Its block RAMs are spread over the
// chip, so their ports have registers and a read takes three cycles. To hide those, it reads the
// words that follow `address` into a FIFO, and starts again after each jump, which costs six cycles.
//
// `read_data` follows `read` by one cycle, and holds.

`default_nettype none

`include "gg_assert.svh"

module gg_array_program_prefetch #(
    parameter int DEPTH = 4096,  // program words, a power of two
    parameter int RING = 2048,  // the last of those, which are a ring
    localparam int ADDRESS_W = $clog2(DEPTH),
    localparam int RING_W = $clog2(RING)
) (
    input wire clk,
    input wire rst,

    input wire [          1:0] write_enable,
    input wire [ADDRESS_W-1:0] write_address,
    input wire [         63:0] write_data,

    // The next word to be read, and what is known to be in the memory.
    input wire [ADDRESS_W-1:0] address,
    input wire [   RING_W-1:0] ring_index,  // of the next word to be read from the ring
    input wire [  ADDRESS_W:0] waiting,     // words that have arrived and never been read
    input wire                 has_kept,    // the words before the ring
    input wire                 fits,        // and the ring's words stay too

    output logic         available,
    input  wire          read,
    input  wire          rewind,     // with `read`: the next word is the program's first,
    input  wire          repeats,    // or the first of a loop's body
    output logic [127:0] read_data
);
  localparam int AHEAD = 8;  // words between the memory's address and `read`
  localparam logic [ADDRESS_W-1:0] RING_START = ADDRESS_W'(DEPTH - RING);

  logic [ADDRESS_W-1:0] next, body_end, write_address_1, read_address_1;
  logic [$clog2(AHEAD):0] ahead, unused_count;
  logic [127:0] word_2, word_3, first_word;
  logic [63:0] write_data_1;
  logic [3:1] in_flight;
  logic [1:0] write_enable_1;
  logic jumped, in_body, in_ring, is_present, issues, has_word, has_room;

  assign in_ring = &next[ADDRESS_W-1:RING_W];
  assign is_present = in_body || (has_kept && (fits || !in_ring))
      || waiting[ADDRESS_W:$bits(ahead)] != '0 || waiting[$bits(ahead)-1:0] > ahead;
  assign issues = is_present && ahead != $bits(ahead)'(AHEAD);
  assign available = has_word && !jumped;

  gg_ram #(
      .WIDTH(128),
      .DEPTH(DEPTH),
      .LANE_W(64),
      .READ_FIRST(1'b0)
  ) memory (
      .clk,
      .write_enable(write_enable_1),
      .write_address(write_address_1),
      .write_data({write_data_1, write_data_1}),
      .read_enable(1'b1),
      .read_address(read_address_1),
      .read_data(word_2)
  );

  gg_fifo #(
      .WIDTH(128),
      .DEPTH(AHEAD)
  ) words (
      .clk,
      .rst(rst || jumped),
      .s_data(word_3),
      .s_valid(in_flight[3]),
      .s_ready(has_room),
      .m_data(first_word),
      .m_valid(has_word),
      .m_ready(read),
      .count(unused_count)
  );

  always_ff @(posedge clk) begin
    write_enable_1 <= write_enable;
    write_address_1 <= write_address;
    write_data_1 <= write_data;
    read_address_1 <= next;
    word_3 <= word_2;
    if (read) read_data <= first_word;

    in_flight <= {in_flight[2:1], issues};
    if (issues != read) ahead <= issues ? ahead + 1'b1 : ahead - 1'b1;
    if (issues) begin
      if (in_ring) next[RING_W-1:0] <= next[RING_W-1:0] + 1'b1;
      else next <= next == RING_START - 1'b1 ? RING_START | ADDRESS_W'(ring_index) : next + 1'b1;
      if (next == body_end && !jumped) in_body <= 1'b0;
    end

    jumped <= read && (rewind || repeats);
    if (read && repeats) begin
      in_body  <= 1'b1;
      body_end <= address;
    end
    if (jumped) next <= address;
    if (jumped || rst) {in_flight, ahead} <= '0;
    if (rst) {next, jumped, in_body} <= '0;
  end

  `GG_ASSERT(words_have_room, !in_flight[3] || has_room)
endmodule

`default_nettype wire
