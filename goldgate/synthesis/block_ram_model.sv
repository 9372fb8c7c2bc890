// The behaviour of a RAMB18E1 (HALVES = 1) or RAMB36E1 (2), for simulating a netlist.
//
// It covers what Yosys maps: true and simple dual port, every width, byte enables, the three write
// modes and the latch reset. It has no output registers, cascade or ECC. A read on one port of a
// word that the other writes on the same edge gives the old word.
module block_ram_model #(
    parameter int HALVES = 2,
    parameter int READ_WIDTH_A = 0, READ_WIDTH_B = 0, WRITE_WIDTH_A = 0, WRITE_WIDTH_B = 0,
    parameter WRITE_MODE_A = "READ_FIRST", WRITE_MODE_B = "READ_FIRST",
    parameter logic [18*HALVES-1:0] INIT_A = 0, INIT_B = 0, SRVAL_A = 0, SRVAL_B = 0,
    parameter logic [16384*HALVES-1:0] DATA = 0,
    parameter logic [2048*HALVES-1:0] PARITY = 0
) (
    input  logic                 CLKARDCLK, CLKBWRCLK, ENARDEN, ENBWREN, RSTRAMARSTRAM, RSTRAMB,
    input  logic [11+2*HALVES:0] ADDRARDADDR, ADDRBWRADDR,
    input  logic [ 2*HALVES-1:0] WEA,
    input  logic [ 4*HALVES-1:0] WEBWE,
    input  logic [16*HALVES-1:0] DIADI, DIBDI,
    input  logic [ 2*HALVES-1:0] DIPADIP, DIPBDIP,
    output logic [16*HALVES-1:0] DOADO, DOBDO,
    output logic [ 2*HALVES-1:0] DOPADOP, DOPBDOP
);
  localparam int BITS = 16384 * HALVES;
  // The widest simple-dual-port word spreads over both ports' pins.
  localparam bit WIDE_READ = READ_WIDTH_A == 36 * HALVES;
  localparam bit WIDE_WRITE = WRITE_WIDTH_B == 36 * HALVES;

  logic [BITS-1:0] data = DATA;
  logic [BITS/8-1:0] parity = PARITY;
  logic [71:0] latch_a = unpack(INIT_A, WIDE_READ ? INIT_B : '0, READ_WIDTH_A);
  logic [71:0] latch_b = unpack(INIT_B, '0, READ_WIDTH_B);

  // A word is eight bits of parity above 64 of data, each filled from the bottom.
  function automatic logic [71:0] unpack(input logic [35:0] low, high, input int width);
    int bits = width == 36 * HALVES ? 16 * HALVES : data_bits(width);
    logic [63:0] mask = ~(~64'd0 << bits);
    return {
      8'(low >> bits) | 8'(high >> bits) << bits / 8, 64'(low) & mask | (64'(high) & mask) << bits
    };
  endfunction

  function automatic int data_bits(input int width);
    return width < 9 ? width : width / 9 * 8;
  endfunction

  function automatic logic [71:0] fetch(input int address, input int width);
    int first = address % BITS & -data_bits(width);
    fetch = '0;
    if (width < 9) for (int i = 0; i < width; i++) fetch[i] = data[first+i];
    for (int i = 0; i < width / 9; i++) begin
      fetch[8*i+:8] = data[first+8*i+:8];
      fetch[64+i]   = parity[first/8+i];
    end
  endfunction

  wire [71:0] word_a = {8'(DIPADIP), 64'(DIADI)};
  wire [71:0] word_b = WIDE_WRITE ? {8'({DIPBDIP, DIPADIP}), 64'({DIBDI, DIADI})}
                                  : {8'(DIPBDIP), 64'(DIBDI)};

  for (genvar p = 0; p < 2; p++) begin : g_port
    localparam int READ_WIDTH = p == 0 ? READ_WIDTH_A : READ_WIDTH_B;
    localparam int WRITE_WIDTH = p == 0 ? WRITE_WIDTH_A : WRITE_WIDTH_B;
    localparam MODE = p == 0 ? WRITE_MODE_A : WRITE_MODE_B;
    wire clk = p == 0 ? CLKARDCLK : CLKBWRCLK;
    wire enable = p == 0 ? ENARDEN : ENBWREN;
    wire [31:0] address = p == 0 ? ADDRARDADDR : ADDRBWRADDR;
    wire [7:0] lanes = WRITE_WIDTH == 0 ? '0 : p == 0 ? 8'(WEA) : 8'(WEBWE);
    wire [71:0] word = p == 0 ? word_a : word_b;

    always @(posedge clk) begin
      int first;
      logic [71:0] read;
      if (enable) begin
        first = address % BITS & -data_bits(WRITE_WIDTH);
        read  = fetch(address, READ_WIDTH);
        for (int i = 0; i < WRITE_WIDTH && WRITE_WIDTH < 9 && lanes[0]; i++) begin
          data[first+i] <= word[i];
          if (MODE == "WRITE_FIRST") read[i] = word[i];
        end
        for (int i = 0; i < WRITE_WIDTH / 9; i++) begin
          if (lanes[i]) begin
            {parity[first/8+i], data[first+8*i+:8]} <= {word[64+i], word[8*i+:8]};
            if (MODE == "WRITE_FIRST") {read[64+i], read[8*i+:8]} = {word[64+i], word[8*i+:8]};
          end
        end
        if (MODE != "NO_CHANGE" || lanes == 0) begin
          if (p == 0) latch_a <= read;
          else latch_b <= read;
        end
        if (p == 0 && RSTRAMARSTRAM) begin
          latch_a <= unpack(SRVAL_A, WIDE_READ ? SRVAL_B : '0, READ_WIDTH_A);
        end
        if (p == 1 && RSTRAMB) latch_b <= unpack(SRVAL_B, '0, READ_WIDTH_B);
      end
    end
  end

  assign DOADO = latch_a[16*HALVES-1:0];
  assign DOPADOP = latch_a[64+:2*HALVES];
  assign DOBDO = WIDE_READ ? latch_a[16*HALVES+:16*HALVES] : latch_b[16*HALVES-1:0];
  assign DOPBDOP = WIDE_READ ? latch_a[64+2*HALVES+:2*HALVES] : latch_b[64+:2*HALVES];
endmodule
