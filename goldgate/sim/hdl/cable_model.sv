// SPDX-License-Identifier: Apache-2.0
// One direction of a cable with its two transceivers, and its faults. For simulation only.
//
// Bits arrive 1,000 bit times later, which is 100 ns at 156.25 MHz, plus `slip`. `clk` is the
// sender's word clock, and so the receiver's recovered one. Each bit flips on its own with
// probability `error_rate` / 2^32. `noise` replaces the signal by random bits, `pulled` by zeros.

`default_nettype none

module cable_model #(
    parameter int SEED = 1  // sets this cable's random numbers apart from the others'
) (
    input  wire         clk,
    input  wire  [63:0] sent,
    output logic [63:0] received,
    input  wire  [31:0] seed,
    input  wire  [31:0] error_rate,
    input  wire  [ 5:0] slip,
    input  wire         noise,
    input  wire         pulled
);
  bit [63:0] in_flight[16];
  bit [191:0] arriving;
  bit [3:0] head;
  bit [31:0] drawn_for;
  bit [63:0] draws, flips;
  longint clean_bits;  // before the next error

  // The model's own state is private to one process.
  /* verilator lint_off BLKSEQ */
  // SplitMix64, so that both simulators draw the same.
  function automatic bit [63:0] draw();
    bit [63:0] mixed;
    draws += 64'h9E3779B97F4A7C15;
    mixed = draws + {seed, 32'(SEED)};
    mixed = (mixed ^ (mixed >> 30)) * 64'hBF58476D1CE4E5B9;
    mixed = (mixed ^ (mixed >> 27)) * 64'h94D049BB133111EB;
    return mixed ^ (mixed >> 31);
  endfunction

  function automatic longint gap();
    real uniform;
    uniform = (real'(draw() >> 12) + 0.5) / 2.0 ** 52;
    return longint'($floor($ln(uniform) / $ln(1.0 - real'(error_rate) / 2.0 ** 32)));
  endfunction

  always @(posedge clk) begin
    flips = '0;
    if (error_rate != 0) begin
      if (error_rate != drawn_for) clean_bits = gap();
      while (clean_bits < 64) begin
        flips[clean_bits[5:0]] = 1'b1;
        clean_bits += gap() + 1;
      end
      clean_bits -= 64;
    end
    if (noise) flips = draw();
    drawn_for = error_rate;

    in_flight[head] = sent;
    head += 1;
    arriving = {arriving[127:0], in_flight[4'(head+1)]};
    received <= pulled ? '0 : arriving[8'd40+8'(slip)+:64] ^ flips;
  end
  /* verilator lint_on BLKSEQ */
endmodule

`default_nettype wire
