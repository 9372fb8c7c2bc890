// SPDX-License-Identifier: Apache-2.0
// The arbiter grants only on request, keeps a grant until `done`, and starves nobody.

`default_nettype none

module gg_round_robin_arbiter_proof #(
    parameter int REQUESTERS = 4  // request lines
) (
    input wire clk, rst, done,
    input wire [REQUESTERS-1:0] requests
);
  localparam int INDEX_W = $clog2(REQUESTERS);

  logic started, granted, standing;
  logic [INDEX_W-1:0] winner;

  power_up power (.*);
  gg_round_robin_arbiter #(REQUESTERS) dut (.*);

  always @(posedge clk) standing <= granted && !done && !rst;

  always_comb if (started) never_idles : assert (standing || granted == (requests != '0));

  for (genvar index = 0; index < REQUESTERS; index++) begin : g_requester
    logic [INDEX_W:0] passed_over;

    always @(posedge clk) begin
      if (granted && !standing) passed_over <= winner == index ? '0 : passed_over + 1'b1;
      if (rst || !requests[index]) passed_over <= '0;
    end

    always_comb begin
      if (started) begin
        is_not_starved : assert (passed_over < REQUESTERS);
        waits_for_all_others : cover (passed_over == REQUESTERS - 1 && winner == index);
      end
    end
  end
endmodule

`default_nettype wire
