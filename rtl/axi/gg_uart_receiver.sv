// SPDX-License-Identifier: Apache-2.0
// Takes 8N1 characters from a pin, sampling the middle of each bit. `rx` may be on any clock.
//
// `received` or `frame_error` is high for a cycle, in the middle of the stop bit. A low pulse of
// less than half a bit is ignored, and a line that stays low gives one error.

`default_nettype none

module gg_uart_receiver #(
    parameter int BIT_CYCLES = 868  // cycles with `enable` high in one bit time
) (
    input  wire        clk,
    input  wire        rst,
    input  wire        enable,
    input  wire        rx,
    output logic [7:0] data,
    output logic       received,
    output logic       frame_error
);
  localparam int TIMER_W = $clog2(BIT_CYCLES);
  localparam logic [3:0] FRAME_BITS = 4'd10;

  logic [TIMER_W-1:0] timer;
  logic [3:0] bits_left;
  logic level, was_high, samples;

  gg_synchronizer pin (
      .clk,
      .source(rx),
      .synchronized(level)
  );

  assign samples = enable && timer == '0;
  assign received = bits_left == 4'd1 && samples && level;
  assign frame_error = bits_left == 4'd1 && samples && !level;

  always_ff @(posedge clk) begin
    was_high <= level;
    if (bits_left == '0) begin
      timer <= TIMER_W'(BIT_CYCLES / 2 - 1);
      if (was_high && !level) bits_left <= FRAME_BITS;
    end else if (!samples) begin
      if (enable) timer <= timer - 1'b1;
    end else begin
      timer <= TIMER_W'(BIT_CYCLES - 1);
      data <= {level, data[7:1]};
      bits_left <= bits_left == FRAME_BITS && level ? '0 : bits_left - 1'b1;
    end
    if (rst) {bits_left, was_high} <= '0;
  end
endmodule

`default_nettype wire
