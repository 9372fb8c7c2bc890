// A board's top with its oscillator and its SDRAM. Python works the two UART pins.
//
// "pins_settings.svh" has the chip's parameters, and the pins that only some boards have.

`default_nettype none

`ifdef GG_ECP5
`include "ecp5_io_cells.svh"
`endif

module pins_bench (
    input  wire        uart_rx,
    output wire        uart_tx,
    input  wire [12:0] address_pins_stuck_low,
    input  wire [ 3:0] mask_pins_stuck_high
);
  `include "pins_settings.svh"

  wire sdram_clk, sdram_ras_n, sdram_cas_n, sdram_we_n;
  wire [1:0] sdram_ba;
  wire [ROW_W-1:0] sdram_a;
  wire [DATA_W-1:0] sdram_dq;
  wire [DATA_W/8-1:0] sdram_dqm;
  bit oscillator = 1'b0;
  bit [2:0] claim = 3'd1;  // the model's first command gives it the whole memory

  initial forever #(500.0 / OSCILLATOR_MHZ) oscillator = !oscillator;
  always @(posedge sdram_clk) claim <= '0;

  goldgate_board dut (
      .oscillator,
      .uart_rx,
      .uart_tx,
      .led(),
`ifdef HAS_MASKS
      .sdram_cke(),
      .sdram_cs_n(),
      .sdram_dqm,
`endif
      .sdram_clk,
      .sdram_ras_n,
      .sdram_cas_n,
      .sdram_we_n,
      .sdram_ba,
      .sdram_a,
      .sdram_dq
  );
`ifndef HAS_MASKS
  assign sdram_dqm = '0;
`endif

  sdram_model #(`SDRAM_CHIP_PARAMETERS) chip (
      .clk(sdram_clk),
      .ras_n(sdram_ras_n),
      .cas_n(sdram_cas_n),
      .we_n(sdram_we_n),
      .ba(sdram_ba),
      .a(sdram_a & ~address_pins_stuck_low[ROW_W-1:0]),
      .dqm(sdram_dqm | mask_pins_stuck_high[DATA_W/8-1:0]),
      .dq(sdram_dq),
      .cycle(64'd0),
      .command(claim),
      .command_word(32'd0),
      .command_words(32'(MEMORY_BYTES / 8))
  );
endmodule

`default_nettype wire
