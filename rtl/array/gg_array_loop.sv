// SPDX-License-Identifier: Apache-2.0
// One level of a loop nest: `offset` runs from `start` in `last_index` steps, then starts again.
//
// `load` takes the bounds and wins over `advance`. `offset` and `last` are registers.

`default_nettype none

module gg_array_loop #(
    parameter int INDEX_W = 16,  // bits in the loop's count
    parameter int OFFSET_W = 20  // bits in `offset`
) (
    input  wire                 clk,
    input  wire                 load,
    input  wire  [ INDEX_W-1:0] last_index,
    input  wire  [OFFSET_W-1:0] start,
    input  wire  [OFFSET_W-1:0] step,
    input  wire                 advance,
    output logic [OFFSET_W-1:0] offset,
    output logic                last
);
  logic [INDEX_W-1:0] remaining, held_last_index;
  logic [OFFSET_W-1:0] held_start, held_step;

  always_ff @(posedge clk) begin
    if (load) begin
      held_last_index <= last_index;
      held_start <= start;
      held_step <= step;
      remaining <= last_index;
      offset <= start;
      last <= last_index == '0;
    end else if (advance) begin  // it comes late in the cycle, so it only enables
      remaining <= last ? held_last_index : remaining - 1'b1;
      offset <= last ? held_start : offset + held_step;
      last <= last ? held_last_index == '0 : remaining == INDEX_W'(1);
    end
  end
endmodule

`default_nettype wire
