// SPDX-License-Identifier: Apache-2.0
// Asserts the preconditions of `gg_requantizer` on its inputs, in the cycles in which `valid` is
// high. Only its user knows which those are. A zero multiplier gives zero, whatever the rest.

`ifndef GG_REQUANTIZER_SVH
`define GG_REQUANTIZER_SVH

`include "gg_assert.svh"

`define GG_ASSERT_RESCALE(valid, multiplier, shift, double_rounding) \
    `GG_ASSUME_NO_RESET(rescale_is_in_range, \
                        multiplier == '0 || (shift != '0 && !(double_rounding && multiplier[31])), \
                        clk, valid)

`endif
