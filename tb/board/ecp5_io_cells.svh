// Our models of the ECP5 cells that gg_pll and gg_sdram_pins instantiate, for `pins_bench`.
//
// The delays are assumed: 3 ns from an output register to the chip, and 6 ns from the chip's clock
// edge, through its access time and the input buffer, to an input register.

module EHXPLLL #(
    parameter CLKI_DIV = 1, CLKFB_DIV = 1, FEEDBK_PATH = "",
    parameter CLKOP_ENABLE = "", CLKOP_DIV = 1, CLKOP_CPHASE = 0,
    parameter CLKOS_ENABLE = "", CLKOS_DIV = 1, CLKOS_CPHASE = 0, CLKOS_FPHASE = 0,
    parameter CLKOS3_ENABLE = "", CLKOS3_DIV = 1, CLKOS3_CPHASE = 0
) (
    input wire CLKI, CLKFB, RST, STDBY, PHASESEL0, PHASESEL1, PHASEDIR, PHASESTEP, PHASELOADREG,
    input wire PLLWAKESYNC, ENCLKOP,
    output bit CLKINTFB, CLKOP, CLKOS, LOCK
);
  localparam real INPUT_NS = 40.0, START_NS = 101.3;
  localparam real VCO_NS = INPUT_NS * CLKI_DIV / CLKFB_DIV / CLKOS3_DIV;

  initial begin
    #(START_NS + VCO_NS * CLKOP_CPHASE);
    forever #(VCO_NS * CLKOP_DIV / 2) CLKOP = !CLKOP;
  end
  initial begin
    #(START_NS + VCO_NS * (CLKOS_CPHASE + CLKOS_FPHASE / 8.0));
    forever #(VCO_NS * CLKOS_DIV / 2) CLKOS = !CLKOS;
  end
  initial #1000 LOCK = 1'b1;
endmodule

module ODDRX1F (input wire SCLK, RST, D0, D1, output bit Q);
  always @(SCLK) Q <= #3 SCLK ? D0 : D1;
endmodule

module OFS1P3BX (input wire SCLK, SP, PD, D, output bit Q = 1'b1);
  always @(posedge SCLK) if (Q != D) Q <= #3 D;
endmodule

module IFS1P3BX (input wire SCLK, SP, PD, D, output bit Q = 1'b1);
  bit arrived;

  always @(D) arrived <= #6 D;
  always @(posedge SCLK) Q <= arrived;
endmodule

module BB (input wire I, T, output wire O, inout wire B);
  assign B = T ? 1'bz : I;
  assign O = B;
endmodule
