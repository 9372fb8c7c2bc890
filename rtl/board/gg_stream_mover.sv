// SPDX-License-Identifier: Apache-2.0
// Sends frames from memory to an engine's input stream, and stores its results, a beat a cycle.
//
// board_registers.rdl has the settings and the layout in memory. An error or a cancel withdraws the
// valid beat and ends an open frame with one more, so the engine is never left waiting. Results
// that come while no start awaits them are dropped.

`default_nettype none

`include "gg_assert.svh"
`include "gg_axi.svh"

module gg_stream_mover
  import gg_board_registers_pkg::*;
#(
    parameter int INPUT_BYTES = 1,  // bytes in a beat of the engine's input stream
    parameter int RESULT_BYTES = 1,  // bytes in a beat of its result stream
    parameter bit ALIGNED = 1'b0  // the addresses are multiples of 8, which saves the DMAs' shifters
) (
    input wire clk,
    input wire rst,

    input  wire         write_enable,
    input  wire  [ 5:0] write_address,
    input  wire  [31:0] write_data,
    output logic [31:0] mover_beats,
    output logic [ 2:0] mover_status,

    output logic [ 8*INPUT_BYTES-1:0] m_axis_tdata,
    output logic                      m_axis_tlast,
    output logic                      m_axis_tvalid,
    input  wire                       m_axis_tready,
    input  wire  [8*RESULT_BYTES-1:0] s_axis_tdata,
    input  wire                       s_axis_tlast,
    input  wire                       s_axis_tvalid,
    output logic                      s_axis_tready,

    `GG_AXI_READ_MASTER(m_axi),
    `GG_AXI_WRITE_MASTER(m_axi)
);
  function automatic int slot_bits(input int bytes);
    return bytes > 8 ? (bytes + 7) / 8 * 64 : 8 << $clog2(bytes);
  endfunction

  localparam int INPUT_W = slot_bits(INPUT_BYTES);
  localparam int RESULT_W = slot_bits(RESULT_BYTES);
  localparam logic [31:0] ADDRESS_MASK = ALIGNED ? ~32'd7 : '1;

  logic [31:0] frames, frame_beats, input_address, input_bytes, result_address, result_bytes;
  logic [31:0] to_send, to_receive, beats_left;
  logic running, stopping, sending, in_frame, starved, ends, ended, flush, bus_error, length_error;
  logic at_last_beat, read_asked, read_ready, read_idle, read_error;
  logic write_asked, write_ready, write_idle, write_error, ended_early, ended_late;
  control_t control;
  status_t status;

  logic [63:0] read_data, stored_data;
  logic [INPUT_W-1:0] slot_data;
  logic [7:0] unused_keep;
  logic read_last, read_valid, read_taken, slot_last, slot_valid, unused_padding;
  logic result_ready, stored_last, stored_valid, stored_ready;

  assign mover_beats = {16'(RESULT_BYTES), 16'(INPUT_BYTES)};
  assign status = {length_error, bus_error, running || stopping};
  assign mover_status = status;
  assign control = write_enable && int'(write_address) == CONTROL_ADDRESS ? write_data[1:0] : '0;

  assign m_axis_tdata = slot_data[8*INPUT_BYTES-1:0];
  assign m_axis_tlast = at_last_beat || !running;
  assign m_axis_tvalid = running ? sending && slot_valid : in_frame;
  assign s_axis_tready = result_ready || !running;
  assign unused_padding = ^slot_data;

  assign flush = rst || !running;
  assign ends = control.cancel || bus_error || length_error || (!write_asked && write_idle);

  always_ff @(posedge clk) begin
    if (write_enable && !status.busy) begin
      case (int'(write_address))
        FRAMES_ADDRESS: frames <= write_data;
        FRAME_BEATS_ADDRESS: frame_beats <= write_data;
        INPUT_ADDRESS_ADDRESS: input_address <= write_data;
        INPUT_BYTES_ADDRESS: input_bytes <= write_data;
        RESULT_ADDRESS_ADDRESS: result_address <= write_data;
        RESULT_BYTES_ADDRESS: result_bytes <= write_data;
        default: ;
      endcase
    end
    if (rst) {frames, frame_beats, input_address, input_bytes, result_address, result_bytes} <= '0;
  end

  always_ff @(posedge clk) begin
    if (m_axis_tvalid && m_axis_tready) begin
      in_frame   <= !m_axis_tlast;
      beats_left <= m_axis_tlast ? frame_beats : beats_left - 1;
      at_last_beat <= m_axis_tlast ? frame_beats == 1 : beats_left == 2;
      if (m_axis_tlast) begin
        to_send <= to_send - 32'd1;
        sending <= to_send != 1;
      end
      if (slot_last) starved <= 1'b1;
    end
    if (s_axis_tvalid && s_axis_tready && s_axis_tlast) to_receive <= to_receive - 1;
    if (read_ready) read_asked <= 1'b0;
    if (write_ready) write_asked <= 1'b0;

    ended <= running && ends;  // aborts the DMAs, which also clears their errors
    if (running) begin
      if (read_error || write_error) bus_error <= 1'b1;
      if (ended_early || ended_late || (starved && sending)) length_error <= 1'b1;
      if (ends) begin
        running <= 1'b0;
        stopping <= 1'b1;
        read_asked <= 1'b0;
        write_asked <= 1'b0;
      end
    end else if (stopping) begin
      stopping <= in_frame || !read_idle || !write_idle;
    end else if (control.start) begin
      to_send <= frames;
      to_receive <= frames;
      beats_left <= frame_beats;
      at_last_beat <= frame_beats == 1;
      {running, sending, read_asked, write_asked} <= '1;
      {starved, bus_error} <= '0;
      length_error <= frames == 0 || input_bytes == 0 || result_bytes == 0;
    end
    if (rst) {running, stopping, in_frame, read_asked, write_asked, bus_error, length_error} <= '0;
  end

  gg_axi_dma_read #(
      .ROWS_W(2)
  ) reader (
      .clk,
      .rst,
      .abort(ended),
      .idle(read_idle),
      .error_bus(read_error),
      .cmd_valid(read_asked),
      .cmd_ready(read_ready),
      .cmd_address(input_address & ADDRESS_MASK),
      .cmd_row_bytes(input_bytes),
      .cmd_rows(2'd1),
      .cmd_stride(32'd0),
      .m_axis_tdata(read_data),
      .m_axis_tkeep(unused_keep),
      .m_axis_tlast(read_last),
      .m_axis_tvalid(read_valid),
      .m_axis_tready(read_taken),
      `GG_AXI_READ_CONNECT(m_axi, m_axi)
  );

  gg_width_converter #(
      .S_WIDTH(64),
      .M_WIDTH(INPUT_W)
  ) to_beats (
      .clk,
      .rst(flush),
      .s_data(read_data),
      .s_last(read_last),
      .s_valid(read_valid),
      .s_ready(read_taken),
      .m_data(slot_data),
      .m_last(slot_last),
      .m_valid(slot_valid),
      .m_ready(m_axis_tready && sending)
  );

  gg_width_converter #(
      .S_WIDTH(RESULT_W),
      .M_WIDTH(64)
  ) to_words (
      .clk,
      .rst(flush),
      .s_data(RESULT_W'(s_axis_tdata)),
      .s_last(s_axis_tlast && to_receive == 1),
      .s_valid(s_axis_tvalid && running),
      .s_ready(result_ready),
      .m_data(stored_data),
      .m_last(stored_last),
      .m_valid(stored_valid),
      .m_ready(stored_ready)
  );

  gg_axi_dma_write #(
      .ROWS_W(2)
  ) writer (
      .clk,
      .rst,
      .abort(ended),
      .idle(write_idle),
      .error_bus(write_error),
      .error_early(ended_early),
      .error_late(ended_late),
      .cmd_valid(write_asked),
      .cmd_ready(write_ready),
      .cmd_address(result_address & ADDRESS_MASK),
      .cmd_row_bytes(result_bytes),
      .cmd_rows(2'd1),
      .cmd_stride(32'd0),
      .s_axis_tdata(stored_data),
      .s_axis_tkeep(8'hff),
      .s_axis_tlast(stored_last),
      .s_axis_tvalid(stored_valid),
      .s_axis_tready(stored_ready),
      `GG_AXI_WRITE_CONNECT(m_axi, m_axi)
  );

  `GG_ASSERT(leaves_nothing_behind, status.busy || !(in_frame || read_asked || write_asked))
  `GG_ASSERT(movers_are_idle_between_starts, status.busy || (read_idle && write_idle))
  `GG_ASSERT_STABLE(beat_is_stable, m_axis_tvalid, m_axis_tready, {m_axis_tlast, m_axis_tdata}, clk,
                    flush)
endmodule

`default_nettype wire
