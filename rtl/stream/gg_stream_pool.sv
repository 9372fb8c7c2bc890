// SPDX-License-Identifier: Apache-2.0
// The sum or the MAXIMUM of each window, from [window][tap][lane] to [window][lane].
//
// One beat a cycle, with a latency of clog2(TAPS). `s_ready` depends on `m_ready`.

`default_nettype none

module gg_stream_pool #(
    parameter int VALUE_W = 8,  // bits in a signed input value
    parameter int RESULT_W = 8,  // bits in a result
    parameter int WINDOWS = 1,  // windows in a beat
    parameter int TAPS = 4,  // pixels in a window
    parameter int LANES = 1,  // channels in a beat, for each tap
    parameter bit MAXIMUM = 1  // keep the maximum and not the sum
) (
    input  wire                                   clk,
    input  wire                                   rst,
    input  wire  [WINDOWS*TAPS*LANES*VALUE_W-1:0] s_data,
    input  wire                                   s_valid,
    output logic                                  s_ready,
    output logic [    WINDOWS*LANES*RESULT_W-1:0] m_data,
    output logic                                  m_valid,
    input  wire                                   m_ready
);
  if (TAPS == 1) begin : g_one_tap
    logic unused;

    assign unused = rst;
    assign m_valid = s_valid;
    assign s_ready = m_ready;
  end else begin : g_taps
    gg_stream_valid_pipe #(.STAGES($clog2(TAPS))) handshake (
        .clk,
        .rst,
        .s_valid,
        .s_ready,
        .m_valid,
        .m_ready
    );
  end

  for (genvar window = 0; window < WINDOWS; window++) begin : g_window
    for (genvar lane = 0; lane < LANES; lane++) begin : g_lane
      logic [TAPS*VALUE_W-1:0] values;

      for (genvar tap = 0; tap < TAPS; tap++) begin : g_tap
        assign values[tap*VALUE_W+:VALUE_W] =
            s_data[((window*TAPS+tap)*LANES+lane)*VALUE_W+:VALUE_W];
      end

      gg_stream_tree #(
          .COUNT(TAPS),
          .VALUE_W(VALUE_W),
          .RESULT_W(RESULT_W),
          .MAXIMUM(MAXIMUM)
      ) tree (
          .clk,
          .enable(s_ready),
          .values,
          .result(m_data[(window*LANES+lane)*RESULT_W+:RESULT_W])
      );
    end
  end
endmodule

`default_nettype wire
