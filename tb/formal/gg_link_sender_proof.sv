// SPDX-License-Identifier: Apache-2.0
// The sender keeps each beat until it is acknowledged, sends within the peer's credit, and numbers
// its frames truly. What is assumed of the peer is what `gg_link_receiver_proof` proves,
// heard late or only now and then.

`default_nettype none

module gg_link_sender_proof
  import gg_link_pkg::*;
(
    input wire clk, rst, s_valid, s_last, m_ready, asks_again,
    input wire [127:0] s_data,
    input wire trailer_t status,
    input wire sequence_t next_expects, next_credit
);
  logic started, s_ready, rewinding, peer_round;
  sequence_t peer_expects, peer_credit;
  sequence_t accepted, sent;  // beats that entered; the beat after the last that went out

  power_up power (.*);
  gg_link_sender dut (.m_data(), .m_last(), .m_valid(), .*);

  wire sends = dut.advance && dut.send_beat;
  wire sequence_t kept = accepted - peer_expects;
  wire sequence_t room = peer_credit - peer_expects;
  wire sequence_t in_flight = sent - peer_expects;
  wire sequence_t acknowledged = next_expects - peer_expects;
  wire sequence_t advertised_room = next_credit - next_expects;
  wire sequence_t granted = next_credit - peer_credit;

  always @(posedge clk) begin
    if (s_valid && s_ready) accepted <= accepted + 1'b1;
    if (sends) sent <= sent + 1'b1;
    if (rewinding) sent <= peer_expects;
    {peer_expects, peer_credit} <= {next_expects, next_credit};
    if (asks_again) peer_round <= !peer_round;
    if (rst) {accepted, sent, peer_expects, peer_credit, peer_round} <= '0;
  end

  always_comb begin
    if (started) begin
      assume (acknowledged <= in_flight && advertised_room <= WINDOW && granted <= WINDOW);
      assume (dut.round == peer_round || (acknowledged == 0 && !asks_again));

      ready_unless_full : assert (s_ready == (kept != WINDOW));
      numbers_truly : assert (dut.written == accepted && dut.position == sent);
      sends_nothing_stale : assert (!sends || dut.round == peer_round);

      runs_out_of_credit : cover (in_flight == room && kept > room && room == 2);
      sends_again : cover (dut.round && sends && peer_expects != 0);
    end
  end
endmodule

`default_nettype wire
