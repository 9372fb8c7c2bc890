// SPDX-License-Identifier: Apache-2.0
// Two cells, with the memories of their gates' settings and of the cell state.
//
// A group is announced at cycle 0, at least two cycles after the last. Its pairs of units have
// their `sums` at cycles 5 and 6, and its four results leave as one word at cycle 23. The state
// port moves a pair of cells as two 32-bit numbers, and may be used only while no group is inside.

`default_nettype none

`include "gg_assert.svh"

module gg_lstm_cells (
    input wire clk,
    input wire rst,

    input wire         write_settings,
    input wire [  7:0] settings_address,
    input wire [255:0] settings_data,

    input wire                            valid,
    input wire gg_lstm_pkg::group_t       group,
    input wire [8*gg_lstm_pkg::SUM_W-1:0] sums,

    output logic                word_valid,
    output gg_lstm_pkg::group_t word_group,
    output logic [63:0]         word,

    input  wire         state_write,
    input  wire         state_read,
    input  wire  [ 9:0] state_address,     // slot, group, pair
    input  wire  [63:0] state_write_data,
    output logic [63:0] state_read_data    // one cycle after `state_read`
);
  import gg_lstm_pkg::*;

  // The cycle of each event, for a group's first pair.
  localparam int SUMS = DOT_CYCLES + 2;
  localparam int SETTINGS = SUMS - 2;
  localparam int READ = SUMS + CELL_READ_CYCLE - 2;
  localparam int WRITE = SUMS + CELL_WRITE_CYCLE;
  localparam int RESULT = SUMS + CELL_CYCLES;
  localparam int GROUP_W = $bits(group);

  logic [RESULT+1:1] valid_at;
  group_t held, at_settings, at_sums, at_read, at_write;
  logic read_is_fresh;
  logic [255:0] read_settings, settings;
  logic [2*CELL_W-1:0] read_cells, old_cells, new_cells, loaded_cells;
  logic [31:0] results, first_results;
  logic unused_fields;

  // `held` lasts for both pairs, from cycle 1.
  gg_delay_line #(.WIDTH(GROUP_W), .CYCLES(SETTINGS - 1)) to_settings (
      .clk, .enable(1'b1), .data(held), .delayed(at_settings));
  gg_delay_line #(.WIDTH(GROUP_W), .CYCLES(SUMS - SETTINGS)) to_sums (
      .clk, .enable(1'b1), .data(at_settings), .delayed(at_sums));
  gg_delay_line #(.WIDTH(GROUP_W), .CYCLES(READ - SUMS)) to_read (
      .clk, .enable(1'b1), .data(at_sums), .delayed(at_read));
  gg_delay_line #(.WIDTH(GROUP_W), .CYCLES(WRITE - READ)) to_write (
      .clk, .enable(1'b1), .data(at_read), .delayed(at_write));
  gg_delay_line #(.WIDTH(GROUP_W), .CYCLES(RESULT - WRITE)) to_word (
      .clk, .enable(1'b1), .data(at_write), .delayed(word_group));

  assign unused_fields = ^{at_settings, at_sums, at_read, at_write};
  assign word_valid = valid_at[RESULT+1];
  assign word = {results, first_results};

  gg_ram #(
      .WIDTH(256),
      .DEPTH(2 * GROUPS)
  ) settings_memory (
      .clk,
      .write_enable(write_settings),
      .write_address(settings_address),
      .write_data(settings_data),
      .read_enable(valid_at[SETTINGS+:2] != '0),
      .read_address({at_settings.group, valid_at[SETTINGS+1]}),
      .read_data(read_settings)
  );

  gg_ram #(
      .WIDTH(2 * CELL_W),
      .DEPTH(2 * GROUPS * SLOTS)
  ) cell_memory (
      .clk,
      .write_enable(state_write || valid_at[WRITE+:2] != '0),
      .write_address(state_write ? state_address :
                     {at_write.slot, at_write.group, valid_at[WRITE+1]}),
      .write_data(state_write ? loaded_cells : new_cells),
      .read_enable(state_read || valid_at[READ+:2] != '0),
      .read_address(state_read ? state_address : {at_read.slot, at_read.group, valid_at[READ+1]}),
      .read_data(read_cells)
  );

  for (genvar unit = 0; unit < 2; unit++) begin : g_unit
    gg_lstm_cell arithmetic (
        .clk,
        .kind(at_sums.kind),
        .hidden_bits(at_sums.hidden_bits),
        .sums(sums[4*SUM_W*unit+:4*SUM_W]),
        .settings(settings[128*unit+:128]),
        .old_cell(old_cells[CELL_W*unit+:CELL_W]),
        .new_cell(new_cells[CELL_W*unit+:CELL_W]),
        .result(results[16*unit+:16])
    );

    assign loaded_cells[CELL_W*unit+:CELL_W] = saturate_cell(state_write_data[32*unit+:32]);
    assign state_read_data[32*unit+:32] = 32'(signed'(read_cells[CELL_W*unit+:CELL_W]));
  end

  always_ff @(posedge clk) begin
    valid_at <= {valid_at[RESULT:1], valid};
    if (valid) held <= group;
    settings <= read_settings;
    read_is_fresh <= at_read.fresh;
    old_cells <= read_is_fresh ? '0 : read_cells;
    first_results <= results;
    if (rst) valid_at <= '0;
  end

  `GG_ASSUME(groups_are_two_cycles_apart, !(valid && valid_at[1]))
  `GG_ASSUME(state_moves_with_no_group_inside, !(state_write || state_read) || valid_at == '0)
endmodule

`default_nettype wire
