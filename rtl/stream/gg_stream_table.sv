// Constants that start as the memory image IMAGE and can be loaded again over the bus.
//
// `data` shows `row` one cycle after `enable`; a table of one row shows it always. `load` is
// {data, row, table number, strobe}, and reaches every table. Reset leaves the contents alone.
module gg_stream_table #(
    parameter  int WIDTH  = 8,
    parameter  int ROWS   = 2,
    parameter  int TABLE  = 0,
    parameter      IMAGE  = "",
    parameter  int LOAD_W = gg_stream_pkg::LOAD_HEADER_W + WIDTH,
    localparam int ROW_W  = gg_stream_pkg::index_bits(ROWS)
) (
    input  logic              clk,
    input  logic [LOAD_W-1:0] load,
    input  logic              enable,
    input  logic [ ROW_W-1:0] row,
    output logic [ WIDTH-1:0] data
);
  if (LOAD_W < gg_stream_pkg::LOAD_HEADER_W + WIDTH || ROW_W > 16) begin : g_illegal
    $error("gg_stream_table: a row must fit the load bus, and ROWS be at most 65536");
  end

  logic [WIDTH-1:0] words[0:ROWS-1];
  logic loading, unused;

  if (IMAGE != "") begin : g_image
    initial $readmemh(IMAGE, words);
  end

  assign loading = load[0] && load[15:1] == 15'(TABLE);
  assign unused  = &{1'b0, load, enable, row};

  if (ROWS == 1) begin : g_register
    assign data = words[0];

    always @(posedge clk) if (loading) words[0] <= load[gg_stream_pkg::LOAD_HEADER_W+:WIDTH];
  end else begin : g_memory
    always @(posedge clk) begin
      if (loading) words[load[16+:ROW_W]] <= load[gg_stream_pkg::LOAD_HEADER_W+:WIDTH];
      if (enable) data <= words[row];
    end
  end
endmodule
