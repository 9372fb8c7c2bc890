// Changes a stream's width, where one width is a multiple of the other. The first beat is lowest.
module gg_width_converter #(
    parameter int S_WIDTH = 64,
    parameter int M_WIDTH = 8
) (
    input  logic               clk,
    input  logic               rst,
    input  logic [S_WIDTH-1:0] s_data,
    input  logic               s_last,
    input  logic               s_valid,
    output logic               s_ready,
    output logic [M_WIDTH-1:0] m_data,
    output logic               m_last,
    output logic               m_valid,
    input  logic               m_ready
);
  if (S_WIDTH % M_WIDTH == 0) begin : g_narrower
    gg_word_splitter #(.WIDTH(M_WIDTH), .PARTS(S_WIDTH / M_WIDTH)) splitter (.*);
  end else if (M_WIDTH % S_WIDTH == 0) begin : g_wider
    gg_word_joiner #(.WIDTH(S_WIDTH), .PARTS(M_WIDTH / S_WIDTH)) joiner (.*);
  end else begin : g_illegal
    $error("gg_width_converter: one width must be a multiple of the other");
  end
endmodule
