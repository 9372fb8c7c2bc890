// Sigmoid or tanh of a Q3.12 number, as Q0.15, from one interpolated table.
//
// The table holds 256 segments of tanh over [0, 8), and sigmoid(x) is (1 + tanh(x / 2)) / 2. Both
// are monotonic and within 2^-12 of the true function. It takes one value a cycle, and `y` follows
// `x` and `sigmoid` by five cycles with `enable` high. It uses one multiplier and no block RAM.
module gg_activation_table (
    input  logic               clk,
    input  logic               enable,
    input  logic               sigmoid,
    input  logic signed [15:0] x,
    output logic signed [15:0] y
);
  // tanh(index / 32) in Q0.16.
  function automatic int knot(input int index);
    int rounded;
    rounded = $rtoi($tanh(index / 32.0) * 65536.0 + 0.5);
    return rounded > 65535 ? 65535 : rounded;
  endfunction

  (* rom_style = "logic" *) logic [26:0] segments[256];  // rise and start

  // Yosys evaluates real numbers in a parameter, but not in an initial block.
  for (genvar index = 0; index < 256; index++) begin : g_segment
    localparam int START = knot(index);
    localparam int RISE = knot(index + 1) - START;
    initial segments[index] = {11'(RISE), 16'(START)};
  end

  logic [15:0] magnitude, position;  // `position` is tanh's argument in Q3.13
  logic [3:0] negative, halved;  // one bit for each stage
  logic [10:0] rise;
  logic [15:0] start;
  logic [7:0] fraction;
  logic [18:0] climb;
  logic [24:0] rounded_start, total;  // Q0.24
  logic [15:0] centre, height;

  assign magnitude = x[15] ? -x : x;
  assign centre = halved[3] ? 16'h4000 : 16'h0000;
  always_comb begin
    if (halved[3]) height = 16'(total >> 10);
    else height = total[24] ? 16'h7fff : 16'(total >> 9);
  end

  always_ff @(posedge clk) begin
    if (enable) begin
      negative <= {negative[2:0], x[15]};
      halved <= {halved[2:0], sigmoid};
      position <= sigmoid ? magnitude : magnitude[15] ? 16'hffff : magnitude << 1;

      {rise, start} <= segments[position[15:8]];
      fraction <= position[7:0];

      climb <= rise * fraction;
      rounded_start <= {1'b0, start, 8'd0} + (halved[1] ? 25'd512 : 25'd256);

      total <= rounded_start + 25'(climb);

      // As one sum, Yosys 0.69 would wrongly pull this into the pre-adder of a DSP that reads `y`.
      y <= negative[3] ? centre - height : centre + height;
    end
  end
endmodule
