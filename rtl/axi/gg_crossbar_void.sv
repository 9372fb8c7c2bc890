// SPDX-License-Identifier: Apache-2.0
// The target behind a crossbar's unmapped addresses: it takes one read and one write at a time, and
// completes every handshake of each. The crossbar adds the DECERR response.
//
// R is valid from the cycle after AR is taken, at one beat a cycle. W is taken from the cycle after
// AW, and B is valid in the cycle after the last beat. Every output comes from registers.

`default_nettype none

module gg_crossbar_void (
    input wire clk,
    input wire rst,

    input  wire  awvalid,
    output logic awready,
    input  wire  wlast,
    input  wire  wvalid,
    output logic wready,
    output logic bvalid,
    input  wire  bready,

    input  wire  [7:0] arlen,
    input  wire        arvalid,
    output logic       arready,
    output logic       rlast,
    output logic       rvalid,
    input  wire        rready
);
  logic [7:0] beats_after;

  assign awready = !wready && !bvalid;
  assign arready = !rvalid;
  assign rlast   = beats_after == '0;

  always_ff @(posedge clk) begin
    wready <= wready ? !(wvalid && wlast) : awvalid && awready;
    bvalid <= bvalid ? !bready : wready && wvalid && wlast;

    rvalid <= rvalid ? !(rready && rlast) : arvalid;
    if (!rvalid) beats_after <= arlen;
    else if (rready) beats_after <= beats_after - 1'b1;

    if (rst) {wready, bvalid, rvalid} <= '0;
  end
endmodule

`default_nettype wire
