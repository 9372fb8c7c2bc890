// SPDX-License-Identifier: Apache-2.0
// One direction of a master. It makes `quota` requests, and is the scoreboard of their responses:
// each must be the oldest that its ID is owed.

`default_nettype none

module soak_requester
  import soak_pkg::*;
#(
    parameter int INDEX = 0,  // its number on the crossbar
    parameter bit READS = 1  // it makes reads and not writes
) (
    input  wire         clk,
    input  wire         rst,
    input  wire  [31:0] seed,
    input  wire         stalls,
    input  wire  [ 1:0] aim,
    input  wire  [ 7:0] len_mask,
    input  wire  [31:0] quota,
    output logic [31:0] answered,
    output logic [31:0] unmapped,
    output logic [31:0] longest_wait,
    output logic [31:0] finished_at,
    output logic [31:0] overtakes,     // responses that came before that of an older request

    output logic            plans,  // `planned` becomes valid in the next cycle or later
    output logic [    31:0] planned,
    output logic [ID_W-1:0] id,
    output logic [    31:0] address,
    output logic            valid,
    input  wire             ready,

    input  wire  [ID_W-1:0] response_id,
    input  wire  [    63:0] response_data,
    input  wire  [     1:0] response,
    input  wire             response_last,
    input  wire             response_valid,
    output logic            response_ready
);
  localparam int DEPTH_W = 6;

  logic [63:0] owed[2**(ID_W+DEPTH_W)];  // for each ID, a queue of {cycle, address}
  logic [DEPTH_W-1:0] heads[2**ID_W], tails[2**ID_W];
  logic [31:0] random, cycle, made, due, due_since, latest_since;
  logic [ID_W-1:0] next_id;
  logic [7:0] beat, len;
  logic [1:0] slave;
  logic go, strays, pending, taken;

  soak_pacer pacer (.*);

  soak_receiver #(
      .WIDTH(ID_W + 67)
  ) receiver (
      .seed(~seed),
      .willing(1'b1),
      .payload({response_id, response_data, response, response_last}),
      .valid(response_valid),
      .ready(response_ready),
      .*
  );

  // Most bursts are short, and one in 32 may have any length that the mask allows.
  assign len = random[7:0] & len_mask & (random[12:8] == 0 ? 8'hff : 8'h07);
  assign slave = aim == SCATTERED ? random[25:24] : aim == STRAIGHT ? 2'(INDEX + 1) : 2'd2;
  assign strays = aim == SCATTERED && random[23:20] == 0;
  assign planned = {2'd0, slave, 3'd0, strays, 2'(INDEX), made[8:0], random[17:13], len};
  assign next_id = ID_W'(mix(random));
  assign plans = made != quota && !pending && (!valid || ready);
  assign {due_since, due} = owed[{response_id, heads[response_id]}];

  always @(posedge clk) begin
    cycle <= cycle + 1;
    if (ready) valid <= 1'b0;
    if (plans || pending) {valid, pending} <= {go, !go};
    if (plans) begin
      {id, address} <= {next_id, planned};
      owed[{next_id, tails[next_id]}] <= {cycle, planned};
      tails[next_id] <= tails[next_id] + 1'b1;
      made <= made + 1;
    end

    if (taken && !rst) begin
      if (heads[response_id] === tails[response_id]) $fatal(1, "%m: a response that nobody asked");
      if (response !== response_of(due, beat)) $fatal(1, "%m: the wrong response for %h", due);
      if (READS && {response_data, response_last} !== {data_of(due, beat), beat == due[7:0]}) begin
        $fatal(1, "%m: beat %0d of %h is wrong", beat, due);
      end
      beat <= response_last ? '0 : beat + 1'b1;
      if (response_last) begin
        heads[response_id] <= heads[response_id] + 1'b1;
        answered <= answered + 1;
        finished_at <= cycle;
        latest_since <= due_since;
        if (!is_mapped(due)) unmapped <= unmapped + 1;
        if (due_since < latest_since) overtakes <= overtakes + 1;
        if (cycle - due_since > longest_wait) longest_wait <= cycle - due_since;
      end
    end

    if (rst) begin
      {cycle, made, answered, unmapped, longest_wait, finished_at, overtakes, latest_since} <= '0;
      {valid, pending, beat} <= '0;
      for (int i = 0; i < 2 ** ID_W; i++) {heads[i], tails[i]} <= '0;
    end
  end
endmodule

`default_nettype wire
