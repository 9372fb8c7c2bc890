// SPDX-License-Identifier: Apache-2.0
// A counter on the boards' PLL, with a carry chain so long that it misses 100 MHz.

`default_nettype none

module slow_counter #(
    parameter int FEEDBACK_DIVIDER = 24,
    parameter int OUTPUT_DIVIDER = 6
) (
    input  wire  oscillator,
    output wire  lagging_clk,
    output logic led
);
  wire clk, rst;
  logic [279:0] count;

  gg_pll #(.FEEDBACK_DIVIDER(FEEDBACK_DIVIDER), .OUTPUT_DIVIDER(OUTPUT_DIVIDER)) pll (.*);

  always_ff @(posedge clk) begin
    count <= rst ? '0 : count + 1'b1;
    led   <= count[279];
  end
endmodule

`default_nettype wire
