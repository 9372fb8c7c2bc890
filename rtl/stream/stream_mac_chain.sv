// One kernel row: `sum` is START + the TAPS products, TAPS + 2 cycles with `enable` later.
//
// The partial sum moves through a register at each tap, as in a transposed filter, and tap n gets
// its operands n cycles late to meet it. Each tap is one DSP48E1, joined by the cascade. Sums wrap
// at SUM_W bits, so only the final total has to fit.
module stream_mac_chain #(
    parameter int TAPS     = 3,
    parameter int DATA_W   = 8,
    parameter int WEIGHT_W = 8,
    parameter int SUM_W    = 18,
    parameter int START    = 0
) (
    input  logic                     clk,
    input  logic                     enable,
    input  logic [  TAPS*DATA_W-1:0] values,
    input  logic [TAPS*WEIGHT_W-1:0] weights,
    output logic [        SUM_W-1:0] sum
);
  // Exactly as wide as the product or narrower: Yosys miscompiles a wider register.
  localparam int PRODUCT_W = stream_pkg::smaller(DATA_W + WEIGHT_W, SUM_W);

  for (genvar tap = 0; tap < TAPS; tap++) begin : g_tap
    logic signed [DATA_W-1:0] value;
    logic signed [WEIGHT_W-1:0] weight;
    logic signed [PRODUCT_W-1:0] product;
    logic signed [SUM_W-1:0] incoming, partial;

    stream_delay #(
        .WIDTH (DATA_W),
        .CYCLES(tap + 1)
    ) value_skew (
        .clk,
        .enable,
        .s_data(values[tap*DATA_W+:DATA_W]),
        .m_data(value)
    );

    stream_delay #(
        .WIDTH (WEIGHT_W),
        .CYCLES(tap + 1)
    ) weight_skew (
        .clk,
        .enable,
        .s_data(weights[tap*WEIGHT_W+:WEIGHT_W]),
        .m_data(weight)
    );

    if (tap == 0) begin : g_first
      assign incoming = SUM_W'(START);
    end else begin : g_later
      assign incoming = g_tap[tap-1].partial;
    end

    always_ff @(posedge clk) begin
      if (enable) begin
        product <= PRODUCT_W'(value) * PRODUCT_W'(weight);
        partial <= incoming + SUM_W'(product);
      end
    end
  end

  assign sum = g_tap[TAPS-1].partial;
endmodule
