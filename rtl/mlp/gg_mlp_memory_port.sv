// SPDX-License-Identifier: Apache-2.0
// Reads the trainer's program from memory and writes its results, joining 64-bit words into beats.
//
// `start` begins both transfers. `stop`, held until `idle`, ends them and clears the errors.
// `finished` rises once the beat with `tlast` is in memory.

`default_nettype none

`include "gg_assert.svh"
`include "gg_axi.svh"

module gg_mlp_memory_port (
    input wire clk,
    input wire rst,

    input  wire         start,
    input  wire         stop,
    input  wire  [31:0] program_address,
    input  wire  [31:0] program_bytes,
    input  wire  [31:0] result_address,
    input  wire  [31:0] result_bytes,
    output logic        idle,
    output logic        finished,
    output logic        bus_error,
    output logic        size_error,

    output logic [127:0] m_axis_tdata,
    output logic         m_axis_tvalid,
    input  wire          m_axis_tready,
    input  wire  [127:0] s_axis_tdata,
    input  wire          s_axis_tlast,
    input  wire          s_axis_tvalid,
    output logic         s_axis_tready,

    `GG_AXI_READ_MASTER(m_axi),
    `GG_AXI_WRITE_MASTER(m_axi)
);
  logic [63:0] word, low_word;
  logic [7:0] unused_keep;
  logic word_valid, word_ready, has_low_word, result_ready, on_high_word, ended, unused_last;
  logic due, read_taken, write_taken, read_idle, write_idle;
  logic read_error, write_error, ended_early, ended_late;

  assign word_ready = !has_low_word || !m_axis_tvalid || m_axis_tready;
  assign s_axis_tready = result_ready && on_high_word;
  assign idle = read_idle && write_idle;
  assign finished = ended && write_idle;
  assign bus_error = read_error || write_error;
  assign size_error = ended_early || ended_late;

  always_ff @(posedge clk) begin
    due <= start;

    if (m_axis_tready) m_axis_tvalid <= 1'b0;
    if (word_valid && word_ready) begin
      has_low_word <= !has_low_word;
      if (has_low_word) begin
        m_axis_tvalid <= 1'b1;
        m_axis_tdata <= {word, low_word};
      end else begin
        low_word <= word;
      end
    end

    if (s_axis_tvalid && result_ready) on_high_word <= !on_high_word;
    if (s_axis_tvalid && s_axis_tready && s_axis_tlast) ended <= 1'b1;
    if (rst || stop) {due, m_axis_tvalid, has_low_word, on_high_word, ended} <= '0;
  end

  gg_axi_dma_read #(
      .ROWS_W(2)
  ) reader (
      .clk,
      .rst,
      .abort(stop),
      .idle(read_idle),
      .error_bus(read_error),
      .cmd_valid(due),
      .cmd_ready(read_taken),
      .cmd_address(program_address),
      .cmd_row_bytes(program_bytes),
      .cmd_rows(2'd1),
      .cmd_stride(32'd0),
      .m_axis_tdata(word),
      .m_axis_tkeep(unused_keep),
      .m_axis_tlast(unused_last),
      .m_axis_tvalid(word_valid),
      .m_axis_tready(word_ready),
      `GG_AXI_READ_CONNECT(m_axi, m_axi)
  );

  gg_axi_dma_write #(
      .ROWS_W(2)
  ) writer (
      .clk,
      .rst,
      .abort(stop),
      .idle(write_idle),
      .error_bus(write_error),
      .error_early(ended_early),
      .error_late(ended_late),
      .cmd_valid(due),
      .cmd_ready(write_taken),
      .cmd_address(result_address),
      .cmd_row_bytes(result_bytes),
      .cmd_rows(2'd1),
      .cmd_stride(32'd0),
      .s_axis_tdata(on_high_word ? s_axis_tdata[127:64] : s_axis_tdata[63:0]),
      .s_axis_tkeep(8'hff),
      .s_axis_tlast(s_axis_tlast && on_high_word),
      .s_axis_tvalid,
      .s_axis_tready(result_ready),
      `GG_AXI_WRITE_CONNECT(m_axi, m_axi)
  );

  `GG_ASSUME(starts_only_when_idle, !start || idle)
  `GG_ASSERT(idle_dmas_take_their_commands, !due || stop || (read_taken && write_taken))
  `GG_ASSERT_STABLE(output_is_stable, m_axis_tvalid, m_axis_tready, m_axis_tdata, clk, rst || stop)
endmodule

`default_nettype wire
