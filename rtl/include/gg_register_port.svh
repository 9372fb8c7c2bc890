// SPDX-License-Identifier: Apache-2.0
// The signals between `gg_axil_register_port` and a block of registers, written once for port
// lists, nets and connections. That module's header gives their timing.
//
// The master is the side that drives the addresses. No macro ends with a comma or a semicolon.

`ifndef GG_REGISTER_PORT_SVH
`define GG_REGISTER_PORT_SVH

`define GG_REGISTER_SIGNALS(REQUEST, RESPONSE, ADDRESS_W) \
    REQUEST  write_enable, \
    REQUEST  [(ADDRESS_W)-1:0] write_address, \
    REQUEST  [31:0] write_data, \
    REQUEST  [3:0] write_strobes, \
    REQUEST  read_enable, \
    REQUEST  [(ADDRESS_W)-1:0] read_address, \
    RESPONSE [31:0] read_data

`define GG_REGISTER_SLAVE(ADDRESS_W) `GG_REGISTER_SIGNALS(input wire, output logic, ADDRESS_W)

`define GG_REGISTER_MASTER(ADDRESS_W) `GG_REGISTER_SIGNALS(output logic, input wire, ADDRESS_W)

`define GG_REGISTER_NETS(ADDRESS_W) \
    logic write_enable, read_enable; \
    logic [(ADDRESS_W)-1:0] write_address, read_address; \
    logic [31:0] write_data, read_data; \
    logic [3:0] write_strobes

`define GG_REGISTER_CONNECT \
    .write_enable, .write_address, .write_data, .write_strobes, \
    .read_enable, .read_address, .read_data

`endif
