// SPDX-License-Identifier: Apache-2.0
// Changes a stream's width, where one width is a multiple of the other. The first beat is lowest.

`default_nettype none

module gg_width_converter #(
    parameter int S_WIDTH = 64,  // bits in an input beat
    parameter int M_WIDTH = 8  // bits in an output beat
) (
    input  wire                clk,
    input  wire                rst,
    input  wire  [S_WIDTH-1:0] s_data,
    input  wire                s_last,
    input  wire                s_valid,
    output logic               s_ready,
    output logic [M_WIDTH-1:0] m_data,
    output logic               m_last,
    output logic               m_valid,
    input  wire                m_ready
);
  if (S_WIDTH % M_WIDTH == 0) begin : g_narrower
    gg_word_splitter #(.WIDTH(M_WIDTH), .PARTS(S_WIDTH / M_WIDTH)) splitter (
        .clk,
        .rst,
        .s_data,
        .s_last,
        .s_valid,
        .s_ready,
        .m_data,
        .m_last,
        .m_valid,
        .m_ready
    );
  end else if (M_WIDTH % S_WIDTH == 0) begin : g_wider
    gg_word_joiner #(.WIDTH(S_WIDTH), .PARTS(M_WIDTH / S_WIDTH)) joiner (
        .clk,
        .rst,
        .s_data,
        .s_last,
        .s_valid,
        .s_ready,
        .m_data,
        .m_last,
        .m_valid,
        .m_ready
    );
  end else begin : g_illegal
    $error("gg_width_converter: one width must be a multiple of the other");
  end
endmodule

`default_nettype wire
