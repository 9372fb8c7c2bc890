// SPDX-License-Identifier: Apache-2.0
// Takes each of the bridge's accesses to the block at its address, and holds the board's registers.
//
//   0x0000       the engine's registers, on `m_axil`
//   BOARD_BASE   board_registers.rdl; writes go out as strobes, for a `gg_stream_mover`
//   SERIAL_BASE  serial_registers.rdl
//   MEMORY_BASE  the SDRAM
//
// Any other address fails. `gg_request_executor` describes the accesses.

`default_nettype none

`include "gg_assert.svh"
`include "gg_axi.svh"

module gg_serial_decoder
  import gg_serial_registers_pkg::*;
#(
    parameter logic [31:0] BOARD_ID = 0,  // tells the host which board this is
    parameter logic [31:0] ENGINE_ID = 0,  // and which engine
    parameter int MEMORY_ADDRESS_W = 25,  // bits in the address of a byte of the SDRAM
    parameter int MEMORY_DATA_W = 16  // its data pins
) (
    input  wire  clk,
    input  wire  rst,
    input  wire  clock_unit_tick,  // CLOCK_UNIT_HZ of them in a second
    input  wire  irq,
    output logic heartbeat,

    input  wire         request,
    input  wire         write,
    input  wire  [31:0] address,
    input  wire  [31:0] write_data,
    output logic        done,
    output logic        failed,
    output logic [31:0] read_word,

    `GG_AXIL_MASTER(m_axil, 12),

    output logic        mover_write,
    input  wire  [31:0] mover_beats,
    input  wire  [ 2:0] mover_status,

    input  wire         memory_initialized,
    output logic        memory_request,
    input  wire         memory_done,
    input  wire  [31:0] memory_word
);
  localparam int HEARTBEAT_BIT = 26;  // 0.75 Hz at 100 MHz
  localparam int SHELL_IDENTITY = gg_board_registers_pkg::IDENTITY_ADDRESS;
  localparam int SHELL_IRQ = gg_board_registers_pkg::ENGINE_IRQ_ADDRESS;
  localparam int SHELL_BEATS = gg_board_registers_pkg::BEATS_ADDRESS;
  localparam int SHELL_STATUS = gg_board_registers_pkg::STATUS_ADDRESS;

  logic [31:0] cycles, shell_word, own_word;
  logic [15:0] clock, since_tick;
  logic [5:0] offset;
  logic in_engine, in_shell, in_own, in_memory, has_ticked, engine_answers, unused_inputs;

  assign offset = {address[5:2], 2'b00};
  assign heartbeat = cycles[HEARTBEAT_BIT];
  assign m_axil_awaddr = address[11:0];
  assign m_axil_araddr = address[11:0];
  assign m_axil_wdata = write_data;
  assign {m_axil_wstrb, m_axil_bready, m_axil_rready} = '1;
  assign engine_answers = m_axil_bvalid || m_axil_rvalid;
  assign unused_inputs = ^{m_axil_bresp[0], m_axil_rresp[0]};

  always_ff @(posedge clk) begin
    in_engine <= address[31:12] == '0;
    in_shell <= address[31:6] == 26'(BOARD_BASE >> 6);
    in_own <= address[31:6] == 26'(SERIAL_BASE >> 6);
    in_memory <= address >> MEMORY_ADDRESS_W == MEMORY_BASE >> MEMORY_ADDRESS_W;

    mover_write <= request && in_shell && write;
    memory_request <= request && in_memory;
    if (m_axil_awready) m_axil_awvalid <= 1'b0;
    if (m_axil_wready) m_axil_wvalid <= 1'b0;
    if (m_axil_arready) m_axil_arvalid <= 1'b0;
    if (request && in_engine && write) {m_axil_awvalid, m_axil_wvalid} <= '1;
    if (request && in_engine && !write) m_axil_arvalid <= 1'b1;

    done <= in_engine ? engine_answers : in_memory ? memory_done : request;
    failed <= in_engine ? (write ? m_axil_bresp[1] : m_axil_rresp[1])
        : !(in_shell || in_own || in_memory);
    read_word <= in_engine ? m_axil_rdata : in_memory ? memory_word
        : in_shell ? shell_word : own_word;

    if (rst) begin
      {mover_write, memory_request, done} <= '0;
      {m_axil_awvalid, m_axil_wvalid, m_axil_arvalid} <= '0;
    end
  end

  always_ff @(posedge clk) begin
    case (int'(offset))
      SHELL_IDENTITY: shell_word <= gg_board_registers_pkg::IDENTITY_RESET;
      SHELL_IRQ: shell_word <= 32'(irq);
      SHELL_BEATS: shell_word <= mover_beats;
      SHELL_STATUS: shell_word <= 32'(mover_status);
      default: shell_word <= '0;
    endcase
    case (int'(offset))
      IDENTITY_ADDRESS: own_word <= IDENTITY_RESET;
      BOARD_ID_ADDRESS: own_word <= BOARD_ID;
      ENGINE_ID_ADDRESS: own_word <= ENGINE_ID;
      MEMORY_ADDRESS: own_word <= 32'({memory_initialized, 8'(MEMORY_DATA_W), 8'(MEMORY_ADDRESS_W)});
      CLOCK_ADDRESS: own_word <= 32'(clock);
      CYCLES_ADDRESS: own_word <= cycles;
      default: own_word <= '0;
    endcase

    cycles <= cycles + 1'b1;
    since_tick <= clock_unit_tick ? 16'd1 : since_tick + 1'b1;
    if (clock_unit_tick) has_ticked <= 1'b1;
    if (clock_unit_tick && has_ticked) clock <= since_tick;
    if (rst) {cycles, clock, has_ticked} <= '0;
  end

  `GG_ASSERT(one_block_has_the_address,
             !request || 3'(in_engine) + 3'(in_shell) + 3'(in_own) + 3'(in_memory) <= 3'd1)
endmodule

`default_nettype wire
