// SPDX-License-Identifier: Apache-2.0
// Gathers the beats of loads into whole vectors, so that a load takes few turns at the activation
// memory's port. Each load's rows land end to end from its `start`.
//
// One beat a cycle while writes are granted at once. A load is finished with its last write.

`default_nettype none

`include "gg_assert.svh"

module gg_array_load_packer
  import gg_array_pkg::*;
#(
    parameter int LANES = 16,  // elements in a vector
    parameter int DATA_W = 8  // bits in an activation or a weight: 8 or 16
) (
    input wire clk,
    input wire rst,

    input  wire  [LOCAL_W-1:0] start,          // of the load that the beat belongs to
    input  wire  [       63:0] s_axis_tdata,
    input  wire  [        7:0] s_axis_tkeep,
    input  wire                s_axis_tlast,
    input  wire                s_axis_tvalid,
    output logic               s_axis_tready,

    output logic                    write,
    input  wire                     granted,
    output logic [     LOCAL_W-1:0] address,
    output logic [     LANES_W-1:0] lanes,
    output logic [LANES*DATA_W-1:0] data,
    output logic                    finishes
);
  localparam int BEATS = LANES * DATA_W / 64;

  logic [BEATS-1:0] slot;  // one-hot: where the next beat goes
  logic [LANES_W-1:0] beat_lanes;
  logic takes, first, last;

  assign s_axis_tready = !write || granted;
  assign takes = s_axis_tvalid && s_axis_tready;
  assign finishes = write && granted && last;
  assign beat_lanes = LANES_W'($countones(s_axis_tkeep)) >> (DATA_W / 16);

  always_ff @(posedge clk) begin
    if (granted) write <= 1'b0;
    if (takes) begin
      for (int beat = 0; beat < BEATS; beat++) if (slot[beat]) data[64*beat+:64] <= s_axis_tdata;
      if (slot[0]) address <= first ? start : address + LOCAL_W'(lanes);
      lanes <= (slot[0] ? '0 : lanes) + beat_lanes;
      first <= s_axis_tlast;
      last <= s_axis_tlast;
      if (slot[BEATS-1] || s_axis_tlast || !s_axis_tkeep[7]) begin
        write <= 1'b1;
        slot <= BEATS'(1);
      end else begin
        slot <= slot << 1;
      end
    end
    if (rst) begin
      write <= 1'b0;
      first <= 1'b1;
      slot <= BEATS'(1);
    end
  end

  `GG_ASSERT_STABLE(write_is_stable, write, granted, {address, lanes, last})
endmodule

`default_nettype wire
