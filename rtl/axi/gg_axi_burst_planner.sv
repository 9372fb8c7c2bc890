// SPDX-License-Identifier: Apache-2.0
// Cuts two-dimensional DMA commands into AXI bursts of 8-byte beats.
//
// Each burst is as long as its row, MAX_BURST and the next 4 KiB boundary allow. The first appears
// two cycles after its command, and one follows in every cycle, across rows and commands. A command
// with no rows or no bytes yields nothing. `cmd_ready` depends on `burst_ready`.
// `stop` drops everything but a burst that is already valid, which AXI lets no master withdraw.

`default_nettype none

`include "gg_assert.svh"

module gg_axi_burst_planner #(
    parameter int MAX_BURST = 16,  // beats in the longest AXI burst
    parameter int LENGTH_W = 32,  // bits in a row's byte count
    parameter int ROWS_W = 32,  // bits in a command's row count
    localparam int BURST_W = $clog2(MAX_BURST)
) (
    input  wire  clk,
    input  wire  rst,
    input  wire  stop,
    output logic idle,

    input  wire                 cmd_valid,
    output logic                cmd_ready,
    input  wire  [        31:0] cmd_address,
    input  wire  [LENGTH_W-1:0] cmd_row_bytes,
    input  wire  [  ROWS_W-1:0] cmd_rows,
    input  wire  [        31:0] cmd_stride,

    output logic                   burst_valid,
    input  wire                    burst_ready,
    output logic [31:0]            burst_address,
    output logic [BURST_W-1:0]     burst_last_beat,  // AXI's length: beats less one
    output gg_axi_dma_pkg::place_t burst_place
);
  if (MAX_BURST < 2 || MAX_BURST > 256 || MAX_BURST != 2 ** BURST_W) begin : g_illegal_burst
    $error("gg_axi_burst_planner: MAX_BURST must be a power of two from 2 to 256");
  end
  if (LENGTH_W < BURST_W + 3 || LENGTH_W > 32 || ROWS_W < 2) begin : g_illegal_widths
    $error("gg_axi_burst_planner: LENGTH_W must span a burst and be at most 32, ROWS_W at least 2");
  end

  localparam int BEATS_W = LENGTH_W - 2;
  localparam int PAGE_W = 9;  // beats in 4 KiB

  // The next row.
  logic row_valid, row_is_last;
  logic [31:0] row_address, stride;
  logic [LENGTH_W-1:0] last_byte;
  logic [ROWS_W-1:0] rows_left;
  logic row_spills;

  // What is left of the row being cut.
  logic [28:0] word;
  logic [BEATS_W-1:0] last_beat;
  logic [2:0] offset, tail;
  logic spills, starts_row, ends_row, in_last_row;

  logic near_page_end, take_row, row_is_one_burst, next_ends_row;
  logic [BURST_W-1:0] longest, row_longest;
  logic [BURST_W:0] longest_two;  // the last beat that this burst and the next can reach

  assign row_spills = last_byte[2:0] > ~row_address[2:0];
  assign near_page_end = &word[PAGE_W-1:BURST_W];
  assign longest = near_page_end ? ~word[BURST_W-1:0] : '1;
  assign take_row = !burst_valid || (burst_ready && ends_row);

  // `ends_row` enables most of the registers, so it is worked out a cycle ahead.
  assign row_longest = &row_address[PAGE_W+2:BURST_W+3] ? ~row_address[BURST_W+2:3] : '1;
  assign row_is_one_burst = last_byte >> (BURST_W + 3) == '0
      && {last_byte[BURST_W+2:3], row_spills} <= {row_longest, 1'b0};
  assign longest_two = &(word[PAGE_W-1:0] | PAGE_W'(2 * MAX_BURST - 1))
      ? {1'b1, ~word[BURST_W-1:0]} : '1;
  assign next_ends_row = last_beat >> (BURST_W + 1) == '0 && last_beat[BURST_W:0] <= longest_two;

  assign cmd_ready = !stop && (!row_valid || (row_is_last && take_row));
  assign idle = !row_valid && !burst_valid;
  assign burst_address = {word, 3'b000};
  assign burst_last_beat = ends_row ? last_beat[BURST_W-1:0] : longest;
  assign burst_place = {offset, tail, spills, starts_row, ends_row, ends_row && in_last_row};

  always_ff @(posedge clk) begin
    if (!row_valid || take_row) begin
      if (row_valid && !row_is_last) begin
        row_address <= row_address + stride;
        rows_left   <= rows_left - 1'b1;
        row_is_last <= rows_left == ROWS_W'(2);
      end else if (cmd_valid) begin
        row_valid <= cmd_rows != '0 && cmd_row_bytes != '0;
        row_address <= cmd_address;
        rows_left <= cmd_rows;
        row_is_last <= cmd_rows == ROWS_W'(1);
        last_byte <= cmd_row_bytes - 1'b1;
        stride <= cmd_stride;
      end else begin
        row_valid <= 1'b0;
      end
    end

    if (take_row) begin
      burst_valid <= row_valid && !stop;
      if (row_valid) begin
        word <= row_address[31:3];
        last_beat <= BEATS_W'(last_byte[LENGTH_W-1:3]) + BEATS_W'(row_spills);
        offset <= row_address[2:0];
        tail <= last_byte[2:0];
        spills <= row_spills;
        starts_row <= 1'b1;
        ends_row <= row_is_one_burst;
        in_last_row <= row_is_last;
      end
    end else if (burst_ready) begin
      burst_valid <= !stop;
      word[28:BURST_W] <= word[28:BURST_W] + 1'b1;
      if (near_page_end) word[BURST_W-1:0] <= '0;
      last_beat  <= last_beat + ~(BEATS_W'(longest));
      starts_row <= 1'b0;
      ends_row   <= next_ends_row;
    end

    if (rst || stop) row_valid <= 1'b0;
    if (rst) burst_valid <= 1'b0;
  end

  `GG_ASSERT(ends_row_is_right, !burst_valid || ends_row == (last_beat <= BEATS_W'(longest)))
  `GG_ASSERT(burst_is_inside_its_page,
             !burst_valid || int'(word[PAGE_W-1:0]) + int'(burst_last_beat) < 2 ** PAGE_W)
  `GG_ASSERT_STABLE(burst_is_stable, burst_valid, burst_ready,
                    {burst_address, burst_last_beat, burst_place})
endmodule

`default_nettype wire
