// SPDX-License-Identifier: Apache-2.0
// Four cycle counters for each layer of the last sample. Every cycle of a run adds to exactly one.
//
// `mark` closes a layer and `sample_done` the last one, with the present cycle in it. `counters`
// follow `layer` by two cycles, and are undefined while that layer is being closed.

`default_nettype none

module gg_array_profiler #(
    parameter int LAYERS = 512  // layers that have counters
) (
    input  wire                       clk,
    input  wire                       rst,
    input  wire  [               1:0] activity,     // which counter this cycle adds to
    input  wire                       mark,
    input  wire                       sample_done,
    input  wire  [$clog2(LAYERS)-1:0] layer,
    output logic [             127:0] counters
);
  logic [127:0] running, stored;
  logic [$clog2(LAYERS)-1:0] index;
  logic closes, restarts;

  gg_ram #(
      .WIDTH(128),
      .DEPTH(LAYERS),
      .READ_FIRST(1'b0)
  ) memory (
      .clk,
      .write_enable(closes),
      .write_address(index),
      .write_data(running),
      .read_enable(1'b1),
      .read_address(layer),
      .read_data(stored)
  );

  always_ff @(posedge clk) begin
    counters <= stored;
    closes <= mark || sample_done;
    restarts <= sample_done;
    for (int kind = 0; kind < 4; kind++) begin
      if (closes) running[32*kind+:32] <= 32'(activity == 2'(kind));
      else if (activity == 2'(kind)) running[32*kind+:32] <= running[32*kind+:32] + 1'b1;
    end
    if (closes) index <= restarts ? '0 : index + 1'b1;
    if (rst) {running, index, closes} <= '0;
  end
endmodule

`default_nettype wire
