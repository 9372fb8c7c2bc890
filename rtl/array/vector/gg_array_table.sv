// SPDX-License-Identifier: Apache-2.0
// One lane's activation table. `result` is the table's value at `position`, or with no `mode` the
// position itself. array_isa.rdl describes the modes.
//
// With 8-bit codes there are 256 entries, every mode but `none` is `direct`, and the latency is two
// cycles with `enable` high. With 16 there are 512 entries of 32 bits, and the latency is five. An
// entry then holds the knots at the two ends of a segment, the lower one in the low half. Entries
// are in the order of their positions, from the most negative.

`default_nettype none

module gg_array_table
  import gg_array_isa_pkg::*;
  import gg_array_vector_pkg::*;
#(
    parameter int CODE_W = 8,  // bits in the widest activation: 8 or 16
    localparam int INPUT_W = CODE_W == 8 ? 8 : POSITION_W,
    localparam int INDEX_W = CODE_W == 8 ? 8 : 9,
    localparam int ENTRY_W = CODE_W == 8 ? 8 : 32
) (
    input  wire                clk,
    input  wire                write_enable,
    input  wire  [INDEX_W-1:0] write_index,
    input  wire  [ENTRY_W-1:0] write_entry,
    input  wire                enable,
    input  wire table_mode_t   mode,
    input  wire  [INPUT_W-1:0] position,
    output logic [ENTRY_W-1:0] result         // above the code is the high half of the entry
);
  logic [7:0] byte_index;
  logic [INPUT_W-1:0] position_1;
  table_mode_t mode_1;

  assign byte_index = {!position[7], position[6:0]};

  always_ff @(posedge clk) begin
    if (enable) begin
      mode_1 <= mode;
      position_1 <= position;
    end
  end

  if (CODE_W == 8) begin : g_direct
    logic [7:0] entry_1;

    // As LUT RAM, sixteen lanes take 900 LUTs, which the large build does not have.
    gg_ram #(
        .WIDTH(8),
        .DEPTH(256),
        .READ_FIRST(1'b0),
        .STYLE("block")
    ) entries (
        .clk,
        .write_enable,
        .write_address(write_index),
        .write_data(write_entry),
        .read_enable(enable),
        .read_address(byte_index),
        .read_data(entry_1)
    );

    always_ff @(posedge clk) begin
      if (enable) result <= mode_1 == TABLE_MODE_NONE ? position_1 : entry_1;
    end
  end else begin : g_interpolated
    logic [8:0] index;
    logic [31:0] entry_1;
    logic signed [15:0] from_2, to_2;
    logic signed [16:0] slope_3;
    logic signed [10:0] fraction_2, fraction_3;
    logic [15:0] from_3, to_3, to_4, to_5;
    logic [16:0] base_3;
    logic [25:0] start_4, height_5, unused_rise;  // with 10 fraction bits
    logic halves_2, halves_3, rounds_up_2, rounds_up_3, unused_bits;

    assign index = mode == TABLE_MODE_INTERPOLATED ? {!position[15], position[14:7]}
        : mode == TABLE_MODE_TANH ? {!position[16], position[15:8]}
        : mode == TABLE_MODE_SIGMOID ? {!position[17], position[16:9]} : {1'b0, byte_index};

    // A sigmoid is half of the table's value, plus a half: its knots count from the lowest code.
    assign base_3 = halves_3 ? {1'b0, !from_3[15], from_3[14:0]} : {from_3, 1'b0};
    assign result = {to_5, height_5[25:10]};
    assign unused_bits = ^{height_5[9:0], position_1[16]};

    gg_ram #(
        .WIDTH(32),
        .DEPTH(512),
        .READ_FIRST(1'b0)
    ) entries (
        .clk,
        .write_enable,
        .write_address(write_index),
        .write_data(write_entry),
        .read_enable(enable && mode != TABLE_MODE_NONE),
        .read_address(index),
        .read_data(entry_1)
    );

    gg_mac #(
        .A_W  (17),
        .B_W  (11),
        .SUM_W(26)
    ) interpolate (
        .clk,
        .multiply(enable),
        .a(slope_3),
        .b(fraction_3),
        .product(unused_rise),
        .add(enable),
        .carried(start_4),
        .sum(height_5)
    );

    always_ff @(posedge clk) begin
      if (enable) begin
        from_2 <= mode_1 == TABLE_MODE_NONE ? position_1[15:0] : entry_1[15:0];
        to_2   <= mode_1 == TABLE_MODE_NONE ? '0 : entry_1[31:16];
        case (mode_1)
          TABLE_MODE_INTERPOLATED: fraction_2 <= {1'b0, position_1[6:0], 3'b000};
          TABLE_MODE_TANH: fraction_2 <= {1'b0, position_1[7:0], 2'b00};
          TABLE_MODE_SIGMOID: fraction_2 <= {2'b00, position_1[8:0]};
          default: fraction_2 <= '0;
        endcase
        halves_2 <= mode_1 == TABLE_MODE_SIGMOID;
        rounds_up_2 <= mode_1 < TABLE_MODE_TANH || !position_1[17];

        slope_3 <= 17'(to_2) - 17'(from_2);
        fraction_3 <= fraction_2;
        from_3 <= from_2;
        to_3 <= to_2;
        halves_3 <= halves_2;
        rounds_up_3 <= rounds_up_2;

        // A half is added for the rounding, or the least bit less where a tie goes down.
        start_4 <= {base_3 + 17'(rounds_up_3), {9{!rounds_up_3}}};
        to_4 <= to_3;

        to_5 <= to_4;
      end
    end
  end
endmodule

`default_nettype wire
