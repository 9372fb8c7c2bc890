// SPDX-License-Identifier: Apache-2.0
// The signals of AXI-Lite and AXI4, written once for port lists, nets and connections.
//
// Every macro expands to flat signals with AXI's own names: `GG_AXIL_SLAVE(s_axil, 12) declares
// s_axil_awaddr, s_axil_awvalid and so on. None ends with a comma or a semicolon. `port` is the
// prefix of a module's ports, and `nets` that of the signals connected to them. A vector holds N
// interfaces side by side in each signal, interface 0 lowest.
//
// The _SIGNALS macros are the general forms. REQUEST declares what a master drives, and RESPONSE
// what a slave drives. FLAG is the range of a one-bit signal: empty, or [N-1:0] in a vector.

`ifndef GG_AXI_SVH
`define GG_AXI_SVH

// AXI-Lite, with 32 bits of data

`define GG_AXIL_SIGNALS(port, REQUEST, RESPONSE, FLAG, N, ADDRESS_W) \
    REQUEST  [(N)*(ADDRESS_W)-1:0] port``_awaddr, \
    REQUEST  FLAG port``_awvalid, \
    RESPONSE FLAG port``_awready, \
    REQUEST  [(N)*32-1:0] port``_wdata, \
    REQUEST  [(N)*4-1:0] port``_wstrb, \
    REQUEST  FLAG port``_wvalid, \
    RESPONSE FLAG port``_wready, \
    RESPONSE [(N)*2-1:0] port``_bresp, \
    RESPONSE FLAG port``_bvalid, \
    REQUEST  FLAG port``_bready, \
    REQUEST  [(N)*(ADDRESS_W)-1:0] port``_araddr, \
    REQUEST  FLAG port``_arvalid, \
    RESPONSE FLAG port``_arready, \
    RESPONSE [(N)*32-1:0] port``_rdata, \
    RESPONSE [(N)*2-1:0] port``_rresp, \
    RESPONSE FLAG port``_rvalid, \
    REQUEST  FLAG port``_rready

`define GG_AXIL_SLAVE(port, ADDRESS_W) \
    `GG_AXIL_SIGNALS(port, input wire, output logic, , 1, ADDRESS_W)

`define GG_AXIL_MASTER(port, ADDRESS_W) \
    `GG_AXIL_SIGNALS(port, output logic, input wire, , 1, ADDRESS_W)

// A vector of N interfaces with 32-bit addresses.
`define GG_AXIL_NETS(nets, N) \
    logic [(N)-1:0] nets``_awvalid, nets``_awready, nets``_wvalid, nets``_wready; \
    logic [(N)-1:0] nets``_bvalid, nets``_bready, nets``_arvalid, nets``_arready; \
    logic [(N)-1:0] nets``_rvalid, nets``_rready; \
    logic [(N)*2-1:0] nets``_bresp, nets``_rresp; \
    logic [(N)*4-1:0] nets``_wstrb; \
    logic [(N)*32-1:0] nets``_awaddr, nets``_wdata, nets``_araddr, nets``_rdata

// For ports whose addresses have another width than those of the nets.
`define GG_AXIL_CONNECT_EXCEPT_ADDRESSES(port, nets) \
    .port``_awvalid(nets``_awvalid), .port``_awready(nets``_awready), \
    .port``_wdata(nets``_wdata), .port``_wstrb(nets``_wstrb), \
    .port``_wvalid(nets``_wvalid), .port``_wready(nets``_wready), \
    .port``_bresp(nets``_bresp), .port``_bvalid(nets``_bvalid), \
    .port``_bready(nets``_bready), .port``_arvalid(nets``_arvalid), \
    .port``_arready(nets``_arready), .port``_rdata(nets``_rdata), \
    .port``_rresp(nets``_rresp), .port``_rvalid(nets``_rvalid), \
    .port``_rready(nets``_rready)

`define GG_AXIL_CONNECT(port, nets) \
    .port``_awaddr(nets``_awaddr), .port``_araddr(nets``_araddr), \
    `GG_AXIL_CONNECT_EXCEPT_ADDRESSES(port, nets)

// Interface I of a vector, and the low ADDRESS_W bits of its addresses.
`define GG_AXIL_CONNECT_AT(port, nets, I, ADDRESS_W) \
    .port``_awaddr(nets``_awaddr[32*(I)+:ADDRESS_W]), \
    .port``_awvalid(nets``_awvalid[I]), \
    .port``_awready(nets``_awready[I]), \
    .port``_wdata(nets``_wdata[32*(I)+:32]), \
    .port``_wstrb(nets``_wstrb[4*(I)+:4]), \
    .port``_wvalid(nets``_wvalid[I]), \
    .port``_wready(nets``_wready[I]), \
    .port``_bresp(nets``_bresp[2*(I)+:2]), \
    .port``_bvalid(nets``_bvalid[I]), \
    .port``_bready(nets``_bready[I]), \
    .port``_araddr(nets``_araddr[32*(I)+:ADDRESS_W]), \
    .port``_arvalid(nets``_arvalid[I]), \
    .port``_arready(nets``_arready[I]), \
    .port``_rdata(nets``_rdata[32*(I)+:32]), \
    .port``_rresp(nets``_rresp[2*(I)+:2]), \
    .port``_rvalid(nets``_rvalid[I]), \
    .port``_rready(nets``_rready[I])

