// SPDX-License-Identifier: Apache-2.0
// Fetches one half of every program word through one read port, far ahead of its use.
//
// A program that fits in DEPTH words is fetched once. Of a longer one, the first DEPTH - RING words
// stay, and the rest pass through the last RING words of the memory, for each sample. With
// `resident`, what stays is there already. Room is reserved before a fetch, so the beats are never
// refused. `read_data` follows `read` by one cycle, and holds. A loop's body keeps its room in the
// ring until its last turn.

`default_nettype none

`include "gg_assert.svh"

module gg_array_program_ring #(
    parameter int DEPTH = 4096,  // program words, a power of two
    parameter int RING = DEPTH / 2,  // those that are a ring: a power of two, 32 to DEPTH / 2
    parameter bit PIPELINED = 1'b0  // more pipeline stages, for a slower FPGA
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
  localparam int KEPT = DEPTH - RING;
  localparam int ADDRESS_W = $clog2(DEPTH);
  localparam int RING_W = $clog2(RING);
  localparam int COUNT_W = $clog2(DEPTH + 1);
  localparam int CHUNK = 8;  // words in a fetch: one burst

  logic [31:0] ring_address;
  logic [23:0] ring_words, words_left, samples_left;
  logic [COUNT_W-1:0] room, waiting;
  logic [ADDRESS_W:0] write_beat;
  logic [ADDRESS_W-1:0] kept_index, read_address;  // `kept_index` stops at KEPT
  logic [RING_W-1:0] ring_index;
  logic [1:0] write_enable;
  logic [3:0] chunk, fetched_words;
  logic wanted, planned, ends, fetches, word_arrives, reads_ring, has_kept, reuses, was_keeping;
  logic [ADDRESS_W+RING_W-1:0] place, saved_place, body_place;

  assign ring_address = address + 32'(16 * KEPT);
  assign ring_words = words - 24'(KEPT);
  assign fetch_valid = planned && (fits || room >> $clog2(CHUNK) != '0);
  assign fetch_bytes = {chunk, 4'b0000};
  assign fetches = fetch_valid && fetch_ready;
  assign word_arrives = beat_valid && write_beat[0];
  assign reuses = replays || (has_kept && (fits || !reads_ring));
  assign place = {kept_index, ring_index};
  assign body_place = was_keeping ? saved_place : place;
  assign reads_ring = &kept_index[ADDRESS_W-1:RING_W];
  assign read_address = reads_ring ? ADDRESS_W'(KEPT) | ADDRESS_W'(ring_index) : kept_index;
  assign write_enable = {word_arrives, beat_valid && !write_beat[0]};

  if (PIPELINED) begin : g_prefetched
    gg_array_program_prefetch #(
        .DEPTH(DEPTH),
        .RING (RING)
    ) prefetch (
        .clk,
        .rst,
        .write_enable,
        .write_address(write_beat[ADDRESS_W:1]),
        .write_data(beat),
        .address(read_address),
        .ring_index,
        .waiting,
        .has_kept,
        .fits,
        .available,
        .read,
        .rewind,
        .repeats,
        .read_data
    );
  end else begin : g_direct
    assign available = reuses || waiting != '0;

    gg_ram #(
        .WIDTH(128),
        .DEPTH(DEPTH),
        .LANE_W(64),
        .READ_FIRST(1'b0)
    ) memory (
        .clk,
        .write_enable,
        .write_address(write_beat[ADDRESS_W:1]),
        .write_data({beat, beat}),
        .read_enable(read),
        .read_address,
        .read_data
    );
  end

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
    if (beat_valid) write_beat <= &write_beat ? $bits(write_beat)'(2 * KEPT) : write_beat + 1'b1;

    // A cycle late is in time, because nothing is `planned` just after a fetch.
    fetched_words <= fetches ? chunk : '0;
    room <= room + COUNT_W'(read && reads_ring && !keeps) - COUNT_W'(fetched_words);
    if (word_arrives != (read && !reuses)) begin
      waiting <= word_arrives ? waiting + 1'b1 : waiting - 1'b1;
    end
    if (read) begin
      if (reads_ring) ring_index <= ring_index + 1'b1;
      else kept_index <= kept_index + 1'b1;
      was_keeping <= keeps;
      saved_place <= body_place;
      if (repeats) {kept_index, ring_index} <= body_place;
      if (rewind) begin
        has_kept   <= 1'b1;
        kept_index <= '0;
      end
      if (rewind && fits) ring_index <= '0;
    end

    if (rst) begin
      fetch_address <= resident ? ring_address : address;
      words_left <= resident ? ring_words : words;
      samples_left <= samples;
      room <= COUNT_W'(resident ? RING : DEPTH);
      wanted <= !(resident && fits);
      has_kept <= resident;
      write_beat <= resident ? $bits(write_beat)'(2 * KEPT) : '0;
      {planned, fetched_words, waiting, kept_index, ring_index, was_keeping} <= '0;
    end
  end

  `GG_ASSUME(reads_only_what_is_there, !read || reuses || waiting != '0)
  `GG_ASSERT(words_do_not_overflow, int'(waiting) <= DEPTH)
endmodule

`default_nettype wire
