// SPDX-License-Identifier: Apache-2.0
// Sends a numbered stream with random gaps, and checks the same stream under random stalls.
//
// A beat's data and `tlast` follow from its number, so a lost, repeated or misplaced one is
// `wrong`. `gaps`, `stalls` and `ends` are the shares, of 256, of idle cycles and of last beats.

`default_nettype none

module traffic (
    input wire clk, rst, sending,
    input wire [7:0] gaps, stalls, ends,
    output logic [31:0] sent, received, messages, wrong,
    output logic [127:0] s_axis_tdata,
    output logic s_axis_tlast, s_axis_tvalid,
    input wire s_axis_tready,
    input wire [127:0] m_axis_tdata,
    input wire m_axis_tlast, m_axis_tvalid,
    output logic m_axis_tready
);
  logic [31:0] dice;

  function automatic logic [128:0] beat(input logic [31:0] number, input logic [7:0] share);
    logic [63:0] low, high;
    low  = 64'(number) * 64'h9E3779B97F4A7C15;
    high = (low ^ (low >> 29)) * 64'hBF58476D1CE4E5B9;
    return {high[63:56] < share, high, low};
  endfunction

  assign {s_axis_tlast, s_axis_tdata} = beat(sent, ends);

  always_ff @(posedge clk) begin
    dice <= dice * 32'd1664525 + 32'd1013904223;
    if (!s_axis_tvalid || s_axis_tready) s_axis_tvalid <= sending && dice[31:24] >= gaps;
    m_axis_tready <= dice[23:16] >= stalls;
    if (s_axis_tvalid && s_axis_tready) sent <= sent + 1;
    if (m_axis_tvalid && m_axis_tready) begin
      received <= received + 1;
      messages <= messages + 32'(m_axis_tlast);
      if ({m_axis_tlast, m_axis_tdata} !== beat(received, ends)) wrong <= wrong + 1;
    end
    if (rst) {dice, sent, received, messages, wrong, s_axis_tvalid} <= '0;
  end
endmodule

`default_nettype wire
