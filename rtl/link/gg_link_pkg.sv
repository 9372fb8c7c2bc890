// SPDX-License-Identifier: Apache-2.0
// What the two ends of a link agree on. Bit 63 of a block goes first, after its header.

`default_nettype none

package gg_link_pkg;
  // No one module uses every constant.
  // verilator lint_off UNUSEDPARAM
  localparam logic [1:0] DATA_HEADER = 2'b01;
  localparam logic [1:0] CONTROL_HEADER = 2'b10;

  // A control block's type is its first octet.
  localparam logic [7:0] IDLE_TYPE = 8'h78;
  localparam logic [7:0] SEPARATOR_TYPE = 8'h1E;
  localparam logic [7:0] SEPARATOR_7_TYPE = 8'hE1;

  localparam logic [65:0] IDLE = {CONTROL_HEADER, IDLE_TYPE, 8'h00, 48'd0};
  localparam logic [65:0] CLOCK_COMPENSATION = {CONTROL_HEADER, IDLE_TYPE, 8'h80, 48'd0};
  localparam logic [65:0] NOT_READY = {CONTROL_HEADER, IDLE_TYPE, 8'h20, 48'd0};
  localparam int NOT_READY_BIT = 53;

  // Sequence numbers count 128-bit beats. Each end buffers WINDOW beats each way.
  localparam int WINDOW = 256;
  localparam int WINDOW_W = $clog2(WINDOW);
  typedef logic [9:0] sequence_t;

  localparam logic [1:0] HELLO = 2'd0;  // just out of reset
  localparam logic [1:0] GREETED = 2'd1;  // has heard a peer that is as fresh
  localparam logic [1:0] CONNECTED = 2'd2;
  localparam logic [1:0] DATA_FRAME = 2'd3;
  // verilator lint_on UNUSEDPARAM

  // The three octets before a frame's CRC. `kind` is DATA_FRAME, or its sender's session state in
  // a status frame, which has no data blocks.
  typedef struct packed {
    logic [1:0] kind;
    logic ends_message;  // data: the frame's last beat had `tlast`
    logic round;  // data: the sender's round; status: the round that the receiver accepts
    sequence_t position;  // data: the beat after the frame; status: the beat expected next
    sequence_t credit;  // status: the first beat for which there is no room
  } trailer_t;
endpackage

`default_nettype wire