// AXI4. The general forms leave out the IDs, which not every port has.

`define GG_AXI_READ_SIGNALS(port, REQUEST, RESPONSE, FLAG, N, ADDRESS_W, DATA_W) \
    REQUEST  [(N)*(ADDRESS_W)-1:0] port``_araddr, \
    REQUEST  [(N)*8-1:0] port``_arlen, \
    REQUEST  [(N)*3-1:0] port``_arsize, \
    REQUEST  [(N)*2-1:0] port``_arburst, \
    REQUEST  FLAG port``_arvalid, \
    RESPONSE FLAG port``_arready, \
    RESPONSE [(N)*(DATA_W)-1:0] port``_rdata, \
    RESPONSE [(N)*2-1:0] port``_rresp, \
    RESPONSE FLAG port``_rlast, \
    RESPONSE FLAG port``_rvalid, \
    REQUEST  FLAG port``_rready

`define GG_AXI_WRITE_SIGNALS(port, REQUEST, RESPONSE, FLAG, N, ADDRESS_W, DATA_W) \
    REQUEST  [(N)*(ADDRESS_W)-1:0] port``_awaddr, \
    REQUEST  [(N)*8-1:0] port``_awlen, \
    REQUEST  [(N)*3-1:0] port``_awsize, \
    REQUEST  [(N)*2-1:0] port``_awburst, \
    REQUEST  FLAG port``_awvalid, \
    RESPONSE FLAG port``_awready, \
    REQUEST  [(N)*(DATA_W)-1:0] port``_wdata, \
    REQUEST  [(N)*(DATA_W)/8-1:0] port``_wstrb, \
    REQUEST  FLAG port``_wlast, \
    REQUEST  FLAG port``_wvalid, \
    RESPONSE FLAG port``_wready, \
    RESPONSE [(N)*2-1:0] port``_bresp, \
    RESPONSE FLAG port``_bvalid, \
    REQUEST  FLAG port``_bready

// The engines' AXI4: 32 bits of address, 64 of data and one of ID

`define GG_AXI_READ_MASTER(port) \
    output logic port``_arid, input wire port``_rid, \
    `GG_AXI_READ_SIGNALS(port, output logic, input wire, , 1, 32, 64)

`define GG_AXI_WRITE_MASTER(port) \
    output logic port``_awid, input wire port``_bid, \
    `GG_AXI_WRITE_SIGNALS(port, output logic, input wire, , 1, 32, 64)

`define GG_AXI_READ_NETS(nets, N) \
    logic [(N)-1:0] nets``_arid, nets``_rid, nets``_arvalid, nets``_arready; \
    logic [(N)-1:0] nets``_rlast, nets``_rvalid, nets``_rready; \
    logic [(N)*2-1:0] nets``_arburst, nets``_rresp; \
    logic [(N)*3-1:0] nets``_arsize; \
    logic [(N)*8-1:0] nets``_arlen; \
    logic [(N)*32-1:0] nets``_araddr; \
    logic [(N)*64-1:0] nets``_rdata

`define GG_AXI_WRITE_NETS(nets, N) \
    logic [(N)-1:0] nets``_awid, nets``_bid, nets``_awvalid, nets``_awready; \
    logic [(N)-1:0] nets``_wlast, nets``_wvalid, nets``_wready, nets``_bvalid; \
    logic [(N)-1:0] nets``_bready; \
    logic [(N)*2-1:0] nets``_awburst, nets``_bresp; \
    logic [(N)*3-1:0] nets``_awsize; \
    logic [(N)*8-1:0] nets``_awlen, nets``_wstrb; \
    logic [(N)*32-1:0] nets``_awaddr; \
    logic [(N)*64-1:0] nets``_wdata

