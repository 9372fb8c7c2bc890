// SPDX-License-Identifier: Apache-2.0
// What the two directions of the DMA share.

`default_nettype none

package gg_axi_dma_pkg;
  // Where a burst is in its row and its command.
  typedef struct packed {
    logic [2:0] offset;  // the byte lane at which the row starts in memory
    logic [2:0] tail;  // the byte lane at which the row ends in the stream
    logic spills;  // the row takes one more beat in memory than in the stream
    logic starts_row;
    logic ends_row;
    logic ends_command;
  } place_t;

  // Byte lanes 0 to `last`.
  function automatic logic [7:0] lanes_up_to(input logic [2:0] last);
    return 8'hff >> (3'd7 - last);
  endfunction

  // `data` with zero in each byte lane that is not among `lanes`.
  function automatic logic [63:0] only_lanes(input logic [63:0] data, input logic [7:0] lanes);
    return data & {
      {8{lanes[7]}}, {8{lanes[6]}}, {8{lanes[5]}}, {8{lanes[4]}},
      {8{lanes[3]}}, {8{lanes[2]}}, {8{lanes[1]}}, {8{lanes[0]}}
    };
  endfunction
endpackage

`default_nettype wire
