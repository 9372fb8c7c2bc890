// SPDX-License-Identifier: Apache-2.0
// Streams out the weights, or each tile of gradients as the two arrays complete it.
//
// A batch too large for the activation memory comes in parts. `keep` stores a part's gradient
// instead of sending it, and `carry` adds the stored one. One beat a cycle, two cycles behind the
// walk. The settings must hold while `busy`.

`default_nettype none

`include "gg_assert.svh"

module gg_mlp_streamer #(
    parameter int TILES = 512,  // tiles of 8 x 8 weights in the weight memory
    localparam int TILE_W = $clog2(TILES)
) (
    input  wire  clk,
    input  wire  rst,
    input  wire  start,
    input  wire  of_weights,
    input  wire  carry,
    input  wire  keep,
    output logic busy,

    input wire [gg_mlp_pkg::LAYERS*$bits(gg_mlp_pkg::layer_t)-1:0] layers,
    input wire [                                        1:0] last_layer,

    input  wire  [4095:0] gradients,  // a tile from each array, which are added
    input  wire           gradients_valid,
    output logic          gradients_taken,

    output logic              read,
    output logic [TILE_W-1:0] tile,
    output logic [       3:0] bank,
    input  wire  [     127:0] weights,

    output logic [127:0] m_data,
    output logic         m_last,
    output logic         m_valid,
    input  wire          m_ready
);
  logic [TILE_W+3:0] picked_address, sum_address;
  logic [127:0] first, second, picked, stored;
  logic walking, walker_ready, tile_ends, walk_ends, tile_waits;
  logic advance, step, picked_valid, picked_last, sum_valid;

  assign first = gradients[{1'b0, bank, 7'd0}+:128];
  assign second = gradients[{1'b1, bank, 7'd0}+:128];
  assign advance = !m_valid || m_ready;
  assign step = walker_ready && advance && (of_weights || gradients_valid || tile_waits);
  assign read = step && of_weights;
  assign gradients_taken = step && tile_ends;
  assign m_valid = sum_valid && !keep;
  assign busy = walking || picked_valid || sum_valid;

  gg_mlp_walker #(
      .TILE_W(TILE_W)
  ) walker (
      .clk,
      .rst,
      .start,
      .step,
      .busy(walking),
      .ready(walker_ready),
      .layers,
      .last_layer,
      .tile,
      .bank,
      .tile_ends,
      .walk_ends
  );

  gg_ram #(
      .WIDTH(128),
      .DEPTH(16 * TILES)
  ) kept (
      .clk,
      .write_enable(sum_valid && keep),
      .write_address(sum_address),
      .write_data(m_data),
      .read_enable(step && carry),
      .read_address({tile, bank}),
      .read_data(stored)
  );

  always_ff @(posedge clk) begin
    if (advance && picked_valid) begin
      for (int at = 0; at < 128; at += 32) begin
        if (of_weights) m_data[at+:32] <= weights[at+:32];
        else m_data[at+:32] <= picked[at+:32] + (carry ? stored[at+:32] : '0);
      end
      m_last <= picked_last;
      sum_address <= picked_address;
    end
    if (step) begin
      for (int at = 0; at < 128; at += 32) picked[at+:32] <= first[at+:32] + second[at+:32];
      picked_last <= walk_ends;
      picked_address <= {tile, bank};
    end
    if (advance) begin
      picked_valid <= step;
      sum_valid <= picked_valid;
    end
    tile_waits <= (tile_waits || gradients_valid) && !gradients_taken;
    if (rst) {picked_valid, sum_valid, tile_waits} <= '0;
  end

  `GG_ASSUME_STABLE(settings_hold, busy, 1'b0, {of_weights, carry, keep}, clk, rst || !busy)
  `GG_ASSERT_STABLE(output_is_stable, m_valid, m_ready, {m_last, m_data})
endmodule

`default_nettype wire
