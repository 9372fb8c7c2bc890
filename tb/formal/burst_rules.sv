// SPDX-License-Identifier: Apache-2.0
// The rules for a DMA's address channel that its own assertions leave out, and its limits.

`default_nettype none

module burst_rules #(
    parameter int MAX_BURST = 16,  // beats in the longest AXI burst
    parameter int MAX_OUTSTANDING = 8  // bursts in flight at most
) (
    input wire clk, rst, started, valid, ready,
    input wire answered,  // a burst's last response is taken
    input wire idle,
    input wire [31:0] address,
    input wire [7:0] length,
    input wire [2:0] size,
    input wire [1:0] kind,
    output logic [$clog2(MAX_OUTSTANDING+1)-1:0] outstanding
);
  wire [9:0] last_word = 10'(address[11:3]) + 10'(length);

  always @(posedge clk) outstanding <= rst ? '0 : outstanding + (valid && ready) - answered;

  always_comb begin
    if (started) begin
      if (valid) begin
        whole_words : assert (address[2:0] == 0 && size == 3 && kind == 2'b01);
        not_too_long : assert (length < MAX_BURST);
        not_too_many : assert (outstanding < MAX_OUTSTANDING);
      end
      idle_with_none_open : assert (!idle || (outstanding == 0 && !valid));

      longest : cover (valid && ready && length == MAX_BURST - 1);
      ends_with_its_page : cover (valid && ready && last_word == 511 && length == 1);
      most_open : cover (outstanding == MAX_OUTSTANDING);
      last_answer : cover (answered && outstanding == 1);
    end
  end
endmodule

`default_nettype wire
