// SPDX-License-Identifier: Apache-2.0
// Works on two samples at once: each has its own memories and array, and both use the same tile.
//
// A command's samples go to the two halves in turn. The halves' sums share the softmax and the
// neurons, the second's a cycle after the first's, so sums must end at least two cycles apart.
// `outputs` are the output layer's values in that order, with zeros past the last unit. The
// gradients of the two halves are side by side, and still to be added.

`default_nettype none

`include "gg_assert.svh"

module gg_mlp_datapath #(
    parameter int ACTIVATIONS = 4096,  // vectors of eight values in both activation memories
    parameter int DELTAS = 2048  // vectors of eight values in both delta memories
) (
    input  wire  clk,
    input  wire  rst,
    output logic busy,

    input  wire                      start,
    input  wire                      with_targets,
    input  wire  [ 11:0]             samples,
    input  wire  gg_mlp_pkg::layer_t first,
    input  wire  gg_mlp_pkg::layer_t last,
    input  wire                      relu,
    input  wire  [  1:0]             head,
    output logic [ 23:0]             loaded,  // the samples in each half
    input  wire  [127:0]             s_data,
    input  wire                      s_valid,
    output logic                     s_ready,

    input wire [ 1:0] mode,
    input wire        output_layer,
    input wire        phase_start,
    input wire [15:0] result_base,
    input wire [15:0] stored_base,

    input wire                     read,
    input wire [  15:0]            activation_address,
    input wire [  15:0]            delta_address,
    input wire gg_mlp_pkg::issue_t issue,
    input wire                     paired,  // with `issue`: the second half has a sample too
    input wire [2047:0]            tile,

    output logic [ 127:0] outputs,
    output logic          outputs_valid,
    output logic [4095:0] gradients,
    output logic          gradients_valid
);
  import gg_mlp_pkg::*;
  import gg_mlp_commands_pkg::*;

  issue_t second_issue;
  logic [16*SUM_W-1:0] sums;
  logic [8*SUM_W-1:0] second_sums, next_sums, probability_sums;
  logic [255:0] stored;
  logic [127:0] probabilities, values, new_deltas;
  logic [7:0] live;
  logic [1:0] ready, array_busy, sums_valid, gradients_done;
  logic backward, softmax, tabled, curved, turn, second_due, next_valid, softmax_busy, neurons_busy;
  logic probabilities_second, probabilities_valid, fetch, fetch_second, fetched_second;
  logic values_second, values_valid, deltas_second, deltas_valid, unused_last;

  assign backward = mode == BACKWARD;
  assign softmax = output_layer && head == HEAD_KIND_SOFTMAX;
  assign tabled = !backward && (output_layer ? !softmax && head != HEAD_KIND_LINEAR : !relu);
  assign curved = output_layer ? head == HEAD_KIND_SIGMOID_SQUARED_ERROR : !relu;

  assign turn = loaded[0] != loaded[12];
  assign s_ready = ready != '0 && (turn ? ready[1] : ready[0]);  // `turn` has no reset
  assign next_sums = second_due ? second_sums : sums[0+:8*SUM_W];
  assign next_valid = second_due || sums_valid[0];
  assign outputs_valid = values_valid && output_layer;
  assign gradients_valid = &gradients_done;
  assign busy = array_busy != '0 || second_due || softmax_busy || neurons_busy;

  // A half with no sample still ends each sum of gradients, to which it adds nothing.
  assign second_issue = paired ? issue : {issue.valid && mode == GRADIENT, issue.last, 5'd0};

  always_ff @(posedge clk) begin
    if (sums_valid[1]) second_sums <= sums[8*SUM_W+:8*SUM_W];
    second_due <= sums_valid[1] && !rst;
    fetched_second <= fetch_second;
  end

  for (genvar half = 0; half < 2; half++) begin : g_half
    logic [127:0] activations, deltas;

    assign stored[128*half+:128] = backward ? activations : deltas;

    gg_mlp_samples #(
        .ACTIVATIONS(ACTIVATIONS / 2),
        .DELTAS(DELTAS / 2)
    ) memories (
        .clk,
        .rst,
        .start,
        .with_targets,
        .samples((samples >> 1) + 12'(half == 0 && samples[0])),
        .first,
        .last,
        .loaded(loaded[12*half+:12]),
        .s_data,
        .s_valid(s_valid && turn == 1'(half)),
        .s_ready(ready[half]),
        .mode,
        .read,
        .activation_address,
        .delta_address,
        .fetch(fetch && fetch_second == 1'(half)),
        .activations,
        .deltas,
        .phase_start,
        .result_base,
        .stored_base,
        .new_activations(values),
        .write_activations(values_valid && !output_layer && values_second == 1'(half)),
        .new_deltas,
        .write_deltas(deltas_valid && deltas_second == 1'(half))
    );

    gg_mlp_array array (
        .clk,
        .rst,
        .mode,
        .coarse(tabled || softmax),
        .busy(array_busy[half]),
        .issue(half == 0 ? issue : second_issue),
        .tile,
        .activations,
        .deltas,
        .sums(sums[8*SUM_W*half+:8*SUM_W]),
        .sums_valid(sums_valid[half]),
        .gradients(gradients[2048*half+:2048]),
        .gradients_valid(gradients_done[half])
    );
  end

  gg_mlp_softmax normalizer (
      .clk,
      .rst,
      .start,
      .outputs(last.outputs),
      .busy(softmax_busy),
      .s_sums(next_sums),
      .s_second(second_due),
      .s_valid(next_valid && softmax),
      .m_values(probabilities),
      .m_second(probabilities_second),
      .m_valid(probabilities_valid)
  );

  // The neurons take probabilities as the sums of linear units, whose delta is the error.
  for (genvar lane = 0; lane < 8; lane++) begin : g_lane
    assign probability_sums[SUM_W*lane+:SUM_W] = SUM_W'(probabilities[16*lane+:16]) << FRACTION;
    assign outputs[16*lane+:16] = live[lane] ? values[16*lane+:16] : '0;
  end

  gg_mlp_neurons neurons (
      .clk,
      .rst,
      .backward,
      .output_layer,
      .tabled,
      .curved,
      .busy(neurons_busy),
      .sums(softmax ? probability_sums : next_sums),
      .sums_second(softmax ? probabilities_second : second_due),
      .sums_valid(softmax ? probabilities_valid : next_valid),
      .fetch,
      .fetch_second,
      .stored(fetched_second ? stored[255:128] : stored[127:0]),
      .values,
      .values_second,
      .values_valid,
      .deltas(new_deltas),
      .deltas_second,
      .deltas_valid
  );

  gg_mlp_output_lanes lanes (
      .clk,
      .start,
      .outputs(last.outputs),
      .valid(outputs_valid),
      .second(values_second),
      .live,
      .last(unused_last)
  );

  `GG_ASSERT(sums_take_turns, !(second_due && sums_valid[0]))
endmodule

`default_nettype wire
