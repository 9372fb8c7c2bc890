// SPDX-License-Identifier: Apache-2.0
// The programmable conv array as a board sees it: registers, an interrupt, and two 64-bit AXI4
// ports. Each port reads one half of every program word. Port 0 also loads tensors, and port 1
// stores them and may load half of the resident weights. docs/reference/array.md describes the
// design, and array_registers.rdl the registers.

`default_nettype none

`include "gg_assert.svh"
`include "gg_axi.svh"
`include "gg_register_port.svh"

module gg_array_soc
  import gg_array_pkg::*;
  import gg_array_isa_pkg::*;
#(
    parameter int ROWS = 16,  // rows of multipliers: the inputs of one step
    parameter int COLS = 16,  // columns of multipliers: the output channels of one step
    parameter int DATA_W = 8,  // bits in an activation or a weight: 8 or 16
    // 1 adds 16-bit activations, softmax and normalization to an 8-bit build. It has no effect
    // with 4 ROWS or 64 COLS.
    parameter int MIXED = 1,
    parameter int MATMUL = 1,  // 1 adds products of two computed tensors to an 8-bit build
    parameter int RESIDENT = 1,  // 1 lets weights stay in the activation memory
    // 1 lets a step read 2 x 2 pixels, for depthwise layers and pools of stride 2. It has no effect
    // without RESIDENT, 8 bits, 16 COLS, 16 ROWS or more and one pixel, or with PIPELINED.
    parameter int QUADS = 1,
    parameter int LOAD_PORTS = 2,  // through which resident weights are loaded: 1 or 2
    // 1 or 2; each has ROWS x COLS multipliers and a copy of the activations.
    parameter int PIXELS = 1,
    // DSPs for the second pixel's 8-bit multipliers; the rest are in LUTs.
    parameter int TWIN_DSPS = 28,
    parameter int PRODUCTS_PER_DSP = 2,  // of 8 bits: 2 needs a multiplier of 25 x 8 bits, else 1
    parameter int LUT_PRODUCTS = 0,  // of the first pixel's 8-bit products, those made in LUTs
    parameter int PIPELINED = 0,  // 1 adds pipeline stages for a slower FPGA, which cost some cycles
    parameter int ACTIVATION_DEPTH = 262144,  // elements in the activation memory
    parameter int SUM_DEPTH = 512,  // pixels in one pass at most
    parameter int PROGRAM_DEPTH = 4096,  // 256-bit words in the program memory
    // A longer program passes through PROGRAM_DEPTH / RING_DIVISOR of those words, and at least 32.
    parameter int RING_DIVISOR = 2,
    parameter int MAX_BURST = 16  // beats in the longest AXI burst
) (
    input  wire  clk,
    input  wire  rst,
    output logic irq,

    `GG_AXIL_SLAVE(s_axil, 12),
    `GG_AXI_READ_MASTER(m0_axi),
    `GG_AXI_READ_MASTER(m1_axi),
    `GG_AXI_WRITE_MASTER(m1_axi)
);
  function automatic bit is_power_of_two(input int value, input int lowest, input int highest);
    return value >= lowest && value <= highest && (value & (value - 1)) == 0;
  endfunction

  if (!is_power_of_two(ROWS, 4, 64) || !is_power_of_two(COLS, 4, 64)) begin : g_illegal_size
    $error("gg_array_soc: ROWS and COLS must be powers of two from 4 to 64");
  end
  if (DATA_W != 8 && DATA_W != 16) begin : g_illegal_width
    $error("gg_array_soc: DATA_W must be 8 or 16");
  end
  if (PIXELS != 1 && PIXELS != 2) begin : g_illegal_pixels
    $error("gg_array_soc: PIXELS must be 1 or 2");
  end
  if (LOAD_PORTS != 1 && LOAD_PORTS != 2) begin : g_illegal_ports
    $error("gg_array_soc: LOAD_PORTS must be 1 or 2");
  end
  if (!is_power_of_two(ACTIVATION_DEPTH, 1024, 2 ** 19)) begin : g_illegal_activations
    $error("gg_array_soc: ACTIVATION_DEPTH must be a power of two from 1024 to 524288");
  end
  if (!is_power_of_two(SUM_DEPTH, 16, 4096)) begin : g_illegal_sums
    $error("gg_array_soc: SUM_DEPTH must be a power of two from 16 to 4096");
  end
  if (!is_power_of_two(PROGRAM_DEPTH, 64, 65536)) begin : g_illegal_program
    $error("gg_array_soc: PROGRAM_DEPTH must be a power of two from 64 to 65536");
  end
  if (!is_power_of_two(RING_DIVISOR, 2, 64)) begin : g_illegal_ring
    $error("gg_array_soc: RING_DIVISOR must be a power of two from 2 to 64");
  end
  if (PRODUCTS_PER_DSP != 1 && PRODUCTS_PER_DSP != 2) begin : g_illegal_packing
    $error("gg_array_soc: PRODUCTS_PER_DSP must be 1 or 2");
  end

  localparam int RING = PROGRAM_DEPTH / RING_DIVISOR > 32 ? PROGRAM_DEPTH / RING_DIVISOR : 32;
  localparam bit IS_MIXED = MIXED != 0 && DATA_W == 8 && ROWS >= 8 && COLS <= 32;
  localparam bit HAS_QUADS = QUADS != 0 && RESIDENT != 0 && DATA_W == 8 && COLS == 16 && ROWS >= 16
      && PIXELS == 1 && PIPELINED == 0;
  localparam int BYTES_W = TRANSFER_ROW_BYTES_WIDTH;
  localparam int ROWS_W = TRANSFER_ROWS_WIDTH;

  `GG_REGISTER_NETS(12);

  gg_axil_register_port #(.ADDRESS_W(12)) register_port (
      .clk,
      .rst,
      `GG_AXIL_CONNECT(s_axil, s_axil),
      `GG_REGISTER_CONNECT
  );

  logic core_rst, dma_abort, program_fits, program_resident, illegal, moves, sample_done, mark;
  logic warm;
  logic [31:0] program_low, program_high;
  logic [23:0] program_words, samples;
  logic [95:0] regions;
  logic [1:0] activity;
  logic [2:0] idle, errors;

  gg_array_control #(
      .ROWS(ROWS),
      .COLS(COLS),
      .DATA_W(DATA_W),
      .MIXED(IS_MIXED),
      .MATMUL(MATMUL != 0 && DATA_W == 8),
      .RESIDENT(RESIDENT != 0),
      .QUADS(HAS_QUADS),
      .PIXELS(PIXELS),
      .ACTIVATION_DEPTH(ACTIVATION_DEPTH),
      .SUM_DEPTH(SUM_DEPTH),
      .PIPELINED(PIPELINED != 0),
      .PROGRAM_DEPTH(PROGRAM_DEPTH),
      .RING(RING)
  ) control (
      .clk,
      .rst,
      .irq,
      `GG_REGISTER_CONNECT,
      .core_rst,
      .dma_abort,
      .program_low,
      .program_high,
      .program_words,
      .program_fits,
      .program_resident,
      .samples,
      .regions,
      .warm,
      .dma_idle(&idle),
      .bus_error(|errors),
      .illegal,
      .moves,
      .sample_done,
      .mark,
      .activity
  );

  logic [1:0] available, fetch_valid, fetch_ready, fetch_beat;
  logic [63:0] fetch_address;
  logic [15:0] fetch_bytes;
  logic [127:0] beats;
  logic [WORD_W-1:0] program_word;
  logic program_read, program_rewind, program_keeps, program_replays, program_repeats;

  for (genvar half = 0; half < 2; half++) begin : g_half
    logic [31:0] address;

    assign address = half == 0 ? program_low : program_high;

    gg_array_program_ring #(
        .DEPTH(PROGRAM_DEPTH),
        .RING(RING),
        .PIPELINED(PIPELINED != 0)
    ) ring (
        .clk,
        .rst(core_rst),
        .address,
        .words(program_words),
        .samples,
        .fits(program_fits),
        .resident(program_resident),
        .fetch_valid(fetch_valid[half]),
        .fetch_ready(fetch_ready[half]),
        .fetch_address(fetch_address[32*half+:32]),
        .fetch_bytes(fetch_bytes[8*half+:8]),
        .beat_valid(fetch_beat[half]),
        .beat(beats[64*half+:64]),
        .available(available[half]),
        .read(program_read),
        .rewind(program_rewind),
        .keeps(program_keeps),
        .replays(program_replays),
        .repeats(program_repeats),
        .read_data(program_word[128*half+:128])
    );
  end

  logic [1:0] load_valid, load_ready, loaded_last, loaded_valid, loaded_ready;
  logic [63:0] load_address;
  logic [31:0] load_stride, store_address, store_stride;
  logic [BYTES_W-1:0] load_row_bytes, store_row_bytes;
  logic [ROWS_W-1:0] load_rows, store_rows;
  logic [2*LOCAL_W-1:0] load_tag, loaded_tag;
  logic [15:0] loaded_keep;
  logic [63:0] stored_data;
  logic store_valid, store_ready, stored_last, stored_valid, stored_ready;

  gg_array_core #(
      .ROWS(ROWS),
      .COLS(COLS),
      .DATA_W(DATA_W),
      .MIXED(IS_MIXED),
      .MATMUL(MATMUL != 0 && DATA_W == 8),
      .RESIDENT(RESIDENT != 0),
      .QUADS(HAS_QUADS),
      .LOAD_PORTS(RESIDENT != 0 ? LOAD_PORTS : 1),
      .PIXELS(PIXELS),
      .TWIN_DSPS(TWIN_DSPS),
      .PRODUCTS_PER_DSP(PRODUCTS_PER_DSP),
      .LUT_PRODUCTS(LUT_PRODUCTS),
      .PIPELINED(PIPELINED != 0),
      .ACTIVATION_DEPTH(ACTIVATION_DEPTH),
      .SUM_DEPTH(SUM_DEPTH)
  ) core (
      .clk,
      .rst(core_rst),
      .program_words,
      .program_available(&available),
      .program_read,
      .program_rewind,
      .program_keeps,
      .program_replays,
      .program_repeats,
      .program_word,
      .regions,
      .warm,
      .load_valid,
      .load_ready,
      .load_address,
      .load_row_bytes,
      .load_rows,
      .load_stride,
      .load_tag,
      .s_axis_tuser(loaded_tag),
      .s_axis_tdata(beats),
      .s_axis_tkeep(loaded_keep),
      .s_axis_tlast(loaded_last),
      .s_axis_tvalid(loaded_valid),
      .s_axis_tready(loaded_ready),
      .store_valid,
      .store_address,
      .store_row_bytes,
      .store_rows,
      .store_stride,
      .store_idle(idle[2]),
      .m_axis_tdata(stored_data),
      .m_axis_tlast(stored_last),
      .m_axis_tvalid(stored_valid),
      .m_axis_tready(stored_ready),
      .sample_done,
      .illegal,
      .moves,
      .mark,
      .activity
  );

  gg_array_read_port #(
      .MAX_BURST(MAX_BURST)
  ) port0 (
      .clk,
      .rst,
      .core_rst,
      .dma_abort,
      .idle(idle[0]),
      .error_bus(errors[0]),
      .fetch_valid(fetch_valid[0]),
      .fetch_ready(fetch_ready[0]),
      .fetch_address(fetch_address[31:0]),
      .fetch_bytes(fetch_bytes[7:0]),
      .fetch_beat(fetch_beat[0]),
      .load_valid(load_valid[0]),
      .load_ready(load_ready[0]),
      .load_address(load_address[31:0]),
      .load_row_bytes,
      .load_rows,
      .load_stride,
      .load_tag(load_tag[0+:LOCAL_W]),
      .m_axis_tuser(loaded_tag[0+:LOCAL_W]),
      .m_axis_tdata(beats[63:0]),
      .m_axis_tkeep(loaded_keep[7:0]),
      .m_axis_tlast(loaded_last[0]),
      .m_axis_tvalid(loaded_valid[0]),
      .m_axis_tready(loaded_ready[0]),
      `GG_AXI_READ_CONNECT(m_axi, m0_axi)
  );

  gg_array_read_port #(
      .MAX_BURST(MAX_BURST)
  ) port1 (
      .clk,
      .rst,
      .core_rst,
      .dma_abort,
      .idle(idle[1]),
      .error_bus(errors[1]),
      .fetch_valid(fetch_valid[1]),
      .fetch_ready(fetch_ready[1]),
      .fetch_address(fetch_address[63:32]),
      .fetch_bytes(fetch_bytes[15:8]),
      .fetch_beat(fetch_beat[1]),
      .load_valid(load_valid[1]),
      .load_ready(load_ready[1]),
      .load_address(load_address[63:32]),
      .load_row_bytes,
      .load_rows,
      .load_stride,
      .load_tag(load_tag[LOCAL_W+:LOCAL_W]),
      .m_axis_tuser(loaded_tag[LOCAL_W+:LOCAL_W]),
      .m_axis_tdata(beats[127:64]),
      .m_axis_tkeep(loaded_keep[15:8]),
      .m_axis_tlast(loaded_last[1]),
      .m_axis_tvalid(loaded_valid[1]),
      .m_axis_tready(loaded_ready[1]),
      `GG_AXI_READ_CONNECT(m_axi, m1_axi)
  );

  logic ended_early, ended_late;

  gg_axi_dma_write #(
      .MAX_BURST(MAX_BURST),
      .LENGTH_W (BYTES_W),
      .ROWS_W   (ROWS_W)
  ) store_dma (
      .clk,
      .rst,
      .abort(dma_abort),
      .idle(idle[2]),
      .error_bus(errors[2]),
      .error_early(ended_early),
      .error_late(ended_late),
      .cmd_valid(store_valid),
      .cmd_ready(store_ready),
      .cmd_address(store_address),
      .cmd_row_bytes(store_row_bytes),
      .cmd_rows(store_rows),
      .cmd_stride(store_stride),
      .s_axis_tdata(stored_data),
      .s_axis_tkeep(8'hff),
      .s_axis_tlast(stored_last),
      .s_axis_tvalid(stored_valid),
      .s_axis_tready(stored_ready),
      `GG_AXI_WRITE_CONNECT(m_axi, m1_axi)
  );

  `GG_ASSERT(store_is_taken_at_once, !store_valid || store_ready, clk, core_rst)
  `GG_ASSERT(store_unit_and_dma_count_the_same_bytes, !(ended_early || ended_late), clk, core_rst)
endmodule

`default_nettype wire
