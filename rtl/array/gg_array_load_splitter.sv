// SPDX-License-Identifier: Apache-2.0
// Gives each load to the first read port, or a half of it to each of two ports.
//
// A load is split if it allows that and has an even number of rows. Loads must write in order, so a
// split one starts when all before it have finished, and the next when both its halves have. The
// ports never wait for each other, as they may share a slave that answers in order.

`default_nettype none

`include "gg_assert.svh"

module gg_array_load_splitter
  import gg_array_pkg::*;
  import gg_array_isa_pkg::*;
#(
    parameter int DATA_W = 8,  // bits in an activation or a weight: 8 or 16
    localparam int ROWS_W = TRANSFER_ROWS_WIDTH
) (
    input wire clk,
    input wire rst,

    input  wire                s_valid,
    output logic               s_ready,
    input  wire                s_splittable,
    input  wire  [       31:0] s_address,
    input  wire  [LOCAL_W-1:0] s_local_address,
    input  wire  [ ROWS_W-1:0] s_rows,
    input  wire  [LOCAL_W-1:0] s_half,           // the elements in each half
    output logic               finishes,

    output logic [          1:0] m_valid,
    input  wire  [          1:0] m_ready,
    output logic [         63:0] m_address,
    output logic [2*LOCAL_W-1:0] m_local_address,
    output logic [   ROWS_W-1:0] m_rows,
    input  wire                  part_finishes     // a port has made the last write of its part
);
  logic [3:0] open_parts;  // a port has room for fewer
  logic splits, is_split, sends_second, awaits_both, sends_first;

  assign splits = s_splittable && !s_rows[0];
  assign m_valid = {sends_second, s_valid && (open_parts == '0 || !(splits || is_split))};
  assign sends_first = m_valid[0] && m_ready[0];
  assign s_ready = sends_second ? m_ready[1] : sends_first && !splits;
  assign m_address = {s_address + 32'(s_half) * 32'(DATA_W / 8), s_address};
  assign m_local_address = {s_local_address + s_half, s_local_address};
  assign m_rows = s_rows >> splits;
  assign finishes = part_finishes && !awaits_both;

  always_ff @(posedge clk) begin
    open_parts <= open_parts + (sends_first ? 4'd1 << splits : '0) - 4'(part_finishes);
    if (m_ready[1]) sends_second <= 1'b0;
    if (part_finishes) awaits_both <= 1'b0;
    if (sends_first) {is_split, sends_second, awaits_both} <= {3{splits}};
    if (rst) {open_parts, is_split, sends_second, awaits_both} <= '0;
  end

  `GG_ASSUME(only_open_parts_finish, !part_finishes || open_parts != '0)
endmodule

`default_nettype wire
