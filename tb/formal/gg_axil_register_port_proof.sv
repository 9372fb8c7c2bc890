// SPDX-License-Identifier: Apache-2.0
// Each AXI-Lite transaction gives one strobe and then one response, within a bounded time.

`default_nettype none

module gg_axil_register_port_proof (
    input wire clk, rst,
    input wire s_axil_awvalid, s_axil_wvalid, s_axil_bready, s_axil_arvalid, s_axil_rready,
    input wire [11:0] s_axil_awaddr, s_axil_araddr,
    input wire [31:0] s_axil_wdata, read_data,
    input wire [3:0] s_axil_wstrb
);
  logic s_axil_awready, s_axil_wready, s_axil_bvalid, s_axil_arready, s_axil_rvalid;
  logic started, write_enable, read_enable;
  logic [1:0] s_axil_bresp, s_axil_rresp;
  logic [3:0] write_strobes;
  logic [11:0] write_address, read_address;
  logic [31:0] s_axil_rdata, write_data;

  power_up power (.*);
  gg_axil_register_port dut (.*);

  logic [1:0] writes, reads;  // taken and not yet answered
  logic write_waited, just_read;
  logic [31:0] fetched;

  always @(posedge clk) begin
    writes <= writes + 2'(write_enable) - 2'(s_axil_bvalid && s_axil_bready);
    reads <= reads + 2'(read_enable) - 2'(s_axil_rvalid && s_axil_rready);
    write_waited <= s_axil_awvalid && s_axil_wvalid && !s_axil_awready && writes == 0;
    just_read <= read_enable;
    if (just_read) fetched <= read_data;
    if (rst) {writes, reads, write_waited, just_read} <= '0;
  end

  always_comb begin
    if (started && !rst) begin
      strobe_with_address : assert (write_enable == (s_axil_awvalid && s_axil_awready));
      strobe_with_data : assert (write_enable == (s_axil_wvalid && s_axil_wready));
      strobe_with_read : assert (read_enable == (s_axil_arvalid && s_axil_arready));
      write_passes : assert (!write_enable || {write_address, write_strobes, write_data}
          == {s_axil_awaddr[11:2], 2'b00, s_axil_wstrb, s_axil_wdata});
      read_passes : assert (!read_enable || read_address == {s_axil_araddr[11:2], 2'b00});
      one_response_for_a_write : assert (writes == 2'(s_axil_bvalid));
      one_response_for_a_read : assert (reads == 2'(s_axil_rvalid) + 2'(just_read));
      returns_the_data : assert (!s_axil_rvalid || s_axil_rdata == fetched);
      okay : assert ({s_axil_bresp, s_axil_rresp} == '0);
      takes_a_write : assert (!write_waited || write_enable);
      takes_a_read : assert (s_axil_arready == (reads == 0));

      both_answered : cover (s_axil_bvalid && s_axil_rvalid && s_axil_rdata == 32'h1234_5678);
      a_write_behind_another : cover (dut.b_is_stable._stalled && dut.w_is_stable._stalled);
    end
  end
endmodule

`default_nettype wire
