// SPDX-License-Identifier: Apache-2.0
// The skid buffer is a queue of two words.

`default_nettype none

module gg_skid_buffer_proof #(
    parameter int WIDTH = 8  // bits in a word
) (
    input wire clk, rst, pick, s_valid, m_ready,
    input wire [WIDTH-1:0] s_data
);
  logic started, s_ready, m_valid;
  logic [WIDTH-1:0] m_data;

  wire [1:0] count = 2'(m_valid) + 2'(!s_ready);

  power_up power (.*);
  gg_skid_buffer #(WIDTH) dut (.*);
  queue_rules #(WIDTH, 2) rules (.held(), .ahead(), .tracking(), .picked(), .*);
endmodule

`default_nettype wire
