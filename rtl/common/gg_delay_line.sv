// SPDX-License-Identifier: Apache-2.0
// `delayed` follows `data` by CYCLES cycles with `enable` high, and 0 is a wire. It has no reset,
// so it fits shift-register LUTs.

`default_nettype none

module gg_delay_line #(
    parameter int WIDTH = 8,  // bits in a word
    parameter int CYCLES = 2  // register stages
) (
    input  wire              clk,
    input  wire              enable,
    input  wire  [WIDTH-1:0] data,
    output logic [WIDTH-1:0] delayed
);
  if (CYCLES < 0) begin : g_illegal
    $error("gg_delay_line: CYCLES must not be negative");
  end else if (CYCLES == 0) begin : g_wire
    logic unused_timing;

    assign unused_timing = ^{clk, enable};
    assign delayed = data;
  end else begin : g_registers
    for (genvar index = 0; index < CYCLES; index++) begin : g_stage
      logic [WIDTH-1:0] held;

      if (index == 0) begin : g_first
        always_ff @(posedge clk) if (enable) held <= data;
      end else begin : g_later
        always_ff @(posedge clk) if (enable) held <= g_stage[index-1].held;
      end
    end

    assign delayed = g_stage[CYCLES-1].held;
  end
endmodule

`default_nettype wire
