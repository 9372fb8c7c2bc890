// SPDX-License-Identifier: Apache-2.0
// The queue of sums in a pipelined build, whose block RAMs are too far apart to wait for `m_ready`.
//
// `m_valid` and `m_ready` work as in a FIFO, but `m_data` is the word that was first in the queue
// three cycles earlier. The user must leave room for each word.

`default_nettype none

`include "gg_assert.svh"

module gg_array_result_queue #(
    parameter int WIDTH = 512,  // bits in a word
    parameter int DEPTH = 512  // words that it holds, a power of two
) (
    input  wire              clk,
    input  wire              rst,
    input  wire  [WIDTH-1:0] s_data,
    input  wire              s_valid,
    output logic [WIDTH-1:0] m_data,
    output logic             m_valid,
    input  wire              m_ready
);
  logic [$clog2(DEPTH)-1:0] write_address, read_address, read_address_1;
  logic [$clog2(DEPTH):0] count;
  logic [WIDTH-1:0] word_2;
  logic pushed, pop;

  assign pop = m_valid && m_ready;

  gg_ram #(
      .WIDTH(WIDTH),
      .DEPTH(DEPTH),
      .READ_FIRST(1'b0)
  ) storage (
      .clk,
      .write_enable(s_valid),
      .write_address,
      .write_data(s_data),
      .read_enable(1'b1),
      .read_address(read_address_1),
      .read_data(word_2)
  );

  always_ff @(posedge clk) begin
    read_address_1 <= read_address;
    m_data <= word_2;
    pushed <= s_valid;
    if (s_valid) write_address <= write_address + 1'b1;
    if (pop) read_address <= read_address + 1'b1;
    if (pushed != pop) begin
      count   <= pushed ? count + 1'b1 : count - 1'b1;
      m_valid <= pushed || count != 1;
    end
    if (rst) {write_address, read_address, count, pushed, m_valid} <= '0;
  end

  `GG_ASSUME(has_room, !s_valid || int'(count) + int'(pushed) < DEPTH)
endmodule

`default_nettype wire
