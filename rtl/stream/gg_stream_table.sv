// SPDX-License-Identifier: Apache-2.0
// Constants that start as the memory image IMAGE and can be loaded again over the bus.
//
// `data` is row `row` one cycle after `enable`; a table of one row always outputs it. `load` is
// {data, row, table number, strobe}, and reaches every table. Reset leaves the contents alone.
//
// With REGISTERED, `data` follows `row` by two cycles with `enable`. A load then takes effect one
// cycle later, and its data must stay on the bus for that cycle. A read of that row in it is
// undefined.

`default_nettype none

`include "gg_assert.svh"

module gg_stream_table #(
    parameter int WIDTH = 8,  // bits in a row
    parameter int ROWS = 2,  // rows, at most 65,536
    parameter int TABLE = 0,  // the table's number on the load bus
    parameter bit REGISTERED = 0,  // adds a register on the RAM's output, and one on the load bus
    parameter IMAGE = "",  // a hexadecimal file with the table's initial rows, or "" for none
    // Bits in the load bus: its header and the design's widest row.
    parameter int LOAD_W = gg_stream_pkg::LOAD_HEADER_W + WIDTH,
    localparam int ROW_W  = gg_stream_pkg::index_bits(ROWS)
) (
    input  wire               clk,
    input  wire  [LOAD_W-1:0] load,
    input  wire               enable,
    input  wire  [ ROW_W-1:0] row,
    output logic [ WIDTH-1:0] data
);
  if (LOAD_W < gg_stream_pkg::LOAD_HEADER_W + WIDTH || ROW_W > 16) begin : g_illegal
    $error("gg_stream_table: a row must fit the load bus, and ROWS be at most 65536");
  end

  logic [ROW_W-1:0] loaded_row;
  logic selected, loading, unused;

  assign selected = load[0] && load[15:1] == 15'(TABLE);
  assign unused   = &{1'b0, load, loaded_row, enable, row};

  if (REGISTERED) begin : g_late_load
    // With no power-up value, this could overwrite a row of the image at the first clock edge.
    // verilator lint_off PROCASSINIT
    logic was_selected = 1'b0;
    // verilator lint_on PROCASSINIT

    assign loading = was_selected;

    always_ff @(posedge clk) begin
      was_selected <= selected;
      if (selected) loaded_row <= load[16+:ROW_W];
    end

`ifdef GG_ASSERTIONS
    logic [WIDTH-1:0] announced;

    always_ff @(posedge clk) if (selected) announced <= load[gg_stream_pkg::LOAD_HEADER_W+:WIDTH];
`endif

    `GG_ASSUME_NO_RESET(data_stays_for_a_cycle,
                        !loading || load[gg_stream_pkg::LOAD_HEADER_W+:WIDTH] == announced)
  end else begin : g_direct_load
    assign loading = selected;
    assign loaded_row = load[16+:ROW_W];
  end

  if (ROWS == 1) begin : g_register
    logic [WIDTH-1:0] words[0:0];  // an array, because $readmemh fills nothing else

    if (IMAGE != "") begin : g_image
      initial $readmemh(IMAGE, words);
    end

    assign data = words[0];

    always @(posedge clk) if (loading) words[0] <= load[gg_stream_pkg::LOAD_HEADER_W+:WIDTH];
  end else begin : g_memory
    logic [WIDTH-1:0] read_data;

    gg_ram #(
        .WIDTH(WIDTH),
        .DEPTH(ROWS),
        .READ_FIRST(!REGISTERED),
        .IMAGE(IMAGE)
    ) storage (
        .clk,
        .write_enable(loading),
        .write_address(loaded_row),
        .write_data(load[gg_stream_pkg::LOAD_HEADER_W+:WIDTH]),
        .read_enable(enable),
        .read_address(row),
        .read_data
    );

    gg_delay_line #(
        .WIDTH (WIDTH),
        .CYCLES(int'(REGISTERED))
    ) output_register (
        .clk,
        .enable,
        .data(read_data),
        .delayed(data)
    );
  end
endmodule

`default_nettype wire
