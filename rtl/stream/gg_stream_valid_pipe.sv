// SPDX-License-Identifier: Apache-2.0
// The handshake around a datapath of STAGES registers, which all move when `s_ready` is high.
//
// The datapath stands still only while its output waits. `s_ready` depends on `m_ready`, and not
// on `s_valid`.

`default_nettype none

module gg_stream_valid_pipe #(
    parameter int STAGES = 1  // register stages in the datapath
) (
    input  wire  clk,
    input  wire  rst,
    input  wire  s_valid,
    output logic s_ready,
    output logic m_valid,
    input  wire  m_ready
);
  if (STAGES < 1) begin : g_illegal
    $error("gg_stream_valid_pipe: STAGES must be at least 1");
  end

  logic [STAGES-1:0] valid;

  assign m_valid = valid[STAGES-1];
  assign s_ready = !m_valid || m_ready;

  always_ff @(posedge clk) begin
    if (s_ready) valid <= STAGES'({valid, s_valid});
    if (rst) valid <= '0;
  end
endmodule

`default_nettype wire
