// `delayed` is `data` from CYCLES cycles ago. It has no reset, so it fits shift-register LUTs.
module delay_line #(
    parameter int WIDTH  = 8,
    parameter int CYCLES = 2
) (
    input  logic             clk,
    input  logic [WIDTH-1:0] data,
    output logic [WIDTH-1:0] delayed
);
  if (CYCLES < 1) begin : g_illegal
    $error("delay_line: CYCLES must be at least 1");
  end

  logic [CYCLES*WIDTH-1:0] taps;

  always_ff @(posedge clk) taps <= (CYCLES * WIDTH)'({taps, data});
  assign delayed = taps[CYCLES*WIDTH-1-:WIDTH];
endmodule
