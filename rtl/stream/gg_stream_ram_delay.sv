// SPDX-License-Identifier: Apache-2.0
// A delay line in RAM: after each `step`, `delayed` is the `data` of STEPS - 1 steps before it.
//
// Words that reach back past the first step are undefined.

`default_nettype none

module gg_stream_ram_delay #(
    parameter int WIDTH = 8,  // bits in a word
    parameter int STEPS = 4,  // register stages that it stands for
    parameter bit REGISTERED = 0  // the last of those is a register after the RAM
) (
    input  wire              clk,
    input  wire              rst,
    input  wire              step,
    input  wire  [WIDTH-1:0] data,
    output logic [WIDTH-1:0] delayed
);
  localparam int REGISTERS = STEPS - int'(REGISTERED) > 1 ? int'(REGISTERED) : STEPS;
  localparam int DEPTH = STEPS - REGISTERS;

  logic [WIDTH-1:0] read_data;

  if (DEPTH == 0) begin : g_no_memory
    logic unused;

    assign unused = rst;
    assign read_data = data;
  end else begin : g_memory
    localparam int ADDRESS_W = gg_stream_pkg::index_bits(DEPTH);

    logic [ADDRESS_W-1:0] read_address, write_address;
    logic unused_first, unused_last;

    always_ff @(posedge clk) begin
      if (step) write_address <= read_address;
      if (rst) write_address <= ADDRESS_W'(DEPTH - 1);
    end

    gg_stream_counter #(
        .COUNT(DEPTH)
    ) position (
        .clk,
        .rst,
        .step,
        .value(read_address),
        .first(unused_first),
        .last (unused_last)
    );

    gg_ram #(
        .WIDTH(WIDTH),
        .DEPTH(DEPTH),
        .READ_FIRST(!REGISTERED)
    ) storage (
        .clk,
        .write_enable(step),
        .write_address,
        .write_data  (data),
        .read_enable (step),
        .read_address,
        .read_data
    );
  end

  gg_delay_line #(
      .WIDTH (WIDTH),
      .CYCLES(REGISTERS)
  ) registers (
      .clk,
      .enable(step),
      .data  (read_data),
      .delayed
  );
endmodule

`default_nettype wire
