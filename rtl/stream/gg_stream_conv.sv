// SPDX-License-Identifier: Apache-2.0
// Multiplies windows by weights: full, pointwise or depthwise convolution, or a linear layer.
//
// A beat in is WINDOWS windows of TAPS pixels of CHANNELS values. It is worked on for one cycle for
// each group of OUT_MAPS filters and, inside that, each group of IN_MAPS channels. Every such cycle
// gives a beat of [window][filter] partial sums, for `gg_stream_accumulator` to add up. With
// DEPTHWISE = n, filter f reads channel f / n alone. The weights change from beat to beat over
// POSITIONS beats, which makes a linear layer.
//
// A row of the table is one cycle's weights, as [multiplier column][channel][tap][filter], where a
// column serves PACKING filters. The latency is that of `gg_stream_dot_product`, or with CHAIN = 0
// of `gg_stream_product_tree`. A table of several rows adds one cycle, or two if REGISTERED.
// `s_ready` depends on `m_ready`. `s_valid` may fall while a beat is worked on, if `s_data` stays.

`default_nettype none

`include "gg_assert.svh"

module gg_stream_conv #(
    parameter int DATA_W = 8,  // bits in a signed input value
    parameter int WEIGHT_W = 8,  // bits in a signed weight
    parameter int SUM_W = 20,  // bits in a sum
    parameter int TAPS = 9,  // pixels in a window
    parameter int CHANNELS = 2,  // input channels
    parameter int FILTERS = 2,  // output channels
    parameter int DEPTHWISE = 0,  // filters for each channel if depthwise, or else 0
    parameter int POSITIONS = 1,  // beats with weights of their own: 1 for a convolution
    parameter int WINDOWS = 1,  // windows in a beat
    parameter int IN_MAPS = 1,  // channels that are multiplied in one cycle
    parameter int OUT_MAPS = 1,  // filters that are computed in one cycle
    parameter int CHAIN = 3,  // multipliers in one chain of adders, or 0 if they have none
    parameter int MULTIPLIER_W = 18,  // bits in the widest signed operand of those that have none
    parameter int PACKING = 1,  // filters that share one multiplier: 1 or 2
    parameter bit REGISTERED = 0,  // the table has a register on its output and on the load bus
    parameter int TABLE = 0,  // the table's number on the load bus
    parameter IMAGE = "",  // a hexadecimal file with the table's initial rows, or "" for none
    // Bits in the load bus: its header and the design's widest row.
    parameter int LOAD_W = gg_stream_pkg::LOAD_HEADER_W + OUT_MAPS * IN_MAPS * TAPS * WEIGHT_W
) (
    input  wire                                     clk,
    input  wire                                     rst,
    input  wire  [                      LOAD_W-1:0] load,
    input  wire  [WINDOWS*TAPS*CHANNELS*DATA_W-1:0] s_data,
    input  wire                                     s_valid,
    output logic                                    s_ready,
    output logic [      WINDOWS*OUT_MAPS*SUM_W-1:0] m_data,
    output logic                                    m_valid,
    input  wire                                     m_ready
);
  localparam int IN_GROUPS = DEPTHWISE != 0 ? 1 : gg_stream_pkg::ceil_div(CHANNELS, IN_MAPS);
  localparam int OUT_GROUPS = gg_stream_pkg::ceil_div(FILTERS, OUT_MAPS);
  localparam int ROWS = POSITIONS * OUT_GROUPS * IN_GROUPS;
  localparam int TERMS = IN_MAPS * TAPS;
  localparam int COLUMN_W = TERMS * PACKING * WEIGHT_W;
  localparam int FETCH = ROWS > 1 ? 1 + int'(REGISTERED) : 0;
  localparam int SLICE_PAIRS =
      gg_stream_pkg::slices(DATA_W, MULTIPLIER_W) * gg_stream_pkg::slices(WEIGHT_W, MULTIPLIER_W);
  localparam int LEAVES = CHAIN == 0 ? TERMS * SLICE_PAIRS : gg_stream_pkg::ceil_div(TERMS, CHAIN);
  // Each cycle takes one of CHOICES sets of MAPS channels from the window.
  localparam int MAPS = DEPTHWISE != 0 ? OUT_MAPS : IN_MAPS;
  localparam int CHOICES = DEPTHWISE != 0 ? OUT_GROUPS : IN_GROUPS;
  localparam int PIXEL_W = CHANNELS * DATA_W;
  localparam int CHOICE_W = MAPS * DATA_W;
  // If fetching takes two cycles, the first chooses within each bank and the second among them.
  localparam int BANK = 8;
  localparam int BANKS = FETCH == 2 ? gg_stream_pkg::ceil_div(CHOICES, BANK) : 1;

  if (OUT_MAPS % PACKING != 0 || (DEPTHWISE != 0 && IN_MAPS * PACKING != 1)) begin : g_illegal
    $error("gg_stream_conv: PACKING must divide OUT_MAPS; depthwise needs IN_MAPS = PACKING = 1");
  end
  if (CHAIN == 0 && PACKING != 1) begin : g_illegal_packing
    $error("gg_stream_conv: only multipliers in chains are shared by two filters");
  end

  logic [gg_stream_pkg::index_bits(IN_GROUPS)-1:0] in_group;
  logic [gg_stream_pkg::index_bits(OUT_GROUPS)-1:0] out_group;
  logic [gg_stream_pkg::index_bits(CHOICES)-1:0] choice;
  logic [gg_stream_pkg::index_bits(ROWS)-1:0] row;
  logic [OUT_MAPS/PACKING*COLUMN_W-1:0] weights;
  logic enable, works, fetches, first_in_group, first_out_group, last_in_group, last_out_group;
  logic unused_groups, unused_first_row, unused_last_row;

  assign works = s_valid && enable;
  assign fetches = REGISTERED ? enable : works;
  assign s_ready = enable && last_in_group && last_out_group;
  assign unused_groups = &{1'b0, in_group, out_group, first_in_group, first_out_group};

  if (DEPTHWISE != 0) begin : g_by_filter
    assign choice = out_group;
  end else begin : g_by_channel
    assign choice = in_group;
  end

  gg_stream_valid_pipe #(
      .STAGES(FETCH + CHAIN + 2 + $clog2(LEAVES))
  ) handshake (
      .clk,
      .rst,
      .s_valid,
      .s_ready(enable),
      .m_valid,
      .m_ready
  );

  gg_stream_counter #(
      .COUNT(IN_GROUPS)
  ) in_groups (
      .clk,
      .rst,
      .step (works),
      .value(in_group),
      .first(first_in_group),
      .last (last_in_group)
  );

  gg_stream_counter #(
      .COUNT(OUT_GROUPS)
  ) out_groups (
      .clk,
      .rst,
      .step (works && last_in_group),
      .value(out_group),
      .first(first_out_group),
      .last (last_out_group)
  );

  gg_stream_counter #(
      .COUNT(ROWS)
  ) rows (
      .clk,
      .rst,
      .step (works),
      .value(row),
      .first(unused_first_row),
      .last (unused_last_row)
  );

  gg_stream_table #(
      .WIDTH (OUT_MAPS / PACKING * COLUMN_W),
      .ROWS  (ROWS),
      .TABLE (TABLE),
      .IMAGE (IMAGE),
      .LOAD_W(LOAD_W),
      .REGISTERED(REGISTERED)
  ) weight_table (
      .clk,
      .load,
      .enable(fetches),
      .row,
      .data  (weights)
  );

  for (genvar window = 0; window < WINDOWS; window++) begin : g_window
    logic [MAPS*TAPS*DATA_W-1:0] operands;  // [map][tap]

    for (genvar tap = 0; tap < TAPS; tap++) begin : g_tap
      localparam int PIXEL = window * TAPS + tap;

      logic [CHOICES-1:0][CHOICE_W-1:0] choices;
      logic [CHOICE_W-1:0] chosen;

      if (DEPTHWISE > 1) begin : g_repeated
        logic [FILTERS*DATA_W-1:0] repeated;

        for (genvar channel = 0; channel < CHANNELS; channel++) begin : g_channel
          assign repeated[channel*DEPTHWISE*DATA_W+:DEPTHWISE*DATA_W] =
              {DEPTHWISE{s_data[PIXEL*PIXEL_W+channel*DATA_W+:DATA_W]}};
        end
        assign choices = (CHOICES * CHOICE_W)'(repeated);
      end else begin : g_direct
        assign choices = (CHOICES * CHOICE_W)'(s_data[PIXEL*PIXEL_W+:PIXEL_W]);
      end

      if (BANKS == 1) begin : g_one_step
        gg_delay_line #(
            .WIDTH (CHOICE_W),
            .CYCLES(FETCH)
        ) fetch (
            .clk,
            .enable(fetches),
            .data(choices[choice]),
            .delayed(chosen)
        );
      end else begin : g_two_steps
        logic [BANKS-1:0][CHOICE_W-1:0] candidates;
        logic [BANKS*BANK*CHOICE_W-1:0] padded;
        logic [$clog2(BANKS)-1:0] bank;

        assign padded = (BANKS * BANK * CHOICE_W)'(choices);

        for (genvar index = 0; index < BANKS; index++) begin : g_bank
          logic [BANK-1:0][CHOICE_W-1:0] members;
          logic [CHOICE_W-1:0] candidate;

          assign members = padded[index*BANK*CHOICE_W+:BANK*CHOICE_W];
          assign candidates[index] = candidate;

          always_ff @(posedge clk) if (fetches) candidate <= members[choice[$clog2(BANK)-1:0]];
        end

        always_ff @(posedge clk) begin
          if (fetches) begin
            bank   <= choice[$clog2(BANK)+:$clog2(BANKS)];
            chosen <= candidates[bank];
          end
        end
      end

      for (genvar map = 0; map < MAPS; map++) begin : g_map
        assign operands[(map*TAPS+tap)*DATA_W+:DATA_W] = chosen[map*DATA_W+:DATA_W];
      end
    end

    for (genvar column = 0; column < OUT_MAPS / PACKING; column++) begin : g_column
      logic [TERMS*DATA_W-1:0] values;
      logic [PACKING*SUM_W-1:0] sums;

      assign values = operands[(DEPTHWISE != 0 ? column : 0)*TERMS*DATA_W+:TERMS*DATA_W];
      assign m_data[(window*OUT_MAPS+column*PACKING)*SUM_W+:PACKING*SUM_W] = sums;

      if (CHAIN == 0) begin : g_tree
        gg_stream_product_tree #(
            .TERMS(TERMS),
            .DATA_W(DATA_W),
            .WEIGHT_W(WEIGHT_W),
            .SUM_W(SUM_W),
            .MULTIPLIER_W(MULTIPLIER_W)
        ) dot_product (
            .clk,
            .enable,
            .values,
            .weights(weights[column*COLUMN_W+:COLUMN_W]),
            .sum(sums)
        );
      end else begin : g_chains
        gg_stream_dot_product #(
            .TERMS(TERMS),
            .CHAIN(CHAIN),
            .FILTERS(PACKING),
            .DATA_W(DATA_W),
            .WEIGHT_W(WEIGHT_W),
            .SUM_W(SUM_W)
        ) dot_product (
            .clk,
            .enable,
            .values,
            .weights(weights[column*COLUMN_W+:COLUMN_W]),
            .sums
        );
      end
    end
  end

  if (IN_GROUPS * OUT_GROUPS > 1) begin : g_several_cycles
    `GG_ASSUME_STABLE(input_is_stable, s_valid || !(first_in_group && first_out_group),
                      s_valid && s_ready, s_data)
  end
endmodule

`default_nettype wire
