// SPDX-License-Identifier: Apache-2.0
// Which units have finished the instructions that a header waits for, one cycle late.
//
// Bits 0 to 3 of `met` are the matrix, vector, load and store units.

`default_nettype none

module gg_array_waits
  import gg_array_pkg::*;
(
    input  wire             clk,
    input  wire  progress_t wanted,
    input  wire  progress_t progress,
    output logic [3:0]      met
);
  always_ff @(posedge clk) begin
    met <= {
      progress.store >= wanted.store,
      progress.load >= wanted.load,
      progress.vector >= wanted.vector,
      progress.matrix >= wanted.matrix
    };
  end
endmodule

`default_nettype wire
