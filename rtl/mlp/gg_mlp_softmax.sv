// SPDX-License-Identifier: Apache-2.0
// Turns the output layer's sums into probabilities, a vector in every cycle. It never stalls.
//
// A sample's logits wait until their largest is known. The exponential of each one's distance below
// it is the product of two table entries. Those wait for the reciprocal of their sum, which scales
// them. A sample's first probabilities follow its last sums by 33 cycles.
//
// The sums hold half of a logit's last bit, which is 2^-12. Lanes past `outputs` give zero.

`default_nettype none

module gg_mlp_softmax (
    input  wire         clk,
    input  wire         rst,
    input  wire         start,
    input  wire  [11:0] outputs,
    output logic        busy,

    input wire [8*gg_mlp_pkg::SUM_W-1:0] s_sums,
    input wire                           s_second,
    input wire                           s_valid,

    output logic [127:0] m_values,
    output logic         m_second,
    output logic         m_valid
);
  import gg_mlp_pkg::*;

  // A logit saturates at 19 bits. It is kept unsigned, under a 1 that an empty lane lacks.
  localparam int LOGIT_W = 20;
  localparam int TOTAL_W = 16 + $clog2(SOFTMAX_OUTPUTS);

  // The first 256 powers of a Q30 ratio, in Q15.
  function automatic logic [256*16-1:0] powers(input logic [63:0] ratio);
    logic [63:0] power;
    power = 64'd1 << 30;
    for (int at = 0; at < 256; at++) begin
      powers[16*at+:16] = 16'((power + (64'd1 << 14)) >> 15);
      power = (power * ratio + (64'd1 << 29)) >> 30;
    end
  endfunction

  localparam logic [256*16-1:0] COARSE = powers(64'd1008687096);  // exp(-1 / 16)
  localparam logic [256*16-1:0] FINE = powers(64'd1073479712);  // exp(-1 / 4096)

  logic [8*LOGIT_W-1:0] logits, held_logits;
  logic [LOGIT_W-1:0] largest, held_largest;
  logic [127:0] exponentials, held_exponentials;
  logic [TOTAL_W-1:0] total;
  logic [15:0] reciprocal, held_reciprocal;
  logic [$clog2(SOFTMAX_OUTPUTS)-1:0] vectors_inside;
  logic [7:0] live;
  logic [3:1] valid, second, last;  // by the cycles since the logits left their queue
  logic s_last, logits_valid, logits_second, logits_last, largest_valid, largest_second;
  logic held_valid, held_second, held_last, total_valid, total_second;
  logic reciprocal_valid, reciprocal_second, scale, scale_second, unused_last;

  assign busy = vectors_inside != '0;

  always_ff @(posedge clk) begin
    if (s_valid && !m_valid) vectors_inside <= vectors_inside + 1'b1;
    if (m_valid && !s_valid) vectors_inside <= vectors_inside - 1'b1;
    logits_valid <= s_valid;
    logits_second <= s_second;
    logits_last <= s_last;
    valid <= {valid[2:1], held_valid};
    second <= {second[2:1], held_second};
    last <= {last[2:1], held_last};
    m_valid <= scale;
    m_second <= scale_second;
    if (rst) {vectors_inside, logits_valid, valid, m_valid} <= '0;
  end

  gg_mlp_output_lanes lanes (
      .clk,
      .start,
      .outputs,
      .valid (s_valid),
      .second(s_second),
      .live,
      .last  (s_last)
  );

  gg_mlp_sample_total #(
      .VALUE_W(LOGIT_W),
      .TOTAL_W(LOGIT_W),
      .LARGEST(1'b1)
  ) largest_logit (
      .clk,
      .rst,
      .s_data  (logits),
      .s_second(logits_second),
      .s_last  (logits_last),
      .s_valid (logits_valid),
      .m_total (largest),
      .m_second(largest_second),
      .m_valid (largest_valid)
  );

  gg_mlp_sample_queue #(
      .WIDTH  (8 * LOGIT_W),
      .TOTAL_W(LOGIT_W)
  ) logit_queue (
      .clk,
      .rst,
      .s_data(logits),
      .s_second(logits_second),
      .s_last(logits_last),
      .s_valid(logits_valid),
      .total(largest),
      .total_second(largest_second),
      .total_valid(largest_valid),
      .m_data(held_logits),
      .m_total(held_largest),
      .m_second(held_second),
      .m_last(held_last),
      .m_valid(held_valid)
  );

  gg_mlp_sample_total #(
      .VALUE_W(16),
      .TOTAL_W(TOTAL_W)
  ) sum_of_exponentials (
      .clk,
      .rst,
      .s_data  (exponentials),
      .s_second(second[3]),
      .s_last  (last[3]),
      .s_valid (valid[3]),
      .m_total (total),
      .m_second(total_second),
      .m_valid (total_valid)
  );

  gg_mlp_reciprocal #(
      .DIVISOR_W(TOTAL_W)
  ) divider (
      .clk,
      .rst,
      .s_divisor(total),
      .s_tag(total_second),
      .s_valid(total_valid),
      .m_quotient(reciprocal),
      .m_tag(reciprocal_second),
      .m_valid(reciprocal_valid)
  );

  gg_mlp_sample_queue #(
      .WIDTH  (128),
      .TOTAL_W(16)
  ) exponential_queue (
      .clk,
      .rst,
      .s_data(exponentials),
      .s_second(second[3]),
      .s_last(last[3]),
      .s_valid(valid[3]),
      .total(reciprocal),
      .total_second(reciprocal_second),
      .total_valid(reciprocal_valid),
      .m_data(held_exponentials),
      .m_total(held_reciprocal),
      .m_second(scale_second),
      .m_last(unused_last),
      .m_valid(scale)
  );

  for (genvar lane = 0; lane < 8; lane++) begin : g_lane
    logic [SUM_W-1:0] sum;
    logic [LOGIT_W-1:0] logit, below;
    logic [15:0] distance, coarse, fine;
    logic [31:0] exponential, probability;
    logic fits, unused_bits;

    assign sum = s_sums[SUM_W*lane+:SUM_W];
    assign fits = sum[SUM_W-1:32] == '0 || sum[SUM_W-1:32] == '1;
    assign below = held_largest - held_logits[LOGIT_W*lane+:LOGIT_W];
    assign logits[LOGIT_W*lane+:LOGIT_W] = logit;
    assign exponentials[16*lane+:16] = exponential[30:15];
    assign m_values[16*lane+:16] = {1'b0, probability[31:17]};
    assign unused_bits = ^{sum[13:0], exponential[31], exponential[14:0], probability[16:0]};

    always_ff @(posedge clk) begin
      if (s_valid) begin
        if (!live[lane]) logit <= '0;
        else logit <= {1'b1, !sum[SUM_W-1], fits ? sum[31:14] : {18{!sum[SUM_W-1]}}};
      end
      if (held_valid) distance <= below[LOGIT_W-1:16] == '0 ? below[15:0] : '1;
    end

    gg_lut_rom #(
        .WIDTH(16),
        .DEPTH(256),
        .CONTENTS(COARSE)
    ) coarse_table (
        .clk,
        .enable(valid[1]),
        .address(distance[15:8]),
        .data(coarse)
    );

    gg_lut_rom #(
        .WIDTH(16),
        .DEPTH(256),
        .CONTENTS(FINE)
    ) fine_table (
        .clk,
        .enable(valid[1]),
        .address(distance[7:0]),
        .data(fine)
    );

    gg_multiplier #(
        .SIGNED(1'b0),
        .OFFSET(1 << 14)
    ) coarse_by_fine (
        .clk,
        .enable(valid[2]),
        .a(coarse),
        .b(fine),
        .product(exponential)
    );

    gg_multiplier #(
        .SIGNED(1'b0),
        .OFFSET(1 << 16)
    ) share_of_sum (
        .clk,
        .enable(scale),
        .a(held_exponentials[16*lane+:16]),
        .b(held_reciprocal),
        .product(probability)
    );
  end
endmodule

`default_nettype wire
