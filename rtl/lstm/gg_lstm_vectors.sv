// SPDX-License-Identifier: Apache-2.0
// The joined vector of each slot: its input and every stage's outputs, on two sides.
//
// One word is written a cycle. A chunk is read in one, with zero in each bank that is not wanted.

`default_nettype none

module gg_lstm_vectors #(
    parameter int BANKS = 3  // words of four values that are multiplied in each cycle
) (
    input wire clk,

    input wire        write_enable,
    input wire [ 1:0] write_slot,
    input wire        write_side,
    input wire [ 7:0] write_position,
    input wire [63:0] write_data,

    input  wire                 read_enable,
    input  wire  [         1:0] read_slot,
    input  wire                 read_side,
    input  wire  [         5:0] read_chunk,
    input  wire  [   BANKS-1:0] read_banks,
    output logic [64*BANKS-1:0] read_data
);
  for (genvar bank = 0; bank < BANKS; bank++) begin : g_bank
    logic [63:0] word;
    logic wanted;

    gg_ram #(
        .WIDTH(64),
        .DEPTH(gg_lstm_pkg::SLOTS * 2 * gg_lstm_pkg::CHUNKS)
    ) memory (
        .clk,
        .write_enable(write_enable && write_position[1:0] == 2'(bank)),
        .write_address({write_slot, write_side, write_position[7:2]}),
        .write_data,
        .read_enable,
        .read_address({read_slot, read_side, read_chunk}),
        .read_data(word)
    );

    always_ff @(posedge clk) wanted <= read_banks[bank];
    assign read_data[64*bank+:64] = wanted ? word : '0;
  end
endmodule

`default_nettype wire
