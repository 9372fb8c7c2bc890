// SPDX-License-Identifier: Apache-2.0
// Fetches one half of every program word through one read port, far ahead of its use.
//
// A program that fits in DEPTH words is fetched once. Of a longer one, the first DEPTH / 2 words
// stay, and the rest pass through the other half of the memory, as a ring, for each sample. With
// `resident`, what stays is there already. Room is reserved before a fetch, so the beats are never
// refused. `read_data` follows `read` by one cycle, and holds. A loop's body keeps its room in the
// ring until its last turn.

`default_nettype none

`include "gg_assert.svh"

module gg_array_program_ring #(
    parameter int DEPTH = 4096  // program words, a power of two
) (
    input wire clk,
    input wire rst,

    input wire [31:0] address,
    input wire [23:0] words,
    input wire [23:0] samples,
    input wire        fits,
    input wire        resident,

    output logic        fetch_valid,
    input  wire         fetch_ready,
    output logic [31:0] fetch_address,
    output logic [ 7:0] fetch_bytes,
    input  wire         beat_valid,
    input  wire  [63:0] beat,

    output logic         available,
    input  wire          read,
    input  wire          rewind,     // with `read`: this is the program's last word
    input  wire          keeps,      // this word will be read again,
    input  wire          replays,    // it has been read before,
    input  wire          repeats,    // the next is the first of those that are kept
    output logic [127:0] read_data
);
  localparam int HALF = DEPTH / 2;
  localparam int HALF_W = $clog2(HALF);
  localparam int COUNT_W = $clog2(DEPTH + 1);
  localparam int CHUNK = 8;  // words in a fetch: one burst

  logic [31:0] ring_address;
  logic [23:0] ring_words, words_left, samples_left;
  logic [COUNT_W-1:0] room, waiting;
  logic [HALF_W:0] write_beat;
  logic [HALF_W-1:0] kept_index, ring_index;
  logic [3:0] chunk;
  logic wanted, planned, ends, fetches, word_arrives, writes_ring, reads_ring, has_kept, reuses;
  logic was_keeping;
  logic [2*HALF_W:0] place, saved_place, body_place;

  assign ring_address = address + 32'(16 * HALF);
  assign ring_words = words - 24'(HALF);
  assign fetch_valid = planned && (fits || room >= COUNT_W'(CHUNK));
  assign fetch_bytes = {chunk, 4'b0000};
  assign fetches = fetch_valid && fetch_ready;
  assign word_arrives = beat_valid && write_beat[0];
  assign reuses = replays || (has_kept && (fits || !reads_ring));
  assign place = {reads_ring, kept_index, ring_index};
  assign body_place = was_keeping ? saved_place : place;
  assign available = reuses || waiting != '0;

  gg_ram #(
      .WIDTH (128),
      .DEPTH (DEPTH),
      .LANE_W(64)
  ) memory (
      .clk,
      .write_enable({word_arrives, beat_valid && !write_beat[0]}),
      .write_address({writes_ring, write_beat[HALF_W:1]}),
      .write_data({beat, beat}),
      .read_enable(read),
      .read_address({reads_ring, reads_ring ? ring_index : kept_index}),
      .read_data
  );

  always_ff @(posedge clk) begin
    planned <= wanted && !fetches;
    ends <= words_left <= 24'(CHUNK);
    chunk <= words_left < 24'(CHUNK) ? words_left[3:0] : 4'(CHUNK);
    if (fetches) begin
      fetch_address <= ends ? ring_address : fetch_address + 32'(16 * CHUNK);
      words_left <= ends ? ring_words : words_left - 24'(CHUNK);
      if (ends) samples_left <= samples_left - 1'b1;
      if (ends && (fits || samples_left == 24'd1)) wanted <= 1'b0;
    end
    if (beat_valid) write_beat <= write_beat + 1'b1;
    if (beat_valid && &write_beat) writes_ring <= 1'b1;

    room <= room + COUNT_W'(read && reads_ring && !keeps) - COUNT_W'(fetches ? chunk : '0);
    if (word_arrives != (read && !reuses)) begin
      waiting <= word_arrives ? waiting + 1'b1 : waiting - 1'b1;
    end
    if (read) begin
      if (reads_ring) ring_index <= ring_index + 1'b1;
      else {reads_ring, kept_index} <= {1'b0, kept_index} + 1'b1;
      was_keeping <= keeps;
      saved_place <= body_place;
      if (repeats) {reads_ring, kept_index, ring_index} <= body_place;
      if (rewind) begin
        has_kept <= 1'b1;
        reads_ring <= 1'b0;
        kept_index <= '0;
      end
      if (rewind && fits) ring_index <= '0;
    end

    if (rst) begin
      fetch_address <= resident ? ring_address : address;
      words_left <= resident ? ring_words : words;
      samples_left <= samples;
      room <= COUNT_W'(resident ? HALF : DEPTH);
      wanted <= !(resident && fits);
      has_kept <= resident;
      writes_ring <= resident;
      {planned, waiting, write_beat, reads_ring, kept_index, ring_index, was_keeping} <= '0;
    end
  end

  `GG_ASSUME(reads_only_what_is_there, !read || available)
  `GG_ASSERT(words_do_not_overflow, int'(waiting) <= DEPTH)
endmodule

`default_nettype wire
