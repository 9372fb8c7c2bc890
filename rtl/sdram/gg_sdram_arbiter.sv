// SPDX-License-Identifier: Apache-2.0
// Shares an SDRAM among ports, a beat at a time and at most one in two cycles.
//
// A change of port usually means a change of row, so a port keeps its turn across bursts: until it
// reaches the end of a row, has had a row's worth of beats, or stops requesting. The turn then goes
// round, so no port waits for more than a row from each of the others.

`default_nettype none

`include "gg_assert.svh"

module gg_sdram_arbiter #(
    parameter int PORTS = 4,  // at least 2
    parameter int WIDTH = 22,  // bits in a request, whose lowest are its column
    parameter int COLUMN_W = 7  // bits in the column of a beat
) (
    input wire clk,
    input wire rst,

    input  wire  [      PORTS-1:0] requests,
    input  wire  [PORTS*WIDTH-1:0] payloads,
    output logic [      PORTS-1:0] steps,

    output logic             m_valid,
    input  wire              m_ready,
    output logic [PORTS-1:0] m_port,    // one-hot
    output logic [WIDTH-1:0] m_payload
);
  logic [PORTS-1:0] turn;
  logic [WIDTH-1:0] chosen;
  logic [COLUMN_W-1:0] beats;
  logic stepped, paused, moved_on, moves_on;

  assign steps = m_valid ? '0 : turn & requests;
  // A port may pause for a cycle between two bursts.
  assign moves_on = stepped ? &beats || &m_payload[COLUMN_W-1:0]
      : paused && !m_valid && steps == '0;

  always_comb begin
    chosen = '0;
    for (int port = 0; port < PORTS; port++) begin
      if (turn[port]) chosen |= payloads[port*WIDTH+:WIDTH];
    end
  end

  always_ff @(posedge clk) begin
    m_valid <= m_valid ? !m_ready : steps != '0;
    if (!m_valid) begin
      m_port <= turn;
      m_payload <= chosen;
    end

    stepped <= steps != '0;
    paused  <= !m_valid && steps == '0;
    if (stepped) beats <= beats + 1'b1;
    moved_on <= moves_on;
    if (moved_on) beats <= '0;
    // An idle arbiter rests on port 0, so that no run's cycles depend on the run before it.
    if (moves_on) turn <= requests == '0 ? PORTS'(1) : {turn[PORTS-2:0], turn[PORTS-1]};

    if (rst) begin
      turn <= PORTS'(1);
      {m_valid, stepped, paused, moved_on, beats} <= '0;
    end
  end

  `GG_ASSERT(one_port_has_the_turn, turn != '0 && (turn & (turn - 1'b1)) == '0)
  `GG_ASSERT_STABLE(output_is_stable, m_valid, m_ready, {m_port, m_payload})
endmodule

`default_nettype wire
