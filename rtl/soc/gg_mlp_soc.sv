// One board of a ring that trains a perceptron: the trainer, the all-reduce, the processor's
// mailbox and two links.
//
// `gg_mlp_peripherals` has the address map. A transceiver port that has no cable may have no clocks.
// Everything else is on `clk`.
module gg_mlp_soc #(
    parameter int TILES = 512,
    parameter int ACTIVATIONS = 4096,
    parameter int DELTAS = 2048
) (
    input  logic clk,
    input  logic rst,
    output logic irq,

    input  logic [31:0] s_axil_awaddr,
    input  logic        s_axil_awvalid,
    output logic        s_axil_awready,
    input  logic [31:0] s_axil_wdata,
    input  logic [ 3:0] s_axil_wstrb,
    input  logic        s_axil_wvalid,
    output logic        s_axil_wready,
    output logic [ 1:0] s_axil_bresp,
    output logic        s_axil_bvalid,
    input  logic        s_axil_bready,
    input  logic [31:0] s_axil_araddr,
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
    output logic        m0_axi_awid,
    output logic [31:0] m0_axi_awaddr,
    output logic [ 7:0] m0_axi_awlen,
    output logic [ 2:0] m0_axi_awsize,
    output logic [ 1:0] m0_axi_awburst,
    output logic        m0_axi_awvalid,
    input  logic        m0_axi_awready,
    output logic [63:0] m0_axi_wdata,
    output logic [ 7:0] m0_axi_wstrb,
    output logic        m0_axi_wlast,
    output logic        m0_axi_wvalid,
    input  logic        m0_axi_wready,
    input  logic        m0_axi_bid,
    input  logic [ 1:0] m0_axi_bresp,
    input  logic        m0_axi_bvalid,
    output logic        m0_axi_bready,

    input  logic        left_tx_clk,
    output logic [63:0] left_tx_data,
    input  logic        left_rx_clk,
    input  logic [63:0] left_rx_data,
    input  logic        right_tx_clk,
    output logic [63:0] right_tx_data,
    input  logic        right_rx_clk,
    input  logic [63:0] right_rx_data
);
  gg_mlp_registers_pkg::ring_t ring;
  logic [257:0] send, receive;
  logic [255:0] links;
  logic [128:0] mail_out, mail_in;
  logic [127:0] program_data, result_data, own_data, sum_data;
  logic [31:0] write_data, read_data, ram_write_data, ram_read_data, timeout_cycles, cycles;
  logic [31:0] program_address, program_bytes, result_address, result_bytes;
  logic [10:0] ram_address;
  logic [9:0] final_mail_word;
  logic [6:0] write_address, read_address;
  logic [3:0] write_strobes, ram_strobes;
  logic [2:0] fault;
  logic [1:0] send_valid, send_ready, receive_valid, receive_ready;
  logic [1:0] channel_up, restarted, mail_to, mail_from, in_use;
  logic write_enable, read_enable, ram_enable, gpio_irq, write_done, landed, failed;
  logic start, cancel, acknowledge, launch, running, stopping, flush, busy, done, job_rst;
  logic mailing, mail_out_valid, mail_out_ready, mail_in_valid, mail_in_ready, mail_mismatch;
  logic program_valid, program_ready, result_last, result_valid, result_ready;
  logic own_last, own_valid, own_ready, sum_valid, sum_ready, unused_sum_last, broadcast;
  logic active, exchanging, illegal, sum_mismatch, finished, memory_idle, bus_error, size_error;

  assign mail_to = ring.mail_to_left ? 2'b01 : 2'b10;
  assign mail_from = ring.mail_from_right ? 2'b10 : 2'b01;
  assign in_use = mailing ? mail_to | mail_from : {ring.has_right, ring.has_left};
  assign irq = done || gpio_irq;
  assign job_rst = !running;

  gg_mlp_peripherals peripherals (
      .irq(gpio_irq),
      .channel_up({channel_up, (~channel_up & (mail_to | mail_from)) == '0}),
      .landed({failed, landed}),
      .*
  );

  gg_mlp_register_file #(
      .GEOMETRY({8'($clog2(DELTAS)), 8'($clog2(ACTIVATIONS)), 8'($clog2(TILES))})
  ) registers (
      .*
  );

  gg_mlp_supervisor supervisor (
      .active(active || ram_enable),
      // A board can have all its sums while its own last word still waits for a link.
      .finished(finished && send_valid == '0),
      .exchanging(exchanging || send_valid != '0),
      .peer_restarted((restarted & in_use) != '0),
      .mismatch(sum_mismatch || mail_mismatch),
      .bad_program(illegal || size_error),
      .*
  );

  gg_mlp_memory_port memory_port (
      .start(launch),
      .stop(stopping),
      .idle(memory_idle),
      .m_axis_tdata(program_data),
      .m_axis_tvalid(program_valid),
      .m_axis_tready(program_ready),
      .s_axis_tdata(result_data),
      .s_axis_tlast(result_last),
      .s_axis_tvalid(result_valid),
      .s_axis_tready(result_ready),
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
      .m_axi_awid(m0_axi_awid),
      .m_axi_awaddr(m0_axi_awaddr),
      .m_axi_awlen(m0_axi_awlen),
      .m_axi_awsize(m0_axi_awsize),
      .m_axi_awburst(m0_axi_awburst),
      .m_axi_awvalid(m0_axi_awvalid),
      .m_axi_awready(m0_axi_awready),
      .m_axi_wdata(m0_axi_wdata),
      .m_axi_wstrb(m0_axi_wstrb),
      .m_axi_wlast(m0_axi_wlast),
      .m_axi_wvalid(m0_axi_wvalid),
      .m_axi_wready(m0_axi_wready),
      .m_axi_bid(m0_axi_bid),
      .m_axi_bresp(m0_axi_bresp),
      .m_axi_bvalid(m0_axi_bvalid),
      .m_axi_bready(m0_axi_bready),
      .*
  );

  gg_mlp_trainer #(
      .TILES(TILES),
      .ACTIVATIONS(ACTIVATIONS),
      .DELTAS(DELTAS)
  ) trainer (
      .rst(job_rst),
      .s_axis_tdata(program_data),
      .s_axis_tvalid(program_valid),
      .s_axis_tready(program_ready),
      .m_axis_tdata(result_data),
      .m_axis_tlast(result_last),
      .m_axis_tvalid(result_valid),
      .m_axis_tready(result_ready),
      .*
  );

  gg_ring_all_reduce #(
      .RESULT_BITS(gg_mlp_pkg::GRADIENT_W)
  ) all_reduce (
      .rst(job_rst),
      .has_left(ring.has_left),
      .has_right(ring.has_right),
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
      .*
  );

  gg_link_mailbox mailbox (
      .final_word(final_mail_word),
      .allowed(!busy && !start && !flush),
      .give_up(flush),
      .busy(mailing),
      .mismatch(mail_mismatch),
      .m_axis_tdata(mail_out[127:0]),
      .m_axis_tlast(mail_out[128]),
      .m_axis_tvalid(mail_out_valid),
      .m_axis_tready(mail_out_ready),
      .s_axis_tdata(mail_in[127:0]),
      .s_axis_tlast(mail_in[128]),
      .s_axis_tvalid(mail_in_valid),
      .s_axis_tready(mail_in_ready),
      .*
  );

  gg_ring_links both_links (
      .loopback(ring.loopback),
      .registers(links),
      .tx_clk({right_tx_clk, left_tx_clk}),
      .tx_data({right_tx_data, left_tx_data}),
      .rx_clk({right_rx_clk, left_rx_clk}),
      .rx_data({right_rx_data, left_rx_data}),
      .*
  );
endmodule
