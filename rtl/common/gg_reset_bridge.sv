// SPDX-License-Identifier: Apache-2.0
// Carries a reset of any length into a second clock domain, and makes the two resets overlap.
//
// `near_rst` rises with `rst`. It falls only after `far_rst` has risen and fallen again, so it
// stays high while `far_clk` is stopped. `far_rst` is high from power-up. Together they are the
// pair of resets that `gg_async_fifo` and `gg_crossing_counter` need.

`default_nettype none

module gg_reset_bridge (
    input  wire  clk,
    input  wire  rst,
    output logic near_rst,
    input  wire  far_clk,
    output logic far_rst
);
  logic acknowledged, requested;
  // The handshake has no reset of its own, so it starts from power-up values.
  // verilator lint_off PROCASSINIT
  logic wanted = 1'b1, request = 1'b1, started = 1'b0, resetting = 1'b0;
  // verilator lint_on PROCASSINIT

  assign near_rst = rst || wanted || request || acknowledged;
  assign far_rst  = requested || resetting || !started;

  // Four phases: a new request waits until the last one's acknowledgement has gone. The request
  // leaves at the edge that clears the near side's counters, so the far side never acts on them.
  always_ff @(posedge clk) begin
    wanted  <= rst || (wanted && !(request && acknowledged));
    request <= request ? rst || !acknowledged : (rst || wanted) && !acknowledged;
  end

  always_ff @(posedge far_clk) begin
    resetting <= requested;
    started   <= started || requested;
  end

  gg_synchronizer request_crossing (
      .clk(far_clk),
      .source(request),
      .synchronized(requested)
  );

  gg_synchronizer acknowledge_crossing (
      .clk,
      .source(resetting),
      .synchronized(acknowledged)
  );
endmodule

`default_nettype wire
