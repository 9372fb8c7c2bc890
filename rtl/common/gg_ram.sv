// Simple dual-port RAM: one write port with an enable for each lane, and one read port.
//
// `read_data` shows the addressed word one cycle after `read_enable`, and holds until the next
// read. A read of the word being written returns the old word. The contents start undefined.
// Synthesis infers block RAM (with byte enables if LANE_W is 8), or LUT RAM when it is shallow.
module gg_ram #(
    parameter int WIDTH = 32,
    parameter int DEPTH = 1024,
    parameter int LANE_W = WIDTH,
    localparam int LANES = WIDTH / LANE_W,
    localparam int ADDRESS_W = DEPTH > 1 ? $clog2(DEPTH) : 1
) (
    input  logic                 clk,
    input  logic [    LANES-1:0] write_enable,
    input  logic [ADDRESS_W-1:0] write_address,
    input  logic [    WIDTH-1:0] write_data,
    input  logic                 read_enable,
    input  logic [ADDRESS_W-1:0] read_address,
    output logic [    WIDTH-1:0] read_data
);
  if (DEPTH < 1 || LANES * LANE_W != WIDTH) begin : g_illegal
    $error("gg_ram: DEPTH must be at least 1, and LANE_W must divide WIDTH");
  end

  logic [WIDTH-1:0] words[DEPTH];

  always_ff @(posedge clk) begin
    if (read_enable) read_data <= words[read_address];
    // The outer test spares a simulator the loop in most cycles.
    if (write_enable != '0) begin
      for (int lane = 0; lane < LANES; lane++) begin
        if (write_enable[lane]) begin
          words[write_address][lane*LANE_W+:LANE_W] <= write_data[lane*LANE_W+:LANE_W];
        end
      end
    end
  end
endmodule
