// What stands between a processor and any engine on a board, behind one AXI-Lite port.
//
//   0x0000  the engine's registers, on `m_axil`
//   0x1000  the UART
//   0x2000  board_registers.rdl; writes go out as strobes, for a `gg_stream_mover`
//
// Any other address answers DECERR. `aresetn` must be synchronous to `clk`.
module gg_board_shell
  import gg_board_registers_pkg::*;
#(
    parameter int CLOCK_HZ = 100_000_000,
    parameter int BAUD = 115_200
) (
    input  logic clk,
    input  logic aresetn,
    output logic rst,
    input  logic irq,
    input  logic uart_rx,
    output logic uart_tx,

    output logic        write_enable,
    output logic [ 5:0] write_address,
    output logic [31:0] write_data,
    input  logic [31:0] mover_beats,
    input  logic [ 2:0] mover_status,

    input  logic [15:0] s_axil_awaddr,
    input  logic        s_axil_awvalid,
    output logic        s_axil_awready,
    input  logic [31:0] s_axil_wdata,
    input  logic [ 3:0] s_axil_wstrb,
    input  logic        s_axil_wvalid,
    output logic        s_axil_wready,
    output logic [ 1:0] s_axil_bresp,
    output logic        s_axil_bvalid,
    input  logic        s_axil_bready,
    input  logic [15:0] s_axil_araddr,
    input  logic        s_axil_arvalid,
    output logic        s_axil_arready,
    output logic [31:0] s_axil_rdata,
    output logic [ 1:0] s_axil_rresp,
    output logic        s_axil_rvalid,
    input  logic        s_axil_rready,

    output logic [11:0] m_axil_awaddr,
    output logic        m_axil_awvalid,
    input  logic        m_axil_awready,
    output logic [31:0] m_axil_wdata,
    output logic [ 3:0] m_axil_wstrb,
    output logic        m_axil_wvalid,
    input  logic        m_axil_wready,
    input  logic [ 1:0] m_axil_bresp,
    input  logic        m_axil_bvalid,
    output logic        m_axil_bready,
    output logic [11:0] m_axil_araddr,
    output logic        m_axil_arvalid,
    input  logic        m_axil_arready,
    input  logic [31:0] m_axil_rdata,
    input  logic [ 1:0] m_axil_rresp,
    input  logic        m_axil_rvalid,
    output logic        m_axil_rready
);
  logic [95:0] awaddr, wdata, araddr, rdata;
  logic [11:0] wstrb;
  logic [5:0] bresp, rresp, read_address;
  logic [2:0] awvalid, awready, wvalid, wready, bvalid, bready, arvalid, arready, rvalid, rready;
  logic [31:0] read_data;
  logic [3:0] unused_strobes;
  logic unused_read, unused_uart_irq, unused_addresses;

  assign {m_axil_awaddr, m_axil_awvalid, m_axil_bready} = {awaddr[11:0], awvalid[0], bready[0]};
  assign {m_axil_wdata, m_axil_wstrb, m_axil_wvalid} = {wdata[31:0], wstrb[3:0], wvalid[0]};
  assign {m_axil_araddr, m_axil_arvalid, m_axil_rready} = {araddr[11:0], arvalid[0], rready[0]};
  assign {awready[0], wready[0], arready[0]} = {m_axil_awready, m_axil_wready, m_axil_arready};
  assign {bresp[1:0], bvalid[0]} = {m_axil_bresp, m_axil_bvalid};
  assign {rdata[31:0], rresp[1:0], rvalid[0]} = {m_axil_rdata, m_axil_rresp, m_axil_rvalid};
  assign unused_addresses = ^{awaddr, araddr};

  always_ff @(posedge clk) begin
    rst <= !aresetn;
    case (int'(read_address))
      IDENTITY_ADDRESS: read_data <= IDENTITY_RESET;
      ENGINE_IRQ_ADDRESS: read_data <= 32'(irq);
      BEATS_ADDRESS: read_data <= mover_beats;
      STATUS_ADDRESS: read_data <= 32'(mover_status);
      default: read_data <= '0;
    endcase
  end

  gg_axil_crossbar #(
      .SLAVES(3),
      .BASES({32'h2000, 32'h1000, 32'h0000}),
      .ADDRESS_BITS({8'd6, 8'd4, 8'd12})
  ) crossbar (
      .s_axil_awaddr(32'(s_axil_awaddr)),
      .s_axil_araddr(32'(s_axil_araddr)),
      .m_axil_awaddr(awaddr),
      .m_axil_awvalid(awvalid),
      .m_axil_awready(awready),
      .m_axil_wdata(wdata),
      .m_axil_wstrb(wstrb),
      .m_axil_wvalid(wvalid),
      .m_axil_wready(wready),
      .m_axil_bresp(bresp),
      .m_axil_bvalid(bvalid),
      .m_axil_bready(bready),
      .m_axil_araddr(araddr),
      .m_axil_arvalid(arvalid),
      .m_axil_arready(arready),
      .m_axil_rdata(rdata),
      .m_axil_rresp(rresp),
      .m_axil_rvalid(rvalid),
      .m_axil_rready(rready),
      .*
  );

  gg_axil_uart #(
      .CLOCK_HZ(CLOCK_HZ),
      .BAUD(BAUD)
  ) uart (
      .irq(unused_uart_irq),
      .rx(uart_rx),
      .tx(uart_tx),
      .s_axil_awaddr(awaddr[32+:4]),
      .s_axil_awvalid(awvalid[1]),
      .s_axil_awready(awready[1]),
      .s_axil_wdata(wdata[32+:32]),
      .s_axil_wstrb(wstrb[4+:4]),
      .s_axil_wvalid(wvalid[1]),
      .s_axil_wready(wready[1]),
      .s_axil_bresp(bresp[2+:2]),
      .s_axil_bvalid(bvalid[1]),
      .s_axil_bready(bready[1]),
      .s_axil_araddr(araddr[32+:4]),
      .s_axil_arvalid(arvalid[1]),
      .s_axil_arready(arready[1]),
      .s_axil_rdata(rdata[32+:32]),
      .s_axil_rresp(rresp[2+:2]),
      .s_axil_rvalid(rvalid[1]),
      .s_axil_rready(rready[1]),
      .*
  );

  gg_axil_register_port #(
      .ADDRESS_W(BOARD_REGISTERS_ADDRESS_W)
  ) port (
      .write_strobes(unused_strobes),
      .read_enable(unused_read),
      .s_axil_awaddr(awaddr[64+:6]),
      .s_axil_awvalid(awvalid[2]),
      .s_axil_awready(awready[2]),
      .s_axil_wdata(wdata[64+:32]),
      .s_axil_wstrb(wstrb[8+:4]),
      .s_axil_wvalid(wvalid[2]),
      .s_axil_wready(wready[2]),
      .s_axil_bresp(bresp[4+:2]),
      .s_axil_bvalid(bvalid[2]),
      .s_axil_bready(bready[2]),
      .s_axil_araddr(araddr[64+:6]),
      .s_axil_arvalid(arvalid[2]),
      .s_axil_arready(arready[2]),
      .s_axil_rdata(rdata[64+:32]),
      .s_axil_rresp(rresp[4+:2]),
      .s_axil_rvalid(rvalid[2]),
      .s_axil_rready(rready[2]),
      .*
  );
endmodule
