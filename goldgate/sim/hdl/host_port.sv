// SPDX-License-Identifier: Apache-2.0
// A harness's reset and AXI-Lite master. For simulation only.
//
// They are here and not in Python, because a bus model that cocotb works costs more than a small
// design does. `rst` is a register, or Verilator evaluates its logic at every step.
// An access starts when `register_asked` toggles, and `register_answered` follows when it is over.

`default_nettype none

/* verilator lint_off PROCASSINIT */  // it runs through every reset
module host_port (
    input  wire  clk,
    output bit   rst = 1,
    input  wire  reset_asked,

    input  wire         register_asked,
    input  wire         register_writes,
    input  wire  [31:0] register_address,
    input  wire  [31:0] register_written,
    output bit          register_answered = 0,
    output logic [31:0] register_read,
    output logic [ 2:0] register_response,  // AXI's, or NO_ANSWER

    output bit   [31:0] s_axil_awaddr,
    output bit          s_axil_awvalid = 0,
    input  wire         s_axil_awready,
    output bit   [31:0] s_axil_wdata,
    output logic [ 3:0] s_axil_wstrb,
    output bit          s_axil_wvalid = 0,
    input  wire         s_axil_wready,
    input  wire  [ 1:0] s_axil_bresp,
    input  wire         s_axil_bvalid,
    output logic        s_axil_bready,
    output bit   [31:0] s_axil_araddr,
    output bit          s_axil_arvalid = 0,
    input  wire         s_axil_arready,
    input  wire  [31:0] s_axil_rdata,
    input  wire  [ 1:0] s_axil_rresp,
    input  wire         s_axil_rvalid,
    output logic        s_axil_rready
);
  localparam int PATIENCE_CYCLES = 10_000;
  localparam logic [2:0] NO_ANSWER = 4;

  int waited = 0;

  assign {s_axil_wstrb, s_axil_bready, s_axil_rready} = '1;

  always @(posedge clk) begin
    rst <= reset_asked;
    if (register_asked != register_answered) begin
      waited <= waited + 1;
      if (s_axil_awready) s_axil_awvalid <= 1'b0;
      if (s_axil_wready) s_axil_wvalid <= 1'b0;
      if (s_axil_arready) s_axil_arvalid <= 1'b0;
      if (waited == 0) begin
        s_axil_awaddr <= register_address;
        s_axil_araddr <= register_address;
        s_axil_wdata <= register_written;
        s_axil_awvalid <= register_writes;
        s_axil_wvalid <= register_writes;
        s_axil_arvalid <= !register_writes;
      end else if (register_writes ? s_axil_bvalid : s_axil_rvalid) begin
        register_read <= s_axil_rdata;
        register_response <= 3'(register_writes ? s_axil_bresp : s_axil_rresp);
        register_answered <= register_asked;
        waited <= 32'd0;
      end else if (waited == PATIENCE_CYCLES) begin
        {s_axil_awvalid, s_axil_wvalid, s_axil_arvalid} <= '0;
        register_response <= NO_ANSWER;
        register_answered <= register_asked;
        waited <= 32'd0;
      end
    end
  end
endmodule

`default_nettype wire
