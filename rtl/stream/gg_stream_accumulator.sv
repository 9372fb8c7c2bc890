// SPDX-License-Identifier: Apache-2.0
// Adds up beats lane by lane, or keeps their MAXIMUM.
//
// Beats come as POSITIONS runs of GROUPS groups of PARTS beats. Each group has its own totals,
// which leave one cycle after its last part at the last position. One beat a cycle. Sums wrap at
// RESULT_W bits. `s_ready` depends on `m_ready`.

`default_nettype none

module gg_stream_accumulator #(
    parameter int VALUE_W = 8,  // bits in a signed input value
    parameter int RESULT_W = 12,  // bits in a result
    parameter int LANES = 1,  // values in a beat
    parameter int POSITIONS = 2,  // runs of groups that add into the same totals
    parameter int GROUPS = 2,  // groups in a run, each with its own totals
    parameter int PARTS = 2,  // consecutive beats in a group
    parameter bit MAXIMUM = 0,  // keep the maximum and not the sum
    parameter bit REGISTERED = 0  // the totals' RAM has registers on both sides
) (
    input  wire                       clk,
    input  wire                       rst,
    input  wire  [ LANES*VALUE_W-1:0] s_data,
    input  wire                       s_valid,
    output logic                      s_ready,
    output logic [LANES*RESULT_W-1:0] m_data,
    output logic                      m_valid,
    input  wire                       m_ready
);
  localparam bit INTERLEAVED = POSITIONS > 1 && GROUPS > 1;

  logic [gg_stream_pkg::index_bits(PARTS)-1:0] unused_part;
  logic [gg_stream_pkg::index_bits(GROUPS)-1:0] group;
  logic [gg_stream_pkg::index_bits(POSITIONS)-1:0] unused_position;
  logic takes, first_part, last_part, last_group, first_position, last_position, unused_first_group;
  logic [LANES*RESULT_W-1:0] stored;  // the group's totals from the position before
  logic unused;

  assign takes = s_valid && s_ready;
  assign unused = &{1'b0, group, stored};

  if (INTERLEAVED && REGISTERED) begin : g_rotating
    gg_stream_ram_delay #(
        .WIDTH(LANES * RESULT_W),
        .STEPS(GROUPS - 1),
        .REGISTERED(1'b1)
    ) totals (
        .clk,
        .rst,
        .step(takes && first_part),
        .data(m_data),
        .delayed(stored)
    );
  end else begin : g_not_rotating
    assign stored = '0;
  end

  for (genvar lane = 0; lane < LANES; lane++) begin : g_lane
    logic signed [RESULT_W-1:0] value, earlier, total, result;

    assign value = RESULT_W'(signed'(s_data[lane*VALUE_W+:VALUE_W]));
    assign m_data[lane*RESULT_W+:RESULT_W] = result;

    if (MAXIMUM) begin : g_maximum
      logic signed [RESULT_W:0] lead;  // its sign takes less logic than a comparison

      assign lead  = (RESULT_W + 1)'(earlier) - (RESULT_W + 1)'(value);
      assign total = (first_part && first_position) || lead[RESULT_W] ? value : earlier;
    end else begin : g_sum
      assign total = value + (first_part && first_position ? '0 : earlier);
    end

    always_ff @(posedge clk) if (takes) result <= total;

    if (INTERLEAVED && REGISTERED) begin : g_stored
      assign earlier = first_part ? stored[lane*RESULT_W+:RESULT_W] : result;
    end else if (INTERLEAVED) begin : g_interleaved
      gg_lut_ram #(
          .WIDTH(RESULT_W),
          .DEPTH(GROUPS)
      ) totals (
          .clk,
          .write_enable(takes),
          .write_address(group),
          .write_data(total),
          .read_address(group),
          .read_data(earlier)
      );
    end else begin : g_consecutive
      assign earlier = result;
    end
  end

  gg_stream_valid_pipe handshake (
      .clk,
      .rst,
      .s_valid(s_valid && last_part && last_position),
      .s_ready,
      .m_valid,
      .m_ready
  );

  gg_stream_counter #(
      .COUNT(PARTS)
  ) parts (
      .clk,
      .rst,
      .step (takes),
      .value(unused_part),
      .first(first_part),
      .last (last_part)
  );

  gg_stream_counter #(
      .COUNT(GROUPS)
  ) groups (
      .clk,
      .rst,
      .step (takes && last_part),
      .value(group),
      .first(unused_first_group),
      .last (last_group)
  );

  gg_stream_counter #(
      .COUNT(POSITIONS)
  ) positions (
      .clk,
      .rst,
      .step (takes && last_part && last_group),
      .value(unused_position),
      .first(first_position),
      .last (last_position)
  );
endmodule

`default_nettype wire
