// SPDX-License-Identifier: Apache-2.0
// Random numbers, and a `go` that changes its mood every 64 cycles: free, halting or nearly stuck.

`default_nettype none

module soak_pacer (
    input  wire         clk,
    input  wire         rst,
    input  wire  [31:0] seed,
    input  wire         stalls,
    output logic [31:0] random,
    output logic        go
);
  logic [31:0] state;
  logic [ 5:0] age;
  logic [ 2:0] mood;

  assign go = !stalls || mood < 3 || (mood == 7 ? random[30:28] == 0 : random[31]);

  always @(posedge clk) begin
    {state, age} <= {state + 32'h6d2b_79f5, age + 1'b1};
    random <= soak_pkg::mix(state);
    if (age == 0) mood <= random[2:0];
    if (rst) {state, age, mood, random} <= {soak_pkg::mix(seed), 41'd0};
  end
endmodule

`default_nettype wire
