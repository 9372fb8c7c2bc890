// SPDX-License-Identifier: Apache-2.0
// Starts and ends a node's jobs, and turns what goes wrong in a job or an exchange into a fault.
//
// Every fault pulses `flush`, which empties the links. The neighbours see that as a restart and
// fail too, so a fault goes round the ring at once and leaves no stale words behind. `done` rises
// when the memory port is idle, or after the time limit if the memory never answers.

`default_nettype none

module gg_mlp_supervisor (
    input wire        clk,
    input wire        rst,
    input wire [31:0] timeout_cycles,

    input  wire         start,
    input  wire         cancel,
    input  wire         acknowledge,
    output logic        launch,
    output logic        running,
    output logic        stopping,
    output logic        flush,
    output logic        busy,
    output logic        done,
    output logic [ 2:0] fault,
    output logic [31:0] cycles,

    input wire mailing,
    input wire active,
    input wire exchanging,
    input wire finished,
    input wire memory_idle,
    input wire peer_restarted,
    input wire mismatch,
    input wire bad_program,
    input wire bus_error
);
  import gg_mlp_registers_pkg::*;

  logic [2:0] found;
  logic expired, was_mailing, owes_interrupt;

  assign busy = running || stopping || mailing;
  assign launch = start && !busy;
  assign found = cancel ? FAULT_CANCELLED
      : flush || !(running || mailing) ? FAULT_NONE
      : bus_error ? FAULT_BUS_ERROR
      : bad_program ? FAULT_BAD_PROGRAM
      : mismatch ? FAULT_MISMATCH
      : peer_restarted ? FAULT_PEER_RESTARTED
      : !expired ? FAULT_NONE
      : mailing || exchanging ? FAULT_TIMEOUT : FAULT_STALLED;

  gg_link_watchdog watchdog (
      .clk,
      .rst,
      .limit  (timeout_cycles),
      .waiting(busy && !active && !flush),
      .expired
  );

  always_ff @(posedge clk) begin
    was_mailing <= mailing;
    flush <= found != FAULT_NONE;
    if (launch || (mailing && !was_mailing)) fault <= FAULT_NONE;
    if (found != FAULT_NONE) fault <= found;
    if (owes_interrupt) cycles <= cycles + 1'b1;
    if (acknowledge) done <= 1'b0;

    if (launch) begin
      running <= 1'b1;
      owes_interrupt <= 1'b1;
      done <= 1'b0;
      cycles <= '0;
    end else if (running && (finished || found != FAULT_NONE)) begin
      running <= 1'b0;
      stopping <= 1'b1;
    end else if (stopping) begin
      stopping <= !memory_idle;
      // During `flush`, `expired` is still that of the job.
      if (owes_interrupt && (memory_idle || (expired && !flush))) begin
        owes_interrupt <= 1'b0;
        done <= 1'b1;
      end
    end

    if (rst) begin
      {running, stopping, flush, owes_interrupt, done} <= '0;
      fault  <= FAULT_NONE;
      cycles <= '0;
    end
  end
endmodule

`default_nettype wire
