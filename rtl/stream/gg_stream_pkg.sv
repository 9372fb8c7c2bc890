// SPDX-License-Identifier: Apache-2.0
// Arithmetic on the streaming stages' parameters.
//
// Between stages a frame is rows of beats, with no end mark: each stage counts. A beat holds the
// same few channels (lanes) of a few neighbouring pixels, the first pixel and lane lowest. The
// beats for all the channels of those pixels (the groups) come one after another. Lanes past the
// last channel, and pixels past the end of a row, hold values that mean nothing.

`default_nettype none

package gg_stream_pkg;
  // The low bits of a table-loading bus: a strobe, 15 bits of table number and 16 of row.
  // verilator lint_off UNUSEDPARAM
  localparam int LOAD_HEADER_W = 32;  // stages with no table do not use it
  // verilator lint_on UNUSEDPARAM

  function automatic int index_bits(input int count);
    return count > 1 ? $clog2(count) : 1;
  endfunction

  function automatic int ceil_div(input int dividend, input int divisor);
    return (dividend + divisor - 1) / divisor;
  endfunction

  function automatic int larger(input int left, input int right);
    return left > right ? left : right;
  endfunction

  function automatic int smaller(input int left, input int right);
    return left < right ? left : right;
  endfunction

  // Multipliers of `widest` signed bits that an operand of `bits` is spread over.
  function automatic int slices(input int bits, input int widest);
    return ceil_div(bits - 1, widest - 1);
  endfunction
endpackage

`default_nettype wire
