// SPDX-License-Identifier: Apache-2.0
// The receiving half of the reliable transport. Beats leave it only once, in order and checked.
//
// A frame's beats are stored as they come, and released if its CRC is right and it follows the
// last one accepted. An error-free frame that does not follow means that one was lost: the receiver
// then asks for the other `round` and ignores the old one. `heard` marks the `trailer` of every
// error-free frame.

`default_nettype none

`include "gg_assert.svh"

module gg_link_receiver (
    input wire clk,
    input wire rst,
    input wire connected,

    input wire [63:0] s_data,
    input wire        s_last,
    input wire [ 2:0] s_octets,
    input wire        s_valid,

    output gg_link_pkg::trailer_t  trailer,
    output logic                   heard,
    output logic                   frame_error,
    output logic                   round,
    output gg_link_pkg::sequence_t expects,
    output gg_link_pkg::sequence_t credit,

    output logic [127:0] m_data,
    output logic         m_last,
    output logic         m_valid,
    input  wire          m_ready
);
  gg_link_pkg::sequence_t stored, fetched;  // `stored` runs ahead of `expects` inside a frame
  logic [gg_link_pkg::WINDOW_W-1:0] beat_address;
  logic [63:0] word, low_half, high_half;
  logic [31:0] crc;
  logic word_valid, word_last, whole_trailer, frame_start, second_half, beat_held;
  logic intact, current, fetch;

  assign trailer = word[55:32];
  assign intact = whole_trailer && crc == word[31:0];
  assign heard = word_valid && word_last && intact;
  assign current = intact && connected && trailer.kind == gg_link_pkg::DATA_FRAME
      && trailer.round == round;
  assign credit = fetched + gg_link_pkg::sequence_t'(gg_link_pkg::WINDOW);
  assign fetch = fetched != expects && (!m_valid || m_ready);

  always_ff @(posedge clk) begin
    word_valid <= s_valid;
    if (s_valid) begin
      word <= s_data;
      word_last <= s_last;
      whole_trailer <= s_octets == 3'd7;
      frame_start <= s_last;
    end

    frame_error <= word_valid && word_last && !intact;
    if (word_valid) begin
      // A beat is written with the block after it, which says whether it ends a message.
      beat_held   <= 1'b0;
      second_half <= !word_last && !second_half;
      if (word_last) begin
        if (current && trailer.position == stored) expects <= stored;
        else stored <= expects;
        if (current && trailer.position != stored) round <= !round;
      end else if (!second_half) begin
        low_half <= word;
      end else if (stored != credit) begin
        high_half <= word;
        beat_held <= 1'b1;
        beat_address <= stored[gg_link_pkg::WINDOW_W-1:0];
        stored <= stored + 1'b1;
      end
    end

    if (fetch) fetched <= fetched + 1'b1;
    m_valid <= fetch || (m_valid && !m_ready);

    if (rst) begin
      word_valid <= 1'b0;
      frame_start <= 1'b1;
      frame_error <= 1'b0;
      beat_held <= 1'b0;
      second_half <= 1'b0;
      round <= 1'b0;
      stored <= '0;
      expects <= '0;
      fetched <= '0;
      m_valid <= 1'b0;
    end
  end

  gg_link_crc checksum (
      .clk,
      .enable(s_valid),
      .first (frame_start),
      .word  (s_last ? {8'd0, s_data[55:32], 32'd0} : s_data),
      .crc
  );

  gg_ram #(
      .WIDTH(129),
      .DEPTH(gg_link_pkg::WINDOW)
  ) beats (
      .clk,
      .write_enable(word_valid && beat_held),
      .write_address(beat_address),
      .write_data({word_last && trailer.ends_message, high_half, low_half}),
      .read_enable(fetch),
      .read_address(fetched[gg_link_pkg::WINDOW_W-1:0]),
      .read_data({m_last, m_data})
  );

`ifdef GG_ASSERTIONS
  gg_link_pkg::sequence_t released, occupied;

  assign released = expects - fetched;
  assign occupied = stored - fetched;
`endif

  `GG_ASSERT(stays_in_its_window, released <= occupied && int'(occupied) <= gg_link_pkg::WINDOW)
  `GG_ASSERT(spares_released_beats,
             !beat_held
             || (released < occupied && beat_address == stored[gg_link_pkg::WINDOW_W-1:0] - 1'b1))
  // With the data itself as the payload, the proof would have to unroll the whole RAM.
  `GG_ASSERT_STABLE(output_is_stable, m_valid, m_ready, fetched)
endmodule

`default_nettype wire
