// SPDX-License-Identifier: Apache-2.0
// All that stands around a streaming network: its image sources, its results and its registers.
//
// The compiler's top joins `pixels_*` to the first stage and the last stage to `results_*`. Frames
// come from `s_axis`, from a ROM of PICTURES frames, or from a CAMERA. Every frame from `s_axis`
// gives one result on `m_axis`, whose `tready` may be tied high. With CLASSES above 0 a result is
// that many scores, one a beat, and the registers hold them with the winning class for any source.
//
// A frame is IN_BEATS beats of IN_LANES signed values of ELEMENT_W bits, and ends with `tlast`.
// One of another length sets a status flag and leaves the score registers alone.

`default_nettype none

`include "gg_assert.svh"
`include "gg_axi.svh"
`include "gg_register_port.svh"

module gg_digit_reader #(
    parameter int ELEMENT_W = 8,  // bits in a value on the AXI-Stream ports
    parameter int DATA_W = 8,  // bits in an input code of the first stage
    parameter int IN_LANES = 1,  // values in an input beat
    parameter int IN_BEATS = 784,  // beats in an input frame
    parameter int CODE_W = 8,  // bits in an output code of the last stage
    parameter int OUT_LANES = 1,  // values in a result beat
    parameter int OUT_BEATS = 10,  // beats in a result
    parameter int CLASSES = 10,  // scores in a result, or 0 for no score registers
    parameter int FRAMES = 4,  // frames that can be in the network at once
    parameter int STAGES = 1,  // stages whose working cycles are counted
    parameter int LOAD_W = 64,  // bits in the load bus: its header and the design's widest row
    parameter bit REGISTERED = 0,  // adds a register on each table's output and on the load bus
    // Identifies the network's stages, for the driver to check.
    parameter logic [31:0] SIGNATURE = 0,
    parameter logic [31:0] WEIGHTS = 0,  // the checksum of the tables' initial contents
    parameter int PICTURES = 1,  // frames in the ROM, or 0 for no ROM
    parameter int PICTURES_TABLE = 1,  // the ROM's number on the load bus
    parameter PICTURES_IMAGE = "",  // a hexadecimal file with the ROM's contents
    parameter bit CAMERA = 1,  // build the camera port
    parameter int CAMERA_HEIGHT = 28,  // rows in a frame, after scaling
    parameter int CAMERA_SCALE = 16,  // camera pixels on a side of the square that gives one input
    parameter int CAMERA_TOP = 16,  // camera rows above the crop
    parameter int CAMERA_LEFT = 96,  // camera columns left of the crop
    parameter int CAMERA_LUMA_BYTE = 0,  // which of a pixel's two bytes is its brightness
    parameter int CAMERA_TABLE = 2,  // the number of the table from brightness to input code
    parameter CAMERA_IMAGE = ""  // a hexadecimal file with that table's contents
) (
    input  wire  clk,
    input  wire  rst,
    output logic irq,

    `GG_AXIL_SLAVE(s_axil, 12),

    input  wire  [ IN_LANES*ELEMENT_W-1:0] s_axis_tdata,
    input  wire                            s_axis_tlast,
    input  wire                            s_axis_tvalid,
    output logic                           s_axis_tready,
    output logic [OUT_LANES*ELEMENT_W-1:0] m_axis_tdata,
    output logic                           m_axis_tlast,
    output logic                           m_axis_tvalid,
    input  wire                            m_axis_tready,

    input wire       camera_pclk,
    input wire       camera_vsync,
    input wire       camera_href,
    input wire [7:0] camera_data,

    output logic [          LOAD_W-1:0] load,
    input  wire  [        2*DATA_W-1:0] limits,         // of the input: {highest, lowest}
    output logic [ IN_LANES*DATA_W-1:0] pixels_data,
    output logic                        pixels_valid,
    input  wire                         pixels_ready,
    input  wire  [OUT_LANES*CODE_W-1:0] results_data,
    input  wire                         results_valid,
    output logic                        results_ready,
    input  wire  [          STAGES-1:0] work_valid,     // a handshake of each layer, to count
    input  wire  [          STAGES-1:0] work_ready
);
  localparam int BEAT_W = IN_LANES * ELEMENT_W;
  localparam int CLASS_W = gg_stream_pkg::index_bits(OUT_BEATS);
  localparam logic [1:0] ROM_SOURCE = gg_reader_registers_pkg::READER_SOURCE_ROM;
  localparam logic [1:0] CAMERA_SOURCE = gg_reader_registers_pkg::READER_SOURCE_CAMERA;
  localparam logic [1:0] STREAM_SOURCE = gg_reader_registers_pkg::READER_SOURCE_STREAM;

  if (CLASSES != 0 && (CLASSES != OUT_BEATS || CLASSES > 256 || OUT_LANES != 1)) begin : g_illegal
    $error("gg_digit_reader: a result must be its CLASSES scores, at most 256, one a beat");
  end
  if (CAMERA && IN_LANES != 1) begin : g_illegal_camera
    $error("gg_digit_reader: the camera gives one grey pixel a beat");
  end

  `GG_REGISTER_NETS(12);
  logic [31:0] frames, score, held_frame, first_result, last_result;
  logic [7:0] held_class, newest_class;
  logic [1:0] source;
  logic [STAGES*32-1:0] work;
  logic clear, play, publish, awaited, busy, unused_by_some;

  logic [BEAT_W-1:0] from_rom, from_camera, frame_data;
  logic [2:0] chosen, source_last, source_valid, source_ready;
  logic in_frame, frame_last, frame_valid, frame_ready;
  logic room, between, frame_ends, too_short, too_long;
  logic [CLASS_W-1:0] beat;

  assign source_last[STREAM_SOURCE] = s_axis_tlast;
  assign source_valid[STREAM_SOURCE] = s_axis_tvalid;
  assign busy = in_frame || frame_valid || !between || awaited;
  assign s_axis_tready = source_ready[STREAM_SOURCE];
  assign unused_by_some = &{
    1'b0, play, chosen, beat, frames, camera_pclk, camera_vsync, camera_href, camera_data
  };

  gg_axil_register_port #(
      .ADDRESS_W(gg_reader_registers_pkg::READER_REGISTERS_ADDRESS_W)
  ) port (
      .clk,
      .rst,
      `GG_AXIL_CONNECT(s_axil, s_axil),
      `GG_REGISTER_CONNECT
  );

  gg_reader_control #(
      .STAGES(STAGES),
      .LOAD_W(LOAD_W),
      .REGISTERED(REGISTERED),
      .FIRST_SOURCE(CAMERA ? CAMERA_SOURCE : PICTURES > 0 ? ROM_SOURCE : STREAM_SOURCE),
      .SIGNATURE(SIGNATURE),
      .WEIGHTS(WEIGHTS)
  ) control (
      .clk,
      .rst,
      `GG_REGISTER_CONNECT,
      .irq,
      .source,
      .clear,
      .play,
      .load,
      .frames,
      .publish,
      .too_short,
      .too_long,
      .busy,
      .score,
      .held_class,
      .held_frame,
      .newest_class,
      .first_result,
      .last_result,
      .work
  );

  if (PICTURES > 0) begin : g_rom
    logic [IN_LANES*DATA_W-1:0] codes;

    for (genvar lane = 0; lane < IN_LANES; lane++) begin : g_lane
      assign from_rom[lane*ELEMENT_W+:ELEMENT_W] = ELEMENT_W'(signed'(codes[lane*DATA_W+:DATA_W]));
    end

    gg_stream_rom #(
        .WIDTH(IN_LANES * DATA_W),
        .BEATS(IN_BEATS),
        .PICTURES(PICTURES),
        .TABLE(PICTURES_TABLE),
        .IMAGE(PICTURES_IMAGE),
        .LOAD_W(LOAD_W),
        .REGISTERED(REGISTERED)
    ) rom (
        .clk,
        .rst,
        .load,
        .play,
        .enable(chosen[ROM_SOURCE]),
        .m_data(codes),
        .m_last(source_last[ROM_SOURCE]),
        .m_valid(source_valid[ROM_SOURCE]),
        .m_ready(source_ready[ROM_SOURCE])
    );
  end else begin : g_no_rom
    assign {from_rom, source_last[ROM_SOURCE], source_valid[ROM_SOURCE]} = '0;
  end

  if (CAMERA) begin : g_camera
    logic signed [DATA_W-1:0] code;

    assign from_camera = BEAT_W'(code);

    gg_stream_camera #(
        .HEIGHT(CAMERA_HEIGHT),
        .WIDTH(IN_BEATS / CAMERA_HEIGHT),
        .SCALE(CAMERA_SCALE),
        .TOP(CAMERA_TOP),
        .LEFT(CAMERA_LEFT),
        .LUMA_BYTE(CAMERA_LUMA_BYTE),
        .DATA_W(DATA_W),
        .TABLE(CAMERA_TABLE),
        .IMAGE(CAMERA_IMAGE),
        .LOAD_W(LOAD_W),
        .REGISTERED(REGISTERED)
    ) camera (
        .clk,
        .rst,
        .load,
        .enable(chosen[CAMERA_SOURCE]),
        .camera_pclk,
        .camera_vsync,
        .camera_href,
        .camera_data,
        .m_data(code),
        .m_last(source_last[CAMERA_SOURCE]),
        .m_valid(source_valid[CAMERA_SOURCE]),
        .m_ready(source_ready[CAMERA_SOURCE])
    );
  end else begin : g_no_camera
    assign {from_camera, source_last[CAMERA_SOURCE], source_valid[CAMERA_SOURCE]} = '0;
  end

  gg_stream_select #(
      .WIDTH  (BEAT_W),
      .SOURCES(3)
  ) select (
      .clk,
      .rst,
      .wanted(source),
      .idle(!busy),
      .chosen,
      .in_frame,
      .s_data({from_camera, from_rom, s_axis_tdata}),
      .s_last(source_last),
      .s_valid(source_valid),
      .s_ready(source_ready),
      .m_data(frame_data),
      .m_last(frame_last),
      .m_valid(frame_valid),
      .m_ready(frame_ready)
  );

  gg_stream_framer #(
      .BEATS(IN_BEATS),
      .LANES(IN_LANES),
      .ELEMENT_W(ELEMENT_W),
      .DATA_W(DATA_W)
  ) framer (
      .clk,
      .rst,
      .limits,
      .s_data(frame_data),
      .s_last(frame_last),
      .s_valid(frame_valid),
      .s_ready(frame_ready),
      .m_data(pixels_data),
      .m_valid(pixels_valid),
      .m_ready(pixels_ready),
      .room,
      .between,
      .ends(frame_ends),
      .too_short,
      .too_long
  );

  gg_stream_results #(
      .BEATS(OUT_BEATS),
      .LANES(OUT_LANES),
      .CODE_W(CODE_W),
      .ELEMENT_W(ELEMENT_W),
      .FRAMES(FRAMES)
  ) results (
      .clk,
      .rst,
      .send(chosen[STREAM_SOURCE]),
      .verdict_valid(frame_ends),
      .verdict_bad(too_short || too_long),
      .verdict_ready(room),
      .s_data(results_data),
      .s_valid(results_valid),
      .s_ready(results_ready),
      .beat,
      .publish,
      .awaited,
      .m_axis_tdata,
      .m_axis_tlast,
      .m_axis_tvalid,
      .m_axis_tready
  );

  if (CLASSES > 0) begin : g_scores
    logic signed [CODE_W-1:0] code;
    logic [CLASS_W-1:0] held, newest;
    logic read, was_read;

    assign read = read_enable && int'(read_address) < 4 * CLASSES;
    assign score = was_read ? 32'(code) : '0;
    assign held_class = 8'(held);
    assign newest_class = 8'(newest);

    always_ff @(posedge clk) was_read <= read;

    gg_stream_scores #(
        .CLASSES(CLASSES),
        .SCORE_W(CODE_W),
        .LUT_RAM(REGISTERED)
    ) scores (
        .clk,
        .rst,
        .s_valid(results_valid && results_ready),
        .s_class(beat),
        .s_score(results_data),
        .publish,
        .frames,
        .read,
        .read_class(read_address[2+:CLASS_W]),
        .score(code),
        .held_class(held),
        .held_frame,
        .newest_class(newest)
    );
  end else begin : g_no_scores
    assign {score, held_class, held_frame, newest_class} = '0;
  end

  gg_stream_meter #(
      .STAGES(STAGES)
  ) meter (
      .clk,
      .clear(clear || rst),
      .beat_in((source_valid & source_ready) != '0),
      .result_out(m_axis_tvalid && m_axis_tready && m_axis_tlast),
      .working(work_valid & work_ready),
      .first_result,
      .last_result,
      .work
  );

  `GG_ASSERT(verdicts_do_not_overflow, !frame_ends || room)
endmodule

`default_nettype wire
