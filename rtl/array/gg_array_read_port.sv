// One AXI4 read port, shared by a half of the program and by tensor loads, which go first.
//
// At most five commands are open: enough bursts to fill the port, and few for a load to wait
// behind. The program's beats are never refused.
module gg_array_read_port
  import gg_array_pkg::*;
  import gg_array_isa_pkg::*;
#(
    parameter  int MAX_BURST = 16,
    localparam int BYTES_W   = TRANSFER_ROW_BYTES_WIDTH,
    localparam int ROWS_W    = TRANSFER_ROWS_WIDTH
) (
    input  logic clk,
    input  logic rst,
    input  logic core_rst,
    input  logic dma_abort,
    output logic idle,
    output logic error_bus,

    input  logic        fetch_valid,
    output logic        fetch_ready,
    input  logic [31:0] fetch_address,
    input  logic [ 7:0] fetch_bytes,
    output logic        fetch_beat,

    input  logic               load_valid,
    output logic               load_ready,
    input  logic [       31:0] load_address,
    input  logic [BYTES_W-1:0] load_row_bytes,
    input  logic [ ROWS_W-1:0] load_rows,
    input  logic [       31:0] load_stride,
    input  logic [LOCAL_W-1:0] load_tag,

    output logic [LOCAL_W-1:0] m_axis_tuser,
    output logic [       63:0] m_axis_tdata,   // of both kinds of beat
    output logic [        7:0] m_axis_tkeep,
    output logic               m_axis_tlast,
    output logic               m_axis_tvalid,
    input  logic               m_axis_tready,

    output logic        m_axi_arid,
    output logic [31:0] m_axi_araddr,
    output logic [ 7:0] m_axi_arlen,
    output logic [ 2:0] m_axi_arsize,
    output logic [ 1:0] m_axi_arburst,
    output logic        m_axi_arvalid,
    input  logic        m_axi_arready,
    input  logic        m_axi_rid,
    input  logic [63:0] m_axi_rdata,
    input  logic [ 1:0] m_axi_rresp,
    input  logic        m_axi_rlast,
    input  logic        m_axi_rvalid,
    output logic        m_axi_rready
);
  localparam int OPEN = 5;

  logic [31:0] cmd_address, cmd_stride;
  logic [BYTES_W-1:0] cmd_row_bytes;
  logic [ROWS_W-1:0] cmd_rows;
  logic cmd_valid, cmd_ready, has_room, opens, is_load, beat_valid, beat_ready;
  logic unused_valid;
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
      .m_valid(unused_valid),
      .m_ready(beat_valid && beat_ready && m_axis_tlast),
      .count  (unused_count)
  );

  gg_axi_dma_read #(
      .MAX_BURST(MAX_BURST),
      .LENGTH_W (BYTES_W),
      .ROWS_W   (ROWS_W)
  ) dma (
      .abort(dma_abort),
      .m_axis_tvalid(beat_valid),
      .m_axis_tready(beat_ready),
      .*
  );
endmodule
