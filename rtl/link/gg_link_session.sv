// SPDX-License-Identifier: Apache-2.0
// Makes sure that both ends count from the same reset, and keeps what the peer last said.
//
// Two fresh ends greet each other and connect. A connected end that hears a fresh one raises
// `peer_restarted` and must itself be reset. `alive` is high while connected to a peer from which
// an error-free frame has come in the last 1,024 cycles.

`default_nettype none

module gg_link_session (
    input wire clk,
    input wire rst,

    input wire gg_link_pkg::trailer_t trailer,
    input wire                        heard,

    output logic [1:0]             state,
    output logic                   alive,
    output logic                   peer_restarted,
    output logic                   peer_round,
    output gg_link_pkg::sequence_t peer_expects,
    output gg_link_pkg::sequence_t peer_credit
);
  logic [9:0] silence;
  logic unused_flag;

  assign unused_flag = trailer.ends_message;

  always_ff @(posedge clk) begin
    if (heard) silence <= '0;
    else if (silence != '1) silence <= silence + 1'b1;
    alive <= state == gg_link_pkg::CONNECTED && silence != '1 && !peer_restarted;

    if (heard && trailer.kind != gg_link_pkg::DATA_FRAME) begin
      if (state == gg_link_pkg::HELLO) begin
        // A peer that is still connected has yet to notice our reset.
        if (trailer.kind != gg_link_pkg::CONNECTED) state <= gg_link_pkg::GREETED;
      end else if (trailer.kind == gg_link_pkg::HELLO) begin
        if (state == gg_link_pkg::CONNECTED) peer_restarted <= 1'b1;
      end else begin
        state <= gg_link_pkg::CONNECTED;
        if (trailer.kind == gg_link_pkg::CONNECTED) begin
          peer_round   <= trailer.round;
          peer_expects <= trailer.position;
          peer_credit  <= trailer.credit;
        end
      end
    end

    if (rst) begin
      state <= gg_link_pkg::HELLO;
      silence <= '1;
      alive <= 1'b0;
      peer_restarted <= 1'b0;
      peer_round <= 1'b0;
      peer_expects <= '0;
      peer_credit <= '0;
    end
  end
endmodule

`default_nettype wire
