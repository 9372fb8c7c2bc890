// SPDX-License-Identifier: Apache-2.0
// Running sums, or maxima, of COLS columns for up to DEPTH pixels, over the passes of a layer.
//
// The controls come two cycles before their `column_sums`, and `totals` follow those by one.
// Two visits to one `address` are at least four cycles apart, unless the passes have a `single`
// pixel, whose totals never leave the output register. A maximum is of sums that fit CODE_W bits.
// It counts from the most negative of those, so that it too starts from zero.

`default_nettype none

`include "gg_assert.svh"

module gg_array_accumulator #(
    parameter int COLS = 16,  // columns of multipliers: the output channels of one step
    parameter int CODE_W = 8,  // bits that a maximum compares
    parameter int IN_W = 19,  // bits in a column's sum from the grid
    parameter int SUM_W = 32,  // bits in a running total
    parameter int DEPTH = 512,  // pixels in one pass at most
    localparam int ADDRESS_W = $clog2(DEPTH)
) (
    input  wire                   clk,
    input  wire                   rst,
    input  wire                   valid,
    input  wire  [ ADDRESS_W-1:0] address,
    input  wire                   fresh,
    input  wire                   closing,
    input  wire                   single,
    input  wire                   maximum,
    input  wire  [ COLS*IN_W-1:0] column_sums,
    output logic [COLS*SUM_W-1:0] totals,
    output logic                  totals_valid  // in a closing pass
);
  logic [ADDRESS_W-1:0] address_1, address_2, address_3;
  logic [COLS*SUM_W-1:0] stored_1, stored_2;
  logic valid_1, valid_2, keeps_3;
  logic fresh_1, closing_1, single_1, maximum_1, closing_2, chained_2, maximum_2;

  gg_ram #(
      .WIDTH(COLS * SUM_W),
      .DEPTH(DEPTH),
      .READ_FIRST(1'b0)
  ) memory (
      .clk,
      .write_enable (keeps_3),
      .write_address(address_3),
      .write_data   (totals),
      .read_enable  (valid && !fresh),
      .read_address (address),
      .read_data    (stored_1)
  );

  always_ff @(posedge clk) begin
    address_1 <= address;
    address_2 <= address_1;
    address_3 <= address_2;
    valid_1 <= valid;
    fresh_1 <= fresh;
    closing_1 <= closing;
    single_1 <= single;
    maximum_1 <= maximum;
    valid_2 <= valid_1;
    closing_2 <= closing_1;
    maximum_2 <= maximum_1;
    chained_2 <= single_1 && !fresh_1;
    stored_2 <= fresh_1 ? '0 : stored_1;
    keeps_3 <= valid_2 && !closing_2;
    totals_valid <= valid_2 && closing_2;
    if (rst) {valid_1, valid_2, keeps_3, totals_valid} <= '0;
  end

  function automatic logic [CODE_W-1:0] larger(input logic [CODE_W-1:0] earlier_code,
                                               input logic [CODE_W-1:0] arriving);
    logic [CODE_W-1:0] arriving_code;

    arriving_code = {!arriving[CODE_W-1], arriving[CODE_W-2:0]};
    return arriving_code > earlier_code ? arriving_code : earlier_code;
  endfunction

  for (genvar column = 0; column < COLS; column++) begin : g_column
    logic [SUM_W-1:0] total, earlier;
    logic signed [IN_W-1:0] arriving;

    assign earlier = chained_2 ? total : stored_2[column*SUM_W+:SUM_W];
    assign arriving = column_sums[column*IN_W+:IN_W];
    assign totals[column*SUM_W+:SUM_W] = total;

    always_ff @(posedge clk) begin
      if (valid_2) begin
        if (!maximum_2) total <= earlier + SUM_W'(arriving);
        else total <= SUM_W'(larger(earlier[CODE_W-1:0], arriving[CODE_W-1:0]));
      end
    end
  end

  `GG_ASSUME(visits_are_four_cycles_apart,
             !valid || fresh || single
             || !((valid_1 && address_1 == address) || (valid_2 && address_2 == address)
                  || (keeps_3 && address_3 == address)))
endmodule

`default_nettype wire
