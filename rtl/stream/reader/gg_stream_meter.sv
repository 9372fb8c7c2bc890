// SPDX-License-Identifier: Apache-2.0
// Counts the cycles to the first and the last result, and the cycles in which each stage works.
//
// After `clear`, time starts with the first beat in. Both that cycle and a result's are counted.

`default_nettype none

module gg_stream_meter #(
    parameter int STAGES = 2  // stages whose working cycles are counted
) (
    input  wire                  clk,
    input  wire                  clear,
    input  wire                  beat_in,
    input  wire                  result_out,
    input  wire  [   STAGES-1:0] working,
    output logic [         31:0] first_result,
    output logic [         31:0] last_result,
    output logic [STAGES*32-1:0] work
);
  logic [31:0] now;
  logic [STAGES-1:0] worked;
  logic started, answered;

  always_ff @(posedge clk) begin
    worked <= working;
    if (beat_in) started <= 1'b1;
    if (beat_in || started) now <= now + 1;
    if (result_out) begin
      answered <= 1'b1;
      last_result <= now;
    end
    if (result_out && !answered) first_result <= now;
    for (int stage = 0; stage < STAGES; stage++) begin
      if (worked[stage]) work[32*stage+:32] <= work[32*stage+:32] + 1;
    end
    if (clear) begin
      {started, answered, worked, first_result, last_result, work} <= '0;
      now <= 1;
    end
  end
endmodule

`default_nettype wire
