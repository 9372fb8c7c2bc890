// SPDX-License-Identifier: Apache-2.0
// The on-chip activations: any LANES neighbouring elements in one access, at any address.
//
// Each of the READERS has a read port of its own, and so a copy of the memory. The shared port
// reads, or writes its first `shared_lanes` elements. Data follows a read by `memory_latency`
// cycles. A read sees the writes of earlier cycles. Addresses wrap at DEPTH. With PIPELINED, an
// element that is read in the cycle of its write is undefined.
//
// A bank's word holds its element of each of VECTORS neighbouring vectors. So a read by the first
// reader also gives `line`: all those vectors, if its address is a multiple of their length.

`default_nettype none

module gg_array_activation_memory
  import gg_array_pkg::*;
#(
    parameter int LANES = 16,  // elements in one access, a power of two
    parameter int DATA_W = 8,  // bits in an activation or a weight: 8 or 16
    parameter int DEPTH = 65536,  // elements, a power of two
    parameter bit PIPELINED = 1'b0,  // more pipeline stages, for a slower FPGA
    parameter int READERS = 1,  // ports that only read
    parameter int VECTORS = 1,  // in a line, a power of two
    localparam int VECTOR_W = LANES * DATA_W
) (
    input wire clk,

    input  wire  [         READERS-1:0] read_enable,
    input  wire  [ READERS*LOCAL_W-1:0] read_address,
    output logic [READERS*VECTOR_W-1:0] read_data,
    output logic [VECTORS*VECTOR_W-1:0] line,

    input  wire                 shared_read,
    input  wire                 shared_write,
    input  wire  [ LOCAL_W-1:0] shared_address,
    input  wire  [ LANES_W-1:0] shared_lanes,
    input  wire  [VECTOR_W-1:0] shared_write_data,
    output logic [VECTOR_W-1:0] shared_read_data
);
  localparam int BANK_W = $clog2(LANES);
  localparam int ROW_W = $clog2(DEPTH / LANES);  // a row is a vector that starts in bank 0
  localparam int SLOT_W = $clog2(VECTORS);
  localparam int BANK_WORD_W = VECTORS * DATA_W;
  localparam int PORTS = READERS + 1;
  localparam int SHARED = READERS;  // the last of the ports

  logic [PORTS-1:0] reads;
  logic [PORTS*LOCAL_W-1:0] addresses;
  logic [BANK_W-1:0] turn;
  logic [LANES-1:0] write_lanes, writes_1;
  logic [LANES_W-1:0] lanes;
  logic [VECTOR_W-1:0] write_data, write_data_1;
  logic writes;
  logic [PORTS*LANES*BANK_WORD_W-1:0] words_2;  // what each port read from each bank

  // The suffixes of the stages count from the end of this one.
  gg_delay_line #(PORTS * (1 + LOCAL_W) + 1 + BANK_W + LANES_W + VECTOR_W, int'(PIPELINED)) requests (
      .clk,
      .enable(1'b1),
      .data({
        shared_read,
        read_enable,
        shared_address,
        read_address,
        shared_write,
        -shared_address[BANK_W-1:0],
        shared_lanes,
        shared_write_data
      }),
      .delayed({reads, addresses, writes, turn, lanes, write_data})
  );

  assign write_lanes = ~({LANES{1'b1}} << lanes);

  // The vector that starts at element `first` of a line, and goes round its end. The longest shift
  // comes first, so that synthesis needs little of each stage.
  function automatic logic [VECTOR_W-1:0] rotated(input logic [VECTORS*VECTOR_W-1:0] elements,
                                                  input logic [BANK_W+SLOT_W-1:0] first);
    logic [(VECTORS+1)*VECTOR_W-1:0] shifted;

    shifted = {elements[VECTOR_W-1:0], elements};
    for (int stage = BANK_W + SLOT_W - 1; stage >= 0; stage--) begin
      if (first[stage]) shifted = shifted >> (DATA_W << stage);
    end
    return shifted[VECTOR_W-1:0];
  endfunction

  always_ff @(posedge clk) begin
    writes_1 <= '0;
    if (writes) begin
      writes_1 <= LANES'({write_lanes, write_lanes} >> turn);
      write_data_1 <= rotated({VECTORS{write_data}}, (BANK_W + SLOT_W)'(turn));
    end
  end

  for (genvar port = 0; port < PORTS; port++) begin : g_port
    logic [ROW_W-1:0] row_1, next_row_1;
    logic [LANES-1:0] wraps_1;  // the banks below the first element are on the next row
    logic [BANK_W+SLOT_W-1:0] place_1, place_2, place_3;  // of the first element in its line
    logic [2:0] reading;
    logic [VECTORS*VECTOR_W-1:0] line_2, line_3;
    logic [VECTOR_W-1:0] data;

    always_ff @(posedge clk) begin
      reading <= {reading[1:0], reads[port]};
      row_1 <= addresses[port*LOCAL_W+BANK_W+:ROW_W];
      next_row_1 <= addresses[port*LOCAL_W+BANK_W+:ROW_W] + 1'b1;
      wraps_1 <= ~({LANES{1'b1}} << addresses[port*LOCAL_W+:BANK_W]);
      place_1 <= addresses[port*LOCAL_W+:BANK_W+SLOT_W];
      place_2 <= place_1;
      place_3 <= place_2;
      if (PIPELINED || reading[1]) line_3 <= line_2;
    end

    for (genvar at = 0; at < VECTORS * LANES; at++) begin : g_element
      localparam int WORD = port * LANES + at % LANES;

      assign line_2[at*DATA_W+:DATA_W] = words_2[WORD*BANK_WORD_W+at/LANES*DATA_W+:DATA_W];
    end

    // With PIPELINED each bank first picks its element, so that only a vector crosses the chip.
    if (PIPELINED) begin : g_two_stages
      logic [VECTOR_W-1:0] elements_4;
      logic [BANK_W-1:0] first_4;
      logic [LANES-1:0] wraps_2;
      logic unused_stage_3;

      assign unused_stage_3 = ^{reading[2], place_3};

      for (genvar bank = 0; bank < LANES; bank++) begin : g_bank
        logic [SLOT_W:0] slot_3;  // with a zero above it, since SLOT_W may be 0
        logic [SLOT_W:0] slot_2;

        // The banks below the first element are on the next row.
        assign slot_2 = $bits(slot_2)'(place_2 >> BANK_W) + $bits(slot_2)'(wraps_2[bank]);

        always_ff @(posedge clk) begin
          slot_3 <= slot_2 & $bits(slot_2)'(VECTORS - 1);
          elements_4[bank*DATA_W+:DATA_W] <= line_3[(slot_3*LANES+bank)*DATA_W+:DATA_W];
        end
      end

      always_ff @(posedge clk) begin
        wraps_2 <= wraps_1;
        first_4 <= BANK_W'(place_3);
        data <= rotated({VECTORS{elements_4}}, (BANK_W + SLOT_W)'(first_4));
      end
    end else begin : g_one_stage
      always_ff @(posedge clk) if (reading[2]) data <= rotated(line_3, place_3);
    end

    if (port == 0) begin : g_line
      gg_delay_line #(VECTORS * VECTOR_W, 1 + int'(PIPELINED)) to_line (
          .clk,
          .enable(PIPELINED || reading[2]),
          .data(line_3),
          .delayed(line)
      );
    end
    if (port < READERS) begin : g_reader
      assign read_data[port*VECTOR_W+:VECTOR_W] = data;
    end else begin : g_shared
      assign shared_read_data = data;
    end
  end

  for (genvar bank = 0; bank < LANES; bank++) begin : g_bank
    // A reader's low bits select nothing here: it takes the whole word.
    // verilator lint_off UNUSEDSIGNAL
    logic [ROW_W-1:0] rows[PORTS];
    // verilator lint_on UNUSEDSIGNAL
    logic [VECTORS-1:0] slot_writes;

    assign slot_writes = VECTORS'(writes_1[bank]) << (rows[SHARED] & ROW_W'(VECTORS - 1));

    for (genvar port = 0; port < PORTS; port++) begin : g_row
      assign rows[port] = g_port[port].wraps_1[bank] ? g_port[port].next_row_1 : g_port[port].row_1;
    end

    for (genvar copy = 0; copy < READERS; copy++) begin : g_copy
      logic [BANK_WORD_W-1:0] shared_word;

      gg_shared_port_ram #(
          .WIDTH(BANK_WORD_W),
          .DEPTH(DEPTH / LANES / VECTORS),
          .LANE_W(DATA_W),
          .READ_FIRST(!PIPELINED)
      ) elements (
          .clk,
          .read_enable(g_port[copy].reading[0]),
          .read_address(rows[copy][ROW_W-1:SLOT_W]),
          .read_data(words_2[(copy*LANES+bank)*BANK_WORD_W+:BANK_WORD_W]),
          .shared_enable(writes_1[bank] || (copy == 0 && g_port[SHARED].reading[0])),
          .shared_write(slot_writes),
          .shared_address(rows[SHARED][ROW_W-1:SLOT_W]),
          .shared_write_data({VECTORS{write_data_1[bank*DATA_W+:DATA_W]}}),
          .shared_read_data(shared_word)
      );

      // Every copy is written, and the first also answers the shared port's reads.
      if (copy == 0) begin : g_first
        assign words_2[(SHARED*LANES+bank)*BANK_WORD_W+:BANK_WORD_W] = shared_word;
      end else begin : g_later
        logic unused_word;

        assign unused_word = ^shared_word;
      end
    end
  end

  // The instruction format has addresses for a larger memory than most builds have.
  logic unused_addresses;
  assign unused_addresses = ^addresses;
endmodule

`default_nettype wire
