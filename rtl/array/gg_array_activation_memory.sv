// SPDX-License-Identifier: Apache-2.0
// The on-chip activations: any LANES neighbouring elements in one access, at any address.
//
// Each of the READERS has a read port of its own, and so a copy of the memory. The shared port
// reads, or writes its first `shared_lanes` elements. Data follows a read by MEMORY_LATENCY
// cycles. A read sees the writes of earlier cycles. Addresses wrap at DEPTH.

`default_nettype none

module gg_array_activation_memory
  import gg_array_pkg::*;
#(
    parameter int LANES = 16,  // elements in one access, a power of two
    parameter int DATA_W = 8,  // bits in an activation or a weight: 8 or 16
    parameter int DEPTH = 65536,  // elements, a power of two
    parameter int READERS = 1,  // ports that only read
    localparam int VECTOR_W = LANES * DATA_W
) (
    input wire clk,

    input  wire  [         READERS-1:0] read_enable,
    input  wire  [ READERS*LOCAL_W-1:0] read_address,
    output logic [READERS*VECTOR_W-1:0] read_data,

    input  wire                 shared_read,
    input  wire                 shared_write,
    input  wire  [ LOCAL_W-1:0] shared_address,
    input  wire  [ LANES_W-1:0] shared_lanes,
    input  wire  [VECTOR_W-1:0] shared_write_data,
    output logic [VECTOR_W-1:0] shared_read_data
);
  localparam int BANK_W = $clog2(LANES);
  localparam int LINE_W = $clog2(DEPTH / LANES);
  localparam int PORTS = READERS + 1;
  localparam int SHARED = READERS;  // the last of the ports

  logic [PORTS-1:0] reads;
  logic [PORTS*LOCAL_W-1:0] addresses;
  logic [BANK_W-1:0] turn;
  logic [LANES-1:0] write_lanes, writes_1;
  logic [VECTOR_W-1:0] write_data_1;
  logic [PORTS*VECTOR_W-1:0] elements_2;  // what each port read, in the order of the banks

  assign reads = {shared_read, read_enable};
  assign addresses = {shared_address, read_address};
  assign turn = -shared_address[BANK_W-1:0];
  assign write_lanes = ~({LANES{1'b1}} << shared_lanes);

  function automatic logic [VECTOR_W-1:0] rotated(input logic [VECTOR_W-1:0] vector,
                                                  input logic [BANK_W-1:0] lanes);
    return VECTOR_W'({vector, vector} >> (lanes * DATA_W));
  endfunction

  always_ff @(posedge clk) begin
    writes_1 <= '0;
    if (shared_write) begin
      writes_1 <= LANES'({write_lanes, write_lanes} >> turn);
      write_data_1 <= rotated(shared_write_data, turn);
    end
  end

  for (genvar port = 0; port < PORTS; port++) begin : g_port
    logic [LINE_W-1:0] line_1, next_line_1;
    logic [LANES-1:0] wraps_1;  // the banks below the first element are on the next line
    logic [BANK_W-1:0] bank_1, bank_2, bank_3;
    logic [2:0] reading;
    logic [VECTOR_W-1:0] elements_3, data;

    always_ff @(posedge clk) begin
      reading <= {reading[1:0], reads[port]};
      line_1 <= addresses[port*LOCAL_W+BANK_W+:LINE_W];
      next_line_1 <= addresses[port*LOCAL_W+BANK_W+:LINE_W] + 1'b1;
      wraps_1 <= ~({LANES{1'b1}} << addresses[port*LOCAL_W+:BANK_W]);
      bank_1 <= addresses[port*LOCAL_W+:BANK_W];
      bank_2 <= bank_1;
      bank_3 <= bank_2;
      if (reading[1]) elements_3 <= elements_2[port*VECTOR_W+:VECTOR_W];
      if (reading[2]) data <= rotated(elements_3, bank_3);
    end

    if (port < READERS) begin : g_reader
      assign read_data[port*VECTOR_W+:VECTOR_W] = data;
    end else begin : g_shared
      assign shared_read_data = data;
    end
  end

  for (genvar bank = 0; bank < LANES; bank++) begin : g_bank
    logic [LINE_W-1:0] lines[PORTS];

    for (genvar port = 0; port < PORTS; port++) begin : g_line
      assign lines[port] =
          g_port[port].wraps_1[bank] ? g_port[port].next_line_1 : g_port[port].line_1;
    end

    for (genvar copy = 0; copy < READERS; copy++) begin : g_copy
      logic [DATA_W-1:0] shared_element;

      gg_shared_port_ram #(
          .WIDTH(DATA_W),
          .DEPTH(DEPTH / LANES)
      ) elements (
          .clk,
          .read_enable(g_port[copy].reading[0]),
          .read_address(lines[copy]),
          .read_data(elements_2[copy*VECTOR_W+bank*DATA_W+:DATA_W]),
          .shared_enable(writes_1[bank] || (copy == 0 && g_port[SHARED].reading[0])),
          .shared_write(writes_1[bank]),
          .shared_address(lines[SHARED]),
          .shared_write_data(write_data_1[bank*DATA_W+:DATA_W]),
          .shared_read_data(shared_element)
      );

      // Every copy is written, and the first also answers the shared port's reads.
      if (copy == 0) begin : g_first
        assign elements_2[SHARED*VECTOR_W+bank*DATA_W+:DATA_W] = shared_element;
      end else begin : g_later
        logic unused_element;

        assign unused_element = ^shared_element;
      end
    end
  end

  // The instruction format has addresses for a larger memory than most builds have.
  logic unused_addresses;
  assign unused_addresses = ^addresses;
endmodule

`default_nettype wire
