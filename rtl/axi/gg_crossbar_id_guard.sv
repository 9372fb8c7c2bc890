// SPDX-License-Identifier: Apache-2.0
// Keeps one master's responses in order by ID: while an ID has transactions open at one target, it
// may open none at another. IDs that agree in their two lowest bits are ordered as one.
//
// `allowed` depends on `id` and `target` in the same cycle. `opens` and `closes` take effect in the
// next, so a blocked request can leave one cycle after the last response that it waits for.

`default_nettype none

`include "gg_assert.svh"

module gg_crossbar_id_guard #(
    parameter int ID_W = 1,  // bits in an AXI ID
    parameter int TARGET_W = 2,  // bits in a target's number
    parameter int MAX_OPEN = 8  // transactions in flight at one slave, in each direction
) (
    input wire clk,
    input wire rst,

    input  wire  [    ID_W-1:0] id,
    input  wire  [TARGET_W-1:0] target,
    output logic                allowed,
    input  wire                 opens,

    input wire [ID_W-1:0] closed_id,
    input wire            closes
);
  localparam int THREADS = ID_W > 1 ? 4 : 2;
  localparam int COUNT_W = $clog2(MAX_OPEN + 1);

  logic [THREADS-1:0] blocked;

  assign allowed = blocked == '0;

  for (genvar thread = 0; thread < THREADS; thread++) begin : g_thread
    logic [COUNT_W-1:0] count;
    logic [TARGET_W-1:0] bound_to;
    logic named, grows, shrinks;

    assign named = 32'(id) % THREADS == thread;
    assign grows = opens && named;
    assign shrinks = closes && 32'(closed_id) % THREADS == thread;
    assign blocked[thread] = named && count != '0 && bound_to != target;

    always_ff @(posedge clk) begin
      if (grows) bound_to <= target;
      if (grows != shrinks) count <= grows ? count + 1'b1 : count - 1'b1;
      if (rst) count <= '0;
    end

    `GG_ASSUME(closes_only_what_is_open, !shrinks || count != '0)
    `GG_ASSERT(count_does_not_overflow, int'(count) <= MAX_OPEN)
  end

  `GG_ASSUME(opens_only_if_allowed, !opens || allowed)
endmodule

`default_nettype wire
