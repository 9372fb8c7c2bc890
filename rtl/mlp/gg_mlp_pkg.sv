// SPDX-License-Identifier: Apache-2.0
// The trainer's number formats and the records that its parts share. `golden/mlp.py` is the rule.
//
// A vector is eight Q13 values of 16 bits. A tile is 8 x 8 weights: a row for each of eight units.
// A beat is half a row: four weights or gradients, each sign-extended to 32 bits.

`default_nettype none

package gg_mlp_pkg;
  // No one module uses every constant.
  // verilator lint_off UNUSEDPARAM
  localparam int LAYERS = 4;
  localparam int FRACTION = 13;
  localparam logic signed [15:0] ONE = 16'sd1 <<< FRACTION;
  localparam int WEIGHT_W = 29;  // with 24 fraction bits
  localparam int WORKING_W = 18;  // a weight's top bits, which the multipliers see
  localparam int GRADIENT_W = 29;  // with 18 fraction bits
  localparam int SUM_W = 46;  // 4,096 products cannot wrap it
  localparam int SOFTMAX_OUTPUTS = 512;  // the most that a softmax may have

  localparam logic [1:0] FORWARD = 2'd0;
  localparam logic [1:0] BACKWARD = 2'd1;
  localparam logic [1:0] GRADIENT = 2'd2;
  // verilator lint_on UNUSEDPARAM

  // The bases are addresses in each half of the datapath.
  typedef struct packed {
    logic [15:0] delta_base;
    logic [15:0] input_base;
    logic [11:0] outputs;
    logic [11:0] inputs;
  } layer_t;

  // What the array is to do with the operands that were read with it.
  typedef struct packed {
    logic valid;
    logic last;  // of its sum
    logic [3:0] lanes;  // of the vector that hold data
    logic bias;  // the lane after those is 1
  } issue_t;
endpackage

`default_nettype wire
