// SPDX-License-Identifier: Apache-2.0
// Turns eight sums in every cycle into activations or deltas. It never stalls.
//
// Forward, `values_valid` follows `sums_valid` by seven cycles, and for the output layer
// `deltas_valid` by eleven. Backward, `deltas_valid` follows by six. `stored` must be the target or
// the activation in the cycle after `fetch`. The mode may change only while `busy` is low.

`default_nettype none

`include "gg_assert.svh"

module gg_mlp_neurons (
    input  wire  clk,
    input  wire  rst,
    input  wire  backward,
    input  wire  output_layer,
    output logic busy,

    input  wire  [8*gg_mlp_pkg::SUM_W-1:0] sums,
    input  wire                         sums_valid,
    output logic                        fetch,
    input  wire  [               127:0] stored,

    output logic [127:0] values,
    output logic         values_valid,
    output logic [127:0] deltas,
    output logic         deltas_valid
);
  logic [5:0] in_table;
  logic [4:0] in_slope;
  logic [5:0] stage;
  logic propagated, makes_deltas;

  assign makes_deltas = backward || output_layer;
  assign fetch = backward ? sums_valid : output_layer && in_table[4];
  assign stage[1:0] = {propagated || in_table[5], sums_valid};
  assign stage[5:2] = {in_slope[3:1], makes_deltas && in_slope[0]};
  assign values_valid = in_slope[0] && !backward;
  assign deltas_valid = in_slope[4];
  assign busy = propagated || in_table != '0 || in_slope != '0;

  always_ff @(posedge clk) begin
    propagated <= sums_valid && backward;
    in_table   <= {in_table[4:0], sums_valid && !backward};
    in_slope   <= stage[5:1];
    if (rst) {propagated, in_table, in_slope} <= '0;
  end

  for (genvar lane = 0; lane < 8; lane++) begin : g_lane
    gg_mlp_neuron neuron (
        .clk,
        .backward,
        .sigmoid(output_layer),
        .table_enable(in_table[4:0] != '0),
        .stage,
        .sum(sums[gg_mlp_pkg::SUM_W*lane+:gg_mlp_pkg::SUM_W]),
        .stored(stored[16*lane+:16]),
        .value(values[16*lane+:16]),
        .delta(deltas[16*lane+:16])
    );
  end

  `GG_ASSUME_STABLE(mode_holds, busy, 1'b0, {backward, output_layer}, clk, rst || !busy)
endmodule

`default_nettype wire
