// SPDX-License-Identifier: Apache-2.0
// The FIFO is a queue of DEPTH words, and `count` is what it holds.

`default_nettype none

module gg_fifo_proof #(
    parameter int WIDTH = 2,  // bits in a word
    parameter int DEPTH = 16  // words that it holds, at least 2
) (
    input wire clk, rst, pick, s_valid, m_ready,
    input wire [WIDTH-1:0] s_data
);
  localparam bit DEEP = DEPTH > 64;
  localparam int COUNT_W = $clog2(DEPTH + 1);

  logic started, s_ready, m_valid, tracking;
  logic [WIDTH-1:0] m_data, picked, stored;
  logic [COUNT_W-1:0] count, held, ahead;

  power_up power (.*);
  gg_fifo #(WIDTH, DEPTH) dut (.*);
  queue_rules #(WIDTH, DEPTH, DEEP ? 2 : 1) rules (.*);

  // A deep FIFO's first word has left the memory for its output register.
  wire fetched = DEEP && m_valid;

  function automatic logic [COUNT_W:0] address_of(input logic [COUNT_W-1:0] place);
    logic [COUNT_W:0] address;
    address = dut.read_address + place - fetched;
    return address >= DEPTH ? address - DEPTH : address;
  endfunction

  if (DEEP) begin : g_deep
    assign stored = dut.g_deep.storage.words[address_of(ahead)];
  end else begin : g_shallow
    assign stored = dut.g_shallow.storage.words[address_of(ahead)];
  end

  // This makes the rules inductive.
  always_comb begin
    if (started) word_is_stored : assert (!tracking || ahead < fetched || stored == picked);
  end
endmodule

`default_nettype wire
