// SPDX-License-Identifier: Apache-2.0
// The external memory against which every cycle figure is counted. For simulation only.
//
// Two 64-bit AXI4 ports, side by side in each vector. Each holds 8 reads and 8 writes in flight
// and answers in order. A read's first beat is valid 32 cycles after its address was taken. A
// write's response is valid in the cycle after its last beat. The storage moves two beats a cycle
// in all, shared in turn between the four data channels. Addresses outside the `words` that begin
// at BASE get DECERR. A burst that breaks a rule sets `violation` and `violation_address`.

`default_nettype none

module memory_model #(
    parameter logic [31:0] BASE = 32'h1000_0000  // the address of the first word
) (
    `include "memory_ports.svh"
);
  localparam logic [3:0] IN_FLIGHT = 8;
  localparam logic [63:0] READ_LATENCY = 32;
  localparam logic [7:0] LONGEST_BURST = 16;
  localparam logic [2:0] BEATS_A_CYCLE = 2;
  localparam logic [1:0] OKAY = 2'b00, DECERR = 2'b11, INCR = 2'b01;
  localparam logic [2:0] TOO_LONG = 1, CROSSES_4K = 2, NOT_INCR = 3, WRONG_LAST = 4;

  `include "memory_contents.svh"

  logic [3:0] wants, granted, last, answered;
  logic [  3:0] burst_id, answer_id, answer_failed, answer_due;
  logic [127:0] beat_address;
  logic [  1:0] turn;
  logic [  3:0] outside;

  wire  [  3:0] address_valid = {awvalid, arvalid};
  wire  [  3:0] ids = {awid, arid};
  wire  [127:0] addresses = {awaddr, araddr};
  wire  [ 31:0] lengths = {awlen, arlen};
  wire  [ 11:0] sizes = {awsize, arsize};
  wire  [  7:0] kinds = {awburst, arburst};
  logic [  3:0] has_room;

  assign {awready, arready} = has_room;
  assign wready = granted[3:2];
  assign bvalid = answer_due[3:2];
  assign bid = answer_id[3:2];
  assign bresp = {answer_failed[3] ? DECERR : OKAY, answer_failed[2] ? DECERR : OKAY};
  assign answered = {bvalid & bready, rvalid & rready & rlast};
  wire unused_read_answers = ^{answer_id[1:0], answer_failed[1:0], answer_due[1:0]};

  // Channels 0 and 1 read, 2 and 3 write. A burst is taken, then moved, then answered.
  for (genvar c = 0; c < 4; c++) begin : g_channel
    logic [31:0] address[8];
    logic [63:0] due[8];
    logic [7:0] length[8];
    logic [2:0] size[8];
    logic [7:0] id, failed;
    logic [3:0] taken, moved, finished;
    logic [7:0] beat;
    wire  [2:0] head = moved[2:0];
    wire        port_ready = c < 2 ? !rvalid[c%2] || rready[c%2] : wvalid[c%2];
    wire [31:0] here = address[head] + (32'(beat) << size[head]);

    assign in_flight[4*c+:4] = taken - finished;
    assign has_room[c] = !rst && 4'(taken - finished) != IN_FLIGHT;
    assign wants[c] = !rst && taken != moved && cycle >= due[head] && port_ready;
    assign beat_address[32*c+:32] = here;
    assign outside[c] = (here - BASE) >> 3 >= size_words;
    assign last[c] = beat == length[head];
    assign burst_id[c] = id[head];
    assign answer_due[c] = !rst && moved != finished;
    assign answer_id[c] = id[finished[2:0]];
    assign answer_failed[c] = failed[finished[2:0]];

    always_ff @(posedge clk) begin
      if (address_valid[c] && has_room[c]) begin
        address[taken[2:0]] <= addresses[32*c+:32];
        length[taken[2:0]] <= lengths[8*c+:8];
        size[taken[2:0]] <= sizes[3*c+:3];
        id[taken[2:0]] <= ids[c];
        failed[taken[2:0]] <= 1'b0;
        due[taken[2:0]] <= c < 2 ? cycle + READ_LATENCY - 1 : cycle;
        taken <= taken + 1;
      end
      if (granted[c]) begin
        if (outside[c]) failed[head] <= 1'b1;
        beat <= last[c] ? '0 : beat + 1;
        if (last[c]) moved <= moved + 1;
      end
      if (answered[c]) finished <= finished + 1;
      if (rst) {taken, moved, finished, beat} <= '0;
    end
  end

  function automatic logic [3:0] share(input logic [3:0] asking, input logic [1:0] first);
    logic [2:0] given;
    logic [1:0] channel;
    share = '0;
    given = '0;
    for (int i = 0; i < 4; i++) begin
      channel = first + 2'(i);
      if (asking[channel] && given != BEATS_A_CYCLE) begin
        share[channel] = 1'b1;
        given += 1;
      end
    end
  endfunction

  function automatic logic [2:0] broken_rule(input logic [11:0] offset, input logic [7:0] length,
                                             input logic [2:0] size, input logic [1:0] kind);
    if (kind != INCR || size > 3) return NOT_INCR;
    if (length >= LONGEST_BURST) return TOO_LONG;
    return 13'(offset) + (13'(length) << size) >= 4096 ? CROSSES_4K : '0;
  endfunction

  assign granted = share(wants, turn);

  always_ff @(posedge clk) begin
    if (granted != wants) turn <= turn + 1;
    if (in_flight == 0) turn <= '0;  // so that no run's cycles depend on the run before it
    for (int c = 0; c < 4; c++) begin
      logic [2:0] rule;
      if (address_valid[c] && violation == 0) begin
        rule = broken_rule(addresses[32*c+:12], lengths[8*c+:8], sizes[3*c+:3], kinds[2*c+:2]);
        if (rule != 0) begin
          violation <= {2'(c), rule};
          violation_address <= addresses[32*c+:32];
        end
      end
      if (c >= 2 && granted[c] && wlast[c%2] != last[c] && violation == 0) begin
        violation <= {2'(c), WRONG_LAST};
        violation_address <= beat_address[32*c+:32];
      end
    end
    if (rst) {turn, violation, violation_address} <= '0;
  end

  // Icarus takes no non-blocking assignment to a dynamic array. One process touches them.
  /* verilator lint_off BLKSEQ */
  always @(posedge clk) begin
    int index;
    logic [63:0] word;
    for (int p = 0; p < 2; p++) begin
      if (rready[p]) rvalid[p] <= 1'b0;
      if (granted[p]) begin
        index = (beat_address[32*p+:32] - BASE) >> 3;
        word  = '0;
        if (!outside[p]) word = words[index];
        rdata[64*p+:64] <= word;
        rresp[2*p+:2] <= outside[p] ? DECERR : OKAY;
        rid[p] <= burst_id[p];
        rlast[p] <= last[p];
        rvalid[p] <= 1'b1;
      end
    end
    for (int p = 0; p < 2; p++) begin
      if (granted[2+p] && !outside[2+p]) begin
        index = (beat_address[64+32*p+:32] - BASE) >> 3;
        word  = words[index];
        for (int b = 0; b < 8; b++) if (wstrb[8*p+b]) word[8*b+:8] = wdata[64*p+8*b+:8];
        words[index] = word;
        written_at[index] = cycle;
      end
    end
    if (command != 0) back_door();
    if (rst) rvalid <= '0;
  end
  /* verilator lint_on BLKSEQ */
endmodule

`default_nettype wire
