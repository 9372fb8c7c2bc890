// The behaviour of the ECP5's multiplier, block RAM and LUT RAM, for simulating a routed netlist.
// Yosys has none for the first two. They follow Lattice's guides, and were compared with no chip.

// MULT18X18D with its operand and product registers, on one clock and with no reset.
module ecp5_multiplier #(
    parameter bit REGISTER_A = 0, REGISTER_B = 0, REGISTER_PRODUCT = 0
) (
    input  wire        clk, enable_a, enable_b, enable_product, signed_a, signed_b,
    input  wire [17:0] a, b,
    output wire [35:0] product
);
  logic signed [18:0] held_a = '0, held_b = '0;
  logic [35:0] held_product = '0;

  wire signed [18:0] given_a = {signed_a & a[17], a}, given_b = {signed_b & b[17], b};
  wire signed [18:0] operand_a = REGISTER_A ? held_a : given_a;
  wire signed [18:0] operand_b = REGISTER_B ? held_b : given_b;
  wire signed [35:0] result = operand_a * operand_b;

  assign product = REGISTER_PRODUCT ? held_product : result;

  always @(posedge clk) begin
    if (enable_a) held_a <= given_a;
    if (enable_b) held_b <= given_b;
    if (enable_product) held_product <= result;
  end
endmodule

// DP16KD: 512 words of four 9-bit lanes. A port of 1, 2 or 4 bits leaves out each lane's ninth.
//
// A bit that one port reads while the other writes it is undefined in the chip. Here it reads as
// the inverse of its old value, so that a design that depends on it fails.
module ecp5_block_ram #(
    parameter int WIDTH_A = 18, WIDTH_B = 18,
    parameter WRITE_MODE_A = "NORMAL", WRITE_MODE_B = "NORMAL",
    parameter bit REGISTER_A = 0, REGISTER_B = 0, ASYNC_RESET = 0,
    parameter logic [512*36-1:0] CONTENTS = '0
) (
    input  wire        clk_a, enable_a, write_a, output_enable_a, reset_a,
    input  wire        clk_b, enable_b, write_b, output_enable_b, reset_b,
    input  wire [13:0] address_a, address_b,
    input  wire [35:0] write_data_a, write_data_b,
    output wire [35:0] read_data_a, read_data_b
);
  logic [35:0] words[512];
  logic [512*36-1:0] contents;  // Icarus would build the parameter anew for each word

  initial begin
    contents = CONTENTS;
    for (int at = 0; at < 512; at++) words[at] = contents[36*at+:36];
  end

  for (genvar p = 0; p < 2; p++) begin : g_port
    localparam int WIDTH = p == 0 ? WIDTH_A : WIDTH_B;
    localparam int LANE_W = WIDTH < 9 ? WIDTH : 9;
    localparam int LANES = WIDTH / LANE_W;
    localparam MODE = p == 0 ? WRITE_MODE_A : WRITE_MODE_B;

    wire clk = p == 0 ? clk_a : clk_b;
    wire enable = p == 0 ? enable_a : enable_b;
    wire write = enable && (p == 0 ? write_a : write_b);
    wire reset = p == 0 ? reset_a : reset_b;
    wire reset_at_once = ASYNC_RESET && reset;
    wire [13:0] address = p == 0 ? address_a : address_b;
    wire [35:0] data = p == 0 ? write_data_a : write_data_b;
    wire [8:0] row = address[13:5];
    wire [5:0] first = 6'(9 * (int'(address[4:3]) & -LANES))
                     + 6'(WIDTH < 9 ? int'(address[2:0]) & -WIDTH : 0);
    // The low address bits of a wide port enable its lanes.
    wire [3:0] lanes = LANES > 1 ? address[3:0] : 4'b0001;
    wire [35:0] in_lanes = {{9{lanes[3]}}, {9{lanes[2]}}, {9{lanes[1]}}, {9{lanes[0]}}};
    wire [35:0] written = write ? (in_lanes & ~({36{1'b1}} << WIDTH)) << first : '0;
    wire [35:0] collided = row == g_port[1-p].row ? g_port[1-p].written : '0;
    logic [35:0] latch = '0, held = '0;

    always @(posedge clk) begin
      for (int lane = 0; lane < LANES && write; lane++) begin
        if (lanes[lane]) words[row][int'(first)+9*lane+:LANE_W] <= data[9*lane+:LANE_W];
      end
    end

    always @(posedge clk or posedge reset_at_once) begin
      if (reset_at_once || reset) begin
        latch <= '0;
        held  <= '0;
      end else begin
        if (write && MODE == "WRITETHROUGH") begin
          latch <= data & in_lanes | words[row] >> first & ~in_lanes;
        end else if (enable && (!write || MODE == "READBEFOREWRITE")) begin
          latch <= (words[row] ^ collided) >> first;
        end
        if (p == 0 ? output_enable_a : output_enable_b) held <= latch;
      end
    end
  end

  assign read_data_a = REGISTER_A ? g_port[0].held : g_port[0].latch;
  assign read_data_b = REGISTER_B ? g_port[1].held : g_port[1].latch;
endmodule

// One LUT as sixteen bits of RAM.
module ecp5_lut_ram #(
    parameter logic [15:0] CONTENTS = '0
) (
    input  wire       clk, write, write_data,
    input  wire [3:0] write_address, read_address,
    output wire       read_data
);
  logic [15:0] bits = CONTENTS;

  assign read_data = bits[read_address];

  always @(posedge clk) if (write) bits[write_address] <= write_data;
endmodule
