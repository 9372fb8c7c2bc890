// One lane's activation table. `result` is `code`, or with `enable` the table's value for it.
//
// With 8 bits there is an entry for each code, and the latency is two cycles. With 16 there are 512
// segments, each entry holding the knots at its two ends (the lower one in the low half), and the
// latency is five. Entries are in the order of their codes, from the most negative.
module gg_array_table #(
    parameter int DATA_W = 8,
    localparam int INDEX_W = DATA_W == 8 ? 8 : 9,
    localparam int ENTRY_W = DATA_W == 8 ? 8 : 32
) (
    input  logic               clk,
    input  logic               write_enable,
    input  logic [INDEX_W-1:0] write_index,
    input  logic [ENTRY_W-1:0] write_entry,
    input  logic               enable,
    input  logic [ DATA_W-1:0] code,
    output logic [ DATA_W-1:0] result
);
  logic [INDEX_W-1:0] index;
  logic [DATA_W-1:0] code_1;
  logic enable_1;

  assign index = {!code[DATA_W-1], code[DATA_W-2-:INDEX_W-1]};

  always_ff @(posedge clk) {enable_1, code_1} <= {enable, code};

  if (DATA_W == 8) begin : g_direct
    // Sixteen lanes would take eight block RAMs, which the large build needs for activations.
    (* ram_style = "distributed" *) logic [7:0] entries[256];
    logic [7:0] entry_1;

    always_ff @(posedge clk) begin
      if (write_enable) entries[write_index] <= write_entry;
      if (enable) entry_1 <= entries[index];
      result <= enable_1 ? entry_1 : code_1;
    end
  end else begin : g_interpolated
    logic [31:0] entry_1;
    logic signed [15:0] from_2, to_2;
    logic signed [16:0] slope_3;
    logic signed [7:0] fraction_2, fraction_3;
    logic signed [24:0] rise_4;
    logic [15:0] from_3, from_4;

    gg_ram #(
        .WIDTH(32),
        .DEPTH(512)
    ) entries (
        .write_address(write_index),
        .write_data(write_entry),
        .read_enable(enable),
        .read_address(index),
        .read_data(entry_1),
        .*
    );

    always_ff @(posedge clk) begin
      {to_2, from_2} <= enable_1 ? entry_1 : {code_1, code_1};
      fraction_2 <= {1'b0, code_1[6:0]};
      slope_3 <= 17'(to_2) - 17'(from_2);
      fraction_3 <= fraction_2;
      rise_4 <= slope_3 * fraction_3;
      {from_3, from_4} <= {from_2, from_3};
      result <= 16'((25'({from_4, 7'd64}) + rise_4) >> 7);
    end
  end
endmodule
