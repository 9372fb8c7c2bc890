// SPDX-License-Identifier: Apache-2.0
// Sigmoid or tanh of a Q3.12 number, as Q0.15, from one interpolated table.
//
// The table holds 256 segments of tanh over [0, 8), and sigmoid(x) is (1 + tanh(x / 2)) / 2. Both
// are monotonic and within 2^-12 of the true function. It takes one value a cycle, and `y` follows
// `x` and `sigmoid` by five cycles with `enable` high. It uses one multiplier and no block RAM.

`default_nettype none

module gg_activation_table (
    input  wire                clk,
    input  wire                enable,
    input  wire                sigmoid,
    input  wire  signed [15:0] x,
    output logic signed [15:0] y
);
  logic [15:0] magnitude, position;  // `position` is tanh's argument in Q3.13
  logic [3:0] negative, halved;  // one bit for each stage
  logic [10:0] rise;
  logic [15:0] start;
  logic [7:0] fraction;
  logic [18:0] climb;
  logic [24:0] rounded_start, total;  // Q0.24
  logic [15:0] centre, height;

  assign magnitude = x[15] ? -x : x;
  assign centre = halved[3] ? 16'h4000 : 16'h0000;
  always_comb begin
    if (halved[3]) height = 16'(total >> 10);
    else height = total[24] ? 16'h7fff : 16'(total >> 9);
  end

  gg_lut_rom #(
      .WIDTH(27),
      .DEPTH(256),
      .CONTENTS(gg_tanh_pkg::SEGMENTS)
  ) segments (
      .clk,
      .enable,
      .address(position[15:8]),
      .data({rise, start})
  );

  gg_multiplier #(
      .A_W(11),
      .B_W(8),
      .SIGNED(1'b0)
  ) interpolate (
      .clk,
      .enable,
      .a(rise),
      .b(fraction),
      .product(climb)
  );

  always_ff @(posedge clk) begin
    if (enable) begin
      negative <= {negative[2:0], x[15]};
      halved <= {halved[2:0], sigmoid};
      position <= sigmoid ? magnitude : magnitude[15] ? 16'hffff : magnitude << 1;

      fraction <= position[7:0];

      rounded_start <= {1'b0, start, 8'd0} + (halved[1] ? 25'd512 : 25'd256);

      total <= rounded_start + 25'(climb);

      // As one sum, Yosys 0.69 would wrongly pull this into the pre-adder of a DSP that reads `y`.
      y <= negative[3] ? centre - height : centre + height;
    end
  end
endmodule

`default_nettype wire
