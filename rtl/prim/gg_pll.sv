// SPDX-License-Identifier: Apache-2.0
// A board's clock, and a copy for the SDRAM that lags it by three quarters of a cycle.
//
// On an ECP5 the oscillator is multiplied by FEEDBACK_DIVIDER / OUTPUT_DIVIDER. Elsewhere both
// clocks are the oscillator itself. `rst` is synchronous to `clk`. It is high from power-up until
// the PLL has been locked for 16 cycles, and again if the lock is lost.

`default_nettype none

module gg_pll #(
    // verilator lint_off UNUSEDPARAM
    parameter int FEEDBACK_DIVIDER = 24,  // the VCO's frequency over the oscillator's
    parameter int OUTPUT_DIVIDER = 6  // from the VCO to both clocks
    // verilator lint_on UNUSEDPARAM
) (
    input  wire  oscillator,
    output logic clk,
    output logic lagging_clk,
    output logic rst
);
  logic locked, seen_locked;

`ifdef GG_ECP5
  localparam int LAG = 6 * OUTPUT_DIVIDER;  // in eighths of the VCO's cycle

  logic feedback;

  (* ICP_CURRENT = "12", LPF_RESISTOR = "8", MFG_ENABLE_FILTEROPAMP = "1", MFG_GMCREF_SEL = "2" *)
  EHXPLLL #(
      .CLKI_DIV(1),
      .CLKFB_DIV(1),
      .FEEDBK_PATH("INT_OS3"),
      .CLKOS3_ENABLE("ENABLED"),
      .CLKOS3_DIV(FEEDBACK_DIVIDER),
      .CLKOS3_CPHASE(FEEDBACK_DIVIDER - 1),
      .CLKOP_ENABLE("ENABLED"),
      .CLKOP_DIV(OUTPUT_DIVIDER),
      .CLKOP_CPHASE(OUTPUT_DIVIDER - 1),
      .CLKOS_ENABLE("ENABLED"),
      .CLKOS_DIV(OUTPUT_DIVIDER),
      .CLKOS_CPHASE(OUTPUT_DIVIDER - 1 + LAG / 8),
      .CLKOS_FPHASE(LAG % 8)
  ) pll (
      .CLKI(oscillator),
      .CLKFB(feedback),
      .CLKINTFB(feedback),
      .RST(1'b0),
      .STDBY(1'b0),
      .PHASESEL0(1'b0),
      .PHASESEL1(1'b0),
      .PHASEDIR(1'b1),
      .PHASESTEP(1'b1),
      .PHASELOADREG(1'b1),
      .PLLWAKESYNC(1'b0),
      .ENCLKOP(1'b0),
      .CLKOP(clk),
      .CLKOS(lagging_clk),
      .LOCK(locked)
  );
`else
  assign clk = oscillator;
  assign lagging_clk = oscillator;
  assign locked = 1'b1;
`endif

  gg_synchronizer lock_crossing (
      .clk,
      .source(locked),
      .synchronized(seen_locked)
  );

  // verilator lint_off PROCASSINIT
  logic [3:0] age = '0;
  logic resetting = 1'b1;
  // verilator lint_on PROCASSINIT

  assign rst = resetting;

  always_ff @(posedge clk) begin
    if (!seen_locked) age <= '0;
    else if (age != '1) age <= age + 1'b1;
    resetting <= age != '1;
  end
endmodule

`default_nettype wire
