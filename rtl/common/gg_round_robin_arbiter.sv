// SPDX-License-Identifier: Apache-2.0
// Grants one requester at a time, in turn: none waits for more than REQUESTERS - 1 others.
//
// A grant comes in the cycle of its request. It stands, whatever the requests do, up to and
// including the cycle in which `done` is high, and the next can follow without a gap.

`default_nettype none

`include "gg_assert.svh"

module gg_round_robin_arbiter #(
    parameter int REQUESTERS = 4,  // request lines
    localparam int INDEX_W    = REQUESTERS > 1 ? $clog2(REQUESTERS) : 1
) (
    input  wire                   clk,
    input  wire                   rst,
    input  wire  [REQUESTERS-1:0] requests,
    input  wire                   done,
    output logic                  granted,
    output logic [   INDEX_W-1:0] winner     // means nothing unless `granted`
);
  if (REQUESTERS < 1) begin : g_illegal
    $error("gg_round_robin_arbiter: there must be a requester");
  end

  // The lowest requester above `previous`, or else the lowest of all.
  function automatic logic [INDEX_W-1:0] following(input logic [REQUESTERS-1:0] asking,
                                                   input logic [INDEX_W-1:0] previous);
    logic [INDEX_W-1:0] found;
    found = '0;
    for (int r = REQUESTERS - 1; r >= 0; r--) if (asking[r]) found = INDEX_W'(r);
    for (int r = REQUESTERS - 1; r > 0; r--) begin
      if (asking[r] && previous < INDEX_W'(r)) found = INDEX_W'(r);
    end
    return found;
  endfunction

  logic [INDEX_W-1:0] latest;
  logic held;

  assign granted = held || requests != '0;
  assign winner  = REQUESTERS == 1 ? '0 : held ? latest : following(requests, latest);

  always_ff @(posedge clk) begin
    held <= granted && !done;
    if (granted) latest <= winner;
    if (rst) {held, latest} <= '0;
  end

  `GG_ASSERT_STABLE(grant_stands, granted, done, winner)
  `GG_ASSERT(grants_a_requester,
             held || !granted || (int'(winner) < REQUESTERS && requests[winner]))
endmodule

`default_nettype wire
