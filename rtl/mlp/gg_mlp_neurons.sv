// SPDX-License-Identifier: Apache-2.0
// Turns eight sums in every cycle into activations or deltas. It never stalls.
//
// With `tabled`, `values_valid` follows `sums_valid` by seven cycles, and for the output layer
// `deltas_valid` by eleven. Without it, and so backward, they follow by two and by six. `stored`
// must be the target or the activation in the cycle after `fetch`. Each `_second` repeats the
// `sums_second` of its sums. The mode may change only while `busy` is low.

`default_nettype none

`include "gg_assert.svh"

module gg_mlp_neurons (
    input  wire  clk,
    input  wire  rst,
    input  wire  backward,
    input  wire  output_layer,
    input  wire  tabled,  // the values are tanh or sigmoid
    input  wire  curved,  // the deltas take the slope of one of those
    output logic busy,

    input  wire  [8*gg_mlp_pkg::SUM_W-1:0] sums,
    input  wire                            sums_second,
    input  wire                            sums_valid,
    output logic                           fetch,
    output logic                           fetch_second,
    input  wire  [                  127:0] stored,

    output logic [127:0] values,
    output logic         values_second,
    output logic         values_valid,
    output logic [127:0] deltas,
    output logic         deltas_second,
    output logic         deltas_valid
);
  logic [5:0] in_table, second_in_table;
  logic [4:0] in_slope, second_in_slope;
  logic [5:0] stage;
  logic propagated, makes_deltas;

  assign makes_deltas = backward || output_layer;
  assign fetch = makes_deltas && (tabled ? in_table[4] : sums_valid);
  assign fetch_second = tabled ? second_in_table[4] : sums_second;
  assign stage[1:0] = {propagated || in_table[5], sums_valid};
  assign stage[5:2] = {in_slope[3:1], makes_deltas && in_slope[0]};
  assign values_valid = in_slope[0] && !backward;
  assign values_second = second_in_slope[0];
  assign deltas_valid = in_slope[4];
  assign deltas_second = second_in_slope[4];
  assign busy = propagated || in_table != '0 || in_slope != '0;

  always_ff @(posedge clk) begin
    propagated <= sums_valid && !tabled;
    in_table <= {in_table[4:0], sums_valid && tabled};
    in_slope <= stage[5:1];
    second_in_table <= {second_in_table[4:0], sums_second};
    second_in_slope <= {second_in_slope[3:0], tabled ? second_in_table[5] : second_in_table[0]};
    if (rst) {propagated, in_table, in_slope} <= '0;
  end

  for (genvar lane = 0; lane < 8; lane++) begin : g_lane
    gg_mlp_neuron neuron (
        .clk,
        .backward,
        .output_layer,
        .tabled,
        .curved,
        .table_enable(in_table[4:0] != '0),
        .stage,
        .sum(sums[gg_mlp_pkg::SUM_W*lane+:gg_mlp_pkg::SUM_W]),
        .stored(stored[16*lane+:16]),
        .value(values[16*lane+:16]),
        .delta(deltas[16*lane+:16])
    );
  end

  `GG_ASSUME_STABLE(mode_holds, busy, 1'b0, {backward, output_layer, tabled, curved}, clk,
                    rst || !busy)
endmodule

`default_nettype wire
