// SPDX-License-Identifier: Apache-2.0
// Writes an AXI-Stream to rows of bytes in memory over 64-bit AXI4.
//
// A command is `cmd_rows` rows of `cmd_row_bytes` bytes, `cmd_stride` apart (modulo 2^32), at any
// byte address. Each row starts a fresh beat at byte 0, and bytes past its end are ignored whatever
// their `tkeep`. `tlast` must mark the command's last beat. An empty command does nothing. Commands
// overlap and keep their order.
//
// AW follows the command by two cycles, the stream is taken from the third, and W follows the
// stream by one, at one beat a cycle. AW runs at most two bursts ahead of the data, and W never
// waits for it. `s_axis_tready` does not depend on `s_axis_tvalid`. `cmd_ready` depends on
// `m_axi_awready`.
//
// The errors are sticky, and the command always completes:
//   error_bus    a response was bad.
//   error_early  `tlast` came too soon, or `tkeep` lacked a byte. What is missing is not written.
//   error_late   the last beat lacked `tlast`. Beats are dropped up to the next `tlast`.
// `abort`, as a pulse or a level, clears them, drops the queued commands, and fills the open bursts
// with beats that write nothing. `idle` is high once every response is in.

`default_nettype none

`include "gg_assert.svh"
`include "gg_axi.svh"

module gg_axi_dma_write #(
    parameter int MAX_BURST = 16,  // beats in the longest AXI burst
    parameter int MAX_OUTSTANDING = 8,  // bursts in flight at most
    parameter int LENGTH_W = 32,  // bits in a row's byte count
    parameter int ROWS_W = 32  // bits in a command's row count
) (
    input  wire  clk,
    input  wire  rst,
    // verilator lint_off SYMRSVDWORD
    input  wire  abort,  // also the name of a C function, which Verilator works around
    // verilator lint_on SYMRSVDWORD
    output logic idle,
    output logic error_bus,
    output logic error_early,
    output logic error_late,

    input  wire                 cmd_valid,
    output logic                cmd_ready,
    input  wire  [        31:0] cmd_address,
    input  wire  [LENGTH_W-1:0] cmd_row_bytes,
    input  wire  [  ROWS_W-1:0] cmd_rows,
    input  wire  [        31:0] cmd_stride,

    input  wire  [63:0] s_axis_tdata,
    input  wire  [ 7:0] s_axis_tkeep,
    input  wire         s_axis_tlast,
    input  wire         s_axis_tvalid,
    output logic        s_axis_tready,

    `GG_AXI_WRITE_MASTER(m_axi)
);
  import gg_axi_dma_pkg::*;

  localparam int BURST_W = $clog2(MAX_BURST);
  localparam int OPEN_W = $clog2(MAX_OUTSTANDING + 1);

  if (MAX_OUTSTANDING < 2) begin : g_illegal
    $error("gg_axi_dma_write: MAX_OUTSTANDING must be at least 2");
  end

  logic aborting, planner_idle, burst_valid, queue_ready, opens, opened, has_room;
  logic [BURST_W-1:0] burst_last_beat;
  logic [OPEN_W-1:0] open_bursts;
  logic unused_response;
  place_t planned;

  // A burst opens in the first cycle of its AW, so that its data need not wait for `awready`.
  assign opens = burst_valid && !opened && has_room && queue_ready;

  gg_axi_burst_planner #(
      .MAX_BURST(MAX_BURST),
      .LENGTH_W (LENGTH_W),
      .ROWS_W   (ROWS_W)
  ) planner (
      .clk,
      .rst,
      .stop(aborting),
      .idle(planner_idle),
      .cmd_valid,
      .cmd_ready,
      .cmd_address,
      .cmd_row_bytes,
      .cmd_rows,
      .cmd_stride,
      .burst_valid,
      .burst_ready(m_axi_awvalid && m_axi_awready),
      .burst_address(m_axi_awaddr),
      .burst_last_beat,
      .burst_place(planned)
  );

  assign m_axi_awid = 1'b0;
  assign m_axi_awlen = 8'(burst_last_beat);
  assign m_axi_awsize = 3'd3;
  assign m_axi_awburst = 2'b01;
  assign m_axi_awvalid = opens || opened;
  assign m_axi_bready = 1'b1;
  assign unused_response = ^{m_axi_bid, m_axi_bresp[0]};
  assign idle = planner_idle && open_bursts == '0;

  place_t place;
  logic [BURST_W-1:0] last_beat, beat;
  logic sending, beat_valid, beat_ready, ends_burst;

  gg_skid_buffer #(
      .WIDTH(BURST_W + $bits(planned))
  ) queue (
      .clk,
      .rst,
      .s_data ({burst_last_beat, planned}),
      .s_valid(opens),
      .s_ready(queue_ready),
      .m_data ({last_beat, place}),
      .m_valid(sending),
      .m_ready(beat_valid && beat_ready && ends_burst)
  );

  // A memory beat is the end of the previous stream beat, then the start of this one.
  logic [63:0] previous_data, beat_data;
  logic [7:0] previous_keep, keep, wanted, present;
  logic stream_ended;  // this command's `tlast` has passed
  logic dropping;  // the last command's `tlast` has not
  logic ends_row, needs_stream;

  assign ends_burst = beat == last_beat;
  assign ends_row = ends_burst && place.ends_row;
  assign needs_stream = !(ends_row && place.spills) && !stream_ended && !aborting;
  assign beat_valid = sending && (!needs_stream || (s_axis_tvalid && !dropping));
  assign s_axis_tready = dropping || (sending && needs_stream && beat_ready);

  // A spilled beat wants no lane of this stream beat, so `keep` need not know of it.
  assign keep = stream_ended || aborting ? 8'h00 : s_axis_tkeep;
  assign present = 8'({keep, previous_keep} << place.offset >> 8);
  assign wanted = (beat == '0 && place.starts_row ? 8'hff << place.offset : 8'hff) &
      (ends_row ? lanes_up_to(place.offset + place.tail) : 8'hff);
  assign beat_data = 64'({s_axis_tdata, previous_data} << {place.offset, 3'b000} >> 64);

  gg_skid_buffer #(
      .WIDTH(73)
  ) write_channel (
      .clk,
      .rst,
      .s_data ({ends_burst, wanted & present, only_lanes(beat_data, wanted & present)}),
      .s_valid(beat_valid),
      .s_ready(beat_ready),
      .m_data ({m_axi_wlast, m_axi_wstrb, m_axi_wdata}),
      .m_valid(m_axi_wvalid),
      .m_ready(m_axi_wready)
  );

  always_ff @(posedge clk) begin
    opened <= m_axi_awvalid && !m_axi_awready;
    if (opens != m_axi_bvalid) begin
      open_bursts <= opens ? open_bursts + 1'b1 : open_bursts - 1'b1;
      has_room <= m_axi_bvalid || open_bursts != OPEN_W'(MAX_OUTSTANDING - 1);
    end
    if (m_axi_bvalid && m_axi_bresp[1]) error_bus <= 1'b1;

    if (s_axis_tvalid && s_axis_tlast) dropping <= 1'b0;
    if (beat_valid && beat_ready) begin
      beat <= ends_burst ? '0 : beat + 1'b1;
      previous_data <= s_axis_tdata;
      previous_keep <= keep;
      if ((wanted & ~present) != '0) error_early <= 1'b1;
      if (needs_stream) stream_ended <= s_axis_tlast;
      if (ends_burst && place.ends_command) begin
        stream_ended <= 1'b0;
        if (!stream_ended && !(needs_stream && s_axis_tlast)) begin
          error_late <= 1'b1;
          dropping   <= 1'b1;
        end
      end
    end

    aborting <= abort || (aborting && !idle);
    if (rst || abort || aborting) begin
      stream_ended <= 1'b0;
      dropping <= 1'b0;
      error_bus <= 1'b0;
      error_early <= 1'b0;
      error_late <= 1'b0;
    end
    if (rst) begin
      aborting <= 1'b0;
      opened <= 1'b0;
      open_bursts <= '0;
      has_room <= 1'b1;
      beat <= '0;
    end
  end

  `GG_ASSUME(response_answers_a_burst, !m_axi_bvalid || open_bursts != '0)
  `GG_ASSERT(open_bursts_do_not_overflow,
             int'(open_bursts) <= MAX_OUTSTANDING
             && has_room == (int'(open_bursts) != MAX_OUTSTANDING))
  `GG_ASSERT(beat_is_in_its_burst, sending ? beat <= last_beat : beat == '0)
  `GG_ASSERT_STABLE(aw_is_stable, m_axi_awvalid, m_axi_awready, {m_axi_awaddr, m_axi_awlen})
endmodule

`default_nettype wire
