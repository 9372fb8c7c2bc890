// SPDX-License-Identifier: Apache-2.0
// For simulation only. With the plusarg +array_trace, it writes what each unit does to
// array_trace.txt, which goldgate/engines/array/isa/trace.py reads.
//
// A line has the cycle since the reset, a unit, and then an event's numbers in hexadecimal, or
// "done" at the end of an instruction.

`default_nettype none

module gg_array_tracer
  import gg_array_pkg::*;
#(
    parameter int SUMS_W = 512,  // bits in an entry of sums
    parameter int VECTOR_W = 128  // bits in a write of the activation memory
) (
    input wire                clk,
    input wire                rst,
    input wire                step,
    input wire                sums_taken,
    input wire [  SUMS_W-1:0] sums,
    input wire                write,
    input wire                write_by_vector,
    input wire [ LOCAL_W-1:0] write_address,
    input wire [ LANES_W-1:0] write_lanes,
    input wire [VECTOR_W-1:0] write_data,
    input wire                beat_stored,
    input wire [        63:0] beat,
    input wire [         3:0] finishes,
    input wire                sample_done
);
`ifndef SYNTHESIS
  // verilator tracing_off
  int file, cycle;
  bit was_reset, has_stepped;

  initial begin
    file = 0;
    if ($test$plusargs("array_trace")) file = $fopen("array_trace.txt", "w");
  end

  always @(posedge clk) begin
    if (file != 0) begin
      cycle <= rst ? 0 : cycle + 1;
      has_stepped <= !rst && (step || has_stepped) && !finishes[0];
      if (rst) begin
        was_reset <= 1'b1;
      end else if (was_reset) begin
        if (step && !has_stepped) $fdisplay(file, "%0d matrix", cycle);
        if (sums_taken) $fdisplay(file, "%0d sums %h", cycle, sums);
        if (write && write_by_vector) $fwrite(file, "%0d vector", cycle);
        if (write && !write_by_vector) $fwrite(file, "%0d load", cycle);
        if (write) $fdisplay(file, " %h %h %h", write_address, write_lanes, write_data);
        if (beat_stored) $fdisplay(file, "%0d store %h", cycle, beat);
        if (finishes[0]) $fdisplay(file, "%0d matrix done", cycle);
        if (finishes[1]) $fdisplay(file, "%0d vector done", cycle);
        if (finishes[2]) $fdisplay(file, "%0d load done", cycle);
        if (finishes[3]) $fdisplay(file, "%0d store done", cycle);
        if (sample_done) $fdisplay(file, "%0d finish done", cycle);
        if (finishes != '0 || sample_done) $fflush(file);
      end
    end
  end
  // verilator tracing_on
`endif
endmodule

`default_nettype wire
