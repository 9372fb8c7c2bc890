// SPDX-License-Identifier: Apache-2.0
// One lane of `gg_mlp_neurons`: a sum's activation, and the delta that goes with it.
//
// Each stage works when its bit of `stage` is high. Forward, `stored` is the target and the delta
// is the output's. Backward, `stored` is the unit's activation, and the table is passed by.
//
// Without `tabled`, an output is its sum and a hidden unit is a ReLU. Without `curved`, the slope
// is 1, or 0 for a ReLU at either end of its range.

`default_nettype none

module gg_mlp_neuron (
    input  wire                              clk,
    input  wire                              backward,
    input  wire                              output_layer,
    input  wire                              tabled,
    input  wire                              curved,
    input  wire                              table_enable,
    input  wire         [               5:0] stage,
    input  wire  signed [gg_mlp_pkg::SUM_W-1:0] sum,
    input  wire  signed [              15:0] stored,
    output logic signed [              15:0] value,
    output logic signed [              15:0] delta
);
  import gg_mlp_pkg::*;

  logic signed [15:0] argument, looked_up, linear, activated, slope, peak;
  logic signed [17:0] propagated, error, error_at_square, error_at_slope;
  logic signed [31:0] square;
  logic signed [33:0] product;
  logic flat;

  function automatic logic signed [17:0] saturated(input logic signed [SUM_W-1:0] wide,
                                                   input int bits);
    logic signed [SUM_W-1:0] highest;
    highest = (SUM_W'(1) <<< (bits - 1)) - SUM_W'(1);
    if (((wide ^ {SUM_W{wide[SUM_W-1]}}) & ~highest) == '0) return 18'(wide);
    return 18'(wide[SUM_W-1] ? ~highest : highest);
  endfunction

  assign linear = !output_layer && propagated < 0 ? '0 : 16'(saturated(SUM_W'(propagated), 16));
  assign activated = tabled ? 16'((17'(looked_up) + 17'sd2) >>> 2) : linear;

  gg_activation_table lookup (
      .clk,
      .enable(table_enable),
      .sigmoid(output_layer),
      .x(argument),
      .y(looked_up)
  );

  gg_multiplier #(
      .A_W(16),
      .B_W(16)
  ) value_squared (
      .clk,
      .enable(stage[2]),
      .a(value),
      .b(value),
      .product(square)
  );

  gg_multiplier #(
      .A_W(18),
      .B_W(16)
  ) error_by_slope (
      .clk,
      .enable(stage[4]),
      .a(error_at_slope),
      .b(slope),
      .product(product)
  );

  always_ff @(posedge clk) begin
    if (stage[5]) delta <= 16'(saturated((SUM_W'(product) + SUM_W'(4096)) >>> FRACTION, 14));
    if (stage[3]) begin
      if (curved) slope <= peak - 16'((square + 32'sd4096) >>> FRACTION);
      else slope <= flat ? '0 : ONE;
      error_at_slope <= error_at_square;
    end
    if (stage[2]) begin
      peak <= backward ? ONE : value;
      flat <= backward && (value == '0 || value == 16'sh7fff);
      error_at_square <= error;
    end
    if (stage[1]) begin
      value <= backward ? stored : activated;
      error <= backward ? propagated : 18'(activated) - 18'(stored);
    end
    if (stage[0]) begin
      argument   <= 16'(saturated(sum >>> (FRACTION + 1), 16));
      propagated <= saturated(sum >>> FRACTION, 18);
    end
  end
endmodule

`default_nettype wire
