// SPDX-License-Identifier: Apache-2.0
// An optional pipeline stage on a valid/ready stream of one word a cycle. It holds WORDS:
//
//   0          It is wires.
//   1          `m_data` and `m_valid` are registers. `s_ready` depends on `m_ready`.
//   2          `s_ready` is a register too.
//   3 or more  It is a FIFO, so `m_ready` reaches only a counter, however wide the words are.

`default_nettype none

module gg_pipeline_stage #(
    parameter int WIDTH = 8,  // bits in a word
    parameter int WORDS = 1  // words that it holds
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
  if (WORDS == 0) begin : g_wires
    logic unused_timing;

    assign unused_timing = ^{clk, rst};
    assign m_data = s_data;
    assign m_valid = s_valid;
    assign s_ready = m_ready;
  end else if (WORDS == 1) begin : g_register
    assign s_ready = !m_valid || m_ready;

    always_ff @(posedge clk) begin
      if (s_ready) begin
        m_data  <= s_data;
        m_valid <= s_valid;
      end
      if (rst) m_valid <= 1'b0;
    end
  end else if (WORDS == 2) begin : g_skid
    gg_skid_buffer #(
        .WIDTH(WIDTH)
    ) buffer (
        .clk,
        .rst,
        .s_data,
        .s_valid,
        .s_ready,
        .m_data,
        .m_valid,
        .m_ready
    );
  end else begin : g_fifo
    logic [$clog2(WORDS+1)-1:0] unused_count;

    gg_fifo #(
        .WIDTH(WIDTH),
        .DEPTH(WORDS)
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
  end
endmodule

`default_nettype wire
