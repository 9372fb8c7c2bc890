// SPDX-License-Identifier: Apache-2.0
// Carries out the commands of a request in a buffer, and writes the reply to another.
//
// docs/reference/serial-protocol.md has both formats. A request with the sequence number of the one
// before it is a repeat: nothing is carried out, and the reply stays as it is. `start` is taken
// while `busy` is low. `read_data` must follow `read_address` within 3 cycles.
//
// Each access is one pulse of `request`. `write`, `address` and `write_data` are valid from 3
// cycles before it until `done`, which must come in a later cycle. An access that takes 2^TIMEOUT_W
// cycles ends the request with an error.

`default_nettype none

`include "gg_assert.svh"

module gg_request_executor
  import gg_serial_registers_pkg::*;
#(
    parameter int TIMEOUT_W = 18  // long enough for the SDRAM's power-up
) (
    input wire clk,
    input wire rst,

    input  wire        start,
    input  wire  [9:0] request_length,  // with the checksum
    output logic       busy,

    output logic [9:0] read_address,
    input  wire  [7:0] read_data,
    output logic       reply_enable,
    output logic [7:0] reply_data,
    output logic [9:0] reply_length,  // also the address of the next write

    output logic        request,
    output logic        write,
    output logic [31:0] address,
    output logic [31:0] write_data,
    input  wire         done,
    input  wire         failed,
    input  wire  [31:0] read_word
);
  localparam logic [9:0] CHECKSUM_BYTES = 10'd4;

  typedef enum logic [3:0] {
    IDLE,
    SEQUENCE,
    HEADER,
    ADDRESS,
    DATA,
    ACCESS,
    AWAIT,
    RESULT,
    NEXT_WORD,
    STATUS,
    FINISH
  } state_t;

  state_t state;
  logic [TIMEOUT_W:0] waited;
  logic [31:0] word;
  logic [7:0] last_sequence;
  logic [6:0] words_after;
  logic [3:0] phase;  // one-hot: a step in every fourth cycle leaves time for the buffer
  logic [1:0] byte_index, outcome;
  logic has_reply, at_end, reply_is_full, is_last_word, step, reads_request;
  logic takes_header, takes_address, takes_data, gives_data, moves_on, awaits;

  assign step = phase[0];
  assign reads_request = state == SEQUENCE || state == HEADER || state == ADDRESS || state == DATA;
  assign write_data = word;

  // The wide registers follow a cycle after the step that decides, when `read_data` still holds.
  always_ff @(posedge clk) begin
    at_end <= read_address == request_length - CHECKSUM_BYTES;
    reply_is_full <= reply_length > 10'(LONGEST_FRAME - 5);
    is_last_word <= words_after == '0;
    awaits <= state == AWAIT;
    waited <= awaits ? waited + 1'b1 : '0;

    takes_header <= step && state == HEADER;
    takes_address <= step && state == ADDRESS;
    takes_data <= step && state == DATA;
    gives_data <= step && state == RESULT;
    moves_on <= step && state == NEXT_WORD;
    if (takes_header) {write, words_after} <= read_data;
    if (takes_address) address <= {read_data, address[31:8]};
    if (takes_data || gives_data) word <= {read_data, word[31:8]};
    if (done && awaits) word <= read_word;
    if (moves_on) begin
      address[11:2] <= address[11:2] + 1'b1;
      words_after   <= words_after - 1'b1;
    end
  end

  always_ff @(posedge clk) begin
    phase <= {phase[0], phase[3:1]};
    {request, reply_enable} <= '0;
    reply_data <= state == SEQUENCE ? ~read_data : state == RESULT ? word[7:0] : 8'(outcome);
    if (reply_enable) reply_length <= reply_length + 1'b1;
    if (step && reads_request) read_address <= read_address + 1'b1;
    if (step && (state == ADDRESS || state == DATA || state == RESULT)) begin
      byte_index <= byte_index + 1'b1;
    end

    case (state)
      IDLE: begin
        {read_address, byte_index} <= '0;
        phase <= 4'b1000;
        if (start) busy <= 1'b1;
        if (busy) state <= SEQUENCE;
      end
      SEQUENCE:
      if (step && has_reply && read_data == last_sequence) begin
        state <= FINISH;
      end else if (step) begin
        last_sequence <= read_data;
        reply_length <= '0;
        {has_reply, reply_enable} <= '1;
        outcome <= 2'(OUTCOME_DONE);
        state <= HEADER;
      end
      HEADER: if (step) state <= state_t'(at_end ? STATUS : ADDRESS);
      ADDRESS, DATA:
      if (step && at_end) begin
        outcome <= 2'(OUTCOME_MALFORMED);
        state   <= STATUS;
      end else if (step && byte_index == 2'd3) begin
        state <= state_t'(write && state == ADDRESS ? DATA : ACCESS);
      end
      ACCESS:
      if (step && !write && reply_is_full) begin
        outcome <= 2'(OUTCOME_MALFORMED);
        state   <= STATUS;
      end else if (step) begin
        request <= 1'b1;
        state   <= AWAIT;
      end
      AWAIT:
      if (done && !failed) begin
        state <= state_t'(write ? NEXT_WORD : RESULT);
      end else if (done || waited[TIMEOUT_W]) begin
        outcome <= done ? 2'(OUTCOME_BAD_ADDRESS) : 2'(OUTCOME_NO_ANSWER);
        state   <= STATUS;
      end
      RESULT: begin
        reply_enable <= step;
        if (step && byte_index == 2'd3) state <= NEXT_WORD;
      end
      NEXT_WORD: if (step) state <= state_t'(is_last_word ? HEADER : write ? DATA : ACCESS);
      STATUS: begin
        reply_enable <= step;
        if (step) state <= FINISH;
      end
      default:
      if (step) begin
        busy  <= 1'b0;
        state <= IDLE;
      end
    endcase

    if (rst) begin
      state <= IDLE;
      {busy, has_reply, request, reply_enable, outcome} <= '0;
    end
  end

  `GG_ASSUME(done_comes_after_the_request, !(request && done))
  // Data that came late would change between a step and the cycle in which it is taken.
  `GG_ASSUME_STABLE(read_data_has_arrived, 1'b1, !(step && reads_request), read_data)
  `GG_ASSERT(reply_fits, !reply_enable || reply_length != 10'(LONGEST_FRAME))
  `GG_ASSERT(reads_only_the_request, state == IDLE || read_address < request_length)
endmodule

`default_nettype wire
