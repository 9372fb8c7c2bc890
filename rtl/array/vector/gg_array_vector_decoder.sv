// SPDX-License-Identifier: Apache-2.0
// Queues the vector unit's words, and holds one instruction with its lanes' parameters until it
// ends. It fills the tables itself, at one entry a cycle.
//
// `starts` comes once the waits are met. Anything but plain sums also waits until the unit is
// `drained`, because it needs the memory port or the table for itself.

`default_nettype none

module gg_array_vector_decoder
  import gg_array_pkg::*;
  import gg_array_isa_pkg::*;
  import gg_array_vector_pkg::*;
#(
    parameter int PARAMETERS_W = 1152,  // bits in the biases and rescales of all lanes
    parameter int DATA_W = 8,  // bits in an element of the activation memory
    parameter bit PIPELINED = 1'b0,  // more pipeline stages, for a slower FPGA
    parameter int CODE_W = 8,  // bits in the widest activation: 8 or 16
    localparam int INDEX_W = CODE_W == 8 ? 8 : 9,
    localparam int ENTRY_W = CODE_W == 8 ? 8 : 32
) (
    input wire clk,
    input wire rst,

    input  wire  [WORD_W-1:0] s_word,
    input  wire               s_last,
    input  wire               s_valid,
    output logic              s_ready,

    input  wire  progress_t         progress,
    input  wire                     drained,
    output vector_t                 instruction,
    output behaviour_t              does,
    output logic [PARAMETERS_W-1:0] parameters,
    output logic                    starts,
    input  wire                     ends,
    output logic                    awaits_load,
    output logic                    illegal,

    output logic               table_write,
    output logic               row_table_write,
    output logic [INDEX_W-1:0] table_index,
    output logic [ENTRY_W-1:0] table_entry,
    output logic               table_filled
);
  localparam int QUEUE_DEPTH = PIPELINED ? 32 : 64;
  localparam int LOW_W = WORD_W - HEADER_W;
  localparam int PARTS = (PARAMETERS_W + WORD_W - 1) / WORD_W;
  localparam logic [VECTOR_KIND_WIDTH-1:0] LAST_KIND =
      CODE_W == 8 ? VECTOR_KIND_RESCALE : VECTOR_KIND_ROW_LOOKUPS;

  typedef enum logic [2:0] {
    FIRST_WORD,
    SECOND_WORD,
    PARAMETERS,
    WAITING,
    RUNNING,
    FILLING
  } state_t;

  state_t state;
  progress_t wanted;
  logic [3:0] met;
  logic [WORD_W-1:0] word;
  logic [PARTS-1:0] part;  // one-hot
  logic [INDEX_W-1:0] index;
  logic word_last, word_valid, word_ready, fills, fills_rows, fills_bytes, is_illegal, may_start;
  logic [WORD_W:0] queued;
  logic queued_valid, queued_ready, is_due;
  logic [$clog2(QUEUE_DEPTH+1)-1:0] unused_count;

  gg_fifo #(
      .WIDTH(WORD_W + 1),
      .DEPTH(QUEUE_DEPTH)
  ) queue (
      .clk,
      .rst,
      .s_data({s_last, s_word}),
      .s_valid,
      .s_ready,
      .m_data(queued),
      .m_valid(queued_valid),
      .m_ready(queued_ready),
      .count(unused_count)
  );

  gg_pipeline_stage #(
      .WIDTH(WORD_W + 1),
      .WORDS(int'(PIPELINED))
  ) from_queue (
      .clk,
      .rst,
      .s_data (queued),
      .s_valid(queued_valid),
      .s_ready(queued_ready),
      .m_data ({word_last, word}),
      .m_valid(word_valid),
      .m_ready(word_ready)
  );

  gg_array_waits waits (
      .clk,
      .wanted,
      .progress,
      .met
  );

  assign word_ready = state == FILLING ? &index[2:0] && (&index[4:3] || !fills_bytes)
                                       : state != WAITING && state != RUNNING;
  assign fills_rows = instruction.kind == VECTOR_KIND_FILL_ROW_TABLE;
  assign fills = instruction.kind == VECTOR_KIND_FILL_TABLE || fills_rows;
  assign fills_bytes = CODE_W == 8 || (DATA_W == 8 && !instruction.wide_output);
  assign is_due = state == WAITING && &met && !illegal
      && (drained || instruction.kind == VECTOR_KIND_SUMS);
  assign awaits_load = state == WAITING && !met[2];
  assign illegal = state == WAITING && is_illegal;

  if (PIPELINED) begin : g_registered
    always_ff @(posedge clk) begin
      may_start <= is_due && !may_start && !rst;
      starts <= is_due && !may_start && !fills && !rst;
    end
  end else begin : g_direct
    assign may_start = is_due;
    assign starts = is_due && !fills;
  end

  always_ff @(posedge clk) begin
    {table_write, row_table_write, table_filled} <= '0;
    case (state)
      FIRST_WORD:
      if (word_valid) begin
        instruction[LOW_W-1:0] <= word[HEADER_W+:LOW_W];
        wanted <= word[HEADER_AFTER_MATRIX_LSB+:$bits(progress_t)];
        state <= SECOND_WORD;
      end
      SECOND_WORD:
      if (word_valid) begin
        instruction[$bits(vector_t)-1:LOW_W] <= word[$bits(vector_t)-LOW_W-1:0];
        does <= behaviour_of(instruction.kind, CODE_W == 16);
        is_illegal <= instruction.kind > LAST_KIND
            || (instruction.kind >= VECTOR_KIND_NORMALIZE && instruction.outer_last >> ROW_W != '0);
        part <= PARTS'(1);
        if (word_last || fills) state <= WAITING;
        else state <= PARAMETERS;
      end
      PARAMETERS:
      if (word_valid) begin
        part <= part << 1;
        if (word_last) state <= WAITING;
      end
      WAITING: begin
        index <= '0;
        if (starts) state <= RUNNING;
        else if (may_start) state <= FILLING;
      end
      RUNNING: if (ends) state <= FIRST_WORD;
      default:
      if (word_valid) begin
        table_write <= !fills_rows;
        row_table_write <= fills_rows;
        table_index <= index;
        table_entry <= ENTRY_W'(fills_bytes ? 32'(word[index[4:0]*8+:8]) : word[index[2:0]*32+:32]);
        index <= index + 1'b1;
        if (word_ready && word_last) begin
          table_filled <= 1'b1;
          state <= FIRST_WORD;
        end
      end
    endcase
    if (rst) begin
      state <= FIRST_WORD;
      {table_write, row_table_write, table_filled} <= '0;
    end
  end

  // The lanes of a pipelined build use their parameters late enough for this stage.
  logic [PARTS-1:0] part_writes;
  logic [WORD_W-1:0] part_word;

  gg_delay_line #(PARTS + WORD_W, int'(PIPELINED)) to_lanes (
      .clk,
      .enable(1'b1),
      .data({state == PARAMETERS && word_valid ? part : PARTS'(0), word}),
      .delayed({part_writes, part_word})
  );

  for (genvar p = 0; p < PARTS; p++) begin : g_part
    localparam int WIDTH = p == PARTS - 1 ? PARAMETERS_W - p * WORD_W : WORD_W;

    always_ff @(posedge clk) begin
      if (part_writes[p]) parameters[p*WORD_W+:WIDTH] <= part_word[WIDTH-1:0];
    end
  end
endmodule

`default_nettype wire