`define GG_AXI_READ_CONNECT(port, nets) \
    .port``_arid(nets``_arid), .port``_rid(nets``_rid), \
    `GG_AXI_READ_CONNECT_EXCEPT_IDS(port, nets)

`define GG_AXI_READ_CONNECT_EXCEPT_IDS(port, nets) \
    .port``_araddr(nets``_araddr), .port``_arlen(nets``_arlen), \
    .port``_arsize(nets``_arsize), .port``_arburst(nets``_arburst), \
    .port``_arvalid(nets``_arvalid), .port``_arready(nets``_arready), \
    .port``_rdata(nets``_rdata), .port``_rresp(nets``_rresp), \
    .port``_rlast(nets``_rlast), .port``_rvalid(nets``_rvalid), \
    .port``_rready(nets``_rready)

`define GG_AXI_WRITE_CONNECT(port, nets) \
    .port``_awid(nets``_awid), .port``_bid(nets``_bid), \
    `GG_AXI_WRITE_CONNECT_EXCEPT_IDS(port, nets)

`define GG_AXI_WRITE_CONNECT_EXCEPT_IDS(port, nets) \
    .port``_awaddr(nets``_awaddr), .port``_awlen(nets``_awlen), \
    .port``_awsize(nets``_awsize), .port``_awburst(nets``_awburst), \
    .port``_awvalid(nets``_awvalid), .port``_awready(nets``_awready), \
    .port``_wdata(nets``_wdata), .port``_wstrb(nets``_wstrb), \
    .port``_wlast(nets``_wlast), .port``_wvalid(nets``_wvalid), \
    .port``_wready(nets``_wready), .port``_bresp(nets``_bresp), \
    .port``_bvalid(nets``_bvalid), .port``_bready(nets``_bready)

`define GG_AXI_READ_CONNECT_AT(port, nets, I) \
    .port``_arid(nets``_arid[I]), \
    .port``_rid(nets``_rid[I]), \
    .port``_araddr(nets``_araddr[32*(I)+:32]), \
    .port``_arlen(nets``_arlen[8*(I)+:8]), \
    .port``_arsize(nets``_arsize[3*(I)+:3]), \
    .port``_arburst(nets``_arburst[2*(I)+:2]), \
    .port``_arvalid(nets``_arvalid[I]), \
    .port``_arready(nets``_arready[I]), \
    .port``_rdata(nets``_rdata[64*(I)+:64]), \
    .port``_rresp(nets``_rresp[2*(I)+:2]), \
    .port``_rlast(nets``_rlast[I]), \
    .port``_rvalid(nets``_rvalid[I]), \
    .port``_rready(nets``_rready[I])

`define GG_AXI_WRITE_CONNECT_AT(port, nets, I) \
    .port``_awid(nets``_awid[I]), \
    .port``_bid(nets``_bid[I]), \
    .port``_awaddr(nets``_awaddr[32*(I)+:32]), \
    .port``_awlen(nets``_awlen[8*(I)+:8]), \
    .port``_awsize(nets``_awsize[3*(I)+:3]), \
    .port``_awburst(nets``_awburst[2*(I)+:2]), \
    .port``_awvalid(nets``_awvalid[I]), \
    .port``_awready(nets``_awready[I]), \
    .port``_wdata(nets``_wdata[64*(I)+:64]), \
    .port``_wstrb(nets``_wstrb[8*(I)+:8]), \
    .port``_wlast(nets``_wlast[I]), \
    .port``_wvalid(nets``_wvalid[I]), \
    .port``_wready(nets``_wready[I]), \
    .port``_bresp(nets``_bresp[2*(I)+:2]), \
    .port``_bvalid(nets``_bvalid[I]), \
    .port``_bready(nets``_bready[I])

`endif
