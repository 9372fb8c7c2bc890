// SPDX-License-Identifier: Apache-2.0
// Sends a burst of data for each address that it is given, in order: a master's W, or a slave's R.

`default_nettype none

module soak_sender (
    input wire        clk,
    input wire        rst,
    input wire [31:0] seed,
    input wire        stalls,
    input wire        queues,
    input wire [31:0] queued,

    output logic [63:0] data,
    output logic [ 1:0] response,
    output logic        last,
    output logic        valid,
    input  wire         ready
);
  logic [31:0] addresses[64], address;
  logic [5:0] head, tail;
  logic [7:0] beat;
  logic go, stalled;

  soak_pacer pacer (
      .random(),
      .*
  );

  assign address = addresses[head];
  assign data = soak_pkg::data_of(address, beat);
  assign response = soak_pkg::response_of(address, beat);
  assign last = beat == address[7:0];
  assign valid = head != tail && (go || stalled);

  always @(posedge clk) begin
    if (queues) {addresses[tail], tail} <= {queued, tail + 1'b1};
    if (valid && ready) {head, beat} <= last ? {head + 1'b1, 8'd0} : {head, beat + 1'b1};
    stalled <= valid && !ready;
    if (rst) {head, tail, beat, stalled} <= '0;
  end
endmodule

`default_nettype wire
