// SPDX-License-Identifier: Apache-2.0
// Multipliers and RAMs between registers, some of which may move into them and some of which may
// not. Each `g_` block is one case. Everything has an initial value, so no output is ever X.

`default_nettype none

module registered_blocks (
    input  wire         clk,
    input  wire         rst,
    input  wire [  3:0] enable,
    input  wire [ 95:0] data,
    input  wire [  9:0] write_address,
    input  wire [  9:0] read_address,   // never the same as `write_address` in its low bits
    output wire [159:0] products,
    output wire [159:0] words
);
  wire stall = enable[0];

  for (genvar i = 0; i < 10; i++) begin : g_product
    localparam int OWN_ENABLE = 1, RESET = 2, TAPPED = 3, ONE_OPERAND = 4, STARTS_HIGH = 5;
    localparam int CONSTANT = 6, CHAINED = 7, UNSIGNED = 8, SHARED_OPERAND = 9;

    logic [7:0] a = i == STARTS_HIGH ? 8'h35 : 8'h00, b = '0;
    logic [15:0] product = '0;
    wire [7:0] left = i == CHAINED ? g_product[0].product[11:4] : a;
    wire [7:0] right = i == ONE_OPERAND ? data[8*i+9+:8] : i == CONSTANT ? 8'd93 : b;
    wire [15:0] result = i == UNSIGNED ? 16'(left) * 16'(right)
                                       : 16'(signed'(left) * signed'(right));

    always @(posedge clk) begin
      if (enable[1]) a <= data[8*i+:8];
      if (enable[2]) b <= data[8*i+9+:8];
      if (i == OWN_ENABLE ? enable[3] : !stall) product <= result;
      if (i == RESET && rst) product <= '0;
    end

    assign products[16*i+:16] = i == TAPPED ? product ^ result
                              : i == SHARED_OPERAND ? product ^ 16'(a) : product;
  end

  for (genvar i = 0; i < 5; i++) begin : g_ram
    localparam int WIDE = 0, NARROW = 1, RESET = 2, TAPPED = 3;
    localparam int WIDTH = i == WIDE ? 32 : i == NARROW ? 4 : 16;
    localparam int DEPTH = i == WIDE ? 512 : 1024;

    (* no_rw_check, ram_style = "block" *) logic [WIDTH-1:0] memory[DEPTH];
    logic [WIDTH-1:0] word = '0, held = '0;

    initial for (int at = 0; at < DEPTH; at++) memory[at] = WIDTH'(at * 32'h9e3779b1 >> i);

    always @(posedge clk) begin
      if (enable[0]) memory[write_address%DEPTH] <= data[i+:WIDTH];
      if (enable[1]) word <= memory[read_address%DEPTH];
      if (enable[2]) held <= word;
      if (i == RESET && rst) held <= '0;
    end

    assign words[i == WIDE ? 0 : 16*i+16+:i == WIDE ? 32 : 16] = i == TAPPED ? held ^ word : held;
  end

  if (1) begin : g_two_ports
    (* no_rw_check, ram_style = "block" *) logic [15:0] memory[1024];
    logic [15:0] first = '0, second = '0, first_held = '0, second_held = '0;

    initial for (int at = 0; at < 1024; at++) memory[at] = 16'(at * 77);

    always @(posedge clk) begin
      if (enable[3]) memory[write_address][7:0] <= data[7:0];
      if (enable[2]) memory[write_address][15:8] <= data[15:8];
      if (enable[3:2] == '0) first <= memory[write_address];
      second <= memory[read_address];
      if (!stall) first_held <= first;
      second_held <= second;
    end

    assign words[127:96] = {first_held, second_held};
  end

  if (1) begin : g_fabric
    (* ram_style = "distributed" *) logic [7:0] memory[32];
    logic [11:0] count = 12'h5a3, falling = '0;

    initial for (int at = 0; at < 32; at++) memory[at] = 8'(at * 37 + 11);

    always @(posedge clk) if (enable == '1) memory[write_address[4:0]] <= data[7:0];
    always @(negedge clk) falling <= count;

    always @(posedge clk or posedge rst) begin
      if (rst) count <= 12'h5a3;
      else count <= count - 12'(data[5:0]);
    end

    assign words[159:128] = {count, falling, memory[read_address[4:0]]};
  end
endmodule

`default_nettype wire
