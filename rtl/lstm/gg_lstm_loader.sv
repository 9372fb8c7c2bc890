// SPDX-License-Identifier: Apache-2.0
// Takes a model's frame from the weight stream and gives it to the memories, one beat a cycle.
//
// The frame is `groups` x 2 settings of 256 bits (a pair of units each), then lines of weights up
// to `tlast`. A frame that ends inside a line, or is longer than the memory, sets `error`.

`default_nettype none

`include "gg_assert.svh"

module gg_lstm_loader #(
    parameter int LINE_W = 3072,  // bits in a line of weights
    parameter int WEIGHT_DEPTH = 1536  // lines in the weight memory
) (
    input  wire        clk,
    input  wire        rst,
    input  wire        start,
    input  wire  [7:0] groups,
    output logic       loading,  // also the stream's `tready`
    output logic       error,

    input wire [63:0] s_axis_tdata,
    input wire        s_axis_tlast,
    input wire        s_axis_tvalid,

    output logic              write_settings,  // the low 256 bits of `data`
    output logic              write_line,
    output logic [      11:0] address,
    output logic [LINE_W-1:0] data
);
  logic in_lines, ends_item;
  logic [ 5:0] beat;
  logic [11:0] item;

  assign ends_item = beat == (in_lines ? 6'(LINE_W / 64 - 1) : 6'd3);

  always_ff @(posedge clk) begin
    write_settings <= 1'b0;
    write_line <= 1'b0;
    if (loading && s_axis_tvalid) begin
      for (int place = 0; place < LINE_W / 64; place++) begin
        if (beat == 6'(place)) data[64*place+:64] <= s_axis_tdata;
      end
      beat <= ends_item ? '0 : beat + 1'b1;
      address <= item;
      if (ends_item) begin
        write_settings <= !in_lines;
        write_line <= in_lines;
        item <= item + 1'b1;
        if (!in_lines && item == 12'({groups - 1'b1, 1'b1})) begin
          in_lines <= 1'b1;
          item <= '0;
        end
      end
      if (s_axis_tlast || (in_lines && ends_item && item == 12'(WEIGHT_DEPTH - 1))) begin
        loading <= 1'b0;
        error   <= !(s_axis_tlast && in_lines && ends_item);
      end
    end
    if (start) begin
      loading <= 1'b1;
      in_lines <= 1'b0;
      beat <= '0;
      item <= '0;
    end
    if (rst) begin
      loading <= 1'b0;
      error   <= 1'b0;
    end
  end

  `GG_ASSUME(starts_only_when_idle, !(start && loading))
endmodule

`default_nettype wire
