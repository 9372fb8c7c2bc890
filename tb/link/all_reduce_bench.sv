// SPDX-License-Identifier: Apache-2.0
// A ring of all-reduce units over links and modelled cables. Board 0 is the low part of a port.

`default_nettype none

module all_reduce_bench #(
    parameter int BOARDS = 2,  // boards in the ring
    parameter int DEPTH = 512  // beats in each FIFO
) (
    input wire clk, rst, even_clk, odd_clk, broadcast,
    input wire [31:0] seed, error_rate,
    input wire [5:0] slip,
    input wire [BOARDS-1:0] noise, pulled, has_left, has_right, root,
    output logic [BOARDS-1:0] mismatch,
    output logic [2*BOARDS-1:0] connected,
    input wire [128*BOARDS-1:0] s_data,
    input wire [BOARDS-1:0] s_last, s_valid, m_ready,
    output logic [128*BOARDS-1:0] m_data,
    output logic [BOARDS-1:0] m_last, m_valid, s_ready
);
  wire [2*BOARDS-1:0] tx_clk, rx_clk;
  wire [128*BOARDS-1:0] tx_data, rx_data;

  ring_cables #(.BOARDS(BOARDS)) cables (.*);

  for (genvar b = 0; b < BOARDS; b++) begin : g_board
    wire [257:0] send, receive;
    wire [1:0] send_valid, send_ready, receive_valid, receive_ready;
    wire [127:0] sum;

    assign m_data[128*b+:128] = m_valid[b] ? sum : '0;

    gg_ring_all_reduce #(.DEPTH(DEPTH)) all_reduce (
        .*,
        .has_left(has_left[b]),
        .has_right(has_right[b]),
        .root(root[b]),
        .mismatch(mismatch[b]),
        .s_axis_tdata(s_data[128*b+:128]),
        .s_axis_tlast(s_last[b]),
        .s_axis_tvalid(s_valid[b]),
        .s_axis_tready(s_ready[b]),
        .m_axis_tdata(sum),
        .m_axis_tlast(m_last[b]),
        .m_axis_tvalid(m_valid[b]),
        .m_axis_tready(m_ready[b])
    );

    for (genvar side = 0; side < 2; side++) begin : g_link
      gg_link link (
          .clk,
          .rst,
          .s_axis_tdata(send[129*side+:128]),
          .s_axis_tlast(send[129*side+128]),
          .s_axis_tvalid(send_valid[side]),
          .s_axis_tready(send_ready[side]),
          .m_axis_tdata(receive[129*side+:128]),
          .m_axis_tlast(receive[129*side+128]),
          .m_axis_tvalid(receive_valid[side]),
          .m_axis_tready(receive_ready[side]),
          .flush(1'b0),
          .loopback(1'b0),
          .timeout_cycles('1),
          .lane_up(),
          .channel_up(),
          .connected(connected[2*b+side]),
          .timeout(),
          .restarted(),
          .block_errors(),
          .frame_errors(),
          .retransmits(),
          .tx_clk(tx_clk[2*b+side]),
          .tx_data(tx_data[64*(2*b+side)+:64]),
          .rx_clk(rx_clk[2*b+side]),
          .rx_data(rx_data[64*(2*b+side)+:64])
      );
    end
  end
endmodule

`default_nettype wire
