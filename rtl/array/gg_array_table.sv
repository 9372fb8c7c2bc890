// SPDX-License-Identifier: Apache-2.0
// One lane's activation table. `result` is `code`, or with `enable` the table's value for it.
//
// With 8 bits there is an entry for each code, and the latency is two cycles. With 16 there are 512
// segments, each entry holding the knots at its two ends (the lower one in the low half), and the
// latency is five. Entries are in the order of their codes, from the most negative.

`default_nettype none

module gg_array_table #(
    parameter int DATA_W = 8,  // bits in an activation or a weight: 8 or 16
    localparam int INDEX_W = DATA_W == 8 ? 8 : 9,
    localparam int ENTRY_W = DATA_W == 8 ? 8 : 32
) (
    input  wire                clk,
    input  wire                write_enable,
    input  wire  [INDEX_W-1:0] write_index,
    input  wire  [ENTRY_W-1:0] write_entry,
    input  wire                enable,
    input  wire  [ DATA_W-1:0] code,
    output logic [ DATA_W-1:0] result
);
  logic [INDEX_W-1:0] index;
  logic [DATA_W-1:0] code_1;
  logic enable_1;

  assign index = {!code[DATA_W-1], code[DATA_W-2-:INDEX_W-1]};

  always_ff @(posedge clk) begin
    enable_1 <= enable;
    code_1 <= code;
  end

  if (DATA_W == 8) begin : g_direct
    logic [7:0] entry, entry_1;

    // In block RAM, sixteen lanes would take eight, which the large build needs for activations.
    gg_lut_ram #(
        .WIDTH(8),
        .DEPTH(256)
    ) entries (
        .clk,
        .write_enable,
        .write_address(write_index),
        .write_data(write_entry),
        .read_address(index),
        .read_data(entry)
    );

    always_ff @(posedge clk) begin
      if (enable) entry_1 <= entry;
      result <= enable_1 ? entry_1 : code_1;
    end
  end else begin : g_interpolated
    logic [31:0] entry_1;
    logic signed [15:0] from_2, to_2;
    logic signed [16:0] slope_3;
    logic signed [7:0] fraction_2, fraction_3;
    logic signed [24:0] rise_4;
    logic [15:0] from_3, from_4;

    gg_ram #(
        .WIDTH(32),
        .DEPTH(512)
    ) entries (
        .clk,
        .write_enable,
        .write_address(write_index),
        .write_data(write_entry),
        .read_enable(enable),
        .read_address(index),
        .read_data(entry_1)
    );

    gg_multiplier #(
        .A_W(17),
        .B_W(8)
    ) interpolate (
        .clk,
        .enable(1'b1),
        .a(slope_3),
        .b(fraction_3),
        .product(rise_4)
    );

    always_ff @(posedge clk) begin
      from_2 <= enable_1 ? entry_1[15:0] : code_1;
      to_2 <= enable_1 ? entry_1[31:16] : code_1;
      fraction_2 <= {1'b0, code_1[6:0]};
      slope_3 <= 17'(to_2) - 17'(from_2);
      fraction_3 <= fraction_2;
      from_3 <= from_2;
      from_4 <= from_3;
      result <= 16'((25'({from_4, 7'd64}) + rise_4) >> 7);
    end
  end
endmodule

`default_nettype wire
