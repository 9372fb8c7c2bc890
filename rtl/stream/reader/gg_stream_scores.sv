// SPDX-License-Identifier: Apache-2.0
// Keeps the newest frame's scores and class for a reader who must never see two frames mixed.
//
// Three banks take turns: one is being written, one has the newest whole frame, and one is held
// for the reader. Reading class 0 holds the newest frame, and every read until the next such one
// comes from it. `score` and the `held_` outputs follow `read` by a cycle, and are zero before the
// first frame. A frame becomes the newest if `publish` comes with its last score.

`default_nettype none

`include "gg_assert.svh"

module gg_stream_scores #(
    parameter int CLASSES = 10,  // scores in a frame
    parameter int SCORE_W = 8,  // bits in a signed score
    parameter bit LUT_RAM = 0,  // keep the banks out of block RAM, where its output is too slow
    localparam int CLASS_W = gg_stream_pkg::index_bits(CLASSES)
) (
    input  wire                clk,
    input  wire                rst,
    input  wire                s_valid,
    input  wire  [CLASS_W-1:0] s_class,
    input  wire  [SCORE_W-1:0] s_score,
    input  wire                publish,
    input  wire  [       31:0] frames,       // counts `publish`
    input  wire                read,
    input  wire  [CLASS_W-1:0] read_class,
    output logic [SCORE_W-1:0] score,
    output logic [CLASS_W-1:0] held_class,
    output logic [       31:0] held_frame,
    output logic [CLASS_W-1:0] newest_class
);
  logic [1:0] writing, newest, held, reading;
  logic [CLASS_W-1:0] winner, kept_winner;
  logic [CLASS_W+1:0] read_address;
  logic [SCORE_W-1:0] stored;
  logic holds, published, any, held_any;

  assign holds = read && read_class == '0;
  assign reading = holds ? newest : held;
  assign read_address = {read_class == '0 ? newest : held, read_class};
  assign newest_class = published ? winner : kept_winner;
  assign score = held_any ? stored : '0;

  always_ff @(posedge clk) begin
    published   <= publish;
    kept_winner <= newest_class;
    if (publish) begin
      any <= 1'b1;
      newest <= writing;
      writing <= 2'd3 - writing - reading;
    end
    if (holds) begin
      held_any <= any;
      held <= newest;
      held_class <= newest_class;
      held_frame <= frames;
    end
    if (rst) begin
      writing <= 2'd0;
      newest <= 2'd1;
      held <= 2'd1;
      {published, kept_winner, any, held_any, held_class, held_frame} <= '0;
    end
  end

  gg_stream_argmax #(
      .SCORE_W(SCORE_W),
      .CLASS_W(CLASS_W)
  ) argmax (
      .clk,
      .valid(s_valid),
      .index(s_class),
      .score(s_score),
      .winner
  );

  if (LUT_RAM) begin : g_lut_ram
    logic [SCORE_W-1:0] addressed;

    always_ff @(posedge clk) if (read) stored <= addressed;

    gg_lut_ram #(
        .WIDTH(SCORE_W),
        .DEPTH(3 << CLASS_W)
    ) banks (
        .clk,
        .write_enable (s_valid),
        .write_address({writing, s_class}),
        .write_data   (s_score),
        .read_address,
        .read_data    (addressed)
    );
  end else begin : g_any_ram
    gg_ram #(
        .WIDTH(SCORE_W),
        .DEPTH(3 << CLASS_W)
    ) banks (
        .clk,
        .write_enable (s_valid),
        .write_address({writing, s_class}),
        .write_data   (s_score),
        .read_enable  (read),
        .read_address,
        .read_data    (stored)
    );
  end

  `GG_ASSERT(writes_a_spare_bank, writing != 2'd3 && writing != newest && writing != held)
endmodule

`default_nettype wire
