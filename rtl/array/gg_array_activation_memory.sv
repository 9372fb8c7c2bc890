// The on-chip activations: any LANES neighbouring elements in one access, at any address.
//
// Each of the READERS has a read port of its own, and so a copy of the memory. The shared port
// reads, or writes its first `shared_lanes` elements. Data follows a read by MEMORY_LATENCY
// cycles. A read sees the writes of earlier cycles. Addresses wrap at DEPTH.
module gg_array_activation_memory
  import gg_array_pkg::*;
#(
    parameter int LANES = 16,
    parameter int DATA_W = 8,
    parameter int DEPTH = 65536,
    parameter int READERS = 1,
    localparam int VECTOR_W = LANES * DATA_W
) (
    input logic clk,

    input  logic [         READERS-1:0] read_enable,
    input  logic [ READERS*LOCAL_W-1:0] read_address,
    output logic [READERS*VECTOR_W-1:0] read_data,

    input  logic                shared_read,
    input  logic                shared_write,
    input  logic [ LOCAL_W-1:0] shared_address,
    input  logic [ LANES_W-1:0] shared_lanes,
    input  logic [VECTOR_W-1:0] shared_write_data,
    output logic [VECTOR_W-1:0] shared_read_data
);
  localparam int BANK_W = $clog2(LANES);
  localparam int LINE_W = $clog2(DEPTH / LANES);
  localparam int PORTS = READERS + 1;  // the shared port comes last

  logic [PORTS-1:0] reads;
  logic [PORTS*LOCAL_W-1:0] addresses;
  logic [BANK_W-1:0] turn;
  logic [LANES-1:0] write_lanes, writes_1;
  logic [VECTOR_W-1:0] write_data_1;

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
    logic [VECTOR_W-1:0] banks_2, banks_3, data;

    always_ff @(posedge clk) begin
      reading <= {reading[1:0], reads[port]};
      line_1 <= addresses[port*LOCAL_W+BANK_W+:LINE_W];
      next_line_1 <= addresses[port*LOCAL_W+BANK_W+:LINE_W] + 1'b1;
      wraps_1 <= ~({LANES{1'b1}} << addresses[port*LOCAL_W+:BANK_W]);
      {bank_1, bank_2, bank_3} <= {addresses[port*LOCAL_W+:BANK_W], bank_1, bank_2};
      if (reading[1]) banks_3 <= banks_2;
      if (reading[2]) data <= rotated(banks_3, bank_3);
    end

    if (port < READERS) begin : g_reader
      assign read_data[port*VECTOR_W+:VECTOR_W] = data;
    end else begin : g_shared
      assign shared_read_data = data;
    end
  end

  for (genvar bank = 0; bank < LANES; bank++) begin : g_bank
    logic [LINE_W-1:0] shared_line;

    assign shared_line =
        g_port[READERS].wraps_1[bank] ? g_port[READERS].next_line_1 : g_port[READERS].line_1;

    for (genvar copy = 0; copy < READERS; copy++) begin : g_copy
      logic [DATA_W-1:0] elements[DEPTH/LANES];
      logic [LINE_W-1:0] line;
      logic [DATA_W-1:0] element;

      assign line = g_port[copy].wraps_1[bank] ? g_port[copy].next_line_1 : g_port[copy].line_1;
      assign g_port[copy].banks_2[bank*DATA_W+:DATA_W] = element;

      always_ff @(posedge clk) begin
        if (g_port[copy].reading[0]) element <= elements[line];
        if (writes_1[bank]) elements[shared_line] <= write_data_1[bank*DATA_W+:DATA_W];
      end
    end

    logic [DATA_W-1:0] shared_element;

    assign g_port[READERS].banks_2[bank*DATA_W+:DATA_W] = shared_element;

    always_ff @(posedge clk) begin
      if (g_port[READERS].reading[0]) shared_element <= g_copy[0].elements[shared_line];
    end
  end

  // The instruction format has addresses for a larger memory than most builds have.
  logic unused_addresses;
  assign unused_addresses = ^addresses;
endmodule
