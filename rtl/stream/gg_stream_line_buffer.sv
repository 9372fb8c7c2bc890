// SPDX-License-Identifier: Apache-2.0
// After each `step`, line n of `column` is the `s_data` of n * LENGTH steps earlier.
//
// Line 0 is a register, and the others are one memory. Lines that reach back past the first step
// are undefined.

`default_nettype none

module gg_stream_line_buffer #(
    parameter int WIDTH = 8,  // bits in a word
    parameter int LINES = 3,  // lines in a column
    parameter int LENGTH = 28  // steps from one line to the next
) (
    input  wire                    clk,
    input  wire                    rst,
    input  wire                    step,
    input  wire  [      WIDTH-1:0] s_data,
    output logic [LINES*WIDTH-1:0] column
);
  localparam int OLDER_W = (LINES - 1) * WIDTH;
  localparam int ADDRESS_W = gg_stream_pkg::index_bits(LENGTH);

  logic [WIDTH-1:0] newest;
  logic unused;

  assign unused = rst;

  always_ff @(posedge clk) if (step) newest <= s_data;

  if (LINES == 1) begin : g_one_line
    assign column = newest;
  end else if (LENGTH == 1) begin : g_registers
    logic [OLDER_W-1:0] older;

    assign column = {older, newest};

    always_ff @(posedge clk) if (step) older <= column[OLDER_W-1:0];
  end else begin : g_memory
    logic [OLDER_W-1:0] older;
    logic [ADDRESS_W-1:0] read_address, write_address;
    logic unused_first, unused_last;

    assign column = {older, newest};

    always_ff @(posedge clk) begin
      if (step) write_address <= read_address;
      if (rst) write_address <= '0;
    end

    gg_stream_counter #(
        .COUNT(LENGTH)
    ) position (
        .clk,
        .rst,
        .step,
        .value(read_address),
        .first(unused_first),
        .last (unused_last)
    );

    gg_ram #(
        .WIDTH(OLDER_W),
        .DEPTH(LENGTH)
    ) lines (
        .clk,
        .write_enable(step),
        .write_address,
        .write_data  (column[OLDER_W-1:0]),
        .read_enable (step),
        .read_address,
        .read_data   (older)
    );
  end
endmodule

`default_nettype wire
