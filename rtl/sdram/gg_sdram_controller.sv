// SPDX-License-Identifier: Apache-2.0
// Turns requests for 64-bit beats into the commands of a single-data-rate SDRAM with four banks.
//
// One row is open at a time. Within it the data pins are busy in every cycle, and a change of row
// costs RP_CYCLES + RCD_CYCLES. A beat's address is {row, bank, column}. Requests run in order, at
// most one in two cycles, and `s_ready` is a register. A read's data is valid for one cycle, with
// its tag, and cannot be refused. With no BYTE_MASKS, a partial write first reads the beat.
//
// `refresh_tick` must come once in each refresh interval, or more often. It also times the
// power-up: POWER_UP_TICKS of waiting, eight refreshes, then the mode register. The `pin_*` signals
// are one register away from the pins in each direction: see `gg_sdram_pins`.

`default_nettype none

`include "gg_assert.svh"
`include "gg_sdram.svh"

module gg_sdram_controller #(
    `GG_SDRAM_PARAMETERS,  // the chip's size and timing
    parameter int TAG_W = 1,  // bits that a read carries along to its data
    localparam int WORDS = 64 / DATA_W,
    localparam int BEAT_COLUMN_W = COLUMN_W - $clog2(WORDS),
    localparam int ADDRESS_W = ROW_W + 2 + BEAT_COLUMN_W
) (
    input  wire  clk,
    input  wire  rst,
    input  wire  refresh_tick,
    output logic initialized,

    input  wire                  s_valid,
    output logic                 s_ready,
    input  wire                  s_write,
    input  wire  [ADDRESS_W-1:0] s_address,
    input  wire  [         63:0] s_data,
    input  wire  [          7:0] s_strobes,
    input  wire  [    TAG_W-1:0] s_tag,

    output logic             read_valid,
    output logic [     63:0] read_data,
    output logic [TAG_W-1:0] read_tag,

    output logic [         2:0] pin_command,  // {RAS#, CAS#, WE#}
    output logic [         1:0] pin_bank,
    output logic [   ROW_W-1:0] pin_address,
    output logic [DATA_W/8-1:0] pin_masks,
    output logic                pin_drive,
    output logic [  DATA_W-1:0] pin_write_data,
    input  wire  [  DATA_W-1:0] pin_read_data
);
  if ((DATA_W != 16 && DATA_W != 32) || (CAS_LATENCY != 2 && CAS_LATENCY != 3)) begin : g_illegal
    $error("gg_sdram_controller: DATA_W must be 16 or 32, and CAS_LATENCY 2 or 3");
  end
  if (ROW_W < 11 || COLUMN_W > 10) begin : g_illegal_geometry
    $error("gg_sdram_controller: address pin 10 must be a row bit, and no column bit");
  end

  localparam logic [2:0] LOAD_MODE = 3'b000, REFRESH = 3'b001, PRECHARGE = 3'b010;
  localparam logic [2:0] ACTIVE = 3'b011, WRITE = 3'b100, READ = 3'b101, NOP = 3'b111;
  localparam logic [ROW_W-1:0] ALL_BANKS = ROW_W'(1 << 10);
  // Sequential bursts of one beat.
  localparam logic [ROW_W-1:0] MODE = ROW_W'(CAS_LATENCY << 4 | $clog2(WORDS));
  localparam int POWER_UP_REFRESHES = 8;
  localparam int LAST_TICK = POWER_UP_TICKS + POWER_UP_REFRESHES;
  localparam int TICKS_W = $clog2(LAST_TICK + 1);
  // The command's register, the two at the pins, the chip, and the words of the beat.
  localparam int READ_CYCLES = 3 + CAS_LATENCY + WORDS;
  // The read's data, and one cycle in which nothing drives the data pins.
  localparam int TURNAROUND_CYCLES = CAS_LATENCY + WORDS + 1;
  localparam int PAUSE_W = 16;

  if (RFC_CYCLES > PAUSE_W || RAS_CYCLES > PAUSE_W || RP_CYCLES > PAUSE_W || RCD_CYCLES > PAUSE_W
      || WORDS - 1 + WR_CYCLES > PAUSE_W || TURNAROUND_CYCLES > PAUSE_W) begin : g_illegal_timing
    $error("gg_sdram_controller: no delay may be over 16 cycles");
  end

  // A pause is a row of ones that shifts out, so that its end needs no comparison.
  function automatic logic [PAUSE_W-1:0] pause_if(input logic starts, input int cycles);
    return starts ? PAUSE_W'((1 << (cycles - 1)) - 1) : '0;
  endfunction

  // The request.
  logic writes, needs_old_data, awaits_old_data;
  logic [ROW_W+1:0] page;  // {row, bank}
  logic [BEAT_COLUMN_W-1:0] column;
  logic [63:0] data;
  logic [7:0] strobes;
  logic [TAG_W-1:0] tag;

  logic [PAUSE_W-1:0] command_pause, precharge_pause, write_pause;
  logic [TICKS_W-1:0] ticks;
  logic row_is_open, row_is_wrong, refresh_is_due, mode_is_due;
  logic may_access, all_closed, precharges, refreshes, loads_mode, activates, reads, stores;
  logic old_data_arrives;

  assign all_closed = !command_pause[0] && !row_is_open;
  assign may_access = !command_pause[0] && row_is_open && !row_is_wrong && !refresh_is_due
      && !s_ready;
  assign precharges = !command_pause[0] && row_is_open && (row_is_wrong || refresh_is_due)
      && !precharge_pause[0];
  assign refreshes = all_closed && refresh_is_due;
  assign loads_mode = all_closed && !refresh_is_due && mode_is_due;
  assign activates = all_closed && !refresh_is_due && initialized && !s_ready;
  assign reads = may_access && (!writes || needs_old_data);
  assign stores = may_access && writes && !needs_old_data && !awaits_old_data && !write_pause[0];

  always_ff @(posedge clk) begin
    if (s_ready) begin
      writes <= s_write;
      column <= s_address[BEAT_COLUMN_W-1:0];
      data <= s_data;
      strobes <= s_strobes;
      tag <= s_tag;
      needs_old_data <= !BYTE_MASKS && s_write && s_strobes != '1;
    end
    if (s_ready && s_valid) begin
      s_ready <= 1'b0;
      page <= s_address[ADDRESS_W-1:BEAT_COLUMN_W];
      row_is_wrong <= page != s_address[ADDRESS_W-1:BEAT_COLUMN_W];
    end
    if (activates) row_is_wrong <= 1'b0;
    if (stores || (reads && !writes)) s_ready <= 1'b1;

    if (!BYTE_MASKS && reads && writes) begin
      needs_old_data  <= 1'b0;
      awaits_old_data <= 1'b1;
    end
    if (old_data_arrives) begin
      awaits_old_data <= 1'b0;
      for (int lane = 0; lane < 8; lane++) begin
        if (!strobes[lane]) data[8*lane+:8] <= read_data[8*lane+:8];
      end
    end

    if (rst) begin
      s_ready <= 1'b1;
      {row_is_wrong, awaits_old_data, page} <= '0;
    end
  end

  always_ff @(posedge clk) begin
    command_pause <= command_pause >> 1 | pause_if(precharges, RP_CYCLES)
        | pause_if(refreshes || loads_mode, RFC_CYCLES) | pause_if(activates, RCD_CYCLES)
        | pause_if(reads || stores, WORDS);
    precharge_pause <= precharge_pause >> 1 | pause_if(activates, RAS_CYCLES)
        | pause_if(stores, WORDS - 1 + WR_CYCLES);
    write_pause <= write_pause >> 1 | pause_if(reads, TURNAROUND_CYCLES);

    if (precharges) row_is_open <= 1'b0;
    if (activates) row_is_open <= 1'b1;
    if (refreshes) refresh_is_due <= 1'b0;
    if (loads_mode) begin
      mode_is_due <= 1'b0;
      initialized <= 1'b1;
    end
    if (refresh_tick) begin
      if (ticks != TICKS_W'(LAST_TICK)) ticks <= ticks + 1'b1;
      if (ticks >= TICKS_W'(POWER_UP_TICKS)) refresh_is_due <= 1'b1;
      if (ticks == TICKS_W'(POWER_UP_TICKS)) row_is_open <= 1'b1;  // so PRECHARGE comes first
      if (ticks == TICKS_W'(LAST_TICK - 1)) mode_is_due <= 1'b1;
    end

    if (rst) begin
      {command_pause, precharge_pause, write_pause} <= '0;
      {ticks, row_is_open, refresh_is_due, mode_is_due, initialized} <= '0;
    end
  end

  logic [63:0] unsent;
  logic [7:0] unsent_masks;
  // The chip must see no command between the FPGA's configuration and the first edge of the reset.
  // verilator lint_off PROCASSINIT
  logic [2:0] command = NOP;
  logic [WORDS-1:0] driving = '0;
  // verilator lint_on PROCASSINIT

  assign pin_command = command;
  assign pin_write_data = unsent[DATA_W-1:0];
  assign pin_masks = unsent_masks[DATA_W/8-1:0];
  assign pin_drive = driving[0];

  always_ff @(posedge clk) begin
    command <= precharges ? PRECHARGE : refreshes ? REFRESH : loads_mode ? LOAD_MODE
        : activates ? ACTIVE : reads ? READ : stores ? WRITE : NOP;
    // Each is what the next command needs, in whichever cycle that comes.
    pin_bank <= initialized ? page[1:0] : '0;
    if (!row_is_open) pin_address <= initialized ? page[ROW_W+1:2] : MODE;
    else if (row_is_wrong || refresh_is_due) pin_address <= ALL_BANKS;
    else pin_address <= ROW_W'(column) << $clog2(WORDS);

    unsent <= driving[1] ? unsent >> DATA_W : data;
    unsent_masks <= stores && BYTE_MASKS ? ~strobes : unsent_masks >> DATA_W / 8;
    driving <= stores ? '1 : driving >> 1;
    read_data <= {pin_read_data, read_data[63:DATA_W]};

    if (!initialized) unsent_masks <= '1;
    if (rst) begin
      command <= NOP;
      driving <= '0;
    end
  end

  logic [READ_CYCLES-1:0] reads_under_way, merges_under_way;

  assign read_valid = reads_under_way[0];
  assign old_data_arrives = merges_under_way[0];

  always_ff @(posedge clk) begin
    reads_under_way  <= {reads && !writes, reads_under_way[READ_CYCLES-1:1]};
    merges_under_way <= {!BYTE_MASKS && reads && writes, merges_under_way[READ_CYCLES-1:1]};
    if (rst) {reads_under_way, merges_under_way} <= '0;
  end

  gg_delay_line #(
      .WIDTH (TAG_W),
      .CYCLES(READ_CYCLES)
  ) tags (
      .clk,
      .enable (1'b1),
      .data   (tag),
      .delayed(read_tag)
  );

  `GG_ASSUME_STABLE(request_is_stable, s_valid, s_ready, {s_write, s_address})
  `GG_ASSERT(one_command_at_a_time,
             3'(precharges) + 3'(refreshes) + 3'(loads_mode) + 3'(activates) + 3'(reads)
             + 3'(stores) <= 3'd1)
  `GG_ASSERT(old_data_is_awaited, !old_data_arrives || awaits_old_data)
endmodule

`default_nettype wire
