// SPDX-License-Identifier: Apache-2.0
// Counts `step` pulses from 0 to COUNT - 1, and again. `first` and `last` mark those two values.

`default_nettype none

`include "gg_assert.svh"

module gg_stream_counter #(
    parameter int COUNT = 4,  // values in one round
    localparam int VALUE_W = gg_stream_pkg::index_bits(COUNT)
) (
    input  wire                clk,
    input  wire                rst,
    input  wire                step,
    output logic [VALUE_W-1:0] value,
    output logic               first,
    output logic               last
);
  if (COUNT < 1) begin : g_illegal
    $error("gg_stream_counter: COUNT must be at least 1");
  end else if (COUNT == 1) begin : g_constant
    logic unused;

    assign unused = clk || rst || step;
    assign value = 1'b0;
    assign first = 1'b1;
    assign last = 1'b1;
  end else begin : g_counting
    always_ff @(posedge clk) begin
      if (step) begin
        value <= last ? '0 : value + 1'b1;
        first <= last;
        last  <= value == VALUE_W'(COUNT - 2);
      end
      if (rst) begin
        value <= '0;
        first <= 1'b1;
        last <= 1'b0;
      end
    end

    `GG_ASSERT(marks_its_ends,
               int'(value) < COUNT && {first, last} == {value == '0, int'(value) == COUNT - 1})
  end
endmodule

`default_nettype wire
