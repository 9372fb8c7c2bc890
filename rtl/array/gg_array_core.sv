// SPDX-License-Identifier: Apache-2.0
// The array between its program words and its DMA streams: four units that run at the same time
// around one activation memory, kept in order only by the waits in their instructions.
//
// It runs from the end of reset, and goes on from one sample to the next.

`default_nettype none

module gg_array_core
  import gg_array_pkg::*;
  import gg_array_isa_pkg::*;
#(
    parameter int ROWS = 16,  // rows of multipliers: the inputs of one step
    parameter int COLS = 16,  // columns of multipliers: the output channels of one step
    parameter int DATA_W = 8,  // bits in an activation or a weight: 8 or 16
    parameter bit MIXED = 1'b0,  // 8-bit weights also serve 16-bit activations, stored as pairs
    parameter bit MATMUL = 1'b0,  // a computed tensor may be the weights of a product
    parameter bit RESIDENT = 1'b0,  // weights may stay in the activation memory
    parameter bit QUADS = 1'b0,  // a step can read 2 x 2 pixels
    parameter int LOAD_PORTS = 1,  // read ports that a load may use at once: 1 or 2
    parameter int PIXELS = 1,  // pixels that are computed at once: 1 or 2
    // DSPs for the second pixel's 8-bit multipliers; the rest are in LUTs.
    parameter int TWIN_DSPS = 28,
    parameter int PRODUCTS_PER_DSP = 2,  // of 8 bits: 1 or 2
    parameter int LUT_PRODUCTS = 0,  // of the first pixel's 8-bit products, those made in LUTs
    parameter bit PIPELINED = 1'b0,  // more pipeline stages, for a slower FPGA
    parameter int ACTIVATION_DEPTH = 262144,  // elements in the activation memory
    parameter int SUM_DEPTH = 512,  // pixels in one pass at most
    localparam int BYTES_W = TRANSFER_ROW_BYTES_WIDTH,
    localparam int ROWS_W = TRANSFER_ROWS_WIDTH
) (
    input wire clk,
    input wire rst,

    input  wire  [      23:0] program_words,
    input  wire               program_available,
    output logic              program_read,
    output logic              program_rewind,
    output logic              program_keeps,
    output logic              program_replays,
    output logic              program_repeats,
    input  wire  [WORD_W-1:0] program_word,
    input  wire  [      95:0] regions,
    input  wire               warm,  // an earlier sample of this program has run to its end

    // For the two read ports, which share the rows' number, length and stride.
    output logic [          1:0] load_valid,
    input  wire  [          1:0] load_ready,
    output logic [         63:0] load_address,
    output logic [  BYTES_W-1:0] load_row_bytes,
    output logic [   ROWS_W-1:0] load_rows,
    output logic [         31:0] load_stride,
    output logic [2*LOCAL_W-1:0] load_tag,        // comes back with the load's beats
    input  wire  [2*LOCAL_W-1:0] s_axis_tuser,
    input  wire  [        127:0] s_axis_tdata,
    input  wire  [         15:0] s_axis_tkeep,
    input  wire  [          1:0] s_axis_tlast,
    input  wire  [          1:0] s_axis_tvalid,
    output logic [          1:0] s_axis_tready,

    output logic               store_valid,  // only while the DMA is idle, so it is taken at once
    output logic [       31:0] store_address,
    output logic [BYTES_W-1:0] store_row_bytes,
    output logic [ ROWS_W-1:0] store_rows,
    output logic [       31:0] store_stride,
    input  wire                store_idle,
    output logic [       63:0] m_axis_tdata,
    output logic               m_axis_tlast,
    output logic               m_axis_tvalid,
    input  wire                m_axis_tready,

    output logic       sample_done,
    output logic       illegal,
    output logic       moves,
    output logic       mark,
    output logic [1:0] activity
);
  localparam int GRID_LANES = ROWS > COLS ? ROWS : COLS;
  localparam int UNIT_LANES = MIXED && 2 * COLS > GRID_LANES ? 2 * COLS : GRID_LANES;
  localparam int LANES = UNIT_LANES * DATA_W < 64 ? 64 / DATA_W : UNIT_LANES;  // a beat at least
  localparam int CODE_W = MIXED ? 16 : DATA_W;
  localparam int VECTOR_W = LANES * DATA_W;
  localparam int TILE_W = ROWS * COLS * DATA_W;
  localparam int BUS_W = TILE_W < LINE_W ? TILE_W : LINE_W;
  localparam int LINE_VECTORS = RESIDENT && BUS_W > VECTOR_W ? BUS_W / VECTOR_W : 1;
  localparam logic [1:0] COMPUTE = 2'd0, WEIGHTS = 2'd1, ACTIVATIONS = 2'd2, DRAIN = 2'd3;

  progress_t progress;
  logic [WORD_W-1:0] word;
  logic [3:0] word_valid, word_ready, finishes;
  logic word_last, finishing, illegal_header, illegal_vector;

  gg_array_sequencer #(
      .PIPELINED(PIPELINED)
  ) sequencer (
      .clk,
      .rst,
      .words(program_words),
      .available(program_available),
      .read(program_read),
      .rewind(program_rewind),
      .keeps(program_keeps),
      .replays(program_replays),
      .repeats(program_repeats),
      .read_data(program_word),
      .m_word(word),
      .m_last(word_last),
      .m_valid(word_valid),
      .m_ready(word_ready),
      .finishes,
      .progress,
      .finishing,
      .sample_done,
      .illegal(illegal_header)
  );

  logic [PIXELS-1:0] read_enable;
  logic [PIXELS*LOCAL_W-1:0] read_address;
  logic [PIXELS*GRID_LANES*DATA_W-1:0] grid_data;
  logic [PIXELS*COLS*sum_width(DATA_W, MIXED)-1:0] sums;
  logic sums_valid, sums_ready, step, awaits_tile, awaits_load, awaits_drain;
  // The memory of a 4 x 4 array is wider than its vectors.
  // verilator lint_off UNUSEDSIGNAL
  logic [PIXELS*VECTOR_W-1:0] read_data;
  logic [LINE_VECTORS*VECTOR_W-1:0] line;
  // verilator lint_on UNUSEDSIGNAL

  for (genvar pixel = 0; pixel < PIXELS; pixel++) begin : g_pixel
    localparam int WIDTH = GRID_LANES * DATA_W;
    assign grid_data[pixel*WIDTH+:WIDTH] = read_data[pixel*VECTOR_W+:WIDTH];
  end

  // These two units cover most of the chip, and have nothing to do just after a reset.
  logic units_rst;

  gg_delay_line #(1, int'(PIPELINED)) to_units (
      .clk,
      .enable(1'b1),
      .data(rst),
      .delayed(units_rst)
  );

  gg_array_matrix_unit #(
      .ROWS(ROWS),
      .COLS(COLS),
      .DATA_W(DATA_W),
      .MIXED(MIXED),
      .MATMUL(MATMUL),
      .QUADS(QUADS),
      .PIXELS(PIXELS),
      .TWIN_DSPS(TWIN_DSPS),
      .PRODUCTS_PER_DSP(PRODUCTS_PER_DSP),
      .LUT_PRODUCTS(LUT_PRODUCTS),
      .PIPELINED(PIPELINED),
      .SUM_DEPTH(SUM_DEPTH)
  ) matrix (
      .clk,
      .rst(units_rst),
      .s_word(word),
      .s_last(word_last),
      .s_valid(word_valid[0]),
      .s_ready(word_ready[0]),
      .progress,
      .finishes(finishes[0]),
      .read_enable,
      .read_address,
      .read_data(grid_data),
      .read_line(RESIDENT ? BUS_W'(line) : '0),
      .m_sums(sums),
      .m_valid(sums_valid),
      .m_ready(sums_ready),
      .step,
      .awaits_tile,
      .awaits_load,
      .awaits_drain,
      .marks(mark)
  );

  logic vector_read, vector_write, vector_awaits_load, load_write, store_read, port_free;
  logic [LOCAL_W-1:0] vector_address, packer_address, reader_address, store_local_address;
  logic [LANES_W-1:0] vector_lanes, packer_lanes;
  logic [COLS*CODE_W-1:0] vector_data;
  logic [VECTOR_W-1:0] packer_data, shared_read_data;
  logic [LOCAL_W-1:0] index_address, unused_index_address;
  logic store_queued, store_busy, port_wanted, index_read, unused_index_read;

  gg_array_vector_unit #(
      .COLS(COLS),
      .DATA_W(DATA_W),
      .MIXED(MIXED),
      .QUADS(QUADS),
      .PIPELINED(PIPELINED),
      .PIXELS(PIXELS)
  ) vector (
      .clk,
      .rst(units_rst),
      .s_word(word),
      .s_last(word_last),
      .s_valid(word_valid[1]),
      .s_ready(word_ready[1]),
      .progress,
      .finishes(finishes[1]),
      .awaits_load(vector_awaits_load),
      .illegal(illegal_vector),
      .sums,
      .sums_valid,
      .sums_ready,
      .port_wanted,
      .memory_read(vector_read),
      .memory_write(vector_write),
      .memory_address(vector_address),
      .memory_lanes(vector_lanes),
      .memory_write_data(vector_data),
      .memory_read_data(shared_read_data[COLS*CODE_W-1:0])
  );

  logic [31:0] queued_address;
  logic [ROWS_W-1:0] queued_rows;
  logic [LOCAL_W-1:0] queued_local_address;
  logic queued_valid, queued_ready, splittable, unused_splittable;

  gg_array_transfer_queue #(
      .PIPELINED(PIPELINED)
  ) loads (
      .clk,
      .rst,
      .s_word(word),
      .s_valid(word_valid[2]),
      .s_ready(word_ready[2]),
      .progress,
      .regions,
      .warm(RESIDENT && warm),
      .address(queued_address),
      .row_bytes(load_row_bytes),
      .rows(queued_rows),
      .stride(load_stride),
      .local_address(queued_local_address),
      .splittable,
      .valid(queued_valid),
      .ready(queued_ready),
      .index_read,
      .index_granted(port_free && !load_write),
      .index_address,
      .index_data(shared_read_data[31:0])
  );

  logic [LOAD_PORTS-1:0] loaded_valid, packer_writes, packer_finishes;

  for (genvar port = 0; port < LOAD_PORTS; port++) begin : g_port
    logic [LOCAL_W-1:0] start, address;
    logic [63:0] beat;
    logic [7:0] keep;
    logic [LANES_W-1:0] lanes;
    logic [VECTOR_W-1:0] data;
    logic last, ready;

    gg_pipeline_stage #(
        .WIDTH(LOCAL_W + 73),
        .WORDS(PIPELINED ? 2 : 0)
    ) from_dma (
        .clk,
        .rst,
        .s_data({
          s_axis_tuser[port*LOCAL_W+:LOCAL_W],
          s_axis_tlast[port],
          s_axis_tkeep[8*port+:8],
          s_axis_tdata[64*port+:64]
        }),
        .s_valid(s_axis_tvalid[port]),
        .s_ready(s_axis_tready[port]),
        .m_data({start, last, keep, beat}),
        .m_valid(loaded_valid[port]),
        .m_ready(ready)
    );

    gg_array_load_packer #(
        .LANES (LANES),
        .DATA_W(DATA_W)
    ) packer (
        .clk,
        .rst,
        .start,
        .s_axis_tdata(beat),
        .s_axis_tkeep(keep),
        .s_axis_tlast(last),
        .s_axis_tvalid(loaded_valid[port]),
        .s_axis_tready(ready),
        .write(packer_writes[port]),
        .granted(port_free && (port == 0 || !packer_writes[0])),
        .address,
        .lanes,
        .data,
        .finishes(packer_finishes[port])
    );
  end

  assign load_write = packer_writes != '0;
  assign packer_address = packer_writes[0] ? g_port[0].address : g_port[LOAD_PORTS-1].address;
  assign packer_lanes = packer_writes[0] ? g_port[0].lanes : g_port[LOAD_PORTS-1].lanes;
  assign packer_data = packer_writes[0] ? g_port[0].data : g_port[LOAD_PORTS-1].data;

  if (LOAD_PORTS == 2) begin : g_two_ports
    gg_array_load_splitter #(
        .DATA_W(DATA_W)
    ) splitter (
        .clk,
        .rst,
        .s_valid(queued_valid),
        .s_ready(queued_ready),
        .s_splittable(splittable),
        .s_address(queued_address),
        .s_local_address(queued_local_address),
        .s_rows(queued_rows),
        .s_half(index_address),
        .finishes(finishes[2]),
        .m_valid(load_valid),
        .m_ready(load_ready),
        .m_address(load_address),
        .m_local_address(load_tag),
        .m_rows(load_rows),
        .part_finishes(packer_finishes != '0)
    );
  end else begin : g_one_port
    logic unused_port;

    assign unused_port = ^{
      splittable, load_ready, s_axis_tuser, s_axis_tdata, s_axis_tkeep, s_axis_tlast, s_axis_tvalid
    };
    assign load_valid = {1'b0, queued_valid};
    assign queued_ready = load_ready[0];
    assign load_address = {2{queued_address}};
    assign load_tag = {2{queued_local_address}};
    assign load_rows = queued_rows;
    assign s_axis_tready[1] = 1'b1;
    assign finishes[2] = packer_finishes;
  end

  logic [63:0] stored_data;
  logic stored_last, stored_valid, stored_ready;

  assign store_valid = store_queued && !store_busy;

  gg_array_transfer_queue #(
      .PIPELINED(PIPELINED),
      .LOADS(1'b0)
  ) stores (
      .clk,
      .rst,
      .s_word(word),
      .s_valid(word_valid[3]),
      .s_ready(word_ready[3]),
      .progress,
      .regions,
      .warm(1'b0),
      .address(store_address),
      .row_bytes(store_row_bytes),
      .rows(store_rows),
      .stride(store_stride),
      .local_address(store_local_address),
      .splittable(unused_splittable),
      .valid(store_queued),
      .ready(!store_busy),
      .index_read(unused_index_read),
      .index_granted(1'b0),
      .index_address(unused_index_address),
      .index_data('0)
  );

  gg_array_store_unit #(
      .MEMORY_LATENCY(memory_latency(PIPELINED)),
      .LANES(LANES),
      .DATA_W(DATA_W)
  ) store (
      .clk,
      .rst,
      .starts(store_valid),
      .row_bytes(store_row_bytes),
      .rows(store_rows),
      .local_address(store_local_address),
      .dma_idle(store_idle),
      .busy(store_busy),
      .finishes(finishes[3]),
      .read(store_read),
      .granted(port_free && !load_write && !index_read),
      .address(reader_address),
      .read_data(shared_read_data),
      .m_axis_tdata(stored_data),
      .m_axis_tlast(stored_last),
      .m_axis_tvalid(stored_valid),
      .m_axis_tready(stored_ready)
  );

  gg_pipeline_stage #(
      .WIDTH(65),
      .WORDS(PIPELINED ? 2 : 0)
  ) to_dma (
      .clk,
      .rst,
      .s_data ({stored_last, stored_data}),
      .s_valid(stored_valid),
      .s_ready(stored_ready),
      .m_data ({m_axis_tlast, m_axis_tdata}),
      .m_valid(m_axis_tvalid),
      .m_ready(m_axis_tready)
  );

  // The vector unit has the shared port first, then loads, their indices, and stores.
  logic shared_read, shared_write;
  logic [LOCAL_W-1:0] shared_address;
  logic [LANES_W-1:0] shared_lanes;
  logic [VECTOR_W-1:0] shared_write_data;

  assign port_free = !vector_read && !vector_write;
  assign shared_read = vector_read || (port_free && !load_write && (index_read || store_read));
  assign shared_write = vector_write || (port_free && load_write);
  assign shared_address = !port_free ? vector_address
      : load_write ? packer_address : index_read ? index_address : reader_address;
  assign shared_lanes = vector_write ? vector_lanes : packer_lanes;
  assign shared_write_data = vector_write ? VECTOR_W'(vector_data) : packer_data;

  gg_array_activation_memory #(
      .LANES(LANES),
      .DATA_W(DATA_W),
      .DEPTH(ACTIVATION_DEPTH),
      .PIPELINED(PIPELINED),
      .READERS(PIXELS),
      .VECTORS(LINE_VECTORS)
  ) activations (
      .clk,
      .read_enable,
      .read_address,
      .read_data,
      .line,
      .shared_read,
      .shared_write,
      .shared_address,
      .shared_lanes,
      .shared_write_data,
      .shared_read_data
  );

`ifndef SYNTHESIS
  logic sums_taken;

  gg_delay_line #(1, lane_delay(PIPELINED)) to_sums (
      .clk,
      .enable(1'b1),
      .data(sums_valid && sums_ready),
      .delayed(sums_taken)
  );

  gg_array_tracer #(
      .SUMS_W  ($bits(sums)),
      .VECTOR_W(VECTOR_W)
  ) tracer (
      .clk,
      .rst,
      .step,
      .sums_taken,
      .sums,
      .write(shared_write),
      .write_by_vector(vector_write),
      .write_address(shared_address),
      .write_lanes(shared_lanes),
      .write_data(shared_write_data),
      .beat_stored(m_axis_tvalid && m_axis_tready),
      .beat(m_axis_tdata),
      .finishes,
      .sample_done
  );
`endif

  logic held_by_load, held_by_drain;

  assign held_by_load = awaits_load || (word_valid[2] && !word_ready[2]);
  assign held_by_drain = awaits_drain || (!awaits_tile && (finishing
      || (word_valid[1] && !word_ready[1]) || (word_valid[3] && !word_ready[3])));

  always_ff @(posedge clk) begin
    port_wanted <= loaded_valid != '0 || store_busy || index_read;
    illegal <= (illegal_header || illegal_vector) && !rst;
    moves   <= step || shared_read || shared_write || program_read || finishes != '0;
    if (step) activity <= COMPUTE;
    else if (held_by_load || (held_by_drain && vector_awaits_load)) activity <= ACTIVATIONS;
    else if (held_by_drain) activity <= DRAIN;
    else activity <= WEIGHTS;
    if (rst) activity <= WEIGHTS;
  end
endmodule

`default_nettype wire
