// SPDX-License-Identifier: Apache-2.0
// The cables of a ring of boards, and their word clocks. For simulation only.
//
// Port 2b is board b's left one and 2b + 1 its right. Cable c joins board c to the next, and has
// bit c of `noise` and `pulled`. Two boards share one cable, and a port without one has no clock.
// Even and odd boards have their own word clocks, so that neighbours can drift apart.

`default_nettype none

module ring_cables #(
    parameter int BOARDS = 2  // boards in the ring
) (
    input  wire                   even_clk,
    input  wire                   odd_clk,
    output logic [  2*BOARDS-1:0] tx_clk,
    input  wire  [128*BOARDS-1:0] tx_data,
    output logic [  2*BOARDS-1:0] rx_clk,
    output logic [128*BOARDS-1:0] rx_data,

    input wire [      31:0] seed,
    input wire [      31:0] error_rate,
    input wire [       5:0] slip,
    input wire [BOARDS-1:0] noise,
    input wire [BOARDS-1:0] pulled
);
  for (genvar port = 0; port < 2 * BOARDS; port++) begin : g_port
    localparam int FAR_PORT = (port + (port % 2 == 1 ? 1 : 2 * BOARDS - 1)) % (2 * BOARDS);
    localparam int CABLE = (port % 2 == 1 ? port : FAR_PORT) / 2;

    if (BOARDS > 2 || CABLE < BOARDS - 1) begin : g_cable
      assign tx_clk[port] = port / 2 % 2 == 0 ? even_clk : odd_clk;
      assign rx_clk[port] = FAR_PORT / 2 % 2 == 0 ? even_clk : odd_clk;

      cable_model #(
          .SEED(port)
      ) cable (
          .clk(FAR_PORT / 2 % 2 == 0 ? even_clk : odd_clk),
          .sent(tx_data[64*FAR_PORT+:64]),
          .received(rx_data[64*port+:64]),
          .seed,
          .error_rate,
          .slip,
          .noise(noise[CABLE]),
          .pulled(pulled[CABLE])
      );
    end else begin : g_open
      wire unused_port = ^{tx_data[64*port+:64], noise[CABLE], pulled[CABLE]};
      assign {tx_clk[port], rx_clk[port], rx_data[64*port+:64]} = '0;
    end
  end
endmodule

`default_nettype wire
