// SPDX-License-Identifier: Apache-2.0
// What the vector unit's blocks share: latencies, and what each kind of instruction does.
//
// A vector takes turns through the lanes. A turn starts in the cycle in which the lanes take a
// value, and the latencies here count from that cycle. Builds with 16-bit codes are "wide".

`default_nettype none

package gg_array_vector_pkg;
  import gg_array_isa_pkg::*;

  // No one module uses every constant.
  // verilator lint_off UNUSEDPARAM
  localparam int TO_SCALED = 10;  // to the requantizer's result
  localparam int TO_TABLE = TO_SCALED + 2;
  localparam int ROW_DEPTH = 128;  // rows that have an offset and a gain
  localparam int ROW_W = $clog2(ROW_DEPTH);
  localparam int ROW_TOTAL_W = 48;
  localparam int POSITION_W = VECTOR_LOWEST_WIDTH;  // of a wide build's clamp and table
  // verilator lint_on UNUSEDPARAM

  typedef logic [VECTOR_TABLE_MODE_WIDTH-1:0] table_mode_t;
  typedef logic [VECTOR_HEADROOM_WIDTH-1:0] headroom_t;

  typedef struct packed {
    logic two_operands;
    logic subtracts;
    logic multiplies;
    logic squares;
    logic looks_up;  // the operand's turn goes on through the clamp and the table
    logic reduces;  // its results are totalled for each row, and nothing is written
    logic has_rows;
    logic gain_first;  // the row's gain is the rescale of the operand's turn
    logic gain_last;  // or of the last turn
  } behaviour_t;

  // What every lane is told, apart from its tables and its clamp. See `gg_array_vector_lane`.
  typedef struct packed {
    logic taking;
    logic second_pixel;
    logic takes_operand;
    headroom_t headroom;
    logic takes_entry;
    logic takes_whole_entry;
    logic two_operands;
    logic subtracts;
    logic multiplies;
    logic keeps_value;
    logic is_factor;
    logic has_own_rescale;
    rescale_t shared_rescale;
    logic double_rounding;
  } lane_controls_t;

  function automatic behaviour_t behaviour_of(input logic [VECTOR_KIND_WIDTH-1:0] kind,
                                              input logic wide);
    return {
      kind >= VECTOR_KIND_ADD && kind <= VECTOR_KIND_MULTIPLY,
      kind == VECTOR_KIND_SUBTRACT,
      kind == VECTOR_KIND_MULTIPLY,
      wide && kind == VECTOR_KIND_ROW_SQUARES,
      wide && (kind == VECTOR_KIND_SOFTMAX || kind == VECTOR_KIND_ROW_LOOKUPS),
      wide && kind >= VECTOR_KIND_ROW_MAXIMUM,
      wide && kind >= VECTOR_KIND_NORMALIZE,
      wide && kind == VECTOR_KIND_NORMALIZE,
      wide && kind == VECTOR_KIND_SOFTMAX
    };
  endfunction

  // To the table's result.
  function automatic int to_code(input int code_w);
    return TO_TABLE + (code_w == 8 ? 2 : 5);
  endfunction

  function automatic logic signed [35:0] with_headroom(input logic signed [15:0] code,
                                                       input headroom_t headroom);
    case (headroom)
      HEADROOM_NONE: return 36'(code);
      HEADROOM_BITS_8: return 36'(code) <<< 8;
      HEADROOM_BITS_15: return 36'(code) <<< 15;
      default: return 36'(code) <<< 20;
    endcase
  endfunction
endpackage

`default_nettype wire
