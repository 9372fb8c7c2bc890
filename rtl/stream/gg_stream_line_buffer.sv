// SPDX-License-Identifier: Apache-2.0
// After each `step`, line n of `column` is the `s_data` of n * LENGTH steps earlier.
//
// Line 0 is a register, and the others are one memory. Lines that reach back past the first step
// are undefined.

`default_nettype none

module gg_stream_line_buffer #(
    parameter int WIDTH = 8,  // bits in a word
    parameter int LINES = 3,  // lines in a column
    parameter int LENGTH = 28,  // steps from one line to the next
    parameter bit REGISTERED = 0  // the memory has a register on its output
) (
    input  wire                    clk,
    input  wire                    rst,
    input  wire                    step,
    input  wire  [      WIDTH-1:0] s_data,
    output logic [LINES*WIDTH-1:0] column
);
  localparam int OLDER_W = (LINES - 1) * WIDTH;

  logic [WIDTH-1:0] newest;
  logic unused;

  assign unused = rst;

  always_ff @(posedge clk) if (step) newest <= s_data;

  if (LINES == 1) begin : g_one_line
    assign column = newest;
  end else begin : g_lines
    logic [OLDER_W-1:0] older;

    assign column = {older, newest};

    gg_stream_ram_delay #(
        .WIDTH(OLDER_W),
        .STEPS(LENGTH),
        .REGISTERED(REGISTERED)
    ) lines (
        .clk,
        .rst,
        .step,
        .data(column[OLDER_W-1:0]),
        .delayed(older)
    );
  end
endmodule

`default_nettype wire
