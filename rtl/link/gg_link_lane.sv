// SPDX-License-Identifier: Apache-2.0
// One full-duplex 64b/66b lane with Aurora's block framing, on a raw 64-bit transceiver port.
//
// A frame is any number of 8-octet words, then one with `last` that has 0 to 7 `octets` at its low
// end. Everything but `rx_data` is on `tx_clk`. Received words cannot be stalled, and may be wrong
// or missing: `block_error` pulses for each block that has a bad header or type.
//
// `lane_up` is block lock. `channel_up` also needs the peer to be ready, which it is or is not
// once 16 blocks in a row say so. `loopback` returns the blocks just before the scrambler, and
// needs neither a cable nor `rx_clk`.

`default_nettype none

module gg_link_lane (
    input  wire         tx_clk,
    input  wire         rst,
    output logic [63:0] tx_data,
    input  wire         rx_clk,
    input  wire  [63:0] rx_data,

    input  wire  loopback,
    output logic lane_up,
    output logic channel_up,
    output logic block_error,

    input  wire  [63:0] s_data,
    input  wire         s_last,
    input  wire  [ 2:0] s_octets,
    input  wire         s_valid,
    output logic        s_ready,

    output logic [63:0] m_data,
    output logic        m_last,
    output logic [ 2:0] m_octets,
    output logic        m_valid
);
  logic [65:0] looped, received, block;
  logic [7:0] block_type;
  logic [3:0] dissent;  // blocks in a row that contradict `channel_up`
  logic looped_valid, received_valid, valid, locked;
  logic is_control, is_data, is_idle, is_separator, is_separator_7, peer_ready;

  gg_link_lane_tx transmit (
      .clk(tx_clk),
      .rst,
      .loopback,
      .lane_up,
      .channel_up,
      .s_data,
      .s_last,
      .s_octets,
      .s_valid,
      .s_ready,
      .looped,
      .looped_valid,
      .tx_data
  );

  gg_link_lane_rx receive (
      .rx_clk,
      .rx_data,
      .clk  (tx_clk),
      .rst,
      .locked,
      .block(received),
      .valid(received_valid)
  );

  assign block = loopback ? looped : received;
  assign valid = loopback ? looped_valid : received_valid;
  assign block_type = block[63:56];
  assign is_data = block[65:64] == gg_link_pkg::DATA_HEADER;
  assign is_control = block[65:64] == gg_link_pkg::CONTROL_HEADER;
  assign is_idle = is_control && block_type == gg_link_pkg::IDLE_TYPE;
  assign is_separator =
      is_control && block_type == gg_link_pkg::SEPARATOR_TYPE && block[55:48] < 8'd7;
  assign is_separator_7 = is_control && block_type == gg_link_pkg::SEPARATOR_7_TYPE;
  assign peer_ready = !(is_idle && block[gg_link_pkg::NOT_READY_BIT]);

  always_ff @(posedge tx_clk) begin
    m_data <= block[63:0];
    m_last <= !is_data;
    m_octets <= is_separator_7 ? 3'd7 : block[50:48];
    m_valid <= valid && (is_data || is_separator || is_separator_7);
    block_error <= valid && !(is_data || is_separator || is_separator_7 || is_idle);

    lane_up <= loopback || locked;
    if (valid) begin
      dissent <= peer_ready == channel_up ? '0 : dissent + 1'b1;
      if (dissent == '1) channel_up <= peer_ready;
    end
    if (rst || !lane_up) begin
      dissent <= '0;
      channel_up <= 1'b0;
    end
    if (rst) begin
      lane_up <= 1'b0;
      m_valid <= 1'b0;
      block_error <= 1'b0;
    end
  end
endmodule

`default_nettype wire
