// SPDX-License-Identifier: Apache-2.0
// floor(2^30 / s_divisor), for a divisor of at least 2^15, by long division.
//
// It takes a divisor in every cycle, and gives the quotient, with its tag, 16 cycles later.

`default_nettype none

module gg_mlp_reciprocal #(
    parameter int DIVISOR_W = 25  // bits in the divisor
) (
    input wire clk,
    input wire rst,

    input wire [DIVISOR_W-1:0] s_divisor,
    input wire                 s_tag,
    input wire                 s_valid,

    output logic [15:0] m_quotient,
    output logic        m_tag,
    output logic        m_valid
);
  for (genvar bits = 0; bits <= 16; bits++) begin : g_stage
    logic [DIVISOR_W:0] remainder;
    logic [DIVISOR_W-1:0] divisor;
    logic [15:0] quotient;
    logic tag, valid;

    if (bits == 0) begin : g_first
      assign remainder = (DIVISOR_W + 1)'(1) << 15;
      assign divisor = s_divisor;
      assign quotient = '0;
      assign tag = s_tag;
      assign valid = s_valid;
    end else begin : g_later
      logic [DIVISOR_W:0] less;  // negative if the divisor does not go into the remainder

      assign less = g_stage[bits-1].remainder - {1'b0, g_stage[bits-1].divisor};

      always_ff @(posedge clk) begin
        if (g_stage[bits-1].valid) begin
          remainder <= (less[DIVISOR_W] ? g_stage[bits-1].remainder : less) << 1;
          quotient <= g_stage[bits-1].quotient << 1 | 16'(!less[DIVISOR_W]);
          divisor <= g_stage[bits-1].divisor;
          tag <= g_stage[bits-1].tag;
        end
        valid <= g_stage[bits-1].valid && !rst;
      end
    end
  end

  logic unused_rest;

  assign unused_rest = ^{g_stage[16].remainder, g_stage[16].divisor};
  assign m_quotient = g_stage[16].quotient;
  assign m_tag = g_stage[16].tag;
  assign m_valid = g_stage[16].valid;
endmodule

`default_nettype wire
