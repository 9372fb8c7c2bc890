// All that stands around a streaming network: its image sources, its results and its registers.
//
// The compiler's top joins `pixels_*` to the first stage and the last stage to `results_*`. Frames
// come from `s_axis`, from a ROM of PICTURES frames, or from a CAMERA. Every frame from `s_axis`
// gives one result on `m_axis`, whose `tready` may be tied high. With CLASSES above 0 a result is
// that many scores, one a beat, and the registers show them with the winning class for any source.
//
// A frame is IN_BEATS beats of IN_LANES signed values of ELEMENT_W bits, and ends with `tlast`.
// One of another length sets a status flag and leaves the score registers alone.
module gg_digit_reader #(
    parameter int          ELEMENT_W        = 8,
    parameter int          DATA_W           = 8,
    parameter int          IN_LANES         = 1,
    parameter int          IN_BEATS         = 784,
    parameter int          CODE_W           = 8,
    parameter int          OUT_LANES        = 1,
    parameter int          OUT_BEATS        = 10,
    parameter int          CLASSES          = 10,
    parameter int          FRAMES           = 4,     // that can be in the network at once
    parameter int          STAGES           = 1,
    parameter int          LOAD_W           = 64,
    parameter logic [31:0] SIGNATURE        = 0,
    parameter logic [31:0] WEIGHTS          = 0,
    parameter int          PICTURES         = 1,
    parameter int          PICTURES_TABLE   = 1,
    parameter              PICTURES_IMAGE   = "",
    parameter bit          CAMERA           = 1,
    parameter int          CAMERA_HEIGHT    = 28,
    parameter int          CAMERA_SCALE     = 16,
    parameter int          CAMERA_TOP       = 16,
    parameter int          CAMERA_LEFT      = 96,
    parameter int          CAMERA_LUMA_BYTE = 0,
    parameter int          CAMERA_TABLE     = 2,
    parameter              CAMERA_IMAGE     = ""
) (
    input  logic clk,
    input  logic rst,
    output logic irq,

    input  logic [11:0] s_axil_awaddr,
    input  logic        s_axil_awvalid,
    output logic        s_axil_awready,
    input  logic [31:0] s_axil_wdata,
    input  logic [ 3:0] s_axil_wstrb,
    input  logic        s_axil_wvalid,
    output logic        s_axil_wready,
    output logic [ 1:0] s_axil_bresp,
    output logic        s_axil_bvalid,
    input  logic        s_axil_bready,
    input  logic [11:0] s_axil_araddr,
    input  logic        s_axil_arvalid,
    output logic        s_axil_arready,
    output logic [31:0] s_axil_rdata,
    output logic [ 1:0] s_axil_rresp,
    output logic        s_axil_rvalid,
    input  logic        s_axil_rready,

    input  logic [ IN_LANES*ELEMENT_W-1:0] s_axis_tdata,
    input  logic                           s_axis_tlast,
    input  logic                           s_axis_tvalid,
    output logic                           s_axis_tready,
    output logic [OUT_LANES*ELEMENT_W-1:0] m_axis_tdata,
    output logic                           m_axis_tlast,
    output logic                           m_axis_tvalid,
    input  logic                           m_axis_tready,

    input logic       camera_pclk,
    input logic       camera_vsync,
    input logic       camera_href,
    input logic [7:0] camera_data,

    output logic [          LOAD_W-1:0] load,
    input  logic [        2*DATA_W-1:0] limits,         // of the input: {highest, lowest}
    output logic [ IN_LANES*DATA_W-1:0] pixels_data,
    output logic                        pixels_valid,
    input  logic                        pixels_ready,
    input  logic [OUT_LANES*CODE_W-1:0] results_data,
    input  logic                        results_valid,
    output logic                        results_ready,
    input  logic [          STAGES-1:0] work_valid,     // a handshake of each layer, to count
    input  logic [          STAGES-1:0] work_ready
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

  logic write_enable, read_enable;
  logic [11:0] write_address, read_address;
  logic [31:0] write_data, read_data, frames, score, held_frame, first_result, last_result;
  logic [3:0] unused_strobes;
  logic [7:0] held_class, newest_class;
  logic [1:0] source;
  logic [STAGES*32-1:0] work;
  logic clear, play, publish, awaited, busy, unused_by_some;

  logic [BEAT_W-1:0] from_rom, from_camera, frame_data;
  logic [2:0] chosen, source_last, source_valid, source_ready;
  logic in_frame, frame_last, frame_valid, frame_ready;
  logic room, between, frame_ends, too_short, too_long;
  logic [CLASS_W-1:0] beat;

  assign {source_last[STREAM_SOURCE], source_valid[STREAM_SOURCE]} = {s_axis_tlast, s_axis_tvalid};
  assign busy = in_frame || frame_valid || !between || awaited;
  assign s_axis_tready = source_ready[STREAM_SOURCE];
  assign unused_by_some = &{
    1'b0, play, chosen, beat, frames, camera_pclk, camera_vsync, camera_href, camera_data
  };

  gg_axil_register_port #(
      .ADDRESS_W(gg_reader_registers_pkg::READER_REGISTERS_ADDRESS_W)
  ) port (
      .write_strobes(unused_strobes),
      .*
  );

  gg_reader_control #(
      .STAGES(STAGES),
      .LOAD_W(LOAD_W),
      .FIRST_SOURCE(CAMERA ? CAMERA_SOURCE : PICTURES > 0 ? ROM_SOURCE : STREAM_SOURCE),
      .SIGNATURE(SIGNATURE),
      .WEIGHTS(WEIGHTS)
  ) control (.*);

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
        .LOAD_W(LOAD_W)
    ) rom (
        .enable (chosen[ROM_SOURCE]),
        .m_data (codes),
        .m_last (source_last[ROM_SOURCE]),
        .m_valid(source_valid[ROM_SOURCE]),
        .m_ready(source_ready[ROM_SOURCE]),
        .*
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
        .LOAD_W(LOAD_W)
    ) camera (
        .enable (chosen[CAMERA_SOURCE]),
        .m_data (code),
        .m_last (source_last[CAMERA_SOURCE]),
        .m_valid(source_valid[CAMERA_SOURCE]),
        .m_ready(source_ready[CAMERA_SOURCE]),
        .*
    );
  end else begin : g_no_camera
    assign {from_camera, source_last[CAMERA_SOURCE], source_valid[CAMERA_SOURCE]} = '0;
  end

  gg_stream_select #(
      .WIDTH  (BEAT_W),
      .SOURCES(3)
  ) select (
      .wanted (source),
      .idle   (!busy),
      .s_data ({from_camera, from_rom, s_axis_tdata}),
      .s_last (source_last),
      .s_valid(source_valid),
      .s_ready(source_ready),
      .m_data (frame_data),
      .m_last (frame_last),
      .m_valid(frame_valid),
      .m_ready(frame_ready),
      .*
  );

  gg_stream_framer #(
      .BEATS(IN_BEATS),
      .LANES(IN_LANES),
      .ELEMENT_W(ELEMENT_W),
      .DATA_W(DATA_W)
  ) framer (
      .s_data (frame_data),
      .s_last (frame_last),
      .s_valid(frame_valid),
      .s_ready(frame_ready),
      .m_data (pixels_data),
      .m_valid(pixels_valid),
      .m_ready(pixels_ready),
      .ends   (frame_ends),
      .*
  );

  gg_stream_results #(
      .BEATS(OUT_BEATS),
      .LANES(OUT_LANES),
      .CODE_W(CODE_W),
      .ELEMENT_W(ELEMENT_W),
      .FRAMES(FRAMES)
  ) results (
      .send(chosen[STREAM_SOURCE]),
      .verdict_valid(frame_ends),
      .verdict_bad(too_short || too_long),
      .verdict_ready(room),
      .s_data(results_data),
      .s_valid(results_valid),
      .s_ready(results_ready),
      .*
  );

  if (CLASSES > 0) begin : g_scores
    logic signed [CODE_W-1:0] code;
    logic [CLASS_W-1:0] held, newest;
    logic read, was_read;

    assign read = read_enable && int'(read_address) < 4 * CLASSES;
    assign score = was_read ? 32'(code) : '0;
    assign {held_class, newest_class} = {8'(held), 8'(newest)};

    always_ff @(posedge clk) was_read <= read;

    gg_stream_scores #(
        .CLASSES(CLASSES),
        .SCORE_W(CODE_W)
    ) scores (
        .s_valid(results_valid && results_ready),
        .s_class(beat),
        .s_score(results_data),
        .read_class(read_address[2+:CLASS_W]),
        .score(code),
        .held_class(held),
        .newest_class(newest),
        .*
    );
  end else begin : g_no_scores
    assign {score, held_class, held_frame, newest_class} = '0;
  end

  gg_stream_meter #(
      .STAGES(STAGES)
  ) meter (
      .clear(clear || rst),
      .beat_in((source_valid & source_ready) != '0),
      .result_out(m_axis_tvalid && m_axis_tready && m_axis_tlast),
      .working(work_valid & work_ready),
      .*
  );
endmodule
