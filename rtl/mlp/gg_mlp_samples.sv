// SPDX-License-Identifier: Apache-2.0
// The activations and deltas of half of a board's samples, and the loader that brings them in.
//
// Each layer's vectors are stored one sample after another. Targets are loaded where the output
// layer's deltas will replace them. Results come in the order of their addresses, and always win
// the write ports, so `s_ready` is low in their cycles. Reads take one cycle.

`default_nettype none

module gg_mlp_samples #(
    parameter int ACTIVATIONS = 4096,  // vectors of eight values in the activation memory
    parameter int DELTAS = 2048  // vectors of eight values in the delta memory
) (
    input wire clk,
    input wire rst,

    input  wire                      start,
    input  wire                      with_targets,
    input  wire  [11:0]              samples,
    input  wire  gg_mlp_pkg::layer_t first,
    input  wire  gg_mlp_pkg::layer_t last,
    output logic [11:0]              loaded,
    input  wire  [127:0]             s_data,
    input  wire                      s_valid,
    output logic                     s_ready,

    input  wire  [  1:0] mode,
    input  wire          read,
    input  wire  [ 15:0] activation_address,
    input  wire  [ 15:0] delta_address,
    input  wire          fetch,  // the next vector from `stored_base`, from the memory not in use
    output logic [127:0] activations,
    output logic [127:0] deltas,

    input wire         phase_start,
    input wire [ 15:0] result_base,
    input wire [ 15:0] stored_base,
    input wire [127:0] new_activations,
    input wire         write_activations,
    input wire [127:0] new_deltas,
    input wire         write_deltas
);
  localparam int ACTIVATION_W = $clog2(ACTIVATIONS);
  localparam int DELTA_W = $clog2(DELTAS);

  logic [15:0] input_address, target_address, result_address, stored_address;
  logic [11:0] values_left;  // in this sample's inputs or targets
  logic loading, on_targets, take, forward, backward, unused_fields;

  assign forward = mode == gg_mlp_pkg::FORWARD;
  assign backward = mode == gg_mlp_pkg::BACKWARD;
  assign s_ready = loading && !write_activations && !write_deltas;
  assign take = s_valid && s_ready;
  assign unused_fields = ^{first.outputs, first.delta_base, last.inputs, last.input_base};

  always_ff @(posedge clk) begin
    if (start) begin
      loading <= samples != '0;
      loaded <= '0;
      on_targets <= 1'b0;
      values_left <= first.inputs;
      input_address <= first.input_base;
      target_address <= last.delta_base;
    end else if (take) begin
      if (on_targets) target_address <= target_address + 1'b1;
      else input_address <= input_address + 1'b1;
      if (values_left > 12'd8) begin
        values_left <= values_left - 12'd8;
      end else if (with_targets && !on_targets) begin
        on_targets  <= 1'b1;
        values_left <= last.outputs;
      end else begin
        on_targets <= 1'b0;
        values_left <= first.inputs;
        loaded <= loaded + 1'b1;
        loading <= loaded + 1'b1 != samples;
      end
    end

    if (write_activations || write_deltas) result_address <= result_address + 1'b1;
    if (fetch) stored_address <= stored_address + 1'b1;
    if (phase_start) begin
      result_address <= result_base;
      stored_address <= stored_base;
    end
    if (rst) loading <= 1'b0;
  end

  gg_ram #(
      .WIDTH(128),
      .DEPTH(ACTIVATIONS)
  ) activation_memory (
      .clk,
      .write_enable(write_activations || (take && !on_targets)),
      .write_address(ACTIVATION_W'(write_activations ? result_address : input_address)),
      .write_data(write_activations ? new_activations : s_data),
      .read_enable(backward ? fetch : read),
      .read_address(ACTIVATION_W'(backward ? stored_address : activation_address)),
      .read_data(activations)
  );

  gg_ram #(
      .WIDTH(128),
      .DEPTH(DELTAS)
  ) delta_memory (
      .clk,
      .write_enable(write_deltas || (take && on_targets)),
      .write_address(DELTA_W'(write_deltas ? result_address : target_address)),
      .write_data(write_deltas ? new_deltas : s_data),
      .read_enable(forward ? fetch : read),
      .read_address(DELTA_W'(forward ? stored_address : delta_address)),
      .read_data(deltas)
  );
endmodule

`default_nettype wire
