// SPDX-License-Identifier: Apache-2.0
// The ports of each `memory_model`, by which the harness joins whichever it is given.

input wire        clk,
input wire        rst,
input wire [63:0] cycle,

input  wire  [  1:0] arid,
input  wire  [ 63:0] araddr,
input  wire  [ 15:0] arlen,
input  wire  [  5:0] arsize,
input  wire  [  3:0] arburst,
input  wire  [  1:0] arvalid,
output logic [  1:0] arready,
output logic [  1:0] rid,
output logic [127:0] rdata,
output logic [  3:0] rresp,
output logic [  1:0] rlast,
output logic [  1:0] rvalid,
input  wire  [  1:0] rready,
input  wire  [  1:0] awid,
input  wire  [ 63:0] awaddr,
input  wire  [ 15:0] awlen,
input  wire  [  5:0] awsize,
input  wire  [  3:0] awburst,
input  wire  [  1:0] awvalid,
output logic [  1:0] awready,
input  wire  [127:0] wdata,
input  wire  [ 15:0] wstrb,
input  wire  [  1:0] wlast,
input  wire  [  1:0] wvalid,
output logic [  1:0] wready,
output logic [  1:0] bid,
output logic [  3:0] bresp,
output logic [  1:0] bvalid,
input  wire  [  1:0] bready,

input wire [ 2:0] command,
input wire [31:0] command_word,
input wire [31:0] command_words,

output logic [15:0] in_flight,  // four bits for each of: read 0, read 1, write 0, write 1
output logic [ 4:0] violation,  // the channel as in `in_flight`, then three bits of rule
output logic [31:0] violation_address
