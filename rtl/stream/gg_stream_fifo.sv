// SPDX-License-Identifier: Apache-2.0
// `gg_fifo` with a stage's ports.

`default_nettype none

module gg_stream_fifo #(
    parameter int WIDTH = 8,  // bits in a word
    parameter int DEPTH = 4  // words
) (
    input  wire              clk,
    input  wire              rst,
    input  wire  [WIDTH-1:0] s_data,
    input  wire              s_valid,
    output logic             s_ready,
    output logic [WIDTH-1:0] m_data,
    output logic             m_valid,
    input  wire              m_ready
);
  logic [$clog2(DEPTH+1)-1:0] unused_count;

  gg_fifo #(
      .WIDTH(WIDTH),
      .DEPTH(DEPTH)
  ) queue (
      .clk,
      .rst,
      .s_data,
      .s_valid,
      .s_ready,
      .m_data,
      .m_valid,
      .m_ready,
      .count(unused_count)
  );
endmodule

`default_nettype wire
