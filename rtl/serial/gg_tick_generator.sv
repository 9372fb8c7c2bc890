// SPDX-License-Identifier: Apache-2.0
// Gives RATE_HZ ticks a second, each one cycle of `clk` long, whatever the frequency of `clk` is.
//
// They are counted on the board's oscillator, so each is early or late by up to one of its cycles.
// `clk` must be the oscillator itself, or at least half as fast again.

`default_nettype none

module gg_tick_generator #(
    parameter int OSCILLATOR_HZ = 25_000_000,  // the frequency of `oscillator`
    parameter int RATE_HZ = 10_000  // ticks a second, fewer than OSCILLATOR_HZ
) (
    input  wire  oscillator,
    input  wire  clk,
    output logic tick
);
  if (RATE_HZ < 1 || RATE_HZ >= OSCILLATOR_HZ) begin : g_illegal
    $error("gg_tick_generator: RATE_HZ must be above 0 and below OSCILLATOR_HZ");
  end

  // A step of at least 2^13 keeps the rate within 0.01%.
  localparam int PHASE_W = 14 + $clog2(OSCILLATOR_HZ / RATE_HZ);
  localparam logic [63:0] STEP = ((64'(RATE_HZ) << PHASE_W) + 64'(OSCILLATOR_HZ) / 2)
      / 64'(OSCILLATOR_HZ);

  logic level;
  // verilator lint_off PROCASSINIT
  logic [PHASE_W:0] phase = '0;  // its top bit changes for each tick
  logic last_level = 1'b0;
  // verilator lint_on PROCASSINIT

  always_ff @(posedge oscillator) phase <= phase + STEP[PHASE_W:0];

  gg_synchronizer crossing (
      .clk,
      .source(phase[PHASE_W]),
      .synchronized(level)
  );

  always_ff @(posedge clk) begin
    last_level <= level;
    tick <= level != last_level;
  end
endmodule

`default_nettype wire
