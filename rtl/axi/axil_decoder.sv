// Routes one AXI-Lite master to one of TARGETS slaves, with one read and one write in flight.
//
// Target t starts at BASE + t * 64 KiB, and has 2^ADDRESS_BITS[8t +: 8] bytes. Any other address
// gets DECERR. Address, data and strobes go to all the targets straight from the master; only the
// handshakes pass through here, and they start a cycle late.
module axil_decoder #(
    parameter int TARGETS = 2,
    parameter logic [31:0] BASE = 32'h8000_0000,
    parameter logic [8*TARGETS-1:0] ADDRESS_BITS = {TARGETS{8'd16}}
) (
    input logic clk,
    input logic rst,

    input  logic [31:0] s_axil_awaddr,
    input  logic        s_axil_awvalid,
    output logic        s_axil_awready,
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

    output logic [   TARGETS-1:0] m_axil_awvalid,
    input  logic [   TARGETS-1:0] m_axil_awready,
    output logic [   TARGETS-1:0] m_axil_wvalid,
    input  logic [   TARGETS-1:0] m_axil_wready,
    input  logic [ 2*TARGETS-1:0] m_axil_bresp,
    input  logic [   TARGETS-1:0] m_axil_bvalid,
    output logic [   TARGETS-1:0] m_axil_bready,
    output logic [   TARGETS-1:0] m_axil_arvalid,
    input  logic [   TARGETS-1:0] m_axil_arready,
    input  logic [32*TARGETS-1:0] m_axil_rdata,
    input  logic [ 2*TARGETS-1:0] m_axil_rresp,
    input  logic [   TARGETS-1:0] m_axil_rvalid,
    output logic [   TARGETS-1:0] m_axil_rready
);
  if (TARGETS < 1 || BASE[15:0] != '0) begin : g_illegal
    $error("axil_decoder: there must be a target, and BASE must be a multiple of 64 KiB");
  end

  localparam logic [1:0] DECERR = 2'b11;
  localparam int INDEX_W = $clog2(TARGETS + 1);

  // Index TARGETS stands for a slave that takes anything and answers DECERR.
  function automatic logic [INDEX_W-1:0] target_of(input logic [31:0] address);
    logic [INDEX_W-1:0] found;
    found = INDEX_W'(TARGETS);
    for (int t = 0; t < TARGETS; t++) begin
      if ((address ^ (BASE + 32'(t << 16))) >> ADDRESS_BITS[8*t+:8] == '0) found = INDEX_W'(t);
    end
    return found;
  endfunction

  logic [INDEX_W-1:0] written, read;
  logic writing, address_due, data_due, reading, read_due;

  assign m_axil_awvalid = TARGETS'(address_due) << written;
  assign m_axil_wvalid = TARGETS'(data_due && s_axil_wvalid) << written;
  assign m_axil_bready = {TARGETS{s_axil_bready}};
  assign s_axil_awready = address_due && 1'({1'b1, m_axil_awready} >> written);
  assign s_axil_wready = data_due && 1'({1'b1, m_axil_wready} >> written);
  assign s_axil_bvalid = writing && 1'({!address_due && !data_due, m_axil_bvalid} >> written);
  assign s_axil_bresp = 2'({DECERR, m_axil_bresp} >> {written, 1'b0});

  assign m_axil_arvalid = TARGETS'(read_due) << read;
  assign m_axil_rready = {TARGETS{s_axil_rready}};
  assign s_axil_arready = read_due && 1'({1'b1, m_axil_arready} >> read);
  assign s_axil_rvalid = reading && 1'({!read_due, m_axil_rvalid} >> read);
  assign s_axil_rresp = 2'({DECERR, m_axil_rresp} >> {read, 1'b0});
  assign s_axil_rdata = 32'({32'd0, m_axil_rdata} >> {read, 5'd0});

  always_ff @(posedge clk) begin
    if (s_axil_awready) address_due <= 1'b0;
    if (s_axil_wvalid && s_axil_wready) data_due <= 1'b0;
    if (s_axil_bvalid && s_axil_bready) writing <= 1'b0;
    if (s_axil_awvalid && !writing) begin
      written <= target_of(s_axil_awaddr);
      {writing, address_due, data_due} <= '1;
    end

    if (s_axil_arready) read_due <= 1'b0;
    if (s_axil_rvalid && s_axil_rready) reading <= 1'b0;
    if (s_axil_arvalid && !reading) begin
      read <= target_of(s_axil_araddr);
      {reading, read_due} <= '1;
    end

    if (rst) {written, writing, address_due, data_due, read, reading, read_due} <= '0;
  end
endmodule
