// SPDX-License-Identifier: Apache-2.0
// AXI-Lite slave that turns each transaction into a one-cycle strobe.
//
// `write_enable` comes with its address, data and byte strobes, before the response. `read_data`
// is taken in the cycle after `read_enable`, so a RAM can stand behind the port. Addresses are in
// bytes, with the low two bits cleared. Every response is OKAY. AW and W may come in either order.
// A write takes three cycles and a read three; the two directions are independent. Every AXI
// output is a register.

`default_nettype none

`include "gg_assert.svh"
`include "gg_axi.svh"
`include "gg_register_port.svh"

module gg_axil_register_port #(
    parameter int ADDRESS_W = 12  // bits in a byte address
) (
    input wire clk,
    input wire rst,

    `GG_AXIL_SLAVE(s_axil, ADDRESS_W),

    `GG_REGISTER_MASTER(ADDRESS_W)
);
  if (ADDRESS_W < 3 || ADDRESS_W > 32) begin : g_illegal
    $error("gg_axil_register_port: ADDRESS_W must be 3 to 32");
  end

  localparam logic [1:0] OKAY = 2'b00;
  localparam logic [ADDRESS_W-1:0] WORD_MASK = ~(ADDRESS_W'(3));

  logic reading;  // `read_data` is due in this cycle

  assign s_axil_awready = write_enable;
  assign s_axil_wready = write_enable;
  assign s_axil_bresp = OKAY;
  assign write_address = s_axil_awaddr & WORD_MASK;
  assign write_data = s_axil_wdata;
  assign write_strobes = s_axil_wstrb;

  assign s_axil_rresp = OKAY;
  assign read_enable = s_axil_arvalid && s_axil_arready;
  assign read_address = s_axil_araddr & WORD_MASK;

  always_ff @(posedge clk) begin
    write_enable <= s_axil_awvalid && s_axil_wvalid && !write_enable && !s_axil_bvalid;
    s_axil_bvalid <= write_enable || (s_axil_bvalid && !s_axil_bready);

    reading <= read_enable;
    if (reading) s_axil_rdata <= read_data;
    s_axil_rvalid  <= reading || (s_axil_rvalid && !s_axil_rready);
    s_axil_arready <= s_axil_arready ? !s_axil_arvalid : s_axil_rvalid && s_axil_rready;

    if (rst) begin
      write_enable <= 1'b0;
      s_axil_bvalid <= 1'b0;
      reading <= 1'b0;
      s_axil_rvalid <= 1'b0;
      s_axil_arready <= 1'b1;
    end
  end

  `GG_ASSUME_STABLE(aw_is_stable, s_axil_awvalid, s_axil_awready, s_axil_awaddr)
  `GG_ASSUME_STABLE(w_is_stable, s_axil_wvalid, s_axil_wready, {s_axil_wstrb, s_axil_wdata})
  `GG_ASSUME_STABLE(ar_is_stable, s_axil_arvalid, s_axil_arready, s_axil_araddr)
  `GG_ASSERT_STABLE(b_is_stable, s_axil_bvalid, s_axil_bready, s_axil_bresp)
  `GG_ASSERT_STABLE(r_is_stable, s_axil_rvalid, s_axil_rready, {s_axil_rresp, s_axil_rdata})
endmodule

`default_nettype wire
