// SPDX-License-Identifier: Apache-2.0
// The digit reader's registers (reader_registers.rdl), its interrupt, and the tables' load bus.

`default_nettype none

`include "gg_register_port.svh"

module gg_reader_control
  import gg_reader_registers_pkg::*;
#(
    parameter int STAGES = 1,  // stages whose working cycles are counted
    parameter int LOAD_W = 64,  // bits in the load bus: its header and the design's widest row
    parameter logic [1:0] FIRST_SOURCE = READER_SOURCE_STREAM,  // the source of frames after reset
    parameter bit REGISTERED = 0,  // adds a register before the load bus, and after the counters
    // Identifies the network's stages, for the driver to check.
    parameter logic [31:0] SIGNATURE = 0,
    parameter logic [31:0] WEIGHTS = 0  // the checksum of the tables' initial contents
) (
    input wire clk,
    input wire rst,

    `GG_REGISTER_SLAVE(12),

    output logic              irq,
    output logic [       1:0] source,
    output logic              clear,
    output logic              play,
    output logic [LOAD_W-1:0] load,
    output logic [      31:0] frames,

    input wire                 publish,
    input wire                 too_short,
    input wire                 too_long,
    input wire                 busy,
    input wire [         31:0] score,
    input wire [          7:0] held_class,
    input wire [         31:0] held_frame,
    input wire [          7:0] newest_class,
    input wire [         31:0] first_result,
    input wire [         31:0] last_result,
    input wire [STAGES*32-1:0] work
);
  localparam int ROW_W = LOAD_W - gg_stream_pkg::LOAD_HEADER_W;

  if (STAGES > WORK_COUNT || ROW_W < 1) begin : g_illegal
    $error("gg_reader_control: too many STAGES, or no room for a row in LOAD_W");
  end

  logic [11:0] address;
  logic [2:0] events, enabled;
  logic [ROW_W-1:0] row;
  logic [31:0] row_word, addressed_work, stage_work;
  logic [11:0] work_address;
  logic row_shifts, unused_strobes;
  load_row_t destination;
  command_t command;
  // The tables keep their contents through a reset, so their checksum must too.
  // verilator lint_off PROCASSINIT
  logic [31:0] weights = WEIGHTS;
  // verilator lint_on PROCASSINIT

  assign load = {row, destination[31:1], destination.store && !rst};
  assign clear = command.clear;
  assign play = command.play;
  assign unused_strobes = ^write_strobes;  // every write is of a whole word

  gg_delay_line #(
      .WIDTH (33),
      .CYCLES(int'(REGISTERED))
  ) row_write (
      .clk,
      .enable(1'b1),
      .data({write_enable && int'(write_address) == LOAD_DATA_ADDRESS, write_data}),
      .delayed({row_shifts, row_word})
  );

  assign work_address = REGISTERED ? read_address : address;

  always_comb begin
    addressed_work = '0;
    for (int stage = 0; stage < STAGES; stage++) begin
      addressed_work |= int'(work_address) == WORK_ADDRESS + WORK_STRIDE * stage ?
          work[32*stage+:32] : '0;
    end
  end

  gg_delay_line #(
      .WIDTH (32),
      .CYCLES(int'(REGISTERED))
  ) work_read (
      .clk,
      .enable(1'b1),
      .data(addressed_work),
      .delayed(stage_work)
  );

  always_ff @(posedge clk) begin
    destination.store <= 1'b0;
    command <= '0;
    events <= events | {too_long, too_short, publish};
    irq <= (events & enabled) != '0;
    if (publish) frames <= frames + 1;
    if (read_enable) address <= read_address;
    if (row_shifts) row <= ROW_W'({row, row_word});
    if (write_enable) begin
      case (int'(write_address))
        CONTROL_ADDRESS: source <= write_data[1:0];
        STATUS_ADDRESS: events <= events & ~write_data[2:0] | {too_long, too_short, publish};
        INTERRUPTS_ADDRESS: enabled <= write_data[2:0];
        COMMAND_ADDRESS: command <= write_data[1:0];
        WEIGHTS_ADDRESS: if (!rst) weights <= write_data;
        LOAD_ROW_ADDRESS: destination <= write_data;
        default: ;
      endcase
    end
    if (rst) begin
      {events, enabled, irq, frames, command, destination} <= '0;
      source <= FIRST_SOURCE;
    end
  end

  always_comb begin
    case (int'(address))
      HELD_CLASS_ADDRESS: read_data = 32'(held_class);
      HELD_FRAME_ADDRESS: read_data = held_frame;
      NEWEST_CLASS_ADDRESS: read_data = 32'(newest_class);
      FRAMES_ADDRESS: read_data = frames;
      CONTROL_ADDRESS: read_data = 32'(source);
      STATUS_ADDRESS: read_data = 32'({busy, events});
      INTERRUPTS_ADDRESS: read_data = 32'(enabled);
      SIGNATURE_ADDRESS: read_data = SIGNATURE;
      WEIGHTS_ADDRESS: read_data = weights;
      FIRST_RESULT_ADDRESS: read_data = first_result;
      LAST_RESULT_ADDRESS: read_data = last_result;
      default: read_data = int'(address) < WORK_ADDRESS ? score : stage_work;
    endcase
  end
endmodule

`default_nettype wire
