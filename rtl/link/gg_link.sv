// SPDX-License-Identifier: Apache-2.0
// One end of a reliable link: AXI-Stream on `clk`, a raw 64-bit transceiver port on the other side.
//
// Every beat that enters one end leaves the other once, in order and with its `tlast`, whatever
// happens on the line and however long the receiver stalls. Beats may enter before the peer is
// there. The three clocks are unrelated, and all but the transceiver port is on `clk`.
//
// The one way to lose beats is `rst` or `flush` at either end. The other end then empties itself
// too, pulses `restarted`, and the two connect afresh. A change of `loopback` is a flush.
// `timeout` is high once `connected` has been low for `timeout_cycles`.

`default_nettype none

module gg_link (
    input wire clk,
    input wire rst,
    input wire flush,

    input  wire  [127:0] s_axis_tdata,
    input  wire          s_axis_tlast,
    input  wire          s_axis_tvalid,
    output logic         s_axis_tready,

    output logic [127:0] m_axis_tdata,
    output logic         m_axis_tlast,
    output logic         m_axis_tvalid,
    input  wire          m_axis_tready,

    input  wire         loopback,
    input  wire  [31:0] timeout_cycles,
    output logic        lane_up,
    output logic        channel_up,
    output logic        connected,
    output logic        timeout,
    output logic        restarted,
    output logic [31:0] block_errors,
    output logic [31:0] frame_errors,
    output logic [31:0] retransmits,

    input  wire         tx_clk,
    output logic [63:0] tx_data,
    input  wire         rx_clk,
    input  wire  [63:0] rx_data
);
  gg_link_pkg::trailer_t trailer;
  gg_link_pkg::sequence_t expects, credit, peer_expects, peer_credit;
  logic [127:0] outgoing_data, incoming_data;
  logic [63:0] sent_data, received_data;
  logic [3:0] levels;
  logic [2:0] received_octets, events;
  logic [1:0] state;
  logic [95:0] totals;
  logic user_rst, tx_rst, looping, tx_loopback;
  logic outgoing_last, outgoing_valid, outgoing_ready;
  logic incoming_last, incoming_valid, incoming_ready;
  logic sent_last, sent_valid, sent_ready, received_last, received_valid;
  logic tx_lane_up, tx_channel_up, alive, peer_restarted, heard, round, peer_round;
  logic block_error, frame_error, rewinding;

  assign events = {rewinding, frame_error, block_error};
  assign {retransmits, frame_errors, block_errors} = totals;

  always_ff @(posedge clk) begin
    looping <= loopback;
    {restarted, connected, channel_up, lane_up} <= user_rst ? '0 : levels;
  end

  gg_reset_bridge bridge (
      .clk,
      .rst(rst || flush || restarted || looping != loopback),
      .near_rst(user_rst),
      .far_clk(tx_clk),
      .far_rst(tx_rst)
  );

  gg_synchronizer loopback_crossing (
      .clk(tx_clk),
      .source(looping),
      .synchronized(tx_loopback)
  );

  gg_synchronizer #(
      .WIDTH(4)
  ) status_crossing (
      .clk,
      .source({peer_restarted, alive, tx_channel_up, tx_lane_up}),
      .synchronized(levels)
  );

  // The totals are kept on this side, where they outlast a flush.
  for (genvar index = 0; index < 3; index++) begin : g_counter
    logic [31:0] total;
    logic [7:0] unused_count, crossed, counted;

    assign totals[32*index+:32] = total;

    always_ff @(posedge clk) begin
      counted <= user_rst ? '0 : crossed;
      if (rst) total <= '0;
      else if (!user_rst && crossed != counted) total <= total + {24'd0, crossed - counted};
    end

    gg_crossing_counter #(
        .WIDTH(8)
    ) counter (
        .s_clk(tx_clk),
        .s_rst(tx_rst),
        .s_increment(events[index]),
        .s_count(unused_count),
        .m_clk(clk),
        .m_count(crossed)
    );
  end

  gg_link_watchdog watchdog (
      .clk,
      .rst,
      .limit  (timeout_cycles),
      .waiting(!connected),
      .expired(timeout)
  );

  gg_async_fifo #(
      .WIDTH(129),
      .DEPTH(16)
  ) outgoing (
      .s_clk  (clk),
      .s_rst  (user_rst),
      .s_data ({s_axis_tlast, s_axis_tdata}),
      .s_valid(s_axis_tvalid),
      .s_ready(s_axis_tready),
      .m_clk  (tx_clk),
      .m_rst  (tx_rst),
      .m_data ({outgoing_last, outgoing_data}),
      .m_valid(outgoing_valid),
      .m_ready(outgoing_ready)
  );

  gg_async_fifo #(
      .WIDTH(129),
      .DEPTH(16)
  ) incoming (
      .s_clk  (tx_clk),
      .s_rst  (tx_rst),
      .s_data ({incoming_last, incoming_data}),
      .s_valid(incoming_valid),
      .s_ready(incoming_ready),
      .m_clk  (clk),
      .m_rst  (user_rst),
      .m_data ({m_axis_tlast, m_axis_tdata}),
      .m_valid(m_axis_tvalid),
      .m_ready(m_axis_tready)
  );

  gg_link_sender sender (
      .clk(tx_clk),
      .rst(tx_rst),
      .s_data(outgoing_data),
      .s_last(outgoing_last),
      .s_valid(outgoing_valid),
      .s_ready(outgoing_ready),
      .status({state, 1'b0, round, expects, credit}),
      .peer_round,
      .peer_expects,
      .peer_credit,
      .rewinding,
      .m_data(sent_data),
      .m_last(sent_last),
      .m_valid(sent_valid),
      .m_ready(sent_ready)
  );

  gg_link_receiver receiver (
      .clk(tx_clk),
      .rst(tx_rst),
      .connected(state == gg_link_pkg::CONNECTED),
      .s_data(received_data),
      .s_last(received_last),
      .s_octets(received_octets),
      .s_valid(received_valid),
      .trailer,
      .heard,
      .frame_error,
      .round,
      .expects,
      .credit,
      .m_data(incoming_data),
      .m_last(incoming_last),
      .m_valid(incoming_valid),
      .m_ready(incoming_ready)
  );

  gg_link_session session (
      .clk(tx_clk),
      .rst(tx_rst),
      .trailer,
      .heard,
      .state,
      .alive,
      .peer_restarted,
      .peer_round,
      .peer_expects,
      .peer_credit
  );

  gg_link_lane lane (
      .tx_clk,
      .rst(tx_rst),
      .tx_data,
      .rx_clk,
      .rx_data,
      .loopback(tx_loopback),
      .lane_up(tx_lane_up),
      .channel_up(tx_channel_up),
      .block_error,
      .s_data(sent_data),
      .s_last(sent_last),
      .s_octets(3'd7),
      .s_valid(sent_valid),
      .s_ready(sent_ready),
      .m_data(received_data),
      .m_last(received_last),
      .m_octets(received_octets),
      .m_valid(received_valid)
  );
endmodule

`default_nettype wire
