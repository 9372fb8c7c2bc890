// SPDX-License-Identifier: Apache-2.0
// One board of a ring that trains a perceptron: the trainer, the all-reduce, the processor's
// mailbox and two links.
//
// `gg_mlp_peripherals` has the address map. A transceiver port that has no cable may have no
// clocks. Everything else is on `clk`.

`default_nettype none

`include "gg_assert.svh"
`include "gg_axi.svh"
`include "gg_register_port.svh"

module gg_mlp_soc #(
    parameter int TILES = 512,  // tiles of 8 x 8 weights in the weight memory
    parameter int ACTIVATIONS = 4096,  // vectors of eight values in the activation memory
    parameter int DELTAS = 2048  // vectors of eight values in the delta memory
) (
    input  wire  clk,
    input  wire  rst,
    output logic irq,

    `GG_AXIL_SLAVE(s_axil, 32),
    `GG_AXI_READ_MASTER(m0_axi),
    `GG_AXI_WRITE_MASTER(m0_axi),

    input  wire         left_tx_clk,
    output logic [63:0] left_tx_data,
    input  wire         left_rx_clk,
    input  wire  [63:0] left_rx_data,
    input  wire         right_tx_clk,
    output logic [63:0] right_tx_data,
    input  wire         right_rx_clk,
    input  wire  [63:0] right_rx_data
);
  gg_mlp_registers_pkg::ring_t ring;
  logic [257:0] send, receive;
  logic [255:0] links;
  logic [128:0] mail_out, mail_in;
  logic [127:0] fetched_data, program_data, result_data, own_data, sum_data;
  `GG_REGISTER_NETS(7);
  logic [31:0] ram_write_data, ram_read_data, timeout_cycles, cycles;
  logic [31:0] program_address, program_bytes, result_address, result_bytes;
  logic [10:0] ram_address;
  logic [9:0] final_mail_word;
  logic [6:0] unused_prefetched;
  logic [3:0] ram_strobes;
  logic [2:0] fault;
  logic [1:0] send_valid, send_ready, receive_valid, receive_ready;
  logic [1:0] channel_up, restarted, mail_to, mail_from, in_use;
  logic ram_enable, gpio_irq, write_done, landed, failed;
  logic start, cancel, acknowledge, launch, running, stopping, flush, busy, done, job_rst;
  logic mailing, mail_out_valid, mail_out_ready, mail_in_valid, mail_in_ready, mail_mismatch;
  logic fetched_valid, fetched_ready;
  logic program_valid, program_ready, result_last, result_valid, result_ready;
  logic own_last, own_valid, own_ready, sum_valid, sum_ready, unused_sum_last, broadcast;
  logic active, exchanging, illegal, sum_mismatch, finished, memory_idle, bus_error, size_error;

  assign mail_to = ring.mail_to_left ? 2'b01 : 2'b10;
  assign mail_from = ring.mail_from_right ? 2'b10 : 2'b01;
  assign in_use = mailing ? mail_to | mail_from : {ring.has_right, ring.has_left};
  assign irq = done || gpio_irq;
  assign job_rst = !running;

  gg_mlp_peripherals peripherals (
      .clk,
      .rst,
      .irq(gpio_irq),
      `GG_AXIL_CONNECT(s_axil, s_axil),
      .channel_up({channel_up, (~channel_up & (mail_to | mail_from)) == '0}),
      .write_done,
      .landed({failed, landed}),
      .ram_enable,
      .ram_strobes,
      .ram_address,
      .ram_write_data,
      .ram_read_data,
      `GG_REGISTER_CONNECT
  );

  gg_mlp_register_file #(
      .GEOMETRY({8'($clog2(DELTAS)), 8'($clog2(ACTIVATIONS)), 8'($clog2(TILES))})
  ) registers (
      .clk,
      .rst,
      `GG_REGISTER_CONNECT,
      .start,
      .cancel,
      .acknowledge,
      .ring,
      .timeout_cycles,
      .final_mail_word,
      .program_address,
      .program_bytes,
      .result_address,
      .result_bytes,
      .busy,
      .done,
      .fault,
      .cycles,
      .links
  );

  gg_mlp_supervisor supervisor (
      .clk,
      .rst,
      .timeout_cycles,
      .start,
      .cancel,
      .acknowledge,
      .launch,
      .running,
      .stopping,
      .flush,
      .busy,
      .done,
      .fault,
      .cycles,
      .mailing,
      .active(active || ram_enable),
      .exchanging(exchanging || send_valid != '0),
      // A board can have all its sums while its own last word still waits for a link.
      .finished(finished && send_valid == '0),
      .memory_idle,
      .peer_restarted((restarted & in_use) != '0),
      .mismatch(sum_mismatch || mail_mismatch),
      .bad_program(illegal || size_error),
      .bus_error
  );

  gg_mlp_memory_port memory_port (
      .clk,
      .rst,
      .start(launch),
      .stop(stopping),
      .program_address,
      .program_bytes,
      .result_address,
      .result_bytes,
      .idle(memory_idle),
      .finished,
      .bus_error,
      .size_error,
      .m_axis_tdata(fetched_data),
      .m_axis_tvalid(fetched_valid),
      .m_axis_tready(fetched_ready),
      .s_axis_tdata(result_data),
      .s_axis_tlast(result_last),
      .s_axis_tvalid(result_valid),
      .s_axis_tready(result_ready),
      `GG_AXI_READ_CONNECT(m_axi, m0_axi),
      `GG_AXI_WRITE_CONNECT(m_axi, m0_axi)
  );

  // The first layer can take samples faster than the memory gives them, so this keeps the memory
  // busy, and reads a step's first samples during the step before. Block RAM is too scarce for it.
  gg_fifo #(
      .WIDTH(128),
      .DEPTH(64)
  ) prefetch (
      .clk,
      .rst(job_rst),
      .s_data(fetched_data),
      .s_valid(fetched_valid),
      .s_ready(fetched_ready),
      .m_data(program_data),
      .m_valid(program_valid),
      .m_ready(program_ready),
      .count(unused_prefetched)
  );

  gg_mlp_trainer #(
      .TILES(TILES),
      .ACTIVATIONS(ACTIVATIONS),
      .DELTAS(DELTAS)
  ) trainer (
      .clk,
      .rst(job_rst),
      .illegal,
      .active,
      .exchanging,
      .s_axis_tdata(program_data),
      .s_axis_tvalid(program_valid),
      .s_axis_tready(program_ready),
      .m_axis_tdata(result_data),
      .m_axis_tlast(result_last),
      .m_axis_tvalid(result_valid),
      .m_axis_tready(result_ready),
      .broadcast,
      .own_data,
      .own_last,
      .own_valid,
      .own_ready,
      .sum_data,
      .sum_valid,
      .sum_ready
  );

  gg_ring_all_reduce #(
      .RESULT_BITS(gg_mlp_pkg::GRADIENT_W)
  ) all_reduce (
      .clk,
      .rst(job_rst),
      .has_left(ring.has_left),
      .has_right(ring.has_right),
      .broadcast,
      .root(ring.root),
      .mismatch(sum_mismatch),
      .s_axis_tdata(own_data),
      .s_axis_tlast(own_last),
      .s_axis_tvalid(own_valid),
      .s_axis_tready(own_ready),
      .m_axis_tdata(sum_data),
      .m_axis_tlast(unused_sum_last),
      .m_axis_tvalid(sum_valid),
      .m_axis_tready(sum_ready),
      .send,
      .send_valid,
      .send_ready,
      .receive,
      .receive_valid,
      .receive_ready
  );

  gg_link_mailbox mailbox (
      .clk,
      .rst,
      .write_done,
      .final_word(final_mail_word),
      .allowed(!busy && !start && !flush),
      .give_up(flush),
      .busy(mailing),
      .mismatch(mail_mismatch),
      .landed,
      .failed,
      .ram_enable,
      .ram_strobes,
      .ram_address,
      .ram_write_data,
      .ram_read_data,
      .m_axis_tdata(mail_out[127:0]),
      .m_axis_tlast(mail_out[128]),
      .m_axis_tvalid(mail_out_valid),
      .m_axis_tready(mail_out_ready),
      .s_axis_tdata(mail_in[127:0]),
      .s_axis_tlast(mail_in[128]),
      .s_axis_tvalid(mail_in_valid),
      .s_axis_tready(mail_in_ready)
  );

  gg_ring_links both_links (
      .clk,
      .rst,
      .flush,
      .loopback(ring.loopback),
      .timeout_cycles,
      .channel_up,
      .restarted,
      .registers(links),
      .send,
      .send_valid,
      .send_ready,
      .receive,
      .receive_valid,
      .receive_ready,
      .mailing,
      .mail_to,
      .mail_from,
      .mail_out,
      .mail_out_valid,
      .mail_out_ready,
      .mail_in,
      .mail_in_valid,
      .mail_in_ready,
      .tx_clk({right_tx_clk, left_tx_clk}),
      .tx_data({right_tx_data, left_tx_data}),
      .rx_clk({right_rx_clk, left_rx_clk}),
      .rx_data({right_rx_data, left_rx_data})
  );

  `GG_ASSERT(links_have_one_user, !(mailing && running))
endmodule

`default_nettype wire
