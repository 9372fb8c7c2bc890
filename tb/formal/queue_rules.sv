// SPDX-License-Identifier: Apache-2.0
// What any queue on one clock owes its ports. `pick` marks an arbitrary word as it enters, so what
// holds for that word holds for all: none is lost, changed, repeated or overtaken.

`default_nettype none

module queue_rules #(
    parameter int WIDTH = 1,  // bits in a word
    parameter int CAPACITY = 2,  // words that the queue holds
    parameter int LATENCY = 1,  // cycles until a word appears: 1 or 2
    localparam int COUNT_W  = $clog2(CAPACITY + 1)
) (
    input wire clk, rst, started, pick,
    input wire s_valid, s_ready, m_valid, m_ready,
    input wire [WIDTH-1:0] s_data, m_data,
    input wire [COUNT_W-1:0] count,  // what the queue's own assertions take it to hold
    output logic [COUNT_W-1:0] held, ahead,
    output logic tracking,
    output logic [WIDTH-1:0] picked
);
  localparam int FILLED = CAPACITY < 8 ? CAPACITY : 8;  // a longer trace takes minutes to find

  wire push = s_valid && s_ready, pop = m_valid && m_ready;
  logic was_empty, was_filled;

  always @(posedge clk) begin
    held <= held + COUNT_W'(push) - COUNT_W'(pop);
    was_empty <= held == COUNT_W'(pop) || rst;
    if (held == FILLED) was_filled <= 1'b1;
    if (tracking && pop) {tracking, ahead} <= {ahead != '0, ahead - 1'b1};
    if (!tracking && push && pick) begin
      {tracking, ahead, picked} <= {1'b1, held - COUNT_W'(pop), s_data};
    end
    if (rst) {held, tracking, was_filled} <= '0;
  end

  always_comb begin
    if (started) begin
      counts : assert (count == held);
      valid_with_a_word : assert (m_valid == (held != 0 && !(LATENCY == 2 && was_empty)));
      still_inside : assert (!tracking || ahead < held);
      leaves_in_its_turn : assert (!(tracking && ahead == 0 && m_valid) || m_data == picked);

      fills_and_drains : cover (was_filled && held == 0);
      a_picked_word_leaves : cover (tracking && ahead == 0 && pop && picked != '0);
      in_and_out_at_once : cover (push && pop);
    end
  end
endmodule

`default_nettype wire
