// SPDX-License-Identifier: Apache-2.0
// Checks every request and write beat that it gets. Slave 0 takes an AW only once its data has
// begun, slave 1 takes data only after its AW, and the others take either first.

`default_nettype none

module soak_slave
  import soak_pkg::*;
#(
    parameter int INDEX = 0  // its number on the crossbar
) (
    input  wire         clk,
    input  wire         rst,
    input  wire  [31:0] seed,
    input  wire         stalls,
    output logic [31:0] served,
    output logic [31:0] beats,

    input  wire  [44:0] aw,  // {size, burst, len, address}
    input  wire         awvalid,
    output logic        awready,
    input  wire  [63:0] wdata,
    input  wire  [ 7:0] wstrb,
    input  wire         wlast,
    input  wire         wvalid,
    output logic        wready,
    output logic [ 1:0] bresp,
    output logic        bvalid,
    input  wire         bready,
    input  wire  [44:0] ar,
    input  wire         arvalid,
    output logic        arready,
    output logic [63:0] rdata,
    output logic [ 1:0] rresp,
    output logic        rlast,
    output logic        rvalid,
    input  wire         rready
);
  logic [31:0] announced[64], written[64], owner, addresses, bursts, answers;
  logic [7:0] beat;
  logic ar_taken, aw_taken, w_taken, go, stalled;

  function automatic logic is_well_formed(input logic [44:0] request);
    return request[44:24] === {shape_of(request[31:0]), 4'(INDEX), 4'd0};
  endfunction

  soak_receiver #(45) ar_receiver (
      .seed(seed + 1), .willing(1'b1), .payload(ar),
      .valid(arvalid), .ready(arready), .taken(ar_taken), .*
  );
  soak_receiver #(45) aw_receiver (
      .seed(seed + 2), .willing(INDEX != 0 || wvalid || bursts > addresses), .payload(aw),
      .valid(awvalid), .ready(awready), .taken(aw_taken), .*
  );
  soak_receiver #(73) w_receiver (
      .seed(seed + 3), .willing(INDEX != 1 || addresses > bursts), .payload({wlast, wstrb, wdata}),
      .valid(wvalid), .ready(wready), .taken(w_taken), .*
  );
  soak_sender r_sender (
      .seed(seed + 4), .queues(ar_taken), .queued(ar[31:0]),
      .data(rdata), .response(rresp), .last(rlast), .valid(rvalid), .ready(rready), .*
  );
  soak_pacer b_pacer (.random(), .*);

  assign owner = beat == 0 ? wdata[63:32] : written[bursts[5:0]];
  assign bvalid = answers < addresses && answers < bursts && (go || stalled);
  assign bresp = response_of(announced[answers[5:0]], 8'd0);

  always @(posedge clk) begin
    if (rst) begin
      {served, beats, addresses, bursts, answers, beat, stalled} <= '0;
    end else begin
      if (ar_taken && !is_well_formed(ar)) $fatal(1, "%m: a wrong AR, %h", ar);
      if (aw_taken && !is_well_formed(aw)) $fatal(1, "%m: a wrong AW, %h", aw);
      if (aw_taken) {announced[addresses[5:0]], addresses} <= {aw[31:0], addresses + 32'd1};
      if (w_taken) begin
        if ({wdata, wstrb, wlast} !== {data_of(owner, beat), wdata[7:0], beat == owner[7:0]}) begin
          $fatal(1, "%m: beat %0d of %h is wrong", beat, owner);
        end
        written[bursts[5:0]] <= owner;
        {bursts, beat} <= wlast ? {bursts + 32'd1, 8'd0} : {bursts, beat + 1'b1};
      end
      if (bvalid && announced[answers[5:0]] !== written[answers[5:0]]) begin
        $fatal(1, "%m: the write to %h got another's data", announced[answers[5:0]]);
      end
      if (bvalid && bready) answers <= answers + 1;
      stalled <= bvalid && !bready;
      served <= served + 32'(ar_taken) + 32'(aw_taken);
      beats <= beats + 32'(rvalid && rready) + 32'(w_taken);
    end
  end
endmodule

`default_nettype wire
