// The target behind a crossbar's unmapped addresses: it takes one read and one write at a time, and
// gives each the handshakes that it is owed.
module gg_crossbar_void (
    input logic clk,
    input logic rst,

    input  logic awvalid,
    output logic awready,
    input  logic wlast,
    input  logic wvalid,
    output logic wready,
    output logic bvalid,
    input  logic bready,

    input  logic [7:0] arlen,
    input  logic       arvalid,
    output logic       arready,
    output logic       rlast,
    output logic       rvalid,
    input  logic       rready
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
