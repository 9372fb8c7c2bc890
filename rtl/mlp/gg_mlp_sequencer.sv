// SPDX-License-Identifier: Apache-2.0
// Takes a board's samples through the network, giving a pair of them one tile in every cycle.
//
// All samples go forward through a layer before the next layer starts, and then backward. The
// gradients come last, a tile at a time over all the samples, so each tile is complete, and can
// leave for the other boards, while the later ones are computed.
//
// The two samples' sums share the neurons, so a sum of a single tile takes two cycles.
//
// The addresses and `read` are registers, and `issue` comes a cycle later, with the data.

`default_nettype none

module gg_mlp_sequencer #(
    parameter int TILE_W = 9  // bits in a tile's address
) (
    input  wire         clk,
    input  wire         rst,
    input  wire         start,
    input  wire         training,
    input  wire  [11:0] samples,
    output logic        busy,

    input  wire  [gg_mlp_pkg::LAYERS*$bits(gg_mlp_pkg::layer_t)-1:0] layers,
    input  wire  [                                        1:0] last_layer,
    output logic [                                        1:0] mode,
    output logic                                               output_layer,

    // With `phase_start`, where the phase's results go and where what they need is stored.
    output logic        phase_start,
    output logic [15:0] result_base,
    output logic [15:0] stored_base,

    input wire [23:0] samples_loaded,  // the first ones of pairs, and above them the second ones
    input wire        output_room,
    input wire        pipeline_busy,
    input wire        gradients_taken,

    output logic               read,
    output logic [TILE_W-1:0]  tile_address,
    output logic [15:0]        activation_address,
    output logic [15:0]        delta_address,
    output gg_mlp_pkg::issue_t issue,
    output logic               paired  // with `issue`: an odd count leaves the last sample alone
);
  import gg_mlp_pkg::*;

  typedef enum logic [2:0] {
    IDLE,
    SELECT,
    SET_UP,
    ISSUE,
    DRAIN
  } state_t;

  state_t state;
  layer_t layer, neighbour;  // the neighbour takes this phase's results
  issue_t reading;
  logic [1:0] index, neighbour_index;
  logic [TILE_W-1:0] tile_bases[LAYERS];
  logic [TILE_W-1:0] row_tile;
  logic [15:0] sample_activation, sample_delta;
  logic [11:0] sample, final_sample;  // these count pairs
  logic [8:0] row, column, final_row, final_column, final_vector;
  logic forward, backward, gradient, gradients_reserved, unused_fields;
  logic alone, is_loaded, neurons_taken, reading_pair;
  logic go, row_ends, column_ends, sample_ends, sum_ends, next_row, next_column, next_sample;

  assign busy = state != IDLE;
  assign forward = mode == FORWARD;
  assign backward = mode == BACKWARD;
  assign gradient = mode == GRADIENT;
  assign neighbour_index = backward ? index - 1'b1 : index + 1'b1;
  assign phase_start = state == SET_UP;
  assign result_base = backward ? neighbour.delta_base
      : output_layer ? layer.delta_base : neighbour.input_base;
  assign stored_base = backward ? layer.input_base : layer.delta_base;
  assign unused_fields = ^{neighbour.inputs, neighbour.outputs};

  // Innermost first, the loops are: forward column, row, sample; backward row, column, sample;
  // gradient sample, column, row.
  assign row_ends = row == final_row;
  assign column_ends = column == final_column;
  assign sample_ends = sample == final_sample;
  assign sum_ends = forward ? column_ends : backward ? row_ends : sample_ends;
  assign next_column = forward || sum_ends;
  assign next_row = backward || (next_column && column_ends);
  assign next_sample = gradient || (row_ends && column_ends);
  assign alone = sample_ends && samples[0];
  assign is_loaded = alone ? sample != samples_loaded[11:0] : sample != samples_loaded[23:12];
  assign neurons_taken = sum_ends && reading.valid && reading.last;
  assign go = state == ISSUE && (gradient ? !(sample_ends && gradients_reserved)
      : is_loaded && output_room && !neurons_taken);

  always_ff @(posedge clk) begin
    case (state)
      IDLE:
      if (start) begin
        index <= '0;
        mode  <= samples == '0 ? GRADIENT : FORWARD;
        if (training || samples != '0) state <= SELECT;
      end
      SELECT: begin
        layer <= layers[$bits(layer)*index+:$bits(layer)];
        neighbour <= layers[$bits(layer)*neighbour_index+:$bits(layer)];
        output_layer <= forward && index == last_layer;
        state <= SET_UP;
      end
      SET_UP: begin
        // Inputs that fill their last vector leave the bias a column of tiles to itself.
        final_vector <= 9'((layer.inputs - 1'b1) >> 3);
        final_column <= 9'((layer.inputs - 12'(backward)) >> 3);
        final_row <= 9'((layer.outputs - 1'b1) >> 3);
        final_sample <= (samples - 12'(samples != '0)) >> 1;
        {row, column, sample} <= '0;
        row_tile <= tile_bases[index];
        sample_activation <= layer.input_base;
        sample_delta <= layer.delta_base;
        state <= ISSUE;
      end
      ISSUE: if (go && row_ends && column_ends && sample_ends) state <= DRAIN;
      default:
      if (gradient) begin
        index <= index + 1'b1;
        if (index == last_layer) state <= IDLE;
        else state <= SELECT;
      end else if (!read && !pipeline_busy) begin
        state <= SELECT;
        if (forward && !output_layer) begin
          tile_bases[neighbour_index] <= tile_address + 1'b1;
          index <= neighbour_index;
        end else if (!training) begin
          state <= IDLE;
        end else if (index == 2'(backward)) begin
          mode  <= GRADIENT;
          index <= '0;
        end else begin
          mode  <= BACKWARD;
          index <= index - 2'(backward);
        end
      end
    endcase

    if (go) begin
      tile_address <= row_tile + TILE_W'(column);
      activation_address <= sample_activation + 16'(column);
      delta_address <= sample_delta + 16'(row);
      reading_pair <= !alone;
      reading.last <= sum_ends;
      reading.bias <= !backward && column_ends && samples != '0;
      if (samples == '0) reading.lanes <= '0;
      else if (backward && row == layer.outputs[11:3]) reading.lanes <= 4'(layer.outputs[2:0]);
      else if (!backward && column_ends) reading.lanes <= 4'(layer.inputs[2:0]);
      else reading.lanes <= 4'd8;

      if (next_column) column <= column_ends ? '0 : column + 1'b1;
      if (next_row) begin
        row <= row_ends ? '0 : row + 1'b1;
        row_tile <= row_ends ? tile_bases[index] : row_tile + TILE_W'(layer.inputs[11:3]) + 1'b1;
      end
      if (next_sample) begin
        sample <= sample_ends ? '0 : sample + 1'b1;
        sample_activation <= sample_ends ? layer.input_base
            : sample_activation + 16'(final_vector) + 1'b1;
        sample_delta <= sample_ends ? layer.delta_base : sample_delta + 16'(final_row) + 1'b1;
      end
    end
    reading.valid <= go;
    issue <= reading;
    paired <= reading_pair;

    if (gradients_taken) gradients_reserved <= 1'b0;
    if (go && gradient && sample_ends) gradients_reserved <= 1'b1;

    if (rst) begin
      state <= IDLE;
      mode <= FORWARD;
      output_layer <= 1'b0;
      tile_bases[0] <= '0;
      reading.valid <= 1'b0;
      issue.valid <= 1'b0;
      gradients_reserved <= 1'b0;
    end
  end

  assign read = reading.valid;
endmodule

`default_nettype wire
