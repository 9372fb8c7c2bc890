// SPDX-License-Identifier: Apache-2.0
// First-word-fall-through FIFO of exactly DEPTH words, one word a cycle in and out.
//
// `s_ready`, `m_valid` and `count` (the words held) are registers, so a full FIFO takes its next
// word in the cycle after one leaves. Up to 64 words are stored in LUT RAM, and a word appears one
// cycle after it enters. A deeper FIFO uses block RAM and takes two.

`default_nettype none

`include "gg_assert.svh"

module gg_fifo #(
    parameter int WIDTH = 8,  // bits in a word
    parameter int DEPTH = 16,  // words that it holds, at least 2
    localparam int COUNT_W = $clog2(DEPTH + 1)
) (
    input  wire                clk,
    input  wire                rst,
    input  wire  [  WIDTH-1:0] s_data,
    input  wire                s_valid,
    output logic               s_ready,
    output logic [  WIDTH-1:0] m_data,
    output logic               m_valid,
    input  wire                m_ready,
    output logic [COUNT_W-1:0] count
);
  localparam int LUT_RAM_DEPTH = 64;
  localparam int ADDRESS_W = $clog2(DEPTH);

  if (DEPTH < 2) begin : g_illegal
    $error("gg_fifo: DEPTH must be at least 2");
  end

  function automatic logic [ADDRESS_W-1:0] following(input logic [ADDRESS_W-1:0] address);
    return DEPTH != 2 ** ADDRESS_W && address == ADDRESS_W'(DEPTH - 1) ? '0 : address + 1'b1;
  endfunction

  logic [ADDRESS_W-1:0] write_address, read_address;
  logic push, pop, fetch;

  assign push = s_valid && s_ready;
  assign pop  = m_valid && m_ready;

  always_ff @(posedge clk) begin
    if (push) write_address <= following(write_address);
    if (fetch) read_address <= following(read_address);
    if (push != pop) begin
      count   <= push ? count + 1'b1 : count - 1'b1;
      s_ready <= pop || count != COUNT_W'(DEPTH - 1);
    end
    if (rst) begin
      write_address <= '0;
      read_address <= '0;
      count <= '0;
      s_ready <= 1'b1;
    end
  end

  if (DEPTH <= LUT_RAM_DEPTH) begin : g_shallow
    assign fetch = pop;

    gg_lut_ram #(
        .WIDTH(WIDTH),
        .DEPTH(DEPTH)
    ) storage (
        .clk,
        .write_enable(push),
        .write_address,
        .write_data(s_data),
        .read_address,
        .read_data(m_data)
    );

    always_ff @(posedge clk) begin
      if (push != pop) m_valid <= push || count != COUNT_W'(1);
      if (rst) m_valid <= 1'b0;
    end
  end else begin : g_deep
    // The RAM's output register holds the first word.
    assign fetch = count != COUNT_W'(m_valid) && (!m_valid || m_ready);

    gg_ram #(
        .WIDTH(WIDTH),
        .DEPTH(DEPTH),
        .READ_FIRST(1'b0)
    ) storage (
        .clk,
        .write_enable(push),
        .write_address,
        .write_data  (s_data),
        .read_enable (fetch),
        .read_address,
        .read_data   (m_data)
    );

    always_ff @(posedge clk) begin
      m_valid <= fetch || (m_valid && !m_ready);
      if (rst) m_valid <= 1'b0;
    end
  end

  `GG_ASSERT(no_overflow, int'(count) <= DEPTH && s_ready == (count != COUNT_W'(DEPTH)))
  `GG_ASSERT(no_underflow, m_valid ? count != '0 : int'(count) <= int'(DEPTH > LUT_RAM_DEPTH))

`ifdef GG_ASSERTIONS
  function automatic int wrapped(input int address);
    return address < DEPTH ? address : address - DEPTH;
  endfunction
`endif

  // A deep FIFO's first word has left the memory for its output register.
  `GG_ASSERT(addresses_differ_by_count,
             int'(write_address) == wrapped(int'(read_address) + int'(count)
                                            - int'(DEPTH > LUT_RAM_DEPTH && m_valid))
             && int'(read_address) < DEPTH)
  `GG_ASSERT_STABLE(output_is_stable, m_valid, m_ready, m_data)
endmodule

`default_nettype wire
