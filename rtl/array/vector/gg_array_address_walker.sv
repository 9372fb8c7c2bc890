// SPDX-License-Identifier: Apache-2.0
// The addresses of a vector instruction's output or operand, over its two loops.

`default_nettype none

module gg_array_address_walker
  import gg_array_pkg::*;
  import gg_array_isa_pkg::*;
(
    input  wire                                clk,
    input  wire                                load,
    input  wire  [VECTOR_INNER_LAST_WIDTH-1:0] inner_last,
    input  wire  [VECTOR_OUTER_LAST_WIDTH-1:0] outer_last,
    input  wire  [                LOCAL_W-1:0] start,
    input  wire  [                LOCAL_W-1:0] inner_step,
    input  wire  [                LOCAL_W-1:0] outer_step,
    input  wire                                advance,
    output logic [                LOCAL_W-1:0] address,
    output logic                               last_inner,
    output logic                               last
);
  logic [LOCAL_W-1:0] inner, outer;
  logic last_outer;

  assign address = inner + outer;
  assign last = last_inner && last_outer;

  gg_array_loop #(VECTOR_INNER_LAST_WIDTH, LOCAL_W) inner_loop (
      .clk,
      .load,
      .last_index(inner_last),
      .start(LOCAL_W'(0)),
      .step(inner_step),
      .advance,
      .offset(inner),
      .last(last_inner)
  );
  gg_array_loop #(VECTOR_OUTER_LAST_WIDTH, LOCAL_W) outer_loop (
      .clk,
      .load,
      .last_index(outer_last),
      .start,
      .step(outer_step),
      .advance(advance && last_inner),
      .offset(outer),
      .last(last_outer)
  );
endmodule

`default_nettype wire
