// SPDX-License-Identifier: Apache-2.0
// Trains a perceptron of up to four layers: a program comes in, and its results go out.
//
// `mlp_commands.rdl` has the commands. A step's gradients leave for the all-reduce tile by tile
// while later ones are computed, and each sum updates its weights as it returns. Two samples cost one
// cycle for each tile of 8 x 8 weights in each of the forward, backward and gradient passes.
//
// The weights outlast a reset; the layers must be described again. `active` is high in any cycle
// that makes progress, and `exchanging` while the trainer depends on the other boards.

`default_nettype none

`include "gg_assert.svh"

module gg_mlp_trainer #(
    parameter int TILES = 512,  // tiles of 8 x 8 weights in the weight memory
    parameter int ACTIVATIONS = 4096,  // vectors of eight values in the activation memory
    parameter int DELTAS = 2048  // vectors of eight values in the delta memory
) (
    input  wire  clk,
    input  wire  rst,
    output logic illegal,
    output logic active,
    output logic exchanging,

    input  wire  [127:0] s_axis_tdata,
    input  wire          s_axis_tvalid,
    output logic         s_axis_tready,
    output logic [127:0] m_axis_tdata,
    output logic         m_axis_tlast,
    output logic         m_axis_tvalid,
    input  wire          m_axis_tready,

    output logic         broadcast,
    output logic [127:0] own_data,
    output logic         own_last,
    output logic         own_valid,
    input  wire          own_ready,
    input  wire  [127:0] sum_data,
    input  wire          sum_valid,
    output logic         sum_ready
);
  import gg_mlp_pkg::*;
  import gg_mlp_commands_pkg::*;

  localparam int TILE_W = $clog2(TILES);
  localparam int RESULT_DEPTH = 512;
  // From the sequencer to the queue: two pairs of samples in the softmax, and the pipelines.
  localparam int RESULTS_IN_FLIGHT = 4 * SOFTMAX_OUTPUTS / 8 + 128;

  if (TILES < 2 || TILES > 4096 || TILES != 2 ** TILE_W) begin : g_illegal_tiles
    $error("gg_mlp_trainer: TILES must be a power of two from 2 to 4096");
  end
  if (ACTIVATIONS < 4 || ACTIVATIONS > 65536 || ACTIVATIONS != 2 ** $clog2(ACTIVATIONS)
      || DELTAS < 4 || DELTAS > 65536 || DELTAS != 2 ** $clog2(DELTAS)) begin : g_illegal_memory
    $error("gg_mlp_trainer: ACTIVATIONS and DELTAS must be powers of two from 4 to 65536");
  end

  command_t command;
  layer_t first, last;
  issue_t issue;
  logic [LAYERS*$bits(layer_t)-1:0] layers;
  logic [4095:0] gradients;
  logic [2047:0] tile;
  logic [127:0] weights, wide_velocities, write_beat, report, outputs;
  logic [4*WEIGHT_W-1:0] velocities, new_velocities;
  logic [23:0] samples_loaded;
  logic [15:0] result_base, stored_base, activation_address, delta_address;
  logic [TILE_W-1:0] tile_address, streamer_tile, updater_tile, write_tile;
  logic [$clog2(RESULT_DEPTH+1)-1:0] results_waiting;
  logic [3:0] streamer_bank, updater_bank, write_bank;
  logic [1:0] last_layer, mode, head;
  logic start, loading, storing, training, with_samples, sends, updates, gradient, relu;
  logic command_ready, sample_ready, updater_ready, result_ready;
  logic computing, streaming, updating, receiving, pipeline_busy, output_room;
  logic output_layer, phase_start, read, paired, streamer_read, updater_read;
  logic write, write_velocities, gradients_valid, gradients_taken;
  logic streamed_valid, outputs_valid, report_last, report_valid, unused_fields;

  assign gradient = mode == GRADIENT;
  assign loading = command.operation == OPERATION_LOAD;
  assign storing = command.operation == OPERATION_STORE;
  assign broadcast = command.operation == OPERATION_BROADCAST;
  assign training = command.operation == OPERATION_STEP;
  assign with_samples = training || command.operation == OPERATION_INFER;
  assign sends = storing || broadcast || training;
  assign updates = loading || broadcast || (training && !command.keep);
  assign unused_fields = ^command;

  assign first = layers[0+:$bits(first)];
  assign s_axis_tready = command_ready || sample_ready || (loading && updater_ready);
  assign own_valid = streamed_valid && !storing;
  assign sum_ready = updater_ready && !loading;

  always_ff @(posedge clk) begin
    last <= layers[$bits(last)*last_layer+:$bits(last)];
    active <= read || write_velocities || gradients_taken || outputs_valid
        || (s_axis_tvalid && s_axis_tready) || (m_axis_tvalid && m_axis_tready);
    exchanging <= receiving && !loading && (broadcast || gradient);
    output_room <= 32'(results_waiting) < RESULT_DEPTH - RESULTS_IN_FLIGHT;
  end

  for (genvar lane = 0; lane < 4; lane++) begin : g_velocity
    assign wide_velocities[32*lane+:32] = 32'(signed'(velocities[WEIGHT_W*lane+:WEIGHT_W]));
  end

  gg_mlp_control control (
      .clk,
      .rst,
      .s_data(s_axis_tdata),
      .s_valid(s_axis_tvalid),
      .s_ready(command_ready),
      .command,
      .start,
      .illegal,
      .working(computing || streaming || updating),
      .layers,
      .last_layer,
      .relu,
      .head,
      .mode,
      .computing,
      .awaiting_sums(receiving && !streaming),
      .m_data(report),
      .m_last(report_last),
      .m_valid(report_valid),
      .m_ready(result_ready)
  );

  gg_mlp_sequencer #(
      .TILE_W(TILE_W)
  ) sequencer (
      .clk,
      .rst,
      .start(start && with_samples),
      .training,
      .samples(command.samples),
      .busy(computing),
      .layers,
      .last_layer,
      .mode,
      .output_layer,
      .phase_start,
      .result_base,
      .stored_base,
      .samples_loaded,
      .output_room,
      .pipeline_busy,
      .gradients_taken,
      .read,
      .tile_address,
      .activation_address,
      .delta_address,
      .issue,
      .paired
  );

  gg_mlp_datapath #(
      .ACTIVATIONS(ACTIVATIONS),
      .DELTAS(DELTAS)
  ) datapath (
      .clk,
      .rst,
      .busy(pipeline_busy),
      .start(start && with_samples),
      .with_targets(training),
      .samples(command.samples),
      .first,
      .last,
      .relu,
      .head,
      .loaded(samples_loaded),
      .s_data(s_axis_tdata),
      .s_valid(s_axis_tvalid),
      .s_ready(sample_ready),
      .mode,
      .output_layer,
      .phase_start,
      .result_base,
      .stored_base,
      .read,
      .activation_address,
      .delta_address,
      .issue,
      .paired,
      .tile,
      .outputs,
      .outputs_valid,
      .gradients,
      .gradients_valid
  );

  gg_mlp_weights #(
      .TILES(TILES)
  ) master (
      .clk,
      .write,
      .write_tile,
      .write_bank,
      .write_beat,
      .write_velocities,
      .new_velocities,
      .read((read && !gradient) || streamer_read || updater_read),
      .read_tile(!with_samples ? streamer_tile : gradient ? updater_tile : tile_address),
      .read_bank(with_samples ? updater_bank : streamer_bank),
      .tile,
      .beat(weights),
      .velocities
  );

  gg_mlp_streamer #(
      .TILES(TILES)
  ) streamer (
      .clk,
      .rst,
      .start(start && sends),
      .of_weights(!training),
      .carry(command.carry),
      .keep(training && command.keep),
      .busy(streaming),
      .layers,
      .last_layer,
      .gradients,
      .gradients_valid,
      .gradients_taken,
      .read(streamer_read),
      .tile(streamer_tile),
      .bank(streamer_bank),
      .weights(command.velocities ? wide_velocities : weights),
      .m_data(own_data),
      .m_last(own_last),
      .m_valid(streamed_valid),
      .m_ready(storing ? result_ready : own_ready)
  );

  gg_mlp_updater #(
      .TILE_W(TILE_W)
  ) updater (
      .clk,
      .rst,
      .start(start && updates),
      .replace(!training),
      .of_velocities(command.velocities),
      .momentum(command.momentum),
      .multiplier(command.multiplier),
      .shift(command.shift),
      .busy(updating),
      .receiving,
      .layers,
      .last_layer,
      .s_data(loading ? s_axis_tdata : sum_data),
      .s_valid(loading ? s_axis_tvalid : sum_valid),
      .s_ready(updater_ready),
      .read(updater_read),
      .tile(updater_tile),
      .bank(updater_bank),
      .weights,
      .velocities,
      .write,
      .write_tile,
      .write_bank,
      .write_beat,
      .write_velocities,
      .new_velocities
  );

  gg_fifo #(
      .WIDTH(129),
      .DEPTH(RESULT_DEPTH)
  ) results (
      .clk,
      .rst,
      .s_data ({report_valid && report_last, report_valid ? report : storing ? own_data : outputs}),
      .s_valid(report_valid || outputs_valid || (storing && streamed_valid)),
      .s_ready(result_ready),
      .m_data ({m_axis_tlast, m_axis_tdata}),
      .m_valid(m_axis_tvalid),
      .m_ready(m_axis_tready),
      .count  (results_waiting)
  );

  `GG_ASSERT(results_do_not_overflow, !outputs_valid || result_ready)
  `GG_ASSERT(results_have_one_source,
             2'(report_valid) + 2'(outputs_valid) + 2'(storing && streamed_valid) <= 2'd1)
  `GG_ASSERT(weights_have_one_reader,
             2'(read && !gradient) + 2'(streamer_read) + 2'(updater_read) <= 2'd1)
  `GG_ASSERT(input_has_one_reader,
             2'(command_ready) + 2'(sample_ready) + 2'(loading && updater_ready) <= 2'd1)
  `GG_ASSERT(starts_with_every_unit_idle, !start || !(computing || streaming || updating))
endmodule

`default_nettype wire
