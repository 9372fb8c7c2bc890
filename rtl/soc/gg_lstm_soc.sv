// SPDX-License-Identifier: Apache-2.0
// The LSTM engine with its three DMAs: one start, and one interrupt when the results are in memory.
//
// `m0_axi` reads the model and any initial states. `m1_axi` reads samples and writes results.

`default_nettype none

`include "gg_assert.svh"
`include "gg_axi.svh"

module gg_lstm_soc #(
    parameter int BANKS = 3,  // words of four values that are multiplied in each cycle
    parameter int WEIGHT_DEPTH = 1536,  // lines in the weight memory
    parameter int MAX_BURST = 16  // beats in the longest AXI burst
) (
    input  wire  clk,
    input  wire  rst,
    output logic irq,

    `GG_AXIL_SLAVE(s_axil, 8),
    `GG_AXI_READ_MASTER(m0_axi),
    `GG_AXI_READ_MASTER(m1_axi),
    `GG_AXI_WRITE_MASTER(m1_axi)
);
  logic [63:0] s_axis_weights_tdata, s_axis_samples_tdata, m_axis_results_tdata;
  logic s_axis_weights_tlast, s_axis_weights_tvalid, s_axis_weights_tready;
  logic s_axis_samples_tlast, s_axis_samples_tvalid, s_axis_samples_tready;
  logic m_axis_results_tlast, m_axis_results_tvalid, m_axis_results_tready;
  logic [7:0] unused_weights_keep, unused_samples_keep;

  gg_lstm_pkg::command_t command;
  gg_lstm_pkg::places_t places;
  logic load, run, stopping, ended_early, ended_late, unused_command, weights_ready;
  logic [2:0] dma_idle, dma_error;

  logic samples_valid, samples_ready, results_valid, results_ready;
  logic [31:0] samples_address, samples_stride, results_address, results_stride;
  logic [11:0] samples_row_bytes, results_row_bytes;
  logic [2:0] samples_rows, results_rows;

  assign unused_command = ^command;

  gg_lstm_engine #(
      .BANKS(BANKS),
      .WEIGHT_DEPTH(WEIGHT_DEPTH)
  ) engine (
      .clk,
      .rst,
      .irq,
      `GG_AXIL_CONNECT(s_axil, s_axil),
      .s_axis_weights_tdata,
      .s_axis_weights_tlast,
      .s_axis_weights_tvalid,
      .s_axis_weights_tready,
      .s_axis_samples_tdata,
      .s_axis_samples_tlast,
      .s_axis_samples_tvalid,
      .s_axis_samples_tready,
      .m_axis_results_tdata,
      .m_axis_results_tlast,
      .m_axis_results_tvalid,
      .m_axis_results_tready,
      .load,
      .run,
      .stopping,
      .command,
      .places,
      .movers_idle(&dma_idle),
      .movers_bus_error(dma_error != '0),
      .movers_framing_error(ended_early || ended_late)
  );

  // Each of the engine's commands starts this DMA once at most, and finds it idle.
  gg_axi_dma_read #(
      .MAX_BURST(MAX_BURST),
      .LENGTH_W(24),
      .ROWS_W(24)
  ) weights_dma (
      .clk,
      .rst,
      .abort(stopping),
      .idle(dma_idle[0]),
      .error_bus(dma_error[0]),
      .cmd_valid(load || (run && command.mode.initial_state ==
                                 gg_lstm_registers_pkg::INITIAL_STATE_LOADED)),
      .cmd_ready(weights_ready),
      .cmd_address(load ? places.model_address : places.initial_address),
      .cmd_row_bytes(load ? places.model_bytes : 24'(command.sizes.state_bytes)),
      .cmd_rows(load ? 24'd1 : command.sequences),
      .cmd_stride(places.initial_stride),
      .m_axis_tdata(s_axis_weights_tdata),
      .m_axis_tkeep(unused_weights_keep),
      .m_axis_tlast(s_axis_weights_tlast),
      .m_axis_tvalid(s_axis_weights_tvalid),
      .m_axis_tready(s_axis_weights_tready),
      `GG_AXI_READ_CONNECT(m_axi, m0_axi)
  );

  gg_lstm_walker samples_walker (
      .clk,
      .rst(rst || stopping),
      .start(run),
      .walk(places.samples),
      .sequences(command.sequences),
      .slots_log2(command.mode.slots_log2),
      .frames(command.steps),
      .row_bytes(12'({command.sizes.inputs, 1'b0})),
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
      .clk,
      .rst,
      .abort(stopping),
      .idle(dma_idle[1]),
      .error_bus(dma_error[1]),
      .cmd_valid(samples_valid),
      .cmd_ready(samples_ready),
      .cmd_address(samples_address),
      .cmd_row_bytes(samples_row_bytes),
      .cmd_rows(samples_rows),
      .cmd_stride(samples_stride),
      .m_axis_tdata(s_axis_samples_tdata),
      .m_axis_tkeep(unused_samples_keep),
      .m_axis_tlast(s_axis_samples_tlast),
      .m_axis_tvalid(s_axis_samples_tvalid),
      .m_axis_tready(s_axis_samples_tready),
      `GG_AXI_READ_CONNECT(m_axi, m1_axi)
  );

  gg_lstm_walker results_walker (
      .clk,
      .rst(rst || stopping),
      .start(run),
      .walk(places.results),
      .sequences(command.sequences),
      .slots_log2(command.mode.slots_log2),
      .frames(command.mode.all_steps ? command.steps : 24'(command.horizon)),
      .row_bytes(12'({command.sizes.outputs, 1'b0})),
      .has_trailer(command.mode.store_state),
      .trailer_address(places.final_address),
      .trailer_row_bytes(command.sizes.state_bytes),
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
      .clk,
      .rst,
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
      .s_axis_tdata(m_axis_results_tdata),
      .s_axis_tkeep(8'hff),
      .s_axis_tlast(m_axis_results_tlast),
      .s_axis_tvalid(m_axis_results_tvalid),
      .s_axis_tready(m_axis_results_tready),
      `GG_AXI_WRITE_CONNECT(m_axi, m1_axi)
  );

  `GG_ASSERT(weights_dma_takes_each_command, !(load || run) || weights_ready)
  `GG_ASSERT(ends_with_its_dmas_idle, !irq || (&dma_idle && !samples_valid && !results_valid))
endmodule

`default_nettype wire
