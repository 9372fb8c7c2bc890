// SPDX-License-Identifier: Apache-2.0
// A board's two links, and the switch that gives them to the all-reduce or to the mailbox.
//
// Index 0 is the left link, and a word is {tlast, tdata}. While `mailing`, the mailbox sends on the
// link that `mail_to` marks and receives on the one that `mail_from` marks. `registers` holds each
// link's status and three counters, as the node's register map has them.

`default_nettype none

`include "gg_assert.svh"

module gg_ring_links (
    input wire        clk,
    input wire        rst,
    input wire        flush,
    input wire [ 1:0] loopback,
    input wire [31:0] timeout_cycles,

    output logic [  1:0] channel_up,
    output logic [  1:0] restarted,
    output logic [255:0] registers,

    input  wire  [257:0] send,
    input  wire  [  1:0] send_valid,
    output logic [  1:0] send_ready,
    output logic [257:0] receive,
    output logic [  1:0] receive_valid,
    input  wire  [  1:0] receive_ready,

    input  wire          mailing,
    input  wire  [  1:0] mail_to,
    input  wire  [  1:0] mail_from,
    input  wire  [128:0] mail_out,
    input  wire          mail_out_valid,
    output logic         mail_out_ready,
    output logic [128:0] mail_in,
    output logic         mail_in_valid,
    input  wire          mail_in_ready,

    input  wire  [  1:0] tx_clk,
    output logic [127:0] tx_data,
    input  wire  [  1:0] rx_clk,
    input  wire  [127:0] rx_data
);
  assign mail_out_ready = (send_ready & mail_to) != '0;
  assign mail_in_valid = (receive_valid & mail_from) != '0;
  assign mail_in = mail_from[0] ? receive[128:0] : receive[257:129];

  for (genvar side = 0; side < 2; side++) begin : g_side
    logic [128:0] word;
    logic lane_up, connected, timeout;

    assign word = mailing ? mail_out : send[129*side+:129];
    assign registers[128*side+:32] = 32'({timeout, connected, channel_up[side], lane_up});

    gg_link link (
        .clk,
        .rst,
        .flush,
        .s_axis_tdata(word[127:0]),
        .s_axis_tlast(word[128]),
        .s_axis_tvalid(mailing ? mail_out_valid && mail_to[side] : send_valid[side]),
        .s_axis_tready(send_ready[side]),
        .m_axis_tdata(receive[129*side+:128]),
        .m_axis_tlast(receive[129*side+128]),
        .m_axis_tvalid(receive_valid[side]),
        .m_axis_tready(mailing ? mail_in_ready && mail_from[side] : receive_ready[side]),
        .loopback(loopback[side]),
        .timeout_cycles,
        .lane_up,
        .channel_up(channel_up[side]),
        .connected,
        .timeout,
        .restarted(restarted[side]),
        .block_errors(registers[128*side+32+:32]),
        .frame_errors(registers[128*side+64+:32]),
        .retransmits(registers[128*side+96+:32]),
        .tx_clk(tx_clk[side]),
        .tx_data(tx_data[64*side+:64]),
        .rx_clk(rx_clk[side]),
        .rx_data(rx_data[64*side+:64])
    );
  end

  `GG_ASSUME(mail_uses_one_link_each_way, !mailing || (^mail_to && ^mail_from))
endmodule

`default_nettype wire
