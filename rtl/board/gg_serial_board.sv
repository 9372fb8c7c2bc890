// SPDX-License-Identifier: Apache-2.0
// All that stands between an engine and the pins of a board with an SDRAM and a serial port.
//
//   oscillator --> gg_pll --> clk, rst
//   uart <--> gg_uart_bridge <--> gg_serial_decoder --> m_axil (the engine), mover_* (its mover)
//                                        |
//   s_axi (the engine) <--------> gg_axi_sdram <--> sdram
//
// The baud rate, the refresh and the power-up wait are timed by the oscillator. So the PLL may be
// set to any clock from 50 MHz up to the one that the SDRAM's delays were counted for. `status` is
// {the engine's interrupt, a request is arriving, the SDRAM is initialized, a heartbeat}, for LEDs.

`default_nettype none

`include "gg_axi.svh"
`include "gg_sdram.svh"

module gg_serial_board #(
    parameter logic [31:0] BOARD_ID = 0,  // tells the host which board this is
    parameter logic [31:0] ENGINE_ID = 0,  // and which engine
    parameter int OSCILLATOR_HZ = 25_000_000,  // the frequency of `oscillator`
    parameter int BAUD = 3_000_000,  // bits a second, below an eighth of OSCILLATOR_HZ
    parameter int REFRESH_HZ = 129_000,  // refresh commands a second
    parameter int FEEDBACK_DIVIDER = 24,  // the PLL multiplies the oscillator by this,
    parameter int OUTPUT_DIVIDER = 6,  // and divides it by this
    `GG_SDRAM_PARAMETERS,  // the chip's size and timing
    parameter int READERS = 2  // AXI4 read ports, side by side in each signal
) (
    input  wire        oscillator,
    input  wire        uart_rx,
    output logic       uart_tx,
    output logic [3:0] status,

    output logic                sdram_clk,
    output logic                sdram_ras_n,
    output logic                sdram_cas_n,
    output logic                sdram_we_n,
    output logic [         1:0] sdram_ba,
    output logic [   ROW_W-1:0] sdram_a,
    output logic [DATA_W/8-1:0] sdram_dqm,
    inout  wire  [  DATA_W-1:0] sdram_dq,

    output logic clk,
    output logic rst,
    input  wire  irq,

    output logic        write_enable,
    output logic [ 5:0] write_address,
    output logic [31:0] write_data,
    input  wire  [31:0] mover_beats,
    input  wire  [ 2:0] mover_status,

    `GG_AXIL_MASTER(m_axil, 12),
    `GG_AXI_READ_SIGNALS(s_axi, input wire, output logic, [READERS-1:0], READERS, 32, 64),
    `GG_AXI_WRITE_SIGNALS(s_axi, input wire, output logic, , 1, 32, 64)
);
  localparam int MEMORY_ADDRESS_W = ROW_W + 2 + COLUMN_W + $clog2(DATA_W / 8);

  logic [31:0] address, read_word, memory_word;
  logic chip_clk, own_rst, baud_tick, refresh_tick, clock_unit_tick, heartbeat;
  logic request, write, done, failed, memory_initialized, memory_request, memory_done;

  assign write_address = {address[5:2], 2'b00};
  assign status = {irq, !uart_rx, memory_initialized, heartbeat};

  gg_pll #(
      .FEEDBACK_DIVIDER(FEEDBACK_DIVIDER),
      .OUTPUT_DIVIDER(OUTPUT_DIVIDER)
  ) pll (
      .oscillator,
      .clk,
      .lagging_clk(chip_clk),
      .rst(own_rst)
  );

  // The engine's reset is a register of its own, which the placer can put among its loads.
  // verilator lint_off PROCASSINIT
  logic engine_rst = 1'b1;
  // verilator lint_on PROCASSINIT

  assign rst = engine_rst;
  always_ff @(posedge clk) engine_rst <= own_rst;

  gg_tick_generator #(
      .OSCILLATOR_HZ(OSCILLATOR_HZ),
      .RATE_HZ(8 * BAUD)
  ) baud_timer (
      .oscillator,
      .clk,
      .tick(baud_tick)
  );

  gg_tick_generator #(
      .OSCILLATOR_HZ(OSCILLATOR_HZ),
      .RATE_HZ(REFRESH_HZ)
  ) refresh_timer (
      .oscillator,
      .clk,
      .tick(refresh_tick)
  );

  gg_tick_generator #(
      .OSCILLATOR_HZ(OSCILLATOR_HZ),
      .RATE_HZ(gg_serial_registers_pkg::CLOCK_UNIT_HZ)
  ) clock_unit_timer (
      .oscillator,
      .clk,
      .tick(clock_unit_tick)
  );

  gg_uart_bridge bridge (
      .clk,
      .rst(own_rst),
      .baud_tick,
      .rx (uart_rx),
      .tx (uart_tx),
      .request,
      .write,
      .address,
      .write_data,
      .done,
      .failed,
      .read_word
  );

  gg_serial_decoder #(
      .BOARD_ID(BOARD_ID),
      .ENGINE_ID(ENGINE_ID),
      .MEMORY_ADDRESS_W(MEMORY_ADDRESS_W),
      .MEMORY_DATA_W(DATA_W)
  ) decoder (
      .clk,
      .rst(own_rst),
      .clock_unit_tick,
      .irq,
      .heartbeat,
      .request,
      .write,
      .address,
      .write_data,
      .done,
      .failed,
      .read_word,
      `GG_AXIL_CONNECT(m_axil, m_axil),
      .mover_write(write_enable),
      .mover_beats,
      .mover_status,
      .memory_initialized,
      .memory_request,
      .memory_done,
      .memory_word
  );

  gg_axi_sdram #(
      `GG_SDRAM_OVERRIDES,
      .READERS(READERS),
      .BASE(gg_serial_registers_pkg::MEMORY_BASE)
  ) memory (
      .clk,
      .rst(own_rst),
      .refresh_tick,
      .initialized(memory_initialized),
      `GG_AXI_READ_CONNECT_EXCEPT_IDS(s_axi, s_axi),
      `GG_AXI_WRITE_CONNECT_EXCEPT_IDS(s_axi, s_axi),
      .host_request(memory_request),
      .host_write(write),
      .host_address(address[MEMORY_ADDRESS_W-1:2]),
      .host_write_data(write_data),
      .host_done(memory_done),
      .host_read_data(memory_word),
      .chip_clk,
      .sdram_clk,
      .sdram_ras_n,
      .sdram_cas_n,
      .sdram_we_n,
      .sdram_ba,
      .sdram_a,
      .sdram_dqm,
      .sdram_dq
  );
endmodule

`default_nettype wire
