// SPDX-License-Identifier: Apache-2.0
// The write DMA keeps the burst rules for any commands, streams, stalls and aborts, and `wlast`
// marks the beat that each burst's length names.

`default_nettype none

module gg_axi_dma_write_proof #(
    parameter int MAX_BURST = 16,  // beats in the longest AXI burst
    parameter int MAX_OUTSTANDING = 8  // bursts in flight at most
) (
    input wire clk, rst, abort, cmd_valid, pick, s_axis_tlast, s_axis_tvalid,
    input wire [31:0] cmd_address, cmd_row_bytes, cmd_rows, cmd_stride,
    input wire [63:0] s_axis_tdata,
    input wire [7:0] s_axis_tkeep,
    input wire m_axi_awready, m_axi_wready, m_axi_bid, m_axi_bvalid,
    input wire [1:0] m_axi_bresp
);
  localparam int BURST_W = $clog2(MAX_BURST);

  logic started, idle, m_axi_awvalid, m_axi_wvalid, m_axi_wlast, m_axi_bready;
  logic [63:0] m_axi_wdata;
  logic [31:0] m_axi_awaddr;
  logic [7:0] m_axi_awlen, m_axi_wstrb;
  logic [2:0] m_axi_awsize;
  logic [1:0] m_axi_awburst;
  logic [$clog2(MAX_OUTSTANDING+1)-1:0] outstanding;

  power_up power (.*);
  gg_axi_dma_write #(MAX_BURST, MAX_OUTSTANDING) dut (
      .error_bus(), .error_early(), .error_late(), .cmd_ready(), .s_axis_tready(), .m_axi_awid(), .*
  );
  burst_rules #(MAX_BURST, MAX_OUTSTANDING) rules (
      .valid(m_axi_awvalid), .ready(m_axi_awready), .address(m_axi_awaddr), .length(m_axi_awlen),
      .size(m_axi_awsize), .kind(m_axi_awburst), .answered(m_axi_bvalid && m_axi_bready), .*
  );

  // Bursts count from the first cycle of their address. `pick` marks an arbitrary one.
  wire stalled = dut.aw_is_stable._stalled, opens = m_axi_awvalid && !stalled;
  wire closes = m_axi_wvalid && m_axi_wready && m_axi_wlast;
  logic [2:0] unsent, ahead;
  logic [BURST_W-1:0] beat, length;
  logic tracking;

  always @(posedge clk) begin
    unsent <= unsent + opens - closes;
    if (m_axi_wvalid && m_axi_wready) beat <= m_axi_wlast ? '0 : beat + 1'b1;
    if (tracking && closes) {tracking, ahead} <= {ahead != '0, ahead - 1'b1};
    if (!tracking && opens && pick) begin
      {tracking, ahead, length} <= {1'b1, unsent - 3'(closes), m_axi_awlen[BURST_W-1:0]};
    end
    if (rst) {unsent, beat, tracking} <= '0;
  end

  wire its_turn = tracking && ahead == 0 && m_axi_wvalid;

  // For the induction, follow the bursts back through the two skid buffers.
  wire has_spare = !dut.beat_ready, spare_last = dut.write_channel.spare[72];
  wire [2:0] ended_1 = m_axi_wvalid && m_axi_wlast, ended_2 = ended_1 + (has_spare && spare_last);
  wire [BURST_W-1:0] beat_1 = !m_axi_wvalid ? beat : m_axi_wlast ? '0 : beat + 1'b1;
  wire [BURST_W-1:0] beat_2 = !has_spare ? beat_1 : spare_last ? '0 : beat_1 + 1'b1;
  wire [BURST_W-1:0] queued_length = dut.queue.spare >> $bits(gg_axi_dma_pkg::place_t);

  always_comb begin
    if (started) begin
      assert (unsent == ended_2 + dut.sending + !dut.queue_ready && dut.beat == beat_2);
      assert ((m_axi_wvalid || !has_spare) && (dut.sending || dut.queue_ready));
      assert (dut.sending || !m_axi_wvalid || (has_spare ? spare_last : m_axi_wlast));
      assert (!has_spare || m_axi_wlast || beat_1 != 0);
      assert (!m_axi_wvalid || (has_spare ? spare_last : m_axi_wlast) || beat_2 != 0);
      if (tracking) begin
        assert (ahead < unsent);
        assert (!(has_spare && ahead == ended_1) || spare_last == (beat_1 == length));
        assert (ahead != ended_2 || dut.last_beat == length);
        assert (ahead != ended_2 + 1 || queued_length == length);
      end
    end
  end

  always_comb begin
    if (started) begin
      assume (!m_axi_bvalid || (outstanding != 0 && outstanding + stalled > unsent));
      no_data_without_a_burst : assert (!m_axi_wvalid || unsent != 0);
      last_on_the_last_beat : assert (!its_turn || m_axi_wlast == (beat == length));

      longest_burst_ends : cover (its_turn && closes && beat == MAX_BURST - 1);
      data_before_its_address : cover (closes && outstanding == 0 && !m_axi_awready);
    end
  end
endmodule

`default_nettype wire
