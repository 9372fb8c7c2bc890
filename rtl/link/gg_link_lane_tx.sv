// SPDX-License-Identifier: Apache-2.0
// The sending half of a lane: frames to blocks, then the scrambler and the gearbox.
//
// Clock compensation comes first (8 blocks in every 4,992), then not-ready blocks until
// `lane_up`, then frames once `channel_up`, then idles. `s_ready` does not depend on `s_valid`.
// In `loopback` the blocks leave by `looped`, and the line says not ready.

`default_nettype none

module gg_link_lane_tx (
    input wire clk,
    input wire rst,
    input wire loopback,
    input wire lane_up,
    input wire channel_up,

    input  wire  [63:0] s_data,
    input  wire         s_last,
    input  wire  [ 2:0] s_octets,
    input  wire         s_valid,
    output logic        s_ready,

    output logic [65:0] looped,
    output logic        looped_valid,
    output logic [63:0] tx_data
);
  localparam logic [12:0] COMPENSATION_PERIOD = 13'd4992;
  localparam logic [12:0] COMPENSATION_BLOCKS = 13'd8;

  logic [12:0] phase;
  logic [65:0] block, line_block;
  logic [63:0] scrambled;
  logic [ 1:0] header;
  logic advance, compensating;

  assign s_ready = advance && channel_up && !compensating;

  assign block = !lane_up ? gg_link_pkg::NOT_READY
      : !(channel_up && s_valid) ? gg_link_pkg::IDLE
      : !s_last ? {gg_link_pkg::DATA_HEADER, s_data}
      : s_octets == 3'd7 ?
        {gg_link_pkg::CONTROL_HEADER, gg_link_pkg::SEPARATOR_7_TYPE, s_data[55:0]}
      : {gg_link_pkg::CONTROL_HEADER, gg_link_pkg::SEPARATOR_TYPE, 8'(s_octets), s_data[47:0]};
  assign line_block = compensating ? gg_link_pkg::CLOCK_COMPENSATION
      : loopback ? gg_link_pkg::NOT_READY : block;

  always_ff @(posedge clk) begin
    if (advance) header <= line_block[65:64];
    if (loopback) looped <= block;
    looped_valid <= loopback && advance && !compensating;
    if (advance) begin
      phase <= phase == COMPENSATION_PERIOD - 1'b1 ? '0 : phase + 1'b1;
      compensating <= phase < COMPENSATION_BLOCKS;
    end
    if (rst) begin
      header <= gg_link_pkg::CONTROL_HEADER;
      looped_valid <= 1'b0;
      phase <= '0;
      compensating <= 1'b0;
    end
  end

  gg_link_scrambler scrambler (
      .clk,
      .rst,
      .enable(advance),
      .word  (line_block[63:0]),
      .result(scrambled)
  );

  gg_link_tx_gearbox gearbox (
      .clk,
      .rst,
      .block({header, scrambled}),
      .ready(advance),
      .word (tx_data)
  );
endmodule

`default_nettype wire
