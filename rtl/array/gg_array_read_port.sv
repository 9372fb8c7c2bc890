// SPDX-License-Identifier: Apache-2.0
// One AXI4 read port, shared by a half of the program and by tensor loads, which go first.
//
// At most five commands are open: enough bursts to fill the port, and few for a load to wait
// behind. The program's beats are never refused.

`default_nettype none

`include "gg_assert.svh"
`include "gg_axi.svh"

module gg_array_read_port
  import gg_array_pkg::*;
  import gg_array_isa_pkg::*;
#(
    parameter int MAX_BURST = 16,  // beats in the longest AXI burst
    localparam int BYTES_W   = TRANSFER_ROW_BYTES_WIDTH,
    localparam int ROWS_W    = TRANSFER_ROWS_WIDTH
) (
    input  wire  clk,
    input  wire  rst,
    input  wire  core_rst,
    input  wire  dma_abort,
    output logic idle,
    output logic error_bus,

    input  wire         fetch_valid,
    output logic        fetch_ready,
    input  wire  [31:0] fetch_address,
    input  wire  [ 7:0] fetch_bytes,
    output logic        fetch_beat,

    input  wire                load_valid,
    output logic               load_ready,
    input  wire  [       31:0] load_address,
    input  wire  [BYTES_W-1:0] load_row_bytes,
    input  wire  [ ROWS_W-1:0] load_rows,
    input  wire  [       31:0] load_stride,
    input  wire  [LOCAL_W-1:0] load_tag,

    output logic [LOCAL_W-1:0] m_axis_tuser,
    output logic [       63:0] m_axis_tdata,   // of both kinds of beat
    output logic [        7:0] m_axis_tkeep,
    output logic               m_axis_tlast,
    output logic               m_axis_tvalid,
    input  wire                m_axis_tready,

    `GG_AXI_READ_MASTER(m_axi)
);
  localparam int OPEN = 5;

  logic [31:0] cmd_address, cmd_stride;
  logic [BYTES_W-1:0] cmd_row_bytes;
  logic [ROWS_W-1:0] cmd_rows;
  logic cmd_valid, cmd_ready, has_room, opens, is_load, beat_valid, beat_ready;
  logic any_open;
  logic [$clog2(OPEN+1)-1:0] unused_count;

  assign load_ready = has_room && !cmd_valid;
  assign fetch_ready = load_ready && !load_valid;
  assign opens = load_ready && (load_valid || fetch_valid);
  assign m_axis_tvalid = beat_valid && is_load;
  assign fetch_beat = beat_valid && !is_load;
  assign beat_ready = !is_load || m_axis_tready;

  always_ff @(posedge clk) begin
    if (cmd_ready) cmd_valid <= 1'b0;
    if (opens) begin
      cmd_valid <= 1'b1;
      cmd_address <= load_valid ? load_address : fetch_address;
      cmd_row_bytes <= load_valid ? load_row_bytes : BYTES_W'(fetch_bytes);
      cmd_rows <= load_valid ? load_rows : ROWS_W'(1);
      cmd_stride <= load_stride;
    end
    if (core_rst) cmd_valid <= 1'b0;
  end

  gg_fifo #(
      .WIDTH(1 + LOCAL_W),
      .DEPTH(OPEN)
  ) owners (
      .clk,
      .rst    (core_rst),
      .s_data ({load_valid, load_tag}),
      .s_valid(opens),
      .s_ready(has_room),
      .m_data ({is_load, m_axis_tuser}),
      .m_valid(any_open),
      .m_ready(beat_valid && beat_ready && m_axis_tlast),
      .count  (unused_count)
  );

  gg_axi_dma_read #(
      .MAX_BURST(MAX_BURST),
      .LENGTH_W (BYTES_W),
      .ROWS_W   (ROWS_W)
  ) dma (
      .clk,
      .rst,
      .abort(dma_abort),
      .idle,
      .error_bus,
      .cmd_valid,
      .cmd_ready,
      .cmd_address,
      .cmd_row_bytes,
      .cmd_rows,
      .cmd_stride,
      .m_axis_tdata,
      .m_axis_tkeep,
      .m_axis_tlast,
      .m_axis_tvalid(beat_valid),
      .m_axis_tready(beat_ready),
      `GG_AXI_READ_CONNECT(m_axi, m_axi)
  );

  `GG_ASSERT(each_beat_has_an_owner, !beat_valid || any_open, clk, core_rst)
endmodule

`default_nettype wire
