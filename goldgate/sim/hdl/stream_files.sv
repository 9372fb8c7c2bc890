// SPDX-License-Identifier: Apache-2.0
// Plays "stream_in.bin" into a stream and records another into "stream_out.txt". Simulation only.
//
// A pulse on `start` sends `frames` frames of `frame_beats` beats with no gaps. The sink is ready
// until as many frames have come back, and then `done` rises. It records each beat in hexadecimal
// as eight bytes of cycle, one of tlast, and the data. With +beat_cycles=N, the beats that it sends
// are N cycles apart or more.

`default_nettype none

module stream_files #(
    parameter int IN_BYTES = 1,  // bytes in a beat that is sent
    parameter int OUT_BYTES = 1  // bytes in a beat that is recorded
) (
    input  wire         clk,
    input  wire         rst,
    input  wire  [63:0] cycle,
    input  wire         start,
    input  wire  [31:0] frames,
    input  wire  [31:0] frame_beats,
    output logic        done,
    output logic [31:0] frames_sent,
    output logic [31:0] frames_received,

    output logic [ 8*IN_BYTES-1:0] m_axis_tdata,
    output logic                   m_axis_tlast,
    output logic                   m_axis_tvalid,
    input  wire                    m_axis_tready,
    input  wire  [8*OUT_BYTES-1:0] s_axis_tdata,
    input  wire                    s_axis_tlast,
    input  wire                    s_axis_tvalid,
    output logic                   s_axis_tready
);
  int source = 0, sink = 0, beat_cycles, pause = 0;
  logic [31:0] beat;

  initial if (!$value$plusargs("beat_cycles=%d", beat_cycles)) beat_cycles = 1;

  always @(posedge clk) begin
    logic [8*IN_BYTES-1:0] data;
    if (m_axis_tready) m_axis_tvalid <= 1'b0;
    if (pause != 0) begin
      pause <= pause - 1;
    end else if (s_axis_tready && frames_sent != frames && (!m_axis_tvalid || m_axis_tready)) begin
      pause <= beat_cycles - 1;
      if ($fread(data, source) == IN_BYTES) m_axis_tdata <= data;
      m_axis_tvalid <= 1'b1;
      m_axis_tlast <= beat == frame_beats - 1;
      beat <= beat == frame_beats - 1 ? '0 : beat + 1;
      if (beat == frame_beats - 1) frames_sent <= frames_sent + 1;
    end
    if (s_axis_tvalid && s_axis_tready) begin
      $fwrite(sink, "%h%h%h", cycle, 8'(s_axis_tlast), s_axis_tdata);
      if (s_axis_tlast) frames_received <= frames_received + 1;
      if (s_axis_tlast && frames_received == frames - 1) begin
        $fflush(sink);
        done <= 1'b1;
        s_axis_tready <= 1'b0;
      end
    end
    if (start) begin
      if (source != 0) $fclose(source);
      if (sink != 0) $fclose(sink);
      source <= $fopen("stream_in.bin", "rb");
      sink <= $fopen("stream_out.txt", "w");
      {frames_sent, frames_received, beat} <= '0;
      done <= 1'b0;
      s_axis_tready <= 1'b1;
    end
    if (rst) {done, s_axis_tready, m_axis_tvalid} <= '0;
  end
endmodule

`default_nettype wire
