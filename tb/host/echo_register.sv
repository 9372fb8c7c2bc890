// SPDX-License-Identifier: Apache-2.0
// Gives `d + STEP` one cycle later. The bench runner's own tests run on it.

`default_nettype none

module echo_register #(
    parameter int STEP = 0  // what it adds
) (
    input  wire        clk,
    input  wire        crash,
    input  wire  [7:0] d,
    output logic [7:0] q,
    output logic [31:0] never_reset
);
  always_ff @(posedge clk) begin
    q <= d + 8'(STEP);
    if (crash) begin
      never_reset <= '0;
      $fatal(1, "asked to crash");
    end
  end
endmodule

`default_nettype wire
