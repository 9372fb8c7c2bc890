// One level of a loop nest: `offset` runs from `start` in `last_index` steps, then starts again.
//
// `load` takes the bounds and wins over `advance`. `offset` and `last` are registers.
module gg_array_loop #(
    parameter int INDEX_W  = 16,
    parameter int OFFSET_W = 20
) (
    input  logic                clk,
    input  logic                load,
    input  logic [ INDEX_W-1:0] last_index,
    input  logic [OFFSET_W-1:0] start,
    input  logic [OFFSET_W-1:0] step,
    input  logic                advance,
    output logic [OFFSET_W-1:0] offset,
    output logic                last
);
  logic [INDEX_W-1:0] remaining, held_last_index;
  logic [OFFSET_W-1:0] held_start, held_step;

  always_ff @(posedge clk) begin
    if (load) begin
      {held_last_index, held_start, held_step} <= {last_index, start, step};
      {remaining, offset, last} <= {last_index, start, last_index == '0};
    end else if (advance && last) begin
      {remaining, offset, last} <= {held_last_index, held_start, held_last_index == '0};
    end else if (advance) begin
      {remaining, offset, last} <= {remaining - 1'b1, offset + held_step, remaining == INDEX_W'(1)};
    end
  end
endmodule
