// The addresses of a vector instruction's output or operand, over its two loops.
module gg_array_address_walker
  import gg_array_pkg::*;
  import gg_array_isa_pkg::*;
(
    input  logic                               clk,
    input  logic                               load,
    input  logic [VECTOR_INNER_LAST_WIDTH-1:0] inner_last,
    input  logic [VECTOR_OUTER_LAST_WIDTH-1:0] outer_last,
    input  logic [                LOCAL_W-1:0] start,
    input  logic [                LOCAL_W-1:0] inner_step,
    input  logic [                LOCAL_W-1:0] outer_step,
    input  logic                               advance,
    output logic [                LOCAL_W-1:0] address,
    output logic                               last
);
  logic [LOCAL_W-1:0] inner, outer;
  logic last_inner, last_outer;

  assign address = inner + outer;
  assign last = last_inner && last_outer;

  gg_array_loop #(VECTOR_INNER_LAST_WIDTH, LOCAL_W) inner_loop (
      .last_index(inner_last),
      .start(LOCAL_W'(0)),
      .step(inner_step),
      .offset(inner),
      .last(last_inner),
      .*
  );
  gg_array_loop #(VECTOR_OUTER_LAST_WIDTH, LOCAL_W) outer_loop (
      .last_index(outer_last),
      .step(outer_step),
      .advance(advance && last_inner),
      .offset(outer),
      .last(last_outer),
      .*
  );
endmodule
