// Sends each byte as a start bit, eight data bits from the lowest, and a stop bit.
module gg_uart_transmitter #(
    parameter int BIT_CYCLES = 868
) (
    input  logic       clk,
    input  logic       rst,
    input  logic [7:0] s_data,
    input  logic       s_valid,
    output logic       s_ready,
    output logic       tx
);
  localparam int TIMER_W = $clog2(BIT_CYCLES);

  logic [TIMER_W-1:0] timer;
  logic [8:0] unsent;  // the bits still to send, the stop bit being the highest 1

  assign s_ready = timer == '0 && unsent == '0;

  always_ff @(posedge clk) begin
    if (timer != '0) begin
      timer <= timer - 1'b1;
    end else if (s_valid || !s_ready) begin
      {unsent, tx} <= s_ready ? {1'b1, s_data, 1'b0} : {1'b0, unsent};
      timer <= TIMER_W'(BIT_CYCLES - 1);
    end
    if (rst) begin
      {timer, unsent} <= '0;
      tx <= 1'b1;
    end
  end
endmodule
