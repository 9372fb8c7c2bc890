// SPDX-License-Identifier: Apache-2.0
// A single-data-rate SDRAM with four banks, CKE high and CS# low. For simulation only.
//
// It reports with `$error` each command that breaks the data sheet's timing, its power-up sequence
// or its refresh rate. Time is the count of clock edges times PERIOD_PS. Setup and hold times at
// the pins are not modelled, nor are auto precharge, BURST TERMINATE and interleaved bursts.
// The word at {row, bank, column} is that word of the back door's contents, lowest first.

`default_nettype none

module sdram_model #(
    parameter int DATA_W = 16,  // data pins
    parameter int ROW_W = 13,  // bits in a row address
    parameter int COLUMN_W = 9,  // bits in a column address
    parameter int PERIOD_PS = 10_000,  // of `clk`
    parameter int RCD_NS = 20,  // from ACTIVE to READ or WRITE
    parameter int RP_NS = 20,  // from PRECHARGE to the bank's next command
    parameter int RAS_NS = 45,  // from ACTIVE to PRECHARGE
    parameter int RC_NS = 70,  // from ACTIVE to ACTIVE in one bank
    parameter int RRD_NS = 15,  // from ACTIVE to ACTIVE in another bank
    parameter int RFC_NS = 70,  // from AUTO REFRESH to any command
    parameter int WR_NS = 20,  // from the last written word to PRECHARGE
    parameter int WR_CYCLES = 2,  // the same, for chips that count it in cycles
    parameter int MRD_CYCLES = 2,  // from LOAD MODE to any command
    parameter int LEAST_CAS_LATENCY = 3,  // at this clock
    parameter int OPEN_ROW_US = 100,  // the longest that a row may stay open
    parameter int POWER_UP_US = 200,  // of a running clock before the first command
    parameter int POWER_UP_REFRESHES = 8,  // before the first ACTIVE
    parameter int REFRESH_NS = 7812  // the longest average time between two AUTO REFRESH commands
) (
    input wire                clk,
    input wire                ras_n,
    input wire                cas_n,
    input wire                we_n,
    input wire [         1:0] ba,
    input wire [   ROW_W-1:0] a,
    input wire [DATA_W/8-1:0] dqm,
    inout wire [  DATA_W-1:0] dq,

    input wire [63:0] cycle,
    input wire [ 2:0] command,
    input wire [31:0] command_word,
    input wire [31:0] command_words
);
  localparam logic [2:0] LOAD_MODE = 3'b000, REFRESH = 3'b001, PRECHARGE = 3'b010;
  localparam logic [2:0] ACTIVE = 3'b011, WRITE = 3'b100, READ = 3'b101, NOP = 3'b111;
  localparam int LANES = DATA_W / 8, PARTS = 64 / DATA_W;
  localparam longint NS = 1000, US = 1000 * NS;
  // A data sheet bounds only the total in 64 ms. This is stricter, so that a short run shows a rate
  // that is too low: no refresh may be more than one interval late.
  localparam longint REFRESH_SLACK = 2 * REFRESH_NS * NS;

  `include "memory_contents.svh"

  // Times are in picoseconds, from an origin that makes 0 long ago.
  localparam longint POWER_ON = 1_000_000 * US;
  longint now = POWER_ON, refreshed_at = 0, mode_set_at = 0, refresh_deadline = 0;
  longint activated_at[4], precharged_at[4], stored_at[4];
  bit [ROW_W-1:0] rows[4];
  bit [3:0] is_open = '0, was_precharged = '0;
  int refreshes = 0, cas_latency = 0, burst_length = 0;

  bit burst_writes;
  bit [1:0] burst_bank;
  int burst_column, burst_left = 0;

  // Bit n is for the word that goes onto the pins n edges from now.
  bit [2:0] due = '0;
  bit [DATA_W-1:0] due_words[3];
  bit [DATA_W-1:0] driven;
  bit [LANES-1:0] drives = '0, last_dqm = '0;
  bit drove = 1'b0;

  wire [2:0] operation = {ras_n, cas_n, we_n};

  for (genvar lane = 0; lane < LANES; lane++) begin : g_lane
    assign dq[8*lane+:8] = drives[lane] ? driven[8*lane+:8] : 8'bz;
  end

  // One process touches the dynamic arrays, and Icarus takes no non-blocking assignment to them.
  /* verilator lint_off BLKSEQ */
  task automatic require_delay(input longint since, input longint least, input string rule);
    if (now - since < least) begin
      $error("SDRAM: %s is %0d ps, and must be at least %0d", rule, now - since, least);
    end
  endtask

  task automatic require_idle_banks(input string name);
    if (is_open != '0) $error("SDRAM: %s while a row is open", name);
    if (was_precharged != '1) $error("SDRAM: %s before the power-up's PRECHARGE", name);
    for (int bank = 0; bank < 4; bank++) require_delay(precharged_at[bank], RP_NS * NS, "tRP");
  endtask

  task automatic load_mode;
    require_idle_banks("LOAD MODE");
    mode_set_at  = now;
    burst_length = 1 << a[2:0];
    cas_latency  = int'(a[6:4]);
    if (ba != '0 || a[ROW_W-1:7] != '0 || a[3:2] != '0) $error("SDRAM: mode %h is not modelled", a);
    if (cas_latency < LEAST_CAS_LATENCY || cas_latency > 3) begin
      $error("SDRAM: a CAS latency of %0d is not allowed", cas_latency);
      cas_latency = 3;
    end
  endtask

  task automatic refresh;
    require_idle_banks("AUTO REFRESH");
    refreshed_at = now;
    refreshes++;
    refresh_deadline += REFRESH_NS * NS;
    if (refreshes == 1 || refresh_deadline > now + REFRESH_SLACK) begin
      refresh_deadline = now + REFRESH_SLACK;
    end
  endtask

  task automatic precharge;
    for (int bank = 0; bank < 4; bank++) begin
      if (a[10] || bank == int'(ba)) begin
        if (is_open[bank]) begin
          require_delay(activated_at[bank], RAS_NS * NS, "tRAS");
          require_delay(stored_at[bank], WR_NS * NS, "tWR");
          require_delay(stored_at[bank], WR_CYCLES * longint'(PERIOD_PS), "tWR in cycles");
          if (now - activated_at[bank] > OPEN_ROW_US * US) $error("SDRAM: a row was open too long");
        end
        if (is_open[bank] || !was_precharged[bank]) precharged_at[bank] = now;
        if (bank == int'(burst_bank)) burst_left = 0;
        is_open[bank] = 1'b0;
        was_precharged[bank] = 1'b1;
      end
    end
  endtask

  task automatic activate;
    if (cas_latency == 0) $error("SDRAM: ACTIVE before LOAD MODE");
    if (refreshes < POWER_UP_REFRESHES) $error("SDRAM: ACTIVE before the power-up's refreshes");
    if (is_open[ba]) $error("SDRAM: ACTIVE in a bank whose row is open");
    require_delay(precharged_at[ba], RP_NS * NS, "tRP");
    for (int bank = 0; bank < 4; bank++) begin
      if (bank == int'(ba)) require_delay(activated_at[bank], RC_NS * NS, "tRC");
      else require_delay(activated_at[bank], RRD_NS * NS, "tRRD");
    end
    activated_at[ba] = now;
    is_open[ba] = 1'b1;
    rows[ba] = a;
  endtask

  task automatic start_burst;
    if (!is_open[ba]) $error("SDRAM: READ or WRITE in a bank with no open row");
    if (a[10]) $error("SDRAM: auto precharge is not modelled");
    require_delay(activated_at[ba], RCD_NS * NS, "tRCD");
    burst_writes = operation == WRITE;
    burst_bank = ba;
    burst_column = int'(a[COLUMN_W-1:0]);
    burst_left = burst_length;
    if (burst_writes && (due != '0 || drives != '0 || drove)) begin
      $error("SDRAM: WRITE while read data is on the data pins, or has just left them");
    end
  endtask

  task automatic move_word;
    int address, index, part;
    bit [63:0] word;
    address = int'({rows[burst_bank], burst_bank, COLUMN_W'(burst_column)});
    index = address / PARTS;
    part = address % PARTS;
    word = '0;
    if (index < size_words) word = words[index];
    if (burst_writes) begin
      for (int lane = 0; lane < LANES; lane++) begin
        if (!dqm[lane]) word[part*DATA_W+8*lane+:8] = dq[8*lane+:8];
      end
      if (dqm != '1) stored_at[burst_bank] = now;
      if (dqm != '1 && index < size_words) begin
        words[index] = word;
        written_at[index] = cycle;
      end
    end else begin
      due[cas_latency-1] = 1'b1;
      due_words[cas_latency-1] = word[part*DATA_W+:DATA_W];
    end
    // A burst wraps within its own length.
    burst_column = burst_column & -burst_length | (burst_column + 1) & (burst_length - 1);
    burst_left--;
  endtask

  always @(posedge clk) begin
    now += longint'(PERIOD_PS);
    if (refreshes != 0 && now > refresh_deadline) begin
      $error("SDRAM: the refreshes have fallen behind one in %0d ns", REFRESH_NS);
      refresh_deadline = now + REFRESH_SLACK;
    end
    if (operation !== NOP) begin
      require_delay(POWER_ON, POWER_UP_US * US, "the wait after power-up");
      require_delay(refreshed_at, RFC_NS * NS, "tRFC");
      require_delay(mode_set_at, MRD_CYCLES * longint'(PERIOD_PS), "tMRD");
      case (operation)
        LOAD_MODE: load_mode();
        REFRESH: refresh();
        PRECHARGE: precharge();
        ACTIVE: activate();
        READ, WRITE: start_burst();
        default: $error("SDRAM: the command %b is not modelled", operation);
      endcase
    end
    if (burst_left != 0) move_word();

    drove  <= drives != '0;
    drives <= due[0] ? ~last_dqm : '0;
    driven <= due_words[0];
    last_dqm = dqm;
    due = due >> 1;
    due_words[0] = due_words[1];
    due_words[1] = due_words[2];
    if (command != 0) back_door();
  end
  /* verilator lint_on BLKSEQ */
endmodule

`default_nettype wire
