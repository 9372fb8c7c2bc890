// SPDX-License-Identifier: Apache-2.0
// A FIFO that is always ready. It slows its source through `room` and a `gg_stream_gate` instead.
//
// `room` is high one cycle after the FIFO had more than MARGIN free words, so MARGIN must cover
// every beat that can still arrive. Every output is a register. One beat a cycle, with a latency
// of 2, or of 4 above 64 words, which are in block RAM.

`default_nettype none

`include "gg_assert.svh"

module gg_stream_buffer #(
    parameter int WIDTH = 8,  // bits in a word
    parameter int DEPTH = 8,  // words in the FIFO
    parameter int MARGIN = 3  // words that are kept for beats that have already passed the gate
) (
    input  wire              clk,
    input  wire              rst,
    output logic             room,
    input  wire  [WIDTH-1:0] s_data,
    input  wire              s_valid,
    output logic             s_ready,
    output logic [WIDTH-1:0] m_data,
    output logic             m_valid,
    input  wire              m_ready
);
  localparam int LUT_RAM_DEPTH = 64;  // as in `gg_fifo`
  localparam int COUNT_W = $clog2(DEPTH + 1);

  if (MARGIN >= DEPTH) begin : g_illegal
    $error("gg_stream_buffer: DEPTH must exceed MARGIN");
  end

  logic [COUNT_W-1:0] count;
  logic [WIDTH-1:0] first_data, read_data;
  logic first_valid, first_ready, read_valid, read_ready, not_full, unused;

  assign s_ready = 1'b1;
  assign unused  = not_full;

  always_ff @(posedge clk) room <= count < COUNT_W'(DEPTH - MARGIN) || rst;

  gg_fifo #(
      .WIDTH(WIDTH),
      .DEPTH(DEPTH)
  ) queue (
      .clk,
      .rst,
      .s_data,
      .s_valid,
      .s_ready(not_full),
      .m_data (first_data),
      .m_valid(first_valid),
      .m_ready(first_ready),
      .count
  );

  if (DEPTH > LUT_RAM_DEPTH) begin : g_block_ram
    // A plain register, which synthesis can move into the RAM.
    always_ff @(posedge clk) if (first_ready) read_data <= first_data;

    gg_stream_valid_pipe handshake (
        .clk,
        .rst,
        .s_valid(first_valid),
        .s_ready(first_ready),
        .m_valid(read_valid),
        .m_ready(read_ready)
    );
  end else begin : g_lut_ram
    assign read_data = first_data;
    assign read_valid = first_valid;
    assign first_ready = read_ready;
  end

  gg_skid_buffer #(
      .WIDTH(WIDTH)
  ) slice (
      .clk,
      .rst,
      .s_data (read_data),
      .s_valid(read_valid),
      .s_ready(read_ready),
      .m_data,
      .m_valid,
      .m_ready
  );

  `GG_ASSUME(margin_is_enough, !s_valid || not_full)
endmodule

`default_nettype wire
