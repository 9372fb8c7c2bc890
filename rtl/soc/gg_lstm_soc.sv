// The LSTM engine with its three DMAs: one start, and one interrupt when the results are in memory.
//
// `m0_axi` reads the model and any initial states. `m1_axi` reads samples and writes results.
module gg_lstm_soc #(
    parameter int BANKS = 3,
    parameter int WEIGHT_DEPTH = 1536,
    parameter int MAX_BURST = 16
) (
    input  logic clk,
    input  logic rst,
    output logic irq,

    input  logic [ 7:0] s_axil_awaddr,
    input  logic        s_axil_awvalid,
    output logic        s_axil_awready,
    input  logic [31:0] s_axil_wdata,
    input  logic [ 3:0] s_axil_wstrb,
    input  logic        s_axil_wvalid,
    output logic        s_axil_wready,
    output logic [ 1:0] s_axil_bresp,
    output logic        s_axil_bvalid,
    input  logic        s_axil_bready,
    input  logic [ 7:0] s_axil_araddr,
    input  logic        s_axil_arvalid,
    output logic        s_axil_arready,
    output logic [31:0] s_axil_rdata,
    output logic [ 1:0] s_axil_rresp,
    output logic        s_axil_rvalid,
    input  logic        s_axil_rready,

    output logic        m0_axi_arid,
    output logic [31:0] m0_axi_araddr,
    output logic [ 7:0] m0_axi_arlen,
    output logic [ 2:0] m0_axi_arsize,
    output logic [ 1:0] m0_axi_arburst,
    output logic        m0_axi_arvalid,
    input  logic        m0_axi_arready,
    input  logic        m0_axi_rid,
    input  logic [63:0] m0_axi_rdata,
    input  logic [ 1:0] m0_axi_rresp,
    input  logic        m0_axi_rlast,
    input  logic        m0_axi_rvalid,
    output logic        m0_axi_rready,

    output logic        m1_axi_arid,
    output logic [31:0] m1_axi_araddr,
    output logic [ 7:0] m1_axi_arlen,
    output logic [ 2:0] m1_axi_arsize,
    output logic [ 1:0] m1_axi_arburst,
    output logic        m1_axi_arvalid,
    input  logic        m1_axi_arready,
    input  logic        m1_axi_rid,
    input  logic [63:0] m1_axi_rdata,
    input  logic [ 1:0] m1_axi_rresp,
    input  logic        m1_axi_rlast,
    input  logic        m1_axi_rvalid,
    output logic        m1_axi_rready,
    output logic        m1_axi_awid,
    output logic [31:0] m1_axi_awaddr,
    output logic [ 7:0] m1_axi_awlen,
    output logic [ 2:0] m1_axi_awsize,
    output logic [ 1:0] m1_axi_awburst,
    output logic        m1_axi_awvalid,
    input  logic        m1_axi_awready,
    output logic [63:0] m1_axi_wdata,
    output logic [ 7:0] m1_axi_wstrb,
    output logic        m1_axi_wlast,
    output logic        m1_axi_wvalid,
    input  logic        m1_axi_wready,
    input  logic        m1_axi_bid,
    input  logic [ 1:0] m1_axi_bresp,
    input  logic        m1_axi_bvalid,
    output logic        m1_axi_bready
);
  logic [63:0] s_axis_weights_tdata, s_axis_samples_tdata, m_axis_results_tdata;
  logic s_axis_weights_tlast, s_axis_weights_tvalid, s_axis_weights_tready;
  logic s_axis_samples_tlast, s_axis_samples_tvalid, s_axis_samples_tready;
  logic m_axis_results_tlast, m_axis_results_tvalid, m_axis_results_tready;
  logic [7:0] unused_weights_keep, unused_samples_keep;

  gg_lstm_pkg::order_t order;
  gg_lstm_pkg::places_t places;
  logic load, run, stopping, ended_early, ended_late, unused_order, unused_ready;
  logic [2:0] dma_idle, dma_error;

  logic samples_valid, samples_ready, results_valid, results_ready;
  logic [31:0] samples_address, samples_stride, results_address, results_stride;
  logic [11:0] samples_row_bytes, results_row_bytes;
  logic [2:0] samples_rows, results_rows;

  assign unused_order = ^order;

  gg_lstm_engine #(
      .BANKS(BANKS),
      .WEIGHT_DEPTH(WEIGHT_DEPTH)
  ) engine (
      .movers_idle(&dma_idle && !samples_valid && !results_valid),
      .movers_bus_error(dma_error != '0),
      .movers_framing_error(ended_early || ended_late),
      .*
  );

  // An order gives this DMA one command at most, and finds it idle.
  gg_axi_dma_read #(
      .MAX_BURST(MAX_BURST),
      .LENGTH_W(24),
      .ROWS_W(24)
  ) weights_dma (
      .abort(stopping),
      .idle(dma_idle[0]),
      .error_bus(dma_error[0]),
      .cmd_valid(load || (run && order.mode.initial_state ==
                                 gg_lstm_registers_pkg::INITIAL_STATE_LOADED)),
      .cmd_ready(unused_ready),
      .cmd_address(load ? places.model_address : places.initial_address),
      .cmd_row_bytes(load ? places.model_bytes : 24'(order.sizes.state_bytes)),
      .cmd_rows(load ? 24'd1 : order.sequences),
      .cmd_stride(places.initial_stride),
      .m_axis_tkeep(unused_weights_keep),
      .m_axis_tdata(s_axis_weights_tdata),
      .m_axis_tlast(s_axis_weights_tlast),
      .m_axis_tvalid(s_axis_weights_tvalid),
      .m_axis_tready(s_axis_weights_tready),
      .m_axi_arid(m0_axi_arid),
      .m_axi_araddr(m0_axi_araddr),
      .m_axi_arlen(m0_axi_arlen),
      .m_axi_arsize(m0_axi_arsize),
      .m_axi_arburst(m0_axi_arburst),
      .m_axi_arvalid(m0_axi_arvalid),
      .m_axi_arready(m0_axi_arready),
      .m_axi_rid(m0_axi_rid),
      .m_axi_rdata(m0_axi_rdata),
      .m_axi_rresp(m0_axi_rresp),
      .m_axi_rlast(m0_axi_rlast),
      .m_axi_rvalid(m0_axi_rvalid),
      .m_axi_rready(m0_axi_rready),
      .*
  );

  gg_lstm_walker samples_walker (
      .clk,
      .rst(rst || stopping),
      .start(run),
      .walk(places.samples),
      .sequences(order.sequences),
      .slots_log2(order.mode.slots_log2),
      .frames(order.steps),
      .row_bytes(12'({order.sizes.inputs, 1'b0})),
      .has_trailer(1'b0),
      .trailer_address(32'd0),
      .trailer_row_bytes(12'd0),
      .cmd_valid(samples_valid),
      .cmd_ready(samples_ready),
      .cmd_address(samples_address),
      .cmd_row_bytes(samples_row_bytes),
      .cmd_rows(samples_rows),
      .cmd_stride(samples_stride)
  );

  gg_axi_dma_read #(
      .MAX_BURST(MAX_BURST),
      .LENGTH_W(12),
      .ROWS_W(3)
  ) samples_dma (
      .abort(stopping),
      .idle(dma_idle[1]),
      .error_bus(dma_error[1]),
      .cmd_valid(samples_valid),
      .cmd_ready(samples_ready),
      .cmd_address(samples_address),
      .cmd_row_bytes(samples_row_bytes),
      .cmd_rows(samples_rows),
      .cmd_stride(samples_stride),
      .m_axis_tkeep(unused_samples_keep),
      .m_axis_tdata(s_axis_samples_tdata),
      .m_axis_tlast(s_axis_samples_tlast),
      .m_axis_tvalid(s_axis_samples_tvalid),
      .m_axis_tready(s_axis_samples_tready),
      .m_axi_arid(m1_axi_arid),
      .m_axi_araddr(m1_axi_araddr),
      .m_axi_arlen(m1_axi_arlen),
      .m_axi_arsize(m1_axi_arsize),
      .m_axi_arburst(m1_axi_arburst),
      .m_axi_arvalid(m1_axi_arvalid),
      .m_axi_arready(m1_axi_arready),
      .m_axi_rid(m1_axi_rid),
      .m_axi_rdata(m1_axi_rdata),
      .m_axi_rresp(m1_axi_rresp),
      .m_axi_rlast(m1_axi_rlast),
      .m_axi_rvalid(m1_axi_rvalid),
      .m_axi_rready(m1_axi_rready),
      .*
  );

  gg_lstm_walker results_walker (
      .clk,
      .rst(rst || stopping),
      .start(run),
      .walk(places.results),
      .sequences(order.sequences),
      .slots_log2(order.mode.slots_log2),
      .frames(order.mode.all_steps ? order.steps : 24'(order.horizon)),
      .row_bytes(12'({order.sizes.outputs, 1'b0})),
      .has_trailer(order.mode.store_state),
      .trailer_address(places.final_address),
      .trailer_row_bytes(order.sizes.state_bytes),
      .cmd_valid(results_valid),
      .cmd_ready(results_ready),
      .cmd_address(results_address),
      .cmd_row_bytes(results_row_bytes),
      .cmd_rows(results_rows),
      .cmd_stride(results_stride)
  );

  gg_axi_dma_write #(
      .MAX_BURST(MAX_BURST),
      .LENGTH_W(12),
      .ROWS_W(3)
  ) results_dma (
      .abort(stopping),
      .idle(dma_idle[2]),
      .error_bus(dma_error[2]),
      .error_early(ended_early),
      .error_late(ended_late),
      .cmd_valid(results_valid),
      .cmd_ready(results_ready),
      .cmd_address(results_address),
      .cmd_row_bytes(results_row_bytes),
      .cmd_rows(results_rows),
      .cmd_stride(results_stride),
      .s_axis_tkeep(8'hff),
      .s_axis_tdata(m_axis_results_tdata),
      .s_axis_tlast(m_axis_results_tlast),
      .s_axis_tvalid(m_axis_results_tvalid),
      .s_axis_tready(m_axis_results_tready),
      .m_axi_awid(m1_axi_awid),
      .m_axi_awaddr(m1_axi_awaddr),
      .m_axi_awlen(m1_axi_awlen),
      .m_axi_awsize(m1_axi_awsize),
      .m_axi_awburst(m1_axi_awburst),
      .m_axi_awvalid(m1_axi_awvalid),
      .m_axi_awready(m1_axi_awready),
      .m_axi_wdata(m1_axi_wdata),
      .m_axi_wstrb(m1_axi_wstrb),
      .m_axi_wlast(m1_axi_wlast),
      .m_axi_wvalid(m1_axi_wvalid),
      .m_axi_wready(m1_axi_wready),
      .m_axi_bid(m1_axi_bid),
      .m_axi_bresp(m1_axi_bresp),
      .m_axi_bvalid(m1_axi_bvalid),
      .m_axi_bready(m1_axi_bready),
      .*
  );
endmodule
