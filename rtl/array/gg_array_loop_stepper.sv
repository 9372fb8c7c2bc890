// SPDX-License-Identifier: Apache-2.0
// Brings the first word of each instruction in a loop up to date for the current turn.
//
// Each turn adds the loop's own counts to every wait that is not zero. Each `step` instruction has
// running totals of its own, which move the addresses of the instruction after it. Only the first
// turn marks. Outside a loop, `stepped` is `word`.
//
// With PIPELINED the totals are in block RAM, and it `pauses` for two cycles after each step and
// each turn, to read the next step's.

`default_nettype none

module gg_array_loop_stepper
  import gg_array_pkg::*;
  import gg_array_isa_pkg::*;
#(
    parameter bit PIPELINED = 1'b0  // more pipeline stages, for a slower FPGA
) (
    input wire clk,
    input wire rst,

    input  wire  [WORD_W-1:0] word,
    input  wire               takes,       // the word leaves in this cycle,
    input  wire               is_header,   // it starts an instruction,
    input  wire               ends_turn,   // it is the last of a loop's body,
    input  wire               repeats,     // and another turn follows
    output logic [WORD_W-1:0] stepped,
    output logic              in_loop,
    output logic              pauses       // no word may leave
);
  localparam int STEPS = 128;  // in one body

  logic [HEADER_OPCODE_WIDTH-1:0] opcode;
  logic [$clog2(STEPS)-1:0] step_number;
  logic [4*COUNT_W-1:0] growth, grown;
  logic is_later_turn, takes_step;
  step_t step, last_moves, next_moves, moves;

  assign opcode = word[HEADER_OPCODE_LSB+:HEADER_OPCODE_WIDTH];
  assign step = word[HEADER_W+:$bits(step_t)];
  assign takes_step = takes && is_header && opcode == OPCODE_STEP;
  assign next_moves = !is_later_turn ? '0 : {
    last_moves.third + step.third, last_moves.second + step.second, last_moves.first + step.first
  };

  if (PIPELINED) begin : g_block_ram
    step_t stored;
    logic [$clog2(STEPS)-1:0] last_number;
    logic took_step, moved_on;

    gg_ram #(
        .WIDTH($bits(step_t)),
        .DEPTH(STEPS),
        .READ_FIRST(1'b0)
    ) totals (
        .clk,
        .write_enable(took_step),
        .write_address(last_number),
        .write_data(moves),
        .read_enable(1'b1),
        .read_address(step_number),
        .read_data(stored)
    );

    always_ff @(posedge clk) begin
      last_moves <= stored;
      last_number <= step_number;
      took_step <= takes_step;
      moved_on <= takes_step || (takes && ends_turn);
      pauses <= takes_step || (takes && ends_turn) || moved_on;
      if (rst) {moved_on, pauses} <= '0;
    end
  end else begin : g_lut_ram
    assign pauses = 1'b0;

    gg_lut_ram #(
        .WIDTH($bits(step_t)),
        .DEPTH(STEPS)
    ) totals (
        .clk,
        .write_enable(takes_step),
        .write_address(step_number),
        .write_data(next_moves),
        .read_address(step_number),
        .read_data(last_moves)
    );
  end

  always_ff @(posedge clk) begin
    if (takes && is_header) moves <= takes_step ? next_moves : '0;
    if (takes_step) step_number <= step_number + 1'b1;
    if (takes && is_header && opcode == OPCODE_LOOP) begin
      growth <= word[HEADER_AFTER_MATRIX_LSB+:4*COUNT_W];
      step_number <= '0;
      in_loop <= 1'b1;
    end
    if (takes && ends_turn) begin
      for (int unit = 0; unit < 4; unit++) begin
        grown[unit*COUNT_W+:COUNT_W] <=
            repeats ? grown[unit*COUNT_W+:COUNT_W] + growth[unit*COUNT_W+:COUNT_W] : '0;
      end
      step_number <= '0;
      is_later_turn <= repeats;
      in_loop <= repeats;
    end
    if (rst) {moves, grown, step_number, is_later_turn, in_loop} <= '0;
  end

  function automatic logic [LOCAL_W-1:0] moved(input logic [WORD_W-1:0] bits, input int lsb,
                                               input logic [LOCAL_W-1:0] by);
    return bits[HEADER_W+lsb+:LOCAL_W] + by;
  endfunction

  always_comb begin
    stepped = word;
    if (is_header && is_later_turn) begin
      stepped[HEADER_MARK_LSB] = 1'b0;
      for (int unit = 0; unit < 4; unit++) begin
        if (word[HEADER_AFTER_MATRIX_LSB+unit*COUNT_W+:COUNT_W] != '0) begin
          stepped[HEADER_AFTER_MATRIX_LSB+unit*COUNT_W+:COUNT_W] =
              word[HEADER_AFTER_MATRIX_LSB+unit*COUNT_W+:COUNT_W] + grown[unit*COUNT_W+:COUNT_W];
        end
      end
      if (opcode == OPCODE_MATRIX) begin
        stepped[HEADER_W+MATRIX_BASE_LSB+:LOCAL_W] =
            moved(word, MATRIX_BASE_LSB, moves.first[LOCAL_W-1:0]);
      end else if (opcode == OPCODE_VECTOR) begin
        stepped[HEADER_W+VECTOR_OUTPUT_START_LSB+:LOCAL_W] =
            moved(word, VECTOR_OUTPUT_START_LSB, moves.first[LOCAL_W-1:0]);
        stepped[HEADER_W+VECTOR_LEFT_START_LSB+:LOCAL_W] =
            moved(word, VECTOR_LEFT_START_LSB, moves.second);
        stepped[HEADER_W+VECTOR_RIGHT_START_LSB+:LOCAL_W] =
            moved(word, VECTOR_RIGHT_START_LSB, moves.third);
      end else begin
        stepped[HEADER_W+TRANSFER_OFFSET_LSB+:32] =
            word[HEADER_W+TRANSFER_OFFSET_LSB+:32] + moves.first;
        stepped[HEADER_W+TRANSFER_LOCAL_ADDRESS_LSB+:LOCAL_W] =
            moved(word, TRANSFER_LOCAL_ADDRESS_LSB, moves.second);
        stepped[HEADER_W+TRANSFER_INDEX_ADDRESS_LSB+:LOCAL_W] =
            moved(word, TRANSFER_INDEX_ADDRESS_LSB, moves.third);
      end
    end
  end
endmodule

`default_nettype wire
