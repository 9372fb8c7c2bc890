// SPDX-License-Identifier: Apache-2.0
// The processor's path: sends the low half of a RAM to a peer, and fills the high half from one.
//
// A rising `write_done` clears `landed`, sends `words` words from the low half, and then takes as
// many into the high half and raises `landed`. The peer's words wait in the link until that edge,
// so they never overwrite what has not been read. The link's buffers hold a whole half, so both
// ends can send first. `give_up` ends an exchange with `failed`.

`default_nettype none

`include "gg_assert.svh"

module gg_link_mailbox (
    input wire clk,
    input wire rst,

    input  wire         write_done,
    input  wire  [ 9:0] final_word,  // `words` - 1
    input  wire         allowed,     // to begin
    input  wire         give_up,
    output logic        busy,
    output logic        mismatch,    // the peer's message has another number of beats
    output logic        landed,
    output logic        failed,

    output logic        ram_enable,
    output logic [ 3:0] ram_strobes,
    output logic [10:0] ram_address,
    output logic [31:0] ram_write_data,
    input  wire  [31:0] ram_read_data,

    output logic [127:0] m_axis_tdata,
    output logic         m_axis_tlast,
    output logic         m_axis_tvalid,
    input  wire          m_axis_tready,
    input  wire  [127:0] s_axis_tdata,
    input  wire          s_axis_tlast,
    input  wire          s_axis_tvalid,
    output logic         s_axis_tready
);
  typedef enum logic [2:0] {
    IDLE,
    READ,
    COLLECT,
    SEND,
    RECEIVE
  } state_t;

  state_t state;
  logic [9:0] word;
  logic [1:0] lane_read;
  logic was_done, requested, data_due, is_final, beat_ends, store;

  assign busy = state != IDLE;
  assign is_final = word == final_word;
  assign beat_ends = is_final || word[1:0] == 2'd3;
  assign store = state == RECEIVE && s_axis_tvalid && !mismatch;

  assign ram_enable = state == READ || store;
  assign ram_strobes = {4{store}};
  assign ram_address = {state == RECEIVE, word};
  assign ram_write_data = s_axis_tdata[{word[1:0], 5'd0}+:32];
  assign m_axis_tvalid = state == SEND;
  assign s_axis_tready = store && beat_ends;

  always_ff @(posedge clk) begin
    data_due  <= state == READ;
    lane_read <= word[1:0];
    if (data_due) m_axis_tdata[{lane_read, 5'd0}+:32] <= ram_read_data;

    case (state)
      IDLE:
      if (requested && allowed) begin
        requested <= 1'b0;
        word <= '0;
        m_axis_tdata <= '0;
        state <= READ;
      end
      READ: begin
        word <= is_final ? '0 : word + 1'b1;
        m_axis_tlast <= is_final;
        if (beat_ends) state <= COLLECT;
      end
      COLLECT: state <= SEND;
      SEND:
      if (m_axis_tready) begin
        m_axis_tdata <= '0;
        if (m_axis_tlast) state <= RECEIVE;
        else state <= READ;
      end
      default:
      if (store) begin
        word <= word + 1'b1;
        if (beat_ends && s_axis_tlast != is_final) begin
          mismatch <= 1'b1;
        end else if (is_final) begin
          landed <= !requested;
          state  <= IDLE;
        end
      end
    endcase

    was_done <= write_done;
    if (write_done && !was_done) begin
      requested <= 1'b1;
      landed <= 1'b0;
      failed <= 1'b0;
    end
    if (give_up && (busy || requested)) begin
      requested <= 1'b0;
      landed <= 1'b0;
      failed <= 1'b1;
    end
    if (rst || give_up) begin
      state <= IDLE;
      mismatch <= 1'b0;
    end
    if (rst) {was_done, requested, landed, failed} <= '0;
  end

  `GG_ASSERT_STABLE(output_is_stable, m_axis_tvalid, m_axis_tready, {m_axis_tlast, m_axis_tdata},
                    clk, rst || give_up)
endmodule

`default_nettype wire
