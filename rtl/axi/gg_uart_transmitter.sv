// SPDX-License-Identifier: Apache-2.0
// Sends each byte as a start bit, eight data bits from the lowest, and a stop bit.

`default_nettype none

module gg_uart_transmitter #(
    parameter int BIT_CYCLES = 868  // cycles with `enable` high in one bit time
) (
    input  wire        clk,
    input  wire        rst,
    input  wire        enable,
    input  wire  [7:0] s_data,
    input  wire        s_valid,
    output logic       s_ready,
    output logic       tx
);
  localparam int TIMER_W = $clog2(BIT_CYCLES);

  logic [TIMER_W-1:0] timer;
  logic [8:0] unsent;  // the bits still to send, the stop bit being the highest 1

  assign s_ready = enable && timer == '0 && unsent == '0;

  always_ff @(posedge clk) begin
    if (timer != '0) begin
      if (enable) timer <= timer - 1'b1;
    end else if (enable && (s_valid || !s_ready)) begin
      tx <= s_ready ? 1'b0 : unsent[0];
      unsent <= s_ready ? {1'b1, s_data} : unsent >> 1;
      timer <= TIMER_W'(BIT_CYCLES - 1);
    end
    if (rst) begin
      {timer, unsent} <= '0;
      tx <= 1'b1;
    end
  end
endmodule

`default_nettype wire
