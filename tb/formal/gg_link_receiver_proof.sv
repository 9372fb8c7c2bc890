// SPDX-License-Identifier: Apache-2.0
// Whatever comes over the line, the receiver releases beats only with an error-free frame that
// follows the last, never overwrites a released one, and gives no more credit than it has room for.

`default_nettype none

module gg_link_receiver_proof
  import gg_link_pkg::*;
(
    input wire clk, rst, connected, s_last, s_valid, m_ready,
    input wire [63:0] s_data,
    input wire [2:0] s_octets
);
  logic started, heard, round, m_valid;
  trailer_t trailer;
  sequence_t expects, credit;

  power_up power (.*);
  gg_link_receiver dut (.frame_error(), .m_data(), .m_last(), .*);

  sequence_t delivered, earlier_expects, earlier_position;
  logic running, earlier_round, heard_data;

  always @(posedge clk) begin
    delivered <= rst ? '0 : delivered + sequence_t'(m_valid && m_ready);
    {running, earlier_round, earlier_expects} <= {!rst, round, expects};
    earlier_position <= trailer.position;
    heard_data <= heard && connected && trailer.kind == DATA_FRAME && trailer.round == round;
  end

  wire sequence_t fetched = delivered + sequence_t'(m_valid);
  wire releases = running && expects != earlier_expects;
  wire asks_again = running && round != earlier_round;

  always_comb begin
    if (started) begin
      credit_is_room : assert (credit == sequence_t'(fetched + WINDOW));
      releases_in_sequence : assert (!releases || (heard_data && expects == earlier_position));
      asks_again_after_a_loss : assert (!asks_again || (heard_data && !releases));

      delivers : cover (delivered == 1);
      notices_a_loss : cover (asks_again);
    end
  end
endmodule

`default_nettype wire
