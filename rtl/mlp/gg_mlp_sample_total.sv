// SPDX-License-Identifier: Apache-2.0
// The largest, or the sum, of the unsigned values in all of a sample's vectors.
//
// It takes a vector in every cycle, from either sample of a pair. `m_valid` follows a sample's
// last vector by four cycles.

`default_nettype none

module gg_mlp_sample_total #(
    parameter int VALUE_W = 16,  // bits in each of a vector's eight values
    parameter int TOTAL_W = 25,  // bits in the result, which a sum must fit
    parameter bit LARGEST = 1'b0  // give the largest value, and not the sum
) (
    input wire clk,
    input wire rst,

    input wire [8*VALUE_W-1:0] s_data,
    input wire                 s_second,
    input wire                 s_last,
    input wire                 s_valid,

    output logic [TOTAL_W-1:0] m_total,
    output logic               m_second,
    output logic               m_valid
);
  logic [4*TOTAL_W-1:0] twos;
  logic [TOTAL_W-1:0] low_four, high_four, eight, first_so_far, second_so_far, total;
  logic [3:1] valid, second, last;  // by the cycles since the vector

  function automatic logic [TOTAL_W-1:0] joined(input logic [TOTAL_W-1:0] left,
                                                input logic [TOTAL_W-1:0] right);
    return !LARGEST ? left + right : left > right ? left : right;
  endfunction

  assign total = joined(second[3] ? second_so_far : first_so_far, eight);

  always_ff @(posedge clk) begin
    if (s_valid) begin
      for (int at = 0; at < 4; at++) begin
        twos[TOTAL_W*at+:TOTAL_W] <= joined(TOTAL_W'(s_data[VALUE_W*at+:VALUE_W]),
                                            TOTAL_W'(s_data[VALUE_W*(at+4)+:VALUE_W]));
      end
    end
    if (valid[1]) begin
      low_four  <= joined(twos[0+:TOTAL_W], twos[TOTAL_W+:TOTAL_W]);
      high_four <= joined(twos[2*TOTAL_W+:TOTAL_W], twos[3*TOTAL_W+:TOTAL_W]);
    end
    if (valid[2]) eight <= joined(low_four, high_four);
    if (valid[3]) begin
      if (second[3]) second_so_far <= last[3] ? '0 : total;
      else first_so_far <= last[3] ? '0 : total;
      m_total  <= total;
      m_second <= second[3];
    end
    valid <= {valid[2:1], s_valid};
    second <= {second[2:1], s_second};
    last <= {last[2:1], s_last};
    m_valid <= valid[3] && last[3];
    if (rst) {valid, m_valid, first_so_far, second_so_far} <= '0;
  end
endmodule

`default_nettype wire
