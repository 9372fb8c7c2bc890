// SPDX-License-Identifier: Apache-2.0
// The sending half of the reliable transport: a replay buffer, and frames with a trailer and CRC.
//
// A beat stays in the buffer until the peer acknowledges it, and leaves only within the peer's
// credit. A frame ends at `s_last`, after 32 beats, or as soon as no beat is waiting, so nothing is
// held back. When the peer asks for a new round, sending goes back to the first beat that it
// lacks, in frames of 2, 3, 4, ... beats, which keeps a noisy line moving.
//
// The peer releases a frame only after its CRC, so a frame's length adds to the latency of every
// hop. A frame therefore ends after 12 beats, unless 32 more are waiting: then the line is the
// bottleneck, and long frames waste less of it.
//
// There is no retransmission timer. The receiver's `status` goes out when it changes, and it and an
// empty data frame are repeated every 64 cycles, so the loss of any frame comes to light.

`default_nettype none

`include "gg_assert.svh"

module gg_link_sender (
    input wire clk,
    input wire rst,

    input  wire  [127:0] s_data,
    input  wire          s_last,
    input  wire          s_valid,
    output logic         s_ready,

    input  wire  gg_link_pkg::trailer_t  status,
    input  wire                          peer_round,
    input  wire  gg_link_pkg::sequence_t peer_expects,
    input  wire  gg_link_pkg::sequence_t peer_credit,
    output logic                         rewinding,

    output logic [63:0] m_data,
    output logic        m_last,
    output logic        m_valid,
    input  wire         m_ready
);
  localparam logic [5:0] LONGEST_FRAME = 6'd32;
  localparam logic [5:0] SHORT_FRAME = 6'd12;
  localparam logic [5:0] FRAME_AFTER_ERROR = 6'd2;

  typedef enum logic [1:0] {
    NOTHING,
    LOW_HALF,
    HIGH_HALF,
    TRAILER
  } slot_t;

  slot_t slot;  // the block that is being checksummed
  gg_link_pkg::sequence_t written, position;
  gg_link_pkg::trailer_t trailer, status_sent;
  logic [127:0] beat;
  logic [63:0] word, checked_word;
  logic [31:0] crc;
  logic [5:0] frame_limit, frame_beats, repeat_timer;
  logic beat_last, round, status_repeat, probe_due, yield_to_data, frame_start;
  logic backlogged, frame_full;
  logic advance, between_frames, stale_round, beat_waiting, send_status, send_beat, send_trailer;

  assign s_ready = written - peer_expects != gg_link_pkg::sequence_t'(gg_link_pkg::WINDOW);
  assign advance = !m_valid || m_ready;
  assign between_frames = slot == NOTHING || slot == TRAILER;
  assign stale_round = round != peer_round;
  assign beat_waiting = position != written && position != peer_credit && !stale_round;
  assign frame_full = frame_beats == frame_limit || (frame_beats == SHORT_FRAME && !backlogged);

  // Status and data take turns, so neither starves.
  assign send_status = between_frames && (status_repeat || status != status_sent)
      && !(yield_to_data && (beat_waiting || probe_due));
  assign send_beat = beat_waiting && (between_frames ? !send_status
      : slot == HIGH_HALF && !beat_last && !frame_full);
  assign send_trailer = !send_beat && (between_frames ? !send_status && probe_due
      : slot == HIGH_HALF);
  assign rewinding = advance && between_frames && stale_round;

  assign word = slot == TRAILER ? {8'd0, trailer, 32'd0}
      : slot == HIGH_HALF ? beat[127:64] : beat[63:0];
  assign m_data = m_last ? {checked_word[63:32], crc} : checked_word;

  always_ff @(posedge clk) begin
    if (s_valid && s_ready) written <= written + 1'b1;
    backlogged <= written - position >= gg_link_pkg::sequence_t'(LONGEST_FRAME);

    if (advance) begin
      if (send_beat) begin
        slot <= LOW_HALF;
        position <= position + 1'b1;
        frame_beats <= between_frames ? 6'd1 : frame_beats + 1'b1;
      end else if (send_status) begin
        slot <= TRAILER;
        trailer <= status;
        status_sent <= status;
        status_repeat <= 1'b0;
        yield_to_data <= 1'b1;
      end else if (send_trailer) begin
        slot <= TRAILER;
        trailer <= {gg_link_pkg::DATA_FRAME, !between_frames && beat_last, round, position, 10'd0};
        probe_due <= 1'b0;
        yield_to_data <= 1'b0;
        if (!between_frames && frame_limit != LONGEST_FRAME) frame_limit <= frame_limit + 1'b1;
      end else if (slot == LOW_HALF) begin
        slot <= HIGH_HALF;
      end else begin
        slot <= NOTHING;
      end

      m_valid <= slot != NOTHING;
      if (slot != NOTHING) begin
        checked_word <= word;
        m_last <= slot == TRAILER;
        frame_start <= slot == TRAILER;
      end
    end

    if (rewinding) begin
      round <= peer_round;
      position <= peer_expects;
      frame_limit <= FRAME_AFTER_ERROR;
    end

    repeat_timer <= repeat_timer + 1'b1;
    if (repeat_timer == '0) begin
      status_repeat <= 1'b1;
      probe_due <= status.kind == gg_link_pkg::CONNECTED;
    end

    if (rst) begin
      slot <= NOTHING;
      m_valid <= 1'b0;
      written <= '0;
      position <= '0;
      round <= 1'b0;
      frame_limit <= LONGEST_FRAME;
      frame_start <= 1'b1;
      repeat_timer <= '0;
      status_repeat <= 1'b1;
      probe_due <= 1'b0;
      yield_to_data <= 1'b0;
    end
  end

  gg_ram #(
      .WIDTH(129),
      .DEPTH(gg_link_pkg::WINDOW)
  ) replay (
      .clk,
      .write_enable(s_valid && s_ready),
      .write_address(written[gg_link_pkg::WINDOW_W-1:0]),
      .write_data({s_last, s_data}),
      .read_enable(advance && send_beat),
      .read_address(position[gg_link_pkg::WINDOW_W-1:0]),
      .read_data({beat_last, beat})
  );

  gg_link_crc checksum (
      .clk,
      .enable(advance && slot != NOTHING),
      .first (frame_start),
      .word,
      .crc
  );

`ifdef GG_ASSERTIONS
  gg_link_pkg::sequence_t kept, in_flight, room;

  assign kept = written - peer_expects;
  assign in_flight = position - peer_expects;
  assign room = peer_credit - peer_expects;
`endif

  `GG_ASSUME(credit_is_within_the_window, int'(room) <= gg_link_pkg::WINDOW)
  `GG_ASSERT(overwrites_nothing, int'(kept) <= gg_link_pkg::WINDOW)
  `GG_ASSERT(sends_only_what_it_has, in_flight <= kept)
  `GG_ASSERT(sends_within_credit, in_flight <= room)
  `GG_ASSERT_STABLE(output_is_stable, m_valid, m_ready, m_last)
endmodule

`default_nettype wire
