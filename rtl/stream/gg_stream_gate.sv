// SPDX-License-Identifier: Apache-2.0
// Lets beats pass only while the `gg_stream_buffer` further on had `room` in the cycle before.
//
// The stages between the two then never stall, so their registers need no enable. `m_valid` can
// fall before its beat is taken. There is no register in the way, and `s_ready` depends on
// `m_ready`.

`default_nettype none

module gg_stream_gate #(
    parameter int WIDTH = 8  // bits in a beat
) (
    input  wire              clk,
    input  wire              rst,
    input  wire              room,
    input  wire  [WIDTH-1:0] s_data,
    input  wire              s_valid,
    output logic             s_ready,
    output logic [WIDTH-1:0] m_data,
    output logic             m_valid,
    input  wire              m_ready
);
  logic open;

  assign m_data  = s_data;
  assign m_valid = s_valid && open;
  assign s_ready = m_ready && open;

  always_ff @(posedge clk) open <= room || rst;
endmodule

`default_nettype wire
