// SPDX-License-Identifier: Apache-2.0
// Two ends of a link over a modelled cable, each with its traffic. End 0 is the low half of a port.

`default_nettype none

module link_pair_bench (
    input wire clk, even_clk, odd_clk,
    input wire [1:0] rst, noise, pulled,
    input wire [31:0] seed, error_rate,
    input wire [5:0] slip,
    input wire sending,
    input wire [7:0] gaps, stalls, ends,
    output logic [1:0] connected, timeout,
    output logic [63:0] sent, received, messages, wrong, restarts,
    output logic [63:0] block_errors, frame_errors, retransmits
);
  wire [3:0] tx_clk, rx_clk;
  wire [255:0] tx_data, rx_data;

  ring_cables #(.BOARDS(2)) cables (.*);

  for (genvar e = 0; e < 2; e++) begin : g_end
    wire [127:0] s_axis_tdata, m_axis_tdata;
    wire s_axis_tlast, s_axis_tvalid, s_axis_tready, m_axis_tlast, m_axis_tvalid, m_axis_tready;
    wire restarted;
    logic was_restarted;
    logic [31:0] restart_count;

    assign restarts[32*e+:32] = restart_count;

    always_ff @(posedge clk) begin
      was_restarted <= restarted;
      restart_count <= rst[e] ? '0 : restart_count + 32'(restarted && !was_restarted);
    end

    traffic traffic (
        .*,
        .rst(rst[e] || restarted),
        .sent(sent[32*e+:32]),
        .received(received[32*e+:32]),
        .messages(messages[32*e+:32]),
        .wrong(wrong[32*e+:32])
    );

    gg_link link (
        .*,
        .rst(rst[e]),
        .flush(1'b0),
        .loopback(1'b0),
        .timeout_cycles(32'd1000),
        .lane_up(),
        .channel_up(),
        .connected(connected[e]),
        .timeout(timeout[e]),
        .block_errors(block_errors[32*e+:32]),
        .frame_errors(frame_errors[32*e+:32]),
        .retransmits(retransmits[32*e+:32]),
        .tx_clk(tx_clk[e+1]),
        .tx_data(tx_data[64*(e+1)+:64]),
        .rx_clk(rx_clk[e+1]),
        .rx_data(rx_data[64*(e+1)+:64])
    );
  end
endmodule

`default_nettype wire
