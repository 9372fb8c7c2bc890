// SPDX-License-Identifier: Apache-2.0
// A FIFO each way between two clocks, under one bridged reset.

`default_nettype none

module clock_crossing_bench #(
    parameter int DEPTH = 8  // words
) (
    input wire near_clk,
    input wire far_clk,
    input wire rst,
    output logic near_rst,
    output logic far_rst,
    input wire [15:0] near_s_data, far_s_data,
    input wire near_s_valid, far_s_valid,
    output logic near_s_ready, far_s_ready,
    output logic [15:0] near_m_data, far_m_data,
    output logic near_m_valid, far_m_valid,
    input wire near_m_ready, far_m_ready
);
  gg_reset_bridge bridge (
      .clk(near_clk),
      .*
  );

  gg_async_fifo #(
      .WIDTH(16),
      .DEPTH(DEPTH)
  ) outward (
      .s_clk  (near_clk),
      .s_rst  (near_rst),
      .s_data (near_s_data),
      .s_valid(near_s_valid),
      .s_ready(near_s_ready),
      .m_clk  (far_clk),
      .m_rst  (far_rst),
      .m_data (far_m_data),
      .m_valid(far_m_valid),
      .m_ready(far_m_ready)
  );

  gg_async_fifo #(
      .WIDTH(16),
      .DEPTH(DEPTH)
  ) inward (
      .s_clk  (far_clk),
      .s_rst  (far_rst),
      .s_data (far_s_data),
      .s_valid(far_s_valid),
      .s_ready(far_s_ready),
      .m_clk  (near_clk),
      .m_rst  (near_rst),
      .m_data (near_m_data),
      .m_valid(near_m_valid),
      .m_ready(near_m_ready)
  );
endmodule

`default_nettype wire
